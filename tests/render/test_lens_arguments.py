"""How lenses reach sims, batches and environments, and what is refused."""

import copy
import pickle

import mujoco
import numpy as np
import pytest
from scenes.lenses import BARREL, fisheye
from scenes.reference import psnr
from support import TABLETOP, everything, same, world

import mjsim
import mjsim.compat
import mjsim.envs

FISHEYE = fisheye(200, 64, 48)
BOX = '<geom type="box" size=".5 .5 .1"/><geom type="plane" size="3 3 1" rgba="1 0 0 1"/>'


def with_attributes(attributes):
    return world(BOX, camera=f'<camera name="top" pos="0 0 2" fovy="80" {attributes}/>')


@pytest.mark.parametrize(
    ("attributes", "lens"),
    [
        ('projection="fisheye"', mjsim.Lens("fisheye")),
        (
            'projection="fisheye" distortion=".1 0 0 0 7"',
            {"projection": "fisheye", "distortion": [0.1]},
        ),
        ('distortion=".1 0 .01"', mjsim.Lens(distortion=np.array([[0.1, 0, 0.01, 0, 0]]))),
    ],
)
def test_the_keyword_gives_the_lens_of_the_attributes(attributes, lens):
    own, plain = with_attributes(attributes), with_attributes("")
    assert same(everything(mjsim.MjSim(plain.model, lenses={"top": lens})), everything(own))
    assert not same(everything(own), everything(plain))
    assert same(everything(own, camera=-1), everything(plain, camera=-1))
    assert same(everything(mjsim.MjSim(own.model, lenses={0: mjsim.Lens()})), everything(plain))


def test_mjsims_renderer_keeps_mujocos_pinhole(reference):
    sim = with_attributes('projection="fisheye" distortion=".1"')
    with mjsim.Renderer(sim.model, 48, 64) as renderer:
        renderer.update_scene(sim.data, 0)
        assert psnr(renderer.render(), reference.render(sim, 64, 48, 0).rgb) > 40


def test_edits_of_the_model_show_in_the_next_frame():
    sim = with_attributes('distortion="-.1"')
    everything(sim)
    sim.model.cam_distortion[0, 0], sim.model.cam_projection[0] = 0.2, 2
    assert same(
        everything(sim), everything(with_attributes('projection="fisheye" distortion=".2"'))
    )


def test_a_context_takes_the_sims_lenses_unless_it_has_its_own(tabletop):
    sim = mjsim.MjSim(tabletop.model, lenses={"wrist": FISHEYE, -1: BARREL})
    assert sim.lenses == mjsim.MjRenderContextOffscreen(sim).lenses == {1: FISHEYE, -1: BARREL}
    assert not mjsim.MjRenderContextOffscreen(sim, lenses={}).lenses
    assert not same(everything(sim, camera=-1), everything(tabletop, camera=-1))
    views = sim.render_cameras(64, 48, ["front", "wrist", -1])
    assert same(views, [sim.render(64, 48, camera_id=camera) for camera in (0, 1, -1)])
    sim.render_context.cam.type = mujoco.mjtCamera.mjCAMERA_FIXED
    sim.render_context.cam.fixedcamid = 1
    assert np.array_equal(sim.render(64, 48), views[1])
    with pytest.raises(TypeError):
        sim.lenses[0] = BARREL
    sim.lenses = None
    assert same(everything(sim, camera=1), everything(tabletop, camera=1))


def test_a_calibration_without_distortion_is_a_pinhole_at_any_size():
    sensor = 'resolution="64 48" sensorsize="4 3" focalpixel="50 55" principalpixel="3 -2"'
    own = world(BOX, camera=f'<camera pos="0 0 2" {sensor}/>')
    lens = mjsim.Lens(intrinsic=[[50, 0, 28.5], [0, 55, 25.5], [0, 0, 1]], resolution=(64, 48))
    given = mjsim.MjSim(with_attributes("").model, lenses={0: lens})
    for size in ((64, 48), (100, 30)):
        matrices = [sim.camera_matrices(*size, camera_id=0).intrinsic for sim in (own, given)]
        np.testing.assert_allclose(*matrices, rtol=1e-6)
        assert psnr(*(sim.render(*size, camera_id=0) for sim in (own, given))) > 50


def test_copies_and_pickles_keep_the_lenses(tabletop):
    for source in (mjsim.MjSim(tabletop.model), mjsim.MjSimBatch(tabletop.model, 2)):
        source.lenses = {0: FISHEYE}
        for twin in (copy.deepcopy(source), pickle.loads(pickle.dumps(source))):
            assert twin.lenses == {0: FISHEYE} and same(everything(twin), everything(source))


