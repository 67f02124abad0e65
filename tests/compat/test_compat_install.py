"""`import mujoco_py` works after `install()`, and under `python -m mjsim.compat`."""

import textwrap

import pytest

WORKERS = """
import multiprocessing, subprocess, sys

def version(_):
    import mujoco_py.generated.const
    return mujoco_py.get_version()

if __name__ == "__main__":
    {}
    for method in ("spawn", "forkserver"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            print(pool.map(version, [0])[0], flush=True)
    subprocess.run([sys.executable, "-c", "import mujoco_py.const as c; print(c.NGROUP)"])
"""


@pytest.fixture
def output(run_python):
    def run(*arguments):
        result = run_python(*arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout.split()

    return run


def test_the_old_names_give_the_same_objects(output):
    code = """
        import pickle
        import mjsim.compat as compat
        compat.install()
        compat.install()
        import mujoco_py, mujoco_py.cymj, mujoco_py.functions, mujoco_py.version
        from mujoco_py.builder import MujocoException, cymj
        from mujoco_py.generated import const
        from mujoco_py.generated.const import GEOM_BOX
        from mujoco_py.mjrenderpool import MjRenderPool
        from mujoco_py.mjviewer import MjViewer
        from mujoco_py.modder import TextureModder
        assert mujoco_py is compat and const is compat.const and cymj.MjSim is compat.MjSim
        assert MjViewer is mujoco_py.MjViewer and GEOM_BOX == 6
        old = b"cmujoco_py.cymj\\nMjSimState\\n(F1.5\\nNNN(dtR."
        print(pickle.loads(old).time)
    """
    assert output("-c", textwrap.dedent(code)) == ["1.5"]


def test_importing_alone_installs_nothing(run_python):
    result = run_python("-c", "import mjsim.compat, mujoco_py")
    assert "No module named 'mujoco_py'" in result.stderr


@pytest.mark.parametrize(
    ("launcher", "line"),
    [((), "import mjsim.compat; mjsim.compat.install()"), (("-m", "mjsim.compat"), "pass")],
)
def test_workers_and_child_processes_get_it_too(output, tmp_path, launcher, line):
    (tmp_path / "script.py").write_text(WORKERS.format(line))
    assert output(*launcher, "script.py") == ["2.1.2.14", "2.1.2.14", "6"]


def test_a_program_runs_as_under_python(run_python, output, tmp_path):
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/beside.py").write_text("import mujoco_py")
    (tmp_path / "tools/train.py").write_text(
        "import sys, beside; print(__name__, *sys.argv[1:]); sys.exit(3)"
    )
    result = run_python("-m", "mjsim.compat", "tools/train.py", "-h", "--", "-m")
    assert (result.returncode, result.stdout) == (3, "__main__ -h -- -m\n")
    assert output("-m", "mjsim.compat", "-m", "tools.beside") == []
    assert "no script gone.py" in run_python("-m", "mjsim.compat", "gone.py").stderr


@pytest.mark.parametrize(
    ("statement", "error", "remedy"),
    [
        ("from mujoco_py import MjBatchRenderer", "ImportError", "MjSimBatch"),
        ("from mujoco_py.cymj import PyMjrRect", "ImportError", "mujoco package"),
        ("import mujoco_py.utils", "ModuleNotFoundError", "copy.copy"),
    ],
)
def test_a_missing_import_says_what_to_use(run_python, statement, error, remedy):
    result = run_python("-c", f"import mjsim.compat; mjsim.compat.install(); {statement}")
    last_line = result.stderr.splitlines()[-1]
    assert last_line.startswith(error) and remedy in last_line


def test_another_mujoco_py_is_not_replaced_behind_its_back(run_python, tmp_path):
    (tmp_path / "mujoco_py.py").touch()
    result = run_python("-c", "import mujoco_py, mjsim.compat; mjsim.compat.install()")
    assert "imported already" in result.stderr
