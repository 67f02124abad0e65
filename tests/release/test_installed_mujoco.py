"""What must hold on every release of MuJoCo. test_mujoco_releases.py runs this beside each.

So it runs on Python 3.8, and needs no conftest.py, and no package but pytest and those of
`mujoco_releases.requirements`.
"""

import contextlib
import copy
import importlib
import json
import pickle
from pathlib import Path

import mujoco
import numpy as np
import pytest
import virtual_display
from mujoco_releases import parse
from release_exchange import SCENE, drive, scene
from scenes import portable
from scenes.reference import Pictures, geometry_agreement, psnr
from support import TABLETOP, everything, mj_rays, python, same, world

import mjsim
from mjsim._replay import mjcf
from mjsim._replay.assets import Assets
from mjsim._replay.cameras import Cameras
from mjsim._replay.models import Compiled, compile_text

RELEASE = parse(mujoco.__version__)
FIELDS = ("qpos", "qvel", "act", "qacc_warmstart", "sensordata")
INTEGRATORS = ["EULER", "RK4", "IMPLICIT", *["IMPLICITFAST"] * (RELEASE >= (2, 3, 3))]


def from_release(floor):
    """Below the floor, the block must raise and name it."""
    if parse(floor) <= RELEASE:
        return contextlib.nullcontext()
    return pytest.raises((RuntimeError, ImportError), match=f"{floor} or later.*mujoco=={floor}")


def tabletop():
    """The shipped scene. Its integrator came with 2.3.3."""
    if RELEASE < (2, 3, 3):
        return mjsim.load_model_from_xml(TABLETOP.read_text().replace("implicitfast", "implicit"))
    return mjsim.load_model_from_path(TABLETOP)


def test_render_states_draws_what_a_sim_does():
    sim = mjsim.MjSim(tabletop())
    qpos = sim.model.qpos0 + np.linspace(0, 0.3, 4)[:, None]
    vopt = mujoco.MjvOption()
    vopt.geomgroup[0] = sim.render_context.vopt.geomgroup[0] = 0
    drawn = mjsim.render_states(sim.model, qpos, 32, 24, [0, 1], depth=True, vopt=vopt, threads=2)
    for row, values in enumerate(qpos):
        sim.data.qpos[:] = values
        assert same([each[row] for each in drawn], sim.render_cameras(32, 24, [0, 1], depth=True))


def test_replay_turns_one_model_into_the_next_as_a_compile_would(tmp_path):
    (tmp_path / "wedge.obj").write_text(
        "v 0 0 0\nv .2 0 0\nv 0 .15 0\nv 0 0 .1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
    )
    text = """
    <mujoco><asset><mesh file="wedge.obj"/></asset><worldbody>
      <light type="directional"/><geom type="plane" size="9 9 1"/>
      <body pos="{} 0 0"><geom type="mesh" mesh="wedge"/></body>
      <body pos="0 0 .2"><freejoint/><geom type="box" size="{}"/>
        <camera mode="trackcom" pos="0 0 {}"/></body>
    </worldbody></mujoco>"""
    sources = [
        mjcf.Model(text.format(*numbers), Assets([], tmp_path), Cameras([]))
        for numbers in ((0.3, ".1 .1 .1", 2), (4, ".05 .2 .1", 9))
    ]
    skeletons = [compile_text(source.skeleton()) for source in sources]
    first, second = map(Compiled, sources, skeletons)
    first.adopt(first.edits_for(sources[1].family(), skeletons[1]), skeletons[1])
    assert same(*(everything(mjsim.MjSim(each.model)) for each in (first, second)))


