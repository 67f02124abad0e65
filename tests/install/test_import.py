import itertools
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import TABLETOP, run_python

DRAW = f"print(mjsim.MjSim(mjsim.load_model_from_path({str(TABLETOP)!r})).render(8, 8).any())"


def test_a_bare_machine_needs_no_opengl(tmp_path):
    """Every graphics library is made unloadable, and the environment is emptied."""
    libraries = ["GL.so.1", "EGL.so.1", "OSMesa.so.8", "OpenGL.so.0", "GLX.so.0", "X11.so.6"]
    for name in libraries:
        (tmp_path / f"lib{name}").touch()
    code = f"import sys, mjsim\n{DRAW}\nassert 'OpenGL' not in sys.modules"
    assert run_python(code, **dict.fromkeys(os.environ) | {"LD_LIBRARY_PATH": tmp_path}) == "True"


def test_eight_imports_at_once_write_nothing(tmp_path):
    def package_files():
        return {
            path: path.stat().st_mtime_ns
            for path in TABLETOP.parents[1].rglob("*")
            if "__pycache__" not in path.parts and path.is_file()
        }

    before = package_files()
    options = {"cwd": tmp_path, "HOME": tmp_path, "TMPDIR": tmp_path, "PYTHONDONTWRITEBYTECODE": 1}
    with ThreadPoolExecutor(8) as pool:
        children = [pool.submit(run_python, f"import mjsim\n{DRAW}", **options) for _ in range(8)]
    assert [child.result() for child in children] == 8 * ["True"]
    assert not list(tmp_path.iterdir()) and package_files() == before


@pytest.mark.slow
@pytest.mark.parametrize(
    "order", list(itertools.permutations(["mjsim", "mujoco", "torch"])), ids="-".join
)
def test_any_order_of_imports(order):
    assert run_python(f"import {', '.join(order)}\n{DRAW}") == "True"
