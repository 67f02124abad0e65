"""A Ray cluster on loopback, whose workers inherit nothing from the program that joins it."""

import contextlib
import subprocess
import sys

from support import ROOT

# A head and a second node, with one CPU each, until the standard input closes.
# The head comes from ray.init, since any other tells Ray's makers that statistics are off.
TWO_NODES = """
import pathlib, sys
import ray_rollouts
ray_rollouts.keep_ray_private(pathlib.Path(sys.argv[1]))
import ray, ray.cluster_utils
ray.init("local", include_dashboard=False, num_cpus=1, object_store_memory=2**27)
cluster = ray.cluster_utils.Cluster()
cluster.head_node = ray._private.worker._global_node
node = cluster.add_node(num_cpus=1)
print("ready", cluster.address, flush=True)
sys.stdin.read()
cluster.remove_node(node)
ray.shutdown()
"""


@contextlib.contextmanager
def two_nodes(home):
    arguments = [sys.executable, "-c", TWO_NODES, home]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(arguments, cwd=ROOT / "examples", **pipes) as head:
        yield next(line.split()[1] for line in head.stdout if line.startswith("ready"))