@pytest.mark.parametrize("integrator", INTEGRATORS)
def test_steps_equal_mj_steps_bit_for_bit(integrator):
    model = scene()
    model.opt.integrator = getattr(mujoco.mjtIntegrator, f"mjINT_{integrator}")
    sim, data, contacts = mjsim.MjSim(model, nsubsteps=3), mujoco.MjData(model), 0
    for step in range(100):
        data.ctrl[:] = np.sin(step)
        sim.step(data.ctrl)
        mujoco.mj_step(model, data, 3)
        if step % 20 == 0:
            sim.render(16, 16)
        contacts += data.ncon
        assert same(*([getattr(d, name) for name in FIELDS] for d in (sim.data, data)))
    assert contacts


def test_errors_are_exceptions_and_leave_no_trace(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    sim, twin = mjsim.MjSim(scene()), mjsim.MjSim(scene())
    sim.model.opt.integrator = 99
    with pytest.raises(mjsim.MujocoException, match="integrator"):
        sim.step()
    sim.model.opt.integrator = twin.model.opt.integrator
    sim.data.qvel[0] = np.nan
    with pytest.raises(mjsim.MujocoException, match="diverged"):
        sim.step()
    sim.reset()
    assert drive(sim, 20) == drive(twin, 20)
    with pytest.raises(ValueError, match="gem"):
        mjsim.load_model_from_xml("<mujoco><worldbody><gem/></worldbody></mujoco>")
    assert not list(tmp_path.iterdir()) and capfd.readouterr() == ("", "")


def test_each_loader_gives_the_same_model(tmp_path):
    (tmp_path / "scene.xml").write_text(SCENE)
    mujoco.mj_saveModel(scene(), str(tmp_path / "scene.mjb"), None)
    models = [
        mujoco.MjModel.from_xml_string(SCENE),
        mjsim.load_model_from_path(tmp_path / "scene.xml"),
        mjsim.load_model_from_mjb((tmp_path / "scene.mjb").read_bytes()),
        mjsim.load_model_from_xml(
            '<mujoco><include file="a.xml"/></mujoco>', {"a.xml": SCENE.encode()}
        ),
    ]
    first, *others = (drive(mjsim.MjSim(model), 20) for model in models)
    assert others == 3 * [first]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies_and_states_go_on_alike(clone):
    sim, used = mjsim.MjSim(scene(), nsubsteps=2), mjsim.MjSim(scene(), nsubsteps=2)
    sim.render_context.cam.azimuth = 20
    state, _ = drive(sim, 100), drive(used, 30)
    twin = clone(sim)
    used.set_state(clone(state))
    assert drive(sim, 50) == drive(twin, 50) == drive(used, 50)
    assert same(everything(sim, camera=-1), everything(twin, camera=-1))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_sim_with_a_plugin_is_copied(clone):
    tag = "plugin" if RELEASE > (2, 3, 2) else "required"
    if RELEASE < (3, 3, 0):  # no plugin is in every release
        name, key, actuator = "elasticity.cable", "bend", ""
        link = '<joint type="ball"/><geom type="capsule" size=".02 .1"/><plugin instance="p"/>'
        things = f'<body>{link}<body pos=".2 0 0">{link}</body></body>'
    else:
        name, key, actuator = "pid", "kp", '<plugin joint="j" plugin="mujoco.pid" instance="p"/>'
        things = '<body><joint name="j"/><geom size=".1"/></body>'
    sim = world(
        things,
        f'<extension><{tag} plugin="mujoco.{name}"><instance name="p"><config key="{key}" '
        f'value="9"/></instance></{tag}></extension><actuator>{actuator}</actuator>',
    )
    drive(sim, 5)
    assert drive(clone(sim), 5) == drive(sim, 5)


def test_a_keyword_gives_a_calibrated_lens():
    intrinsic = [[30, 0, 45], [0, 33, 52], [0, 0, 1]]
    sim = world('<geom size=".15" pos="1 0 2.1"/>')
    sim.lenses = {"top": mjsim.Lens("fisheye", [-0.01], intrinsic, (100, 100))}
    rgb, depth, ids = everything(sim, 100, 100)
    camera, angle = sim.camera_matrices(100, 100, camera_id=0), np.arctan2(1, -0.1)
    np.testing.assert_allclose(camera.intrinsic, intrinsic, rtol=1e-5)
    ball = ids[..., 0] == 0
    place = [52, 45 + 30 * (angle - 0.01 * angle**3)]
    assert rgb[ball].any() and np.abs(np.argwhere(ball).mean(0) - place).max() < 0.5
    radii = np.linalg.norm(mjsim.depth_to_points(depth, camera)[ball] - [1, 0, 2.1], axis=-1)
    np.testing.assert_allclose(radii, 0.15, atol=0.02)


def test_a_state_holds_what_is_asleep():
    if not hasattr(mujoco.mjtEnableBit, "mjENBL_SLEEP"):
        assert RELEASE < (3, 4, 0)
        return
    things = (
        '<geom type="plane" size="1 1 1"/><body pos="0 0 .1"><freejoint/><geom size=".1"/></body>'
    )
    sim, other = (world(things, '<option><flag sleep="enable"/></option>') for _ in range(2))
    other.set_state(pickle.loads(pickle.dumps(drive(sim, 600))))
    twin = pickle.loads(pickle.dumps(sim))
    assert drive(sim, 5) == drive(other, 5) == drive(twin, 5)
    assert sim.data.nv_awake == other.data.nv_awake == twin.data.nv_awake == 0


def test_pictures_are_this_releases(tmp_path):
    sim = mjsim.MjSim(scene())
    drive(sim, 100)
    shown = {
        **{"xml": SCENE, "assets": {}, "size": 96, "options": {}},
        **dict.fromkeys(("show", "toggle", "markers"), ()),
        "camera": {"type": int(mujoco.mjtCamera.mjCAMERA_FIXED), "fixedcamid": 0},
        "poses": [{name: getattr(sim.data, name).tolist() for name in portable.STATE}],
    }
    (tmp_path / "scenes").write_bytes(pickle.dumps({"scene": shown}))
    python(portable.__file__, "mujoco", "scenes", "drawn", cwd=tmp_path, MUJOCO_GL="osmesa")
    (drawn,) = pickle.loads((tmp_path / "drawn").read_bytes())["scene"]["pictures"]
    theirs = Pictures(*(np.frombuffer(data, kind).reshape(shape) for data, kind, shape in drawn))
    ours = Pictures(*everything(sim, 96, 96))
    assert theirs.rgb.std() > 20 and psnr(ours.rgb, theirs.rgb) >= 33
    assert geometry_agreement(sim.model, ours, theirs) >= 0.995


@pytest.mark.slow
def test_an_accelerated_program_draws_what_opengl_does(tmp_path):
    program = Path(__file__).with_name("mesh_program.py")
    python(program, "theirs", cwd=tmp_path, MUJOCO_GL="osmesa")
    python("-m", "mjsim", "run", "--min-psnr", 35, program, "ours", cwd=tmp_path)
    ours, theirs = (np.load(tmp_path / f"{name}.npz") for name in ("ours", "theirs"))
    assert psnr(theirs["first"], theirs["second"]) < 25
    assert min(psnr(ours[name], theirs[name]) for name in ("first", "second")) >= 40
    assert np.isclose(ours["depth"], theirs["depth"], rtol=0.01).mean() > 0.97


def test_a_state_holds_every_part_in_its_place():
    sim = world(
        '<body mocap="true"/><body><joint name="j" type="slide"/><geom size=".1"/></body>',
        '<size nuserdata="2"/><actuator><general joint="j" dyntype="filter"/></actuator>',
    )
    names = "qpos qvel act qacc_warmstart ctrl qfrc_applied xfrc_applied mocap_pos mocap_quat"
    fields, end = [getattr(sim.data, name) for name in [*names.split(), "userdata"]], 1
    for field in fields:
        field.flat, end = np.arange(end, end + field.size) / 100, end + field.size
    state = sim.get_state()
    assert state.flatten().tolist() == (np.arange(end) / 100).tolist()
    sim.reset()
    sim.set_state(state)
    assert np.concatenate(fields, None).tolist() == state.flatten()[1:].tolist()


def test_contact_points_are_drawn():
    sim = world(
        '<geom type="plane" size="1 1 .1"/>'
        '<body pos="0 0 .09"><freejoint/><geom size=".1" rgba="1 1 1 .1"/></body>',
        '<visual><scale contactwidth="2"/><rgba contactpoint="1 0 0 1"/></visual>',
    )
    sim.forward()
    sim.render_context.vopt.flags[int(mujoco.mjtVisFlag.mjVIS_CONTACTPOINT)] = True
    red, green, _ = sim.render(33, 33, camera_id=0)[16, 16].tolist()
    assert red > green + 50


@pytest.mark.parametrize(
    "filters",
    [{}, {"geomgroup": np.uint8([0, 1, 1, 1, 1, 1])}, {"flg_static": False}, {"bodyexclude": 1}],
)
def test_rays_equal_mj_rays_bit_for_bit(filters):
    sim = mjsim.MjSim(tabletop())
    sim.model.geom_group[::2] = 1
    origins, targets = np.random.default_rng(0).normal([0, 0, 0.5], [[[1]], [[0.1]]], (2, 400, 3))
    rays = origins, targets - origins
    expected = mj_rays(sim, *rays, **filters)
    assert same(sim.cast_rays(*rays, **filters), expected) and len(set(expected[1])) > 3
    with from_release("3.3.0"):
        distances, geoms = mjsim.MjSimBatch(sim.model, 2).cast_rays(*rays, **filters)
        assert same((distances[1], geoms[1]), expected)


def test_normals_points_and_backgrounds():
    sim, sky = world('<geom size=".5"/>'), np.full((30, 40, 3), 99, np.uint8)
    out = np.zeros((3, 30, 40), np.uint8).transpose(1, 2, 0), np.zeros((30, 40), np.float32)
    normals = sim.render(40, 30, camera_id=0, rgb=False, normals=True)
    rgb, depth = sim.render(40, 30, camera_id=0, depth=True, background=sky, out=out)
    points = mjsim.depth_to_points(depth, sim.camera_matrices(40, 30, camera_id=0))
    assert np.abs(np.nan_to_num(points) / 0.5 - normals).max() < 0.01 and normals.any()
    assert (rgb[0] == 99).all() and (rgb[15, 20] != 99).all()


def test_the_shipped_scene_loads_and_draws():
    assert mjsim.MjSim(tabletop()).render(32, 32).std() > 10


def test_the_recorder_writes_frames(tmp_path):
    import imageio.v3 as imageio

    sim = mjsim.MjSim(scene(), nsubsteps=25)
    with mjsim.VideoRecorder(sim, tmp_path / "run.gif", 32, 32, fps=10) as recorder:
        for _ in range(4):
            sim.step()
            recorder.capture()
    assert len(imageio.imread(tmp_path / "run.gif", index=None)) >= 3


@pytest.mark.slow
def test_info_reports_each_back_end():
    report = json.loads(python("-m", "mjsim", "info", "--json", DISPLAY=None).stdout)["backends"]
    assert report["cpu"]["works"] and report["osmesa"]["works"] == (RELEASE >= (3, 3, 0))
    assert report["osmesa"]["works"] or "MuJoCo 3.3.0 or later" in report["osmesa"]["reason"]


def test_a_batch_equals_lone_sims():
    with from_release("3.3.0"):
        batch = mjsim.MjSimBatch(scene(), 3, nsubsteps=2, threads=2)
        batch.expand("body_mass")[:, -1] *= 1, 2, 3
        batch.expand("geom_rgba")[:, -1, 0] = 0, 0.5, 1
        batch.set_const()
        sims = [batch.get_sim(i) for i in range(3)]
        for step in range(80):
            actions = np.sin(step + np.arange(3.0))[:, None]
            batch.step(actions)
            for sim, action in zip(sims, actions):
                sim.step(action)
            if step == 40:
                batch = pickle.loads(pickle.dumps(batch))
        for i, sim in enumerate(sims):
            assert batch.get_state(i) == sim.get_state()
            assert same([pictures[i] for pictures in everything(batch)], everything(sim))
        batch.qvel[1] = np.nan
        batch.step()
        assert batch.failed.tolist() == [False, True, False]


def test_variants_equal_lone_sims():
    with from_release("3.3.0"):
        text = """<mujoco><asset><texture type="skybox" builtin="flat" width="2" height="2"/>
          <material name="any"/><mesh name="m" vertex="0 0 0  1 0 0  0 1 0  0 0 1"/></asset>
          <worldbody><camera pos="0 0 4"/><geom type="plane" size="1 1 1"/>
          <body pos="0 0 .2"><freejoint/><geom {}/></body></worldbody></mujoco>"""
        shapes = 'size=".2"', 'type="mesh" mesh="m"'
        models = [mjsim.load_model_from_xml(text.format(shape)) for shape in shapes]
        batch = mjsim.MjSimBatch(models, 3, nsubsteps=200, threads=2)
        batch.set_variant(1, [2])
        batch.set_const()
        batch.set_texture(0, np.full((12, 2, 3), 99, np.uint8))
        batch = pickle.loads(pickle.dumps(batch))
        batch.step()
        for i, variant in enumerate((0, 1, 1)):
            models[variant].tex_data[:] = 99
            mujoco.mj_setConst(models[variant], mujoco.MjData(models[variant]))
            sim = mjsim.MjSim(models[variant], nsubsteps=200)
            sim.step()
            assert batch.get_state(i) == sim.get_state()
            assert same([pictures[i] for pictures in everything(batch)], everything(sim))


def test_a_gym_environment_plays_gymnasiums_episode():
    import gymnasium

    with from_release("3.3.0"):
        ours = importlib.import_module("mjsim.envs").make("gym/Hopper-v5")
        theirs = gymnasium.make("Hopper-v5")
        assert np.array_equal(ours.reset(seed=1)[0], theirs.reset(seed=1)[0])
        for step in range(20):
            action = np.full(3, np.sin(step), np.float32)
            for mine, other in zip(ours.step(action)[:4], theirs.step(action)[:4]):
                np.testing.assert_allclose(mine, other, atol=1e-9)


def test_a_dmc_environment_steps_and_draws_across_episodes():
    with from_release("3.3.0"):
        make_vec = importlib.import_module("mjsim.envs").make_vec
        envs = make_vec("dmc/reacher-easy", 2, pixels=(32, 32), max_episode_steps=3)
        first = envs.reset(seed=0)[0]
        results = [envs.step(np.ones((2, 2))) for _ in range(4)]
        assert [result[3].all() for result in results] == [False, False, True, False]
        assert first.std() > 10 and (first != results[3][0]).any()


def test_opengl_draws_what_the_cpu_does():
    with from_release("3.3.0"):
        pictures = [mjsim.MjSim(scene(), backend=b).render(64, 48) for b in ("cpu", "osmesa")]
        assert psnr(*pictures) > 30


def test_the_viewer_shows_the_scene(monkeypatch):
    virtual_display.use(monkeypatch)
    with from_release("3.3.0"), mjsim.MjViewer(mjsim.MjSim(scene()), width=96, height=72) as viewer:
        viewer.render()
        assert viewer.screenshot().std() > 10


def test_compat_steps_and_draws():
    with from_release("4.0.0"):
        compat = importlib.import_module("mjsim.compat")
        sim = compat.MjSim(compat.load_model_from_xml(SCENE))
        sim.step()
        assert sim.data.time > 0 and sim.render(32, 32, camera_name="front").std() > 10
