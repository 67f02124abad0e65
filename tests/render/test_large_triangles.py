"""Triangles that cover whole blocks are shaded as faces are, and leave out casters as faces do."""

import numpy as np
import pytest
from scenes.reference import psnr
from support import same
from test_history import History

import mjsim

LIGHTS = {
    "spot": 'pos="1.5 -1 3" dir="-1.5 1 -3" cutoff="60" exponent="2"',
    "directional": 'pos="1.5 -1 3" dir="-1.5 1 -3" type="directional"',
    "from below": 'pos="1 -1 -3" dir="-1 1 3" type="directional" ambient=".4 .4 .4"',
}


def stair(light="spot", material=""):
    """Two steps as one mesh: the upper shades the lower. Small things lie inside and below it."""
    side = [(-1, -0.3), (1, -0.3), (1, 0.6), (0.3, 0.6), (0.3, 0), (-1, 0)]
    vertices = [(x, y, z) for y in (-1, 1) for x, z in side]
    cap = np.array([(4, 5, 0), (4, 0, 1), (4, 1, 2), (4, 2, 3)])
    walls = [((k + 1) % 6, k, k + 6) for k in range(6)]
    walls += [((k + 1) % 6, k + 6, (k + 1) % 6 + 6) for k in range(6)]
    arrays = vertices, np.r_[cap, cap[:, ::-1] + 6, walls]
    vertex, face = (" ".join(map(str, np.ravel(array))) for array in arrays)
    uv = " ".join(f"{x + z} {y - z}" for x, y, z in vertices)
    coordinates = f'texcoord="{uv}"' if material == "uv" else ""
    kind = "cube" if material == "cube" else "2d"
    model = mjsim.load_model_from_xml(f"""
    <mujoco><statistic extent="4" center="0 0 0"/>
      <asset>
        <mesh name="stair" vertex="{vertex}" face="{face}" {coordinates}/>
        <mesh name="pebble" builtin="sphere" params="3" scale=".15 .15 .1"/>
        <texture name="t" type="{kind}" builtin="checker" width="64" height="64" rgb2=".3 .5 .7"/>
        <material name="m" {'texture="t"' if material else ""} specular=".8" shininess=".2"/>
      </asset>
      <worldbody>
        <light {LIGHTS[light]}/><camera pos="-2 -2 2.2" xyaxes="1 -1 0 .6 .6 1"/>
        <geom type="mesh" mesh="stair" material="m"/>
        <geom type="box" size=".2 .2 .1" pos="-.6 .5 -.15"/>
        <body pos="-.6 -.4 0"><joint type="slide" axis="1 1 0"/>
          <geom type="mesh" mesh="pebble" pos="0 0 -.15"/>
          <geom type="mesh" mesh="pebble" pos=".3 .3 .5" rgba="1 .4 .2 1"/></body>
      </worldbody>
    </mujoco>""")
    return mjsim.MjSim(model)


@pytest.mark.parametrize("material", ["", "uv", "cube"])
@pytest.mark.parametrize("light", LIGHTS)
def test_they_look_like_the_reference(reference, simd, light, material):
    sim = stair(light, material)
    ours = sim.render(400, 300, camera_id=0)
    assert psnr(ours, reference.render(sim, 400, 300, 0).rgb) > 48
    sim.render_context.shadows = False
    assert psnr(ours, sim.render(400, 300, camera_id=0)) < 36


def test_hidden_triangles_do_not_change_their_colours(simd):
    """They expand the blocks that they fall in, or not, as the order of drawing has it."""
    sim = stair()
    with_pebble = sim.render(200, 150, camera_id=0)
    sim.model.geom_pos[2, 2] += 0.04
    sim.model.geom_sameframe[2] = 0
    with mjsim.MjRenderContextOffscreen(sim) as new:
        assert same([new.render(200, 150, camera_id=0)], [with_pebble])


@pytest.mark.filterwarnings("ignore::mjsim.MujocoWarning")
@pytest.mark.parametrize("material", ["", "uv"])
def test_histories(simd, material):
    history = History(stair(material=material), 2 * len(material))
    history.views = [((200, 150), {"camera_id": 0})] * 2
    assert history.play(24)["kept_frames"] > 4


@pytest.mark.parametrize("light", ["spot", "directional"])
@pytest.mark.parametrize("height", [-0.01, 0.08])
def test_a_face_is_shaded_by_what_rises_above_it(reference, simd, light, height):
    sim = mjsim.MjSim(
        mjsim.load_model_from_xml(f"""
    <mujoco><asset><mesh name="pebble" builtin="sphere" params="2" scale=".2 .2 .2"/></asset>
      <worldbody><light {LIGHTS[light]}/><camera pos="0 0 2.5"/>
        <geom type="box" size="1 1 .5" pos="0 0 -.5"/>
        <geom type="box" size=".2 .1 .2" pos=".4 .4 {height - 0.2}" euler="0 0 30"/>
        <geom type="cylinder" size=".1 .2" pos="-.4 .4 {height - 0.2}"/>
        <geom type="mesh" mesh="pebble" pos="0 -.4 {height - 0.2}"/>
      </worldbody></mujoco>""")
    )
    ours = sim.render(160, 160, camera_id=0)
    assert psnr(ours, reference.render(sim, 160, 160, 0).rgb) > 48
    sim.render_context.shadows = False
    assert (psnr(ours, sim.render(160, 160, camera_id=0)) < 45) == (height > 0)
