"""Runs test_installed_mujoco.py beside a release of MuJoCo, and trades pickles with it."""

import sys
import tempfile
from pathlib import Path

import release_exchange
from support import ROOT, run

HERE = Path(__file__).parent
OLDEST_NUMPY = {(3, 11): "1.23.2", (3, 12): "1.26.0"}


def parse(version):
    return tuple(map(int, version.split(".")[:3]))


def requirements(release, python):
    """Returns what to install with its requirements, and what without."""
    packages = [f"mujoco=={release}", "pytest", "gymnasium", "imageio"]
    if parse(release) < (3, 2, 0):  # with the oldest NumPy that each Python has a wheel of
        packages.append(f"numpy=={OLDEST_NUMPY.get(python, '1.21.6')}")
    if parse(release) < (3, 3, 0):
        return packages, []
    # The manual's two commands for dm_control.
    return ([*packages, "dm_control"], []) if python < (3, 13) else (packages, ["dm_control"])


def check(release, wheel, python=sys.executable, name=None):
    """Raises an AssertionError, with pytest's report, unless all holds.

    `name` is that of the environment, which is made again if it holds another release.
    """
    import installs  # which Pythons before 3.11 cannot import

    version = parse(run(python, "--version").stdout.split()[1])[:2]
    packages, no_deps = requirements(release, version)
    name = name or "mujoco-{}-python-{}.{}".format(release, *version)
    inside = installs.environment(name, packages, no_deps=no_deps, wheel=wheel, python=python)
    with tempfile.TemporaryDirectory() as folder:
        options = {"cwd": folder, "PYTHONPATH": f"{ROOT / 'tests'}:{HERE}"}
        release_exchange.write(folder)
        code = (
            "import release_exchange as e; e.read('.'); e.write('.'); print(e.mujoco.__version__)"
        )
        assert run(inside, "-c", code, **options).stdout.strip() == release
        release_exchange.read(folder)
        bare = "-q", "--tb=short", "--noconftest", "-p", "no:cacheprovider"
        run(inside, "-m", "pytest", *bare, HERE / "test_installed_mujoco.py", **options)
