"""render_states gives the bytes that a simulation draws in each state."""

import signal
import threading

import mujoco
import numpy as np
import pytest
from support import same

import mjsim
from mjsim.gl._states import share

SCENE = """
<mujoco><worldbody>
  <light pos="0 0 3"/><camera name="top" pos="0 0 2"/>
  <geom type="plane" size=".6 .6 .1" rgba=".5 .6 .5 1"/>
  <body mocap="true" pos=".2 0 .3"><geom type="box" size=".2 .05 .05" group="2"/></body>
  <body pos="0 0 .2"><joint type="slide" axis="1 0 0"/><joint/>
    <geom type="capsule" size=".1 .1" rgba="1 0 0 1"/>
    <camera name="rider" pos="0 -1 .3" xyaxes="1 0 0 0 .3 1"/>
  </body>
</worldbody></mujoco>
"""
CAMERAS = ["top", "rider", -1]
EVERYTHING = {"depth": True, "segmentation": True, "normals": True}
RANDOM = np.random.default_rng(0)
QPOS, POSITIONS = RANDOM.uniform(-0.5, 0.5, (9, 2)), RANDOM.uniform(0, 0.4, (9, 1, 3))


@pytest.fixture(scope="module")
def model():
    return mjsim.load_model_from_xml(SCENE)


@pytest.mark.parametrize("threads", [1, 3, 64])
def test_each_state_is_drawn_as_a_simulation_draws_it(model, threads):
    settings = {"look": "2.3.7", "lenses": {"rider": mjsim.Lens("fisheye", [0.1])}}
    turn, sim = [[0.6, 0, 0, 0.8]], mjsim.MjSim(model, **settings)
    sim.render_context.shadows = False
    options = {"mocap_pos": POSITIONS, "mocap_quat": turn, "shadows": False, **settings}
    drawn = mjsim.render_states(
        model, QPOS, 33, 20, CAMERAS, **EVERYTHING, **options, threads=threads
    )
    assert drawn[0].shape == (9, 3, 20, 33, 3) and not np.array_equal(*drawn[0][:2])
    for row, (qpos, position) in enumerate(zip(QPOS, POSITIONS, strict=True)):
        sim.data.qpos, sim.data.mocap_pos, sim.data.mocap_quat = qpos, position, turn
        assert same(
            [each[row] for each in drawn], sim.render_cameras(33, 20, CAMERAS, **EVERYTHING)
        )


def test_vopt_reaches_every_thread(model):
    vopt = mujoco.MjvOption()
    vopt.geomgroup[2] = 0
    options = {"rgb": False, "segmentation": True, "threads": 4}
    for option, shown in ((None, True), (vopt, False)):
        ids = mjsim.render_states(model, np.zeros((200, 2)), 32, 32, [0], vopt=option, **options)
        assert ((ids[..., 0] == 1).any((1, 2, 3)) == shown).all()


def test_out_may_have_any_strides(model):
    store = np.zeros((3, 3, 9, 16, 24), np.uint8)
    view = store.transpose(2, 0, 3, 4, 1)
    assert mjsim.render_states(model, QPOS, 24, 16, CAMERAS, out=view) is view
    assert np.array_equal(view, mjsim.render_states(model, QPOS.tolist(), 24, 16, CAMERAS))


@pytest.mark.parametrize("axes", [(), (9,), (1, 2), (9, 2)])
def test_backgrounds_begin_with_states_and_then_cameras(model, axes):
    images = RANDOM.integers(0, 256, (*axes, 8, 8, 3), np.uint8)
    rgb = mjsim.render_states(model, QPOS, 8, 8, [0, 0], background=images)
    corners = images[..., 0, 0, :].reshape(*axes, *[1] * (2 - len(axes)), 3)
    assert (rgb[:, :, 0, 0] == corners).all()


def test_an_edited_model_shows_in_the_next_call():
    texture = '<texture name="t" type="2d" builtin="flat" width="8" height="8"/>'
    assets = f'<asset>{texture}<material name="m" texture="t"/></asset><worldbody>'
    model = mjsim.load_model_from_xml(
        SCENE.replace("<worldbody>", assets).replace('rgba=".5 .6 .5 1"', 'material="m"')
    )
    before = mjsim.render_states(model, QPOS, 16, 16, [0])
    model.tex_data[:] = 0
    assert mjsim.render_states(model, QPOS, 16, 16, [0]).mean() < before.mean() / 2


def test_no_states_give_no_images(model):
    assert mjsim.render_states(model, QPOS[:0], 8, 4, CAMERAS).shape == (0, 3, 4, 8, 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"qpos": QPOS[0]}, r"qpos must have shape \(T, 2\)"),
        ({"qpos": 1.0}, r"qpos must have shape \(T, 2\)"),
        ({"qpos": [[0, 0], [0, np.nan]]}, r"qpos\[1\] has a NaN"),
        ({"qpos": [["a", "b"]]}, "real numbers"),
        ({"mocap_pos": POSITIONS[:3]}, r"mocap_pos must have shape \(9, 1, 3\)"),
        ({"mocap_quat": 1}, r"mocap_quat must have shape \(9, 1, 4\)"),
        ({"cameras": ["side"]}, "no camera 'side'"),
        ({"cameras": "top"}, "takes a list"),
        ({"width": 0}, "width must be between"),
        ({"threads": 0}, "threads must be between"),
        ({"rgb": False}, "nothing to draw"),
        ({"out": np.zeros((8, 3, 8, 8, 3), np.uint8)}, "shape"),
        ({"out": np.zeros((9, 3, 8, 8, 3), np.uint8), "depth": True}, "an array for each"),
        ({"background": np.zeros((3, 8, 8, 3), np.uint8)}, "background must be uint8 of shape"),
        ({"vopt": {}}, "MjvOption"),
        ({"look": "1.0"}, "no look"),
        ({"model": "arm.xml"}, "MjModel"),
    ],
)
def test_bad_arguments_are_named(model, change, message):
    arguments = {"model": model, "qpos": QPOS, "width": 8, "height": 8, "cameras": CAMERAS}
    with pytest.raises((TypeError, ValueError), match=message):
        mjsim.render_states(**arguments | change)


@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
def test_an_error_or_ctrl_c_stops_every_thread(error):
    before, once = threading.active_count(), threading.Lock()

    def visit(thread, index):
        if thread and once.acquire(blocking=False):
            if error is MemoryError:
                raise error
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(error):
        share(10**12, 2, visit)
    assert threading.active_count() == before