@pytest.mark.parametrize("threads", [1, 3])
def test_each_simulation_of_a_batch_has_its_own_lens(threads):
    model = mjsim.load_model_from_path(TABLETOP)
    batch = mjsim.MjSimBatch(model, 5, threads=threads, lenses={"wrist": FISHEYE})
    batch.expand("cam_projection")[3:, 0] = mujoco.mjtProjection.mjPROJ_FISHEYE
    batch.expand("cam_distortion")[:, 0, 0] = 0, -0.2, 0.2, 0, 0.05
    batch.expand("cam_fovy")[:, 0] = 45, 50, 60, 115, 130
    for camera in (0, 1):
        pictures = everything(batch, camera=camera)
        cameras = batch.camera_matrices(64, 48, camera_id=camera)
        assert cameras.fisheye.tolist() == [bool(camera)] * 3 + [True] * 2
        clouds = mjsim.depth_to_points(pictures[1], cameras)
        for i in range(5):
            sim = batch.get_sim(i)
            alone = everything(sim, camera=camera)
            assert same([picture[i] for picture in pictures], alone)
            cloud = mjsim.depth_to_points(alone[1], sim.camera_matrices(64, 48, camera_id=camera))
            np.testing.assert_array_equal(clouds[i], cloud)
    planes = np.zeros((5, 3, 48, 64), np.uint8)
    batch.render(64, 48, camera_id=1, out=planes.transpose(0, 2, 3, 1))
    assert np.array_equal(planes.transpose(0, 2, 3, 1), pictures[0])


def test_an_environment_observes_through_a_lens():
    lenses = {0: FISHEYE}
    envs = mjsim.envs.make_vec("dmc/humanoid-stand", 2, pixels=(64, 48), depth=True, lenses=lenses)
    observed, _ = envs.reset(seed=0)
    sim = envs.batch.get_sim(1)
    assert sim.lenses == lenses
    assert np.array_equal(observed["pixels"][1], sim.render(64, 48, camera_id=0))
    assert observed["depth"].min() < 0 and envs.observation_space.contains(observed)
    assert pickle.loads(pickle.dumps(envs)).batch.lenses == lenses
    envs.close()
    assert "depth" in envs._repr_html_()


def test_compats_depth_buffer_stays_within_its_range():
    camera = '<camera name="c" pos="0 0 1" euler="80 0 0" projection="fisheye" fovy="125"/>'
    text = f"<mujoco><worldbody>{camera}{BOX}</worldbody></mujoco>"
    sim = mjsim.compat.MjSim(mjsim.compat.load_model_from_xml(text))
    _, depth = sim.render(64, 48, camera_name="c", depth=True)
    assert depth.min() == 0 and depth.max() == 1


@pytest.mark.parametrize(
    ("fields", "error", "text"),
    [
        ({"projection": "orthographic"}, ValueError, '"perspective" or "fisheye"'),
        ({"projection": "fisheye", "distortion": [0, 0, 0, 0, 1]}, ValueError, "k1 k2 k3 k4, but"),
        ({"distortion": [1] * 12}, ValueError, "has 12"),
        ({"distortion": [np.nan]}, ValueError, "finite"),
        ({"distortion": "-.1 .2"}, TypeError, "array of numbers"),
        ({"intrinsic": np.eye(3)}, ValueError, "together with resolution"),
        ({"intrinsic": np.ones((3, 3)), "resolution": (8, 8)}, ValueError, "fx, 0, cx"),
        ({"intrinsic": np.diag([0, 1, 1]), "resolution": (8, 8)}, ValueError, "positive"),
        ({"intrinsic": np.eye(3), "resolution": 8}, TypeError, "width, height"),
        ({"intrinsic": np.eye(3), "resolution": (8, 0)}, ValueError, "resolution"),
    ],
)
def test_a_bad_lens_is_refused(fields, error, text):
    with pytest.raises(error, match=text):
        mjsim.Lens(**fields)


@pytest.mark.parametrize(
    ("lenses", "error", "text"),
    [
        (BARREL, TypeError, "dict from cameras"),
        ({"elbow": BARREL}, ValueError, "no camera 'elbow'"),
        ({"front": "fisheye"}, TypeError, "needs an mjsim.Lens"),
        ({"front": BARREL, 0: BARREL}, ValueError, "both its name and its id"),
    ],
)
def test_bad_lenses_are_refused_and_change_nothing(tabletop, lenses, error, text):
    with pytest.raises(error, match=text):
        mjsim.MjSim(tabletop.model, lenses=lenses)
    tabletop.lenses = {1: FISHEYE}
    with pytest.raises(error, match=text):
        tabletop.lenses = lenses
    assert tabletop.lenses == {1: FISHEYE}


def test_a_camera_that_cannot_be_drawn_is_an_error():
    sim = with_attributes('distortion=".1"')
    with pytest.raises(mjsim.MujocoException, match="4096x4096"):
        sim.render(4097, 4096, camera_id=0)
    for field, value, text in (
        (sim.model.cam_distortion, np.nan, "cam_distortion"),
        (sim.model.cam_fovy, 0, "fovy"),
        (sim.model.cam_projection, mujoco.mjtProjection.mjPROJ_ORTHOGRAPHIC, "orthographic"),
    ):
        before, field[:] = field.copy(), value
        with pytest.raises(mjsim.MujocoException, match=text):
            sim.render(8, 8, camera_id=0)
        field[:] = before
    sim.model.cam_pos[0] = np.nan
    with pytest.warns(mjsim.MujocoWarning, match="NaN"):
        sim.render(8, 8, camera_id=0)


def test_points_need_all_eight_coefficients(tabletop):
    camera = tabletop.camera_matrices(8, 8)._replace(distortion=[0.1, 0, 0, 0])
    with pytest.raises(ValueError, match="8 finite numbers"):
        mjsim.depth_to_points(np.ones((8, 8)), camera)
