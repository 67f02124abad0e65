"""mjsim.accelerate(), whenever it is called and whatever MUJOCO_GL holds, and its workers."""

import os
import textwrap
from pathlib import Path

import pytest
import virtual_display
from stacks import without_opengl
from support import TABLETOP, python, python_path, quick_if, run_python

DRAW = f"""
def draw():
    import mujoco
    model = mujoco.MjModel.from_xml_path({str(TABLETOP)!r})
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    with mujoco.Renderer(model, 24, 32) as renderer:
        renderer.update_scene(data, "front")
        return int(renderer.render().sum())
"""
FRONT_ENDS = """
import gymnasium, gymnasium.envs.mujoco.mujoco_rendering
from dm_control import mujoco as dm_mujoco
from mujoco import GLContext, MjrContext, mjr_readPixels, mjr_render
"""
DRAW_ALL = f"""
{DRAW}
import mujoco, numpy
assert draw()
physics = dm_mujoco.Physics.from_xml_path({str(TABLETOP)!r})
assert physics.render(24, 32, 0).any()
env = gymnasium.make("InvertedPendulum-v5", render_mode="rgb_array", width=32, height=24)
env.reset()
assert env.render().any()
env.close()

GLContext(32, 24).make_current()
con, rect = MjrContext(physics.model.ptr, 100), mujoco.MjrRect(0, 0, 32, 24)
camera, rgb = dm_mujoco.Camera(physics, 24, 32), numpy.zeros((24, 32, 3), "u1")
camera.update()
mjr_render(rect, camera.scene, con)
mjr_readPixels(rgb, None, rect, con)
assert rgb.any() and not con.offFBO
"""
NO_DRIVER = """
maps = open("/proc/self/maps").read()
assert not any(name in maps for name in ("libGL", "libEGL", "libOSMesa", "_dri.so")), maps
"""


def test_the_cases_in_an_accelerated_process(tmp_path):
    cases = sorted(Path(__file__).parent.glob("*_cases.py"))
    options = "-q", "-p", "no:cacheprovider", *cases
    python("-m", "mjsim", "run", "-m", "pytest", *options, **without_opengl(tmp_path))


@pytest.mark.parametrize(
    "platform",
    quick_if(
        lambda value: value in ("egl", "disable"),
        [None, "", "egl", "osmesa", "glfw", "glx", "disable", "0", "1"],
    ),
)
def test_before_the_imports_without_any_opengl(platform, tmp_path):
    code = f"import os, mjsim\nmjsim.accelerate()\n{FRONT_ENDS}\nmjsim.accelerate()\n{DRAW_ALL}"
    code += f"assert os.environ.get('MUJOCO_GL') == {platform!r}"
    run_python(code, MUJOCO_GL=platform, **without_opengl(tmp_path))


@pytest.mark.parametrize("platform", quick_if(lambda value: value, ["osmesa", None]))
def test_after_the_imports(platform):
    code = f"{FRONT_ENDS}\nimport mjsim\nmjsim.accelerate()\n{DRAW_ALL}"
    code += "assert not physics.contexts.mujoco.ptr.offFBO"
    code += "\nassert not env.unwrapped.mujoco_renderer.viewer.con.offFBO"
    python("-c", code, MUJOCO_GL=platform, DISPLAY=None)


@pytest.mark.parametrize("platform", quick_if(lambda v: v == "osmesa", [None, "egl", "osmesa"]))
def test_run_loads_no_driver_where_there_is_one(platform, monkeypatch):
    virtual_display.use(monkeypatch)
    code = f"from dm_control import _render\n{FRONT_ENDS}\n{DRAW_ALL}\n{NO_DRIVER}"
    done = python("-m", "mjsim", "run", "-c", code, MUJOCO_GL=platform, LD_DEBUG="files")
    assert "libOSMesa" not in done.stderr and "libEGL" not in done.stderr


