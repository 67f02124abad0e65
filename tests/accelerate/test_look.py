"""`mjsim run --look` and `accelerate(look=)`."""

import pickle
import textwrap

import numpy as np
import pytest
import stacks
from scenes import releases
from scenes.reference import psnr
from support import TABLETOP, python, run_python

# A camera whose principal point is off the centre, and a joint at its limit.
SCENE = """
import mujoco, numpy
model = mujoco.MjModel.from_xml_string('''<mujoco><worldbody><light pos="1 1 3" dir="-1 -1 -3"/>
  <camera pos="0 0 2" resolution="64 48" sensorsize="4 3" focal="3 3" principal="0 .5"/>
  <geom type="plane" size="2 2 .1"/>
  <body pos="0 0 .3"><joint range="10 20" axis="1 0 0"/><geom type="box" size=".1 .3 .1"/></body>
</worldbody></mujoco>''')
data, option = mujoco.MjData(model), mujoco.MjvOption()
option.flags[mujoco.mjtVisFlag.mjVIS_JOINT] = True
mujoco.mj_forward(model, data)

def draw(kind=None, **look):
    with (kind or mujoco.Renderer)(model, 48, 64, **look) as renderer:
        renderer.update_scene(data, 0, option)
        return renderer.render().tobytes()
"""


def test_every_front_end_and_worker_draws_the_look(tmp_path):
    code = """
    if __name__ == "__main__":
        import multiprocessing, mjsim
        from dm_control.mujoco import Physics, wrapper
        mjsim.accelerate()
        expected = draw(mjsim.Renderer, look="3.2.3")
        assert draw() == expected != draw(mjsim.Renderer)
        physics, shown = Physics(wrapper.MjData(wrapper.MjModel(model))), wrapper.MjvOption()
        shown.flags[:] = option.flags
        for _ in range(2):
            assert physics.render(48, 64, 0, scene_option=shown).tobytes() == expected
        for method in ("fork", "spawn"):
            with multiprocessing.get_context(method).Pool(1) as pool:
                assert pool.apply(draw) == expected
    """
    (tmp_path / "workers.py").write_text(SCENE + textwrap.dedent(code))
    python("-m", "mjsim", "run", "--look", "3.2.3", tmp_path / "workers.py")


def test_accelerate_takes_a_look_while_nothing_draws():
    code = """
    import os, mjsim, pytest
    with pytest.raises(ValueError, match="no look"):
        mjsim.accelerate(look="3.2")
    assert "MJSIM_ACCELERATE" not in os.environ
    mjsim.accelerate()
    installed = draw()
    mjsim.accelerate(look="3.2.3")
    expected = draw(mjsim.Renderer, look="3.2.3")
    assert draw() == expected != installed and os.environ["MJSIM_LOOK"] == "3.2.3"

    # A scene may be filled in parts, and a camera of the program's own is left as it is.
    renderer, camera = mujoco.Renderer(model, 48, 64), mujoco.MjvCamera()
    camera.type, camera.fixedcamid, scene = mujoco.mjtCamera.mjCAMERA_FIXED, 0, renderer.scene
    renderer.update_scene(data, camera, option)
    mujoco.mjv_updateCamera(model, data, camera, scn=scene)
    scene.ngeom = 0
    mujoco.mjv_addGeoms(model, data, option, mujoco.MjvPerturb(), 7, scene)
    assert renderer.render().tobytes() == expected
    camera.type = mujoco.mjtCamera.mjCAMERA_USER
    renderer.update_scene(data, camera, option)
    assert renderer.render().tobytes() == expected

    mjsim.accelerate(look="3.2.3")
    with pytest.raises(RuntimeError, match="before making any"):
        mjsim.accelerate(look=mujoco.__version__)
    renderer.close()
    mjsim.accelerate(look=mujoco.__version__)
    assert draw() == installed
    """
    run_python(SCENE + textwrap.dedent(code))


@pytest.mark.slow
def test_the_physics_is_the_installed_releases():
    code = f"""if True:
    import mujoco, pickle, zlib
    model = mujoco.MjModel.from_xml_path({str(TABLETOP)!r})
    data, renderer = mujoco.MjData(model), mujoco.Renderer(model, 8, 8)
    for step in range(300):
        data.ctrl[:] = step % 7 / 7
        mujoco.mj_step(model, data)
        renderer.update_scene(data)
    print(data.qpos.tobytes(), zlib.crc32(pickle.dumps(model)))
    """
    plain = python("-c", code, MUJOCO_GL="osmesa").stdout
    assert python("-m", "mjsim", "run", "--look", "2.3.7", "-c", code).stdout == plain


@pytest.mark.slow
def test_the_fidelity_scenes_meet_the_bounds_of_the_api(tmp_path):
    release = "3.1.6"  # which differs in mjv_updateScene as well as in mjr_render
    exported = {name: releases.export(name, frames=1) for name in releases.SUITE}
    theirs = releases.draw(release, "mujoco", exported)
    (tmp_path / "given").write_bytes(pickle.dumps((exported, theirs)))
    code = """if True:
    import pickle
    from scenes import portable, releases
    portable.draw_with_mjsim = lambda scene, model, look: portable.draw_with_mujoco(scene, model)
    exported, theirs = pickle.load(open("given", "rb"))
    scores = {}
    for name, result in theirs.items():
        ours = releases.with_look(exported[name], result, None)
        scores[name] = releases.compare(exported[name], ours, result).psnr
    with open("scores", "wb") as file:
        pickle.dump(scores, file)
    """
    python("-m", "mjsim", "run", "--look", release, "-c", code, cwd=tmp_path, timeout=3000)
    scores = pickle.loads((tmp_path / "scores").read_bytes())
    assert len(scores) >= 65 and {name: dB for name, dB in scores.items() if dB < 33} == {}
    assert np.median(list(scores.values())) >= 40


@pytest.mark.slow
def test_libero_on_3_3_7_looks_as_it_does_on_3_2_3():
    """Its floor is an sRGB texture, which MuJoCo makes linear, and so darker, from 3.3.3 on."""
    old, new = (stacks.Stack("libero_object", f"libero-{python}") for python in ("3.8", "3.11"))
    theirs = stacks.play(old, 1, 1, accelerated=False)
    ours, plain = (stacks.play(new, 1, 1, True, options) for options in (["--look=3.2.3"], []))
    for asked, installed, wanted in zip(ours, plain, theirs, strict=True):
        assert asked.state == installed.state and len(wanted.pictures) == 2
        for name, picture in wanted.pictures.items():
            assert psnr(asked.pictures[name], picture) >= 45
            assert psnr(installed.pictures[name], picture) < 25
