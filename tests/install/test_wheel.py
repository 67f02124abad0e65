"""The wheel of scripts/wheel, installed where there is no compiler, Cython or checkout."""

import shutil
import sys
import zipfile
from pathlib import Path

import mujoco
import pytest
from support import ROOT, run, run_python

SCRIPT = ROOT / "scripts/wheel"
INSTALL = "-m", "pip", "install", "--no-compile", "--only-binary", ":all:"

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


@pytest.mark.slow
def test_it_holds_the_whole_package_and_no_library_of_others(wheel):
    assert "manylinux2014" in wheel.name
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if not name.endswith("/")}
    sources = [path.relative_to(ROOT) for path in (ROOT / "mjsim").rglob("*")]
    shipped = {str(path) for path in sources if path.suffix in (".py", ".pyi", ".xml", ".typed")}
    assert shipped <= names
    others = {name.split(".")[0] for name in names - shipped if ".dist-info/" not in name}
    assert others == {str(path.with_suffix("")) for path in sources if path.suffix == ".pyx"}


@pytest.mark.slow
def test_it_loads_no_libstdcxx_and_searches_no_folder_of_the_toolchain(wheel, tmp_path):
    shutil.unpack_archive(wheel, tmp_path, "zip")
    listing = run("readelf", "--dynamic", *tmp_path.rglob("*.so")).stdout
    assert "libc.so.6" in listing and "libstdc++" not in listing
    assert "(RPATH)" not in listing and "(RUNPATH)" not in listing


def with_pip(folder):
    """Makes an environment, and returns a function that runs its Python with no compiler."""
    run(sys.executable, "-m", "venv", folder)
    bare = {"PATH": folder / "bin", "CC": "absent", "CXX": "absent"}
    return lambda *arguments: run(folder / "bin/python", *arguments, cwd=folder, **bare).stdout


@pytest.mark.slow
def test_it_installs_without_a_compiler_and_computes_the_same(wheel, tmp_path):
    python = with_pip(tmp_path)
    python(*INSTALL, f"{wheel}[gym]", f"mujoco=={mujoco.__version__}")
    assert "cython" not in python("-m", "pip", "list").lower()
    assert Path(python("-c", "import mjsim; print(mjsim.__file__)")).is_relative_to(tmp_path)
    assert python("-c", WORK).strip() == run_python(WORK)


@pytest.mark.slow
def test_pip_replaces_nothing_that_is_installed(wheel, tmp_path):
    python = with_pip(tmp_path)
    old = ["mujoco==3.2.7", "numpy==2.1.0", "gymnasium==0.29.1", "dm_control==1.0.27"]
    python(*INSTALL, *old[:3])
    python(*INSTALL, "--no-deps", old[3])
    before = set(python("-m", "pip", "freeze").splitlines())
    python(*INSTALL, f"{wheel}[gym,dmc]")
    assert before < set(python("-m", "pip", "freeze").splitlines())
    code = "import mjsim\ntry: import mjsim.envs\nexcept ImportError as error: print(error)"
    assert "Gymnasium 1.1 or later, and 0.29.1 is installed" in python("-c", code)


@pytest.mark.parametrize(
    ("arguments", "changes", "message"),
    [
        (["--help"], {}, "usage"),
        (["file/dist"], {}, "cannot write"),
        (["--python"], {}, "usage"),
        (["one", "two"], {}, "usage"),
        ([], {"PYTHON": "false"}, "3.8 to 3.14"),
        (["--python", "3.7"], {}, "3.8 to 3.14, not 3.7"),
        (["--arch", "riscv64"], {}, "x86_64 and aarch64, not riscv64"),
    ],
)
def test_bad_input_is_refused_before_the_build(tmp_path, arguments, changes, message):
    (tmp_path / "file").touch()
    done = run(SCRIPT, *arguments, cwd=tmp_path, status=1, **{"PYTHON": sys.executable, **changes})
    assert message in done.stderr


def test_a_missing_conda_client_is_named(tmp_path):
    for tool in (
        "realpath",
        "dirname",
        "uname",
        "mkdir",
        "mktemp",
        "rm",
        "sha256sum",
        "cut",
        "flock",
    ):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    bare = {"PATH": tmp_path, "XDG_CACHE_HOME": tmp_path, "CONDA_EXE": None}
    done = run(SCRIPT, "--python", "3.8", tmp_path / "dist", status=1, **bare)
    assert "needs micromamba, mamba or conda" in done.stderr