def test_importing_mjsim_survives_a_missing_platform_and_patches_nothing(tmp_path):
    code = f"""
    import mjsim, mujoco, os, sys
    assert "Interceptor" not in str(sys.meta_path) and "MJSIM_ACCELERATE" not in os.environ
    assert not hasattr(mujoco.MjrContext.free, "__wrapped__")
    model = mjsim.load_model_from_path({str(TABLETOP)!r})
    assert mjsim.MjSim(model).render(8, 8).any()
    try:
        mujoco.Renderer(model)
    except ImportError as error:
        print(error)
    """
    message = run_python(code, MUJOCO_GL="egl", **without_opengl(tmp_path))
    assert "mujoco.egl does not load" in message and "accelerate" in message


def test_contexts_made_earlier_are_taken_over_or_named():
    code = f"""
    import warnings, mujoco, numpy, mjsim
    from direct_calls import Program
    from dm_control import mujoco as dm_mujoco

    physics = dm_mujoco.Physics.from_xml_path({str(TABLETOP)!r})
    model, data = physics.model.ptr, physics.data.ptr
    model.vis.quality.shadowsize, model.geom_size[0, :2] = 256, 3
    expected = mjsim.MjSim(model, data).render(32, 24, camera_id=0)
    assert not numpy.array_equal(physics.render(24, 32, 0), expected)
    renderer, program = mujoco.Renderer(model, 24, 32), Program()
    renderer.update_scene(data, 0)
    before = program.render().rgb()

    mjsim.accelerate()
    assert numpy.array_equal(renderer.render(), expected)
    assert numpy.array_equal(physics.render(24, 32, 0), expected)
    with warnings.catch_warnings(record=True) as said:
        assert numpy.array_equal(program.render().render().rgb(), before)
    renderer.close(), physics.free(), program.__exit__()
    print(*(warning.message for warning in said), sep="\\n")
    """
    (message,) = run_python(code, MUJOCO_GL="osmesa").splitlines()
    assert "made before mjsim.accelerate(), so it stays on OpenGL" in message


def test_workers_of_every_kind_are_accelerated(tmp_path):
    script = tmp_path / "workers.py"
    script.write_text(
        DRAW
        + textwrap.dedent("""
        if __name__ == "__main__":
            import multiprocessing, subprocess, sys, mjsim
            mjsim.accelerate()
            sums = [draw()]
            for method in ("fork", "spawn", "forkserver"):
                with multiprocessing.get_context(method).Pool(1) as pool:
                    sums.append(pool.apply(draw))
            code = "import workers; print(workers.draw())"
            sums.append(int(subprocess.check_output([sys.executable, "-c", code])))
            print(*sums)
        """)
    )
    done = python(script, cwd=tmp_path, MUJOCO_GL="egl", **without_opengl(tmp_path))
    sums = done.stdout.split()
    assert len(sums) == 5 and len(set(sums)) == 1 and int(sums[0]) and done.stderr == ""


def test_the_users_sitecustomize_still_runs_and_others_pay_nothing(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('mine')\nMINE = True")
    child = "import sys, sitecustomize; print(sitecustomize.MINE, 'numpy' in sys.modules)"
    code = f"import os, sys; os.execv(sys.executable, [sys.executable, '-uc', {child!r}])"
    path = os.pathsep.join([str(tmp_path), python_path()])
    done = python("-u", "-m", "mjsim", "run", "-c", code, PYTHONPATH=path)
    assert done.stdout.splitlines() == ["mine", "mine", "mine", "True False"]


def test_a_process_can_opt_out():
    child = "import mujoco; print(hasattr(mujoco.MjrContext.free, '__wrapped__'))"
    code = f"""
    import os, subprocess, sys, mjsim
    mjsim.accelerate()
    for extra in ({{}}, {{"MJSIM_ACCELERATE": "0"}}):
        subprocess.run([sys.executable, "-c", {child!r}], env=os.environ | extra)
    """
    assert run_python(code).split() == ["True", "False"]
