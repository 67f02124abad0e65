"""The wheel of scripts/wheel, installed where there is no compiler, Cython or checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SCRIPT = ROOT / "scripts/wheel"

# Prints what a build computes, from every extension that works without OpenGL.
WORK = """
import pathlib, zlib
import mjsim, mjsim.compat, mjsim.envs
model = mjsim.load_model_from_path(pathlib.Path(mjsim.__file__).parent / "models/tabletop.xml")
sim, batch = mjsim.MjSim(model, nsubsteps=50), mjsim.MjSimBatch(model, 2, nsubsteps=50)
sim.step()
batch.step()
envs = mjsim.envs.make_vec("gym/Hopper-v5", 2, pixels=(32, 32))
arrays = sim.data.qpos, sim.render(84, 84), batch.render(48, 48), envs.reset(seed=0)[0]
print([zlib.crc32(array) for array in arrays], sim.render_context.info["device"])
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=3000, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def clean_environment(**changes):
    return {**{k: v for k, v in os.environ.items() if k != "PYTHONPATH"}, **changes}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(SCRIPT, ".", cwd=folder, env=clean_environment(PYTHON=sys.executable))
    (found,) = folder.glob("*.whl")
    return found


def test_it_holds_the_whole_package_and_no_library_of_others(wheel):
    assert "manylinux" in wheel.name
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if not name.endswith("/")}
    sources = [path.relative_to(ROOT) for path in (ROOT / "mjsim").rglob("*")]
    shipped = {str(path) for path in sources if path.suffix in (".py", ".pyi", ".xml", ".typed")}
    assert shipped <= names
    others = {name.split(".")[0] for name in names - shipped if ".dist-info/" not in name}
    assert others == {str(path.with_suffix("")) for path in sources if path.suffix == ".pyx"}


def test_it_installs_without_a_compiler_and_computes_the_same(wheel, tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    bare = clean_environment(PATH=str(python.parent), CC="absent", CXX="absent")
    install = "-m", "pip", "install", "--no-compile", "--only-binary", ":all:"
    run(python, *install, f"{wheel}[gym]", env=bare, cwd=tmp_path)

    assert "cython" not in run(python, "-m", "pip", "list", env=bare, cwd=tmp_path).lower()
    where = run(python, "-c", "import mjsim; print(mjsim.__file__)", env=bare, cwd=tmp_path)
    assert Path(where).is_relative_to(tmp_path)
    assert run(python, "-c", WORK, env=bare, cwd=tmp_path) == run(sys.executable, "-c", WORK)


@pytest.mark.parametrize(
    ("arguments", "changes", "message"),
    [
        (["--help"], {}, "usage"),
        (["file/dist"], {}, "cannot write"),
        ([], {"PYTHON": "false"}, "3.11"),
    ],
)
def test_bad_input_is_refused_before_the_build(tmp_path, arguments, changes, message):
    (tmp_path / "file").touch()
    environment = clean_environment(**{"PYTHON": sys.executable, **changes})
    done = subprocess.run(
        [SCRIPT, *arguments], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert message in done.stderr
