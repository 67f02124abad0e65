"""The Ray example against its single-process run. Every Ray here stays on loopback."""

import re
import socket

import pytest
from ray_cluster import two_nodes
from training_commands import run

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("ray")]

SCRIPT = "examples/ray_rollouts.py"
WORK = "--envs", 2, "--rounds", 3, "--steps", 100  # episodes end in the third round


def rounds(printed):
    return re.findall(r"^Round \d+: (.*);", printed, re.MULTILINE)


@pytest.fixture(scope="module")
def expected():
    found = rounds(run(SCRIPT, *WORK, "--no-ray"))
    assert len(set(found)) == 3 and "4 episodes ended" in found[2]
    return found


def test_another_seed_gives_other_results(expected):
    assert not set(rounds(run(SCRIPT, *WORK, "--no-ray", "--seed", 9))) & set(expected)


def test_local_actors_equal_one_process(expected):
    printed = run(SCRIPT, *WORK)
    assert "2 actors on 1 node(s)" in printed and "died" not in printed
    assert rounds(printed) == expected


def test_two_nodes_equal_one_process_though_an_actor_is_killed(expected, tmp_path):
    environment = {"HOME": str(tmp_path), "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    with two_nodes(tmp_path) as address:
        assert address.startswith("127.0.0.1:")
        printed = run(SCRIPT, *WORK, "--address", address, "--kill", 2, **environment)
        too_many = run(SCRIPT, "--actors", 3, "--address", address, status=1, **environment)
    assert "2 actors on 2 node(s)" in printed and "Actor 0 died" in printed
    assert rounds(printed) == expected
    assert "has 2 CPUs" in too_many


def test_an_address_without_a_head_is_refused():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = "{}:{}".format(*silent.getsockname())
        assert "No Ray head answers" in run(SCRIPT, "--address", address, status=1)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--task", "dmc/cheetah-rum"], 1, "Did you mean"),
        (["--kill", 9], 2, "--kill must be"),
        (["--actors", 0], 2, "at least 1"),
    ],
)
def test_bad_options_are_refused(arguments, status, message):
    assert message in run(SCRIPT, *arguments, status=status)
