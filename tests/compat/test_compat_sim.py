"""mujoco-py's conventions for sims, states, models and data."""

import copy
import gc
import pickle
import threading
import weakref

import mujoco
import numpy as np
import pytest

import mjsim
from mjsim import compat
from mjsim.compat import const, cymj, functions

XML = """
<mujoco>
  <size nuserdata="2"/>
  <asset>
    <texture name="t" type="2d" builtin="checker" width="4" height="2"/>
    <material name="m" texture="t"/>
  </asset>
  <worldbody>
    <light name="sun" pos="0 0 3"/>
    <camera name="top" pos="0 0 3"/>
    <geom type="plane" size="2 2 .1" material="m"/>
    <body name="hand" mocap="true" pos="1 0 1"/>
    <body name="ball" pos="0 0 .09"><freejoint name="free"/><geom name="ball" size=".1"/></body>
    <body name="arm" pos="1 0 1">
      <joint name="hinge" axis="0 1 0" limited="true" range="-90 90"/>
      <geom name="arm" type="capsule" size=".1 .2" group="1"/>
      <site name="tip" pos=".5 0 0"/>
      <body name="bob" pos="0 1 0">
        <joint name="socket" type="ball"/><geom size=".1" pos=".1 0 0"/>
      </body>
    </body>
  </worldbody>
  <tendon><fixed name="rope" stiffness="2"><joint joint="hinge" coef="3"/></fixed></tendon>
  <actuator><general name="motor" joint="hinge" dyntype="filter" gear="2"/></actuator>
  <sensor>
    <framepos name="where" objtype="site" objname="tip"/><jointpos name="angle" joint="hinge"/>
  </sensor>
  {}
</mujoco>
"""
WELD = '<weld body1="hand" body2="ball"/>'
COUPLING = '<joint joint1="hinge" polycoef="0.25 0 0 0 0"/>'
BARE = '<mujoco><worldbody><body><joint type="slide"/><geom size="1"/></body></worldbody></mujoco>'


def make(extra="", **options):
    return compat.MjSim(compat.load_model_from_xml(XML.format(extra)), **options)


@pytest.fixture(autouse=True)
def nothing_is_written(tmp_path, monkeypatch):
    (folder := tmp_path / "working").mkdir()
    monkeypatch.chdir(folder)
    yield
    assert not list(folder.iterdir())


@pytest.fixture
def sim():
    return make()


def test_only_forward_and_step_compute_poses(sim):
    assert not sim.data.body_xpos.any()
    sim.forward()
    state = sim.get_state()
    state.qpos[0] = 5
    sim.set_state(state)
    assert sim.data.get_body_xpos("ball")[0] == 0
    assert sim.step() is None
    assert sim.data.get_body_xpos("ball")[0] == 5
    sim.reset()
    assert not sim.data.body_xpos.any() and sim.data.time == 0


def test_substeps_equal_plain_steps(sim):
    sim.nsubsteps = 7
    sim.data.ctrl[:] = 1
    data = mujoco.MjData(sim.model)
    data.ctrl[:] = 1
    sim.step()
    mujoco.mj_step(sim.model, data, 7)
    assert sim.data.qpos.tolist() == data.qpos.tolist()


def test_empty_arrays_are_none():
    sim = compat.MjSim(compat.load_model_from_xml(BARE))
    for name in ("act", "ctrl", "mocap_pos", "sensordata", "site_xpos", "ten_J", "actuator_moment"):
        assert getattr(sim.data, name) is None
    for name in ("eq_data", "key_qpos", "tex_rgb", "mat_texid", "tendon_lengthspring"):
        assert getattr(sim.model, name) is None
    assert sim.get_state().act is None and sim.model.site_names == ()


def test_arrays_are_written_in_place(sim):
    assert sim.data.qpos is sim.data.qpos and sim.model.geom_margin is sim.model.geom_margin
    sim.data.ctrl += 1
    assert sim.data.ctrl == 1
    with pytest.raises(AttributeError, match=r"ctrl\[:\] = "):
        sim.data.ctrl = np.zeros(1)
    with pytest.raises(RuntimeError, match="body_xpos"):
        _ = sim.data.xpos


def test_mjsims_own_api_is_untouched(sim):
    own = mjsim.MjSim(mjsim.load_model_from_xml(BARE))
    assert own.data.act.shape == (0,) and own.data.xpos.shape == (2, 3)
    assert not hasattr(own.model, "body_name2id") and own.model.opt.disableflags == 0
    with pytest.raises(TypeError, match=r"mjsim\.MjSim"):
        compat.MjSim(own.model)


def test_names(sim):
    model = sim.model
    assert model.geom_names == ("ball", "arm") and model.geom_name2id("ball") == 1
    assert model.geom_id2name(0) is None and model.body_id2name(np.int32(0)) == "world"
    assert model._camera_name2id == {"top": 0} and model.actuator_names == ("motor",)
    assert model.light_name2id("sun") == model.tendon_name2id("rope") == 0
    with pytest.raises(ValueError) as error:
        model.site_name2id("x")
    assert (
        str(error.value) == """No "site" with name x exists. Available "site" names = ('tip',)."""
    )
    for index in (-1, 99):
        with pytest.raises(ValueError, match=f"No body with id {index} exists"):
            model.body_id2name(index)


def test_joints_and_mocap_bodies(sim):
    model, data = sim.model, sim.data
    assert model.get_joint_qpos_addr("free") == (0, 7)
    assert model.get_joint_qvel_addr("socket") == (7, 10)
    assert type(model.get_joint_qpos_addr("hinge")) is np.int32
    data.set_joint_qpos("hinge", 0.5)
    data.set_joint_qvel("socket", [1, 2, 3])
    data.get_joint_qpos("free")[0] = 4
    assert data.qpos[0] == 4 and data.qpos[7] == data.get_joint_qpos("hinge") == 0.5
    assert data.qvel[7:].tolist() == data.get_joint_qvel("socket").tolist() == [1, 2, 3]
    with pytest.raises(ValueError, match="takes 7"):
        data.set_joint_qpos("free", 1)
    data.set_mocap_pos("hand", [1, 2, 3])
    data.set_mocap_quat("hand", [0, 1, 0, 0])
    sim.forward()
    assert data.get_body_xpos("hand").tolist() == data.get_mocap_pos("hand").tolist() == [1, 2, 3]
    assert data.get_body_xmat("hand").tolist() == np.diag([1, -1, -1]).tolist()
    with pytest.raises(ValueError, match="not a mocap body"):
        data.get_mocap_pos("ball")


def test_velocities_jacobians_and_sensors(sim):
    data = sim.data
    data.set_joint_qvel("hinge", 2)
    sim.forward()
    np.testing.assert_allclose(data.get_site_xvelp("tip"), [0, 0, -1])
    np.testing.assert_allclose(data.get_body_xvelr("arm"), [0, 2, 0])
    np.testing.assert_allclose(data.site_xvelp, [[0, 0, -1]])
    jacobian = np.empty(30)
    assert data.get_site_jacp("tip", jacp=jacobian) is jacobian
    assert jacobian.tolist() == data.site_jacp[0].tolist() and jacobian[26] == -0.5
    assert data.get_geom_jacr("arm")[16] == 1 and data.body_jacr.shape == (5, 30)
    assert data.get_sensor("where").tolist() == [1.5, 0, 1] and data.get_sensor("angle") == 0
    assert data.ten_J[0, 6] == 3 and data.actuator_moment[0, 6] == 2


def test_the_inertia_matrix_follows_steps_in_its_old_layout(sim):
    held = sim.data.qM
    sim.data.ctrl[:] = 5
    for _ in range(3):
        sim.step()
        dense, expected = np.empty(100), np.empty((10, 10))
        cymj._mj_fullM(sim.model, dense, held)
        mujoco.mj_fullM(sim.model, sim.data, expected)
        assert dense.tolist() == expected.ravel().tolist()
        # Each row runs from the diagonal up through the degree of freedom's ancestors.
        assert held[sim.model.dof_Madr[8] :][:3].tolist() == expected[8, [8, 7, 6]].tolist()
    assert held is sim.data.qM and held.shape == (31,)


def test_contacts(sim):
    assert not list(sim.data.contact[: sim.data.ncon])
    sim.forward()
    (contact,) = sim.data.contact
    assert (contact.geom1, contact.geom2) == (0, 1) and contact.dist == pytest.approx(-0.01)
    assert sim.data.efc_force[contact.efc_address] > 0
    force = np.zeros(6)
    functions.mj_contactForce(sim.model, sim.data, 0, force)
    assert force[0] == pytest.approx(sim.data.efc_force.sum())


@pytest.mark.parametrize("layout", ["dense", "sparse"])
def test_the_constraint_jacobian_has_a_row_for_each_constraint(layout):
    sim = make(f'<option jacobian="{layout}"/>')
    assert sim.data.efc_J.shape == (0, 10)
    sim.forward()
    forces = sim.data.efc_force @ sim.data.efc_J
    np.testing.assert_allclose(forces, sim.data.qfrc_constraint, atol=1e-12)  # zeros by rounding
    assert sim.data.qfrc_constraint[2] > 0


def test_a_tendons_path_has_a_row_for_each_point():
    path = '<tendon><spatial><site site="tip"/><site site="hook"/></spatial></tendon>'
    sim = make(f'<worldbody><site name="hook" pos="0 0 2"/></worldbody>{path}')
    sim.forward()
    assert sim.data.wrap_xpos[:2].tolist() == [[1.5, 0, 1], [0, 0, 2]]
    assert sim.data.wrap_obj[:2].tolist() == [-1, -1]


@pytest.mark.parametrize("equalities", [WELD, WELD + COUPLING])
def test_a_weld_takes_a_row_of_seven(equalities):
    sim = make(f"<equality>{equalities}</equality>", nsubsteps=1000)
    assert sim.model.eq_type[0] == const.EQ_WELD
    np.testing.assert_allclose(sim.model.eq_data[0], [-1, 0, -0.91, 1, 0, 0, 0])
    sim.model.eq_data[0, :] = [-1, 0, 1, 1, 0, 0, 0]
    sim.set_constants()
    sim.step()
    np.testing.assert_allclose(sim.data.get_body_xpos("ball"), [0, 0, 2], atol=1e-2)
    if COUPLING in equalities:
        assert sim.model.eq_data[1, 0] == 0.25
        assert sim.data.get_joint_qpos("hinge") == pytest.approx(0.25, abs=1e-2)
    sim.model.eq_active[0] = 0
    sim.step()
    assert sim.data.get_body_xpos("ball")[2] < 0.5


def test_old_layouts_write_through(sim):
    model = sim.model
    assert model.light_active.dtype == model.jnt_limited.dtype == np.uint8
    assert model.mat_texid.tolist() == [0] and model.tex_rgb.shape == (24,)
    model.tex_rgb[:] = 7
    model.mat_texid[0] = -1
    model.tendon_lengthspring[0] = 0.5
    sim.forward()
    assert (model.texture("t").data == 7).all() and model.material("m").texid[1] == -1
    assert sim.data.qfrc_passive[6] == pytest.approx(2 * 0.5 * 3)


def test_disable_flags_have_their_old_bits(sim):
    options = sim.model.opt
    assert options.disableflags == 0
    assert (const.DSBL_GRAVITY, const.DSBL_ACTUATION) == (1 << 6, 1 << 10)
    options.disableflags |= 1 << 6 | 1 << 4
    sim.step()
    assert options.disableflags == 80 and not sim.data.qvel.any()
    options.disableflags = 0
    sim.step()
    assert sim.data.qvel.any()
    saved = mjsim.load_model_from_mjb(sim.model.get_mjb())
    assert saved.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_NATIVECCD


def test_constants_are_plain_and_agree_with_the_arrays(sim):
    assert {type(value) for name, value in vars(const).items() if name.isupper()} == {int, float}
    assert sim.model.sensor_type[1] == const.SENS_JOINTPOS
    assert sim.model.sensor_objtype[1] == const.OBJ_JOINT
    assert sim.model.jnt_type.tolist() == [const.JNT_FREE, const.JNT_HINGE, const.JNT_BALL]
    assert (const.NGROUP, const.CAT_ALL, const.NEQDATA) == (6, 7, 7)
    assert compat.get_version() == "2.1.2.14"


def test_states(sim):
    sim.udd_callback = lambda sim: {"b": sim.data.time, "a": np.full((2, 2), 3.0)}
    sim.data.ctrl[:] = 1
    sim.step()
    sim.step()
    state = sim.get_state()
    flat = state.flatten()
    assert flat.tolist() == [0.004, *state.qpos, *state.qvel, *state.act, 3, 3, 3, 3, 0.002]
    sim.step()
    assert sim.get_state() != state
    sim.set_state_from_flattened(np.append(flat, 9))
    assert sim.get_state() == state == pickle.loads(pickle.dumps(state))
    assert compat.MjSimState(*state) == state != state._replace(udd_state={})
    with pytest.raises(ValueError, match="29 values"):
        sim.set_state_from_flattened(flat[:-1])
    with pytest.raises(ValueError, match="qvel has 1"):
        sim.set_state(state._replace(time=9, qvel=np.zeros(1)))
    assert sim.get_state() == state
    with pytest.raises(TypeError):
        hash(state)


def test_what_could_not_be_pickled_says_what_to_do(sim):
    for thing in (sim, sim.model, sim.data):
        for duplicate in (pickle.dumps, copy.deepcopy):
            with pytest.raises(TypeError, match="get_mjb"):
                duplicate(thing)


def test_callbacks_run_in_order():
    calls = []
    sim = make(
        nsubsteps=2,
        udd_callback=lambda sim: calls.append("udd") or {"n": len(calls)},
        substep_callback=lambda model, data: calls.append(data.time),
    )
    sim.step()
    sim.step(with_udd=False)
    assert calls == ["udd", "udd", 0, 0.002, 0.004, 0.006] and sim.udd_state == {"n": 2}
    sim.udd_callback = lambda sim: {"n": np.zeros(len(calls))}
    sim.step()
    with pytest.raises(AssertionError, match="same keys and shapes"):
        sim.step()


def test_a_substep_callback_in_c():
    source = "void fun(const mjModel* m, mjData* d) { count += 1; size = mju_norm3(d->qpos); }"
    sim = make(nsubsteps=3, substep_callback=source, userdata_names=["size", "count"])
    sim.step()
    assert sim.data.get_userdata("count") == 3
    assert sim.data.get_userdata("size") == pytest.approx(0.09, abs=1e-3)
    with pytest.raises(compat.MujocoException, match="does not compile"):
        sim.set_substep_callback("void fun(")


def test_divergence_raises_after_all_substeps_and_once():
    sim = make(nsubsteps=3)
    sim.data.qpos[0] = np.nan
    with pytest.raises(compat.MujocoException, match=r"^Got MuJoCo Warning: Nan.* QPOS at DOF 0"):
        sim.step()
    assert sim.data.time == pytest.approx(0.006) and np.isfinite(sim.data.qpos).all()
    sim.data.qpos[0] = np.nan
    sim.step()


def test_a_bad_control_raises_and_is_zeroed(sim):
    sim.data.ctrl[:] = np.nan
    with pytest.raises(compat.MujocoException, match=r"Check for NaN in simulation\.$"):
        sim.step()
    assert sim.data.ctrl == 0 and sim.data.time > 0


def test_warnings_can_be_ignored_or_redirected(sim):
    heard = []
    with compat.ignore_mujoco_warnings():
        sim.data.qvel[0] = np.inf
        sim.step()
        sim.reset()
        cymj.set_warning_callback(heard.append)
        sim.data.qvel[0] = np.inf
        functions.mj_step(sim.model, sim.data)
    assert len(heard) == 1 and b"QVEL" in heard[0]
    assert cymj.get_warning_callback() is compat.builder.user_warning_raise_exception


def test_a_second_thread_is_kept_out():
    sim, errors = make(nsubsteps=20_000), []

    def step():
        try:
            sim.step()
        except RuntimeError as error:
            errors.append(str(error))

    threads = [threading.Thread(target=step) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(errors) == 1 and "Another thread" in errors[0]


def test_rays(sim):
    sim.forward()
    above, down = np.array([1.0, 0, 3]), np.array([0.0, 0, -1])
    assert sim.ray(above, down) == (pytest.approx(1.7), 2)
    assert sim.ray_fast_group(above, down, np.array([1, 0, 0, 0, 0, 0], np.uint8)) == (3, 0)
    assert sim.ray(above, -down) == (-1.0, -1)


def test_a_ray_skips_the_world_body_alone_as_static():
    fixed = '<body pos="{} 0 0"><geom size=".5"/></body>'
    world = '<geom size=".5" pos="2 0 0"/>' + fixed.format(4) + fixed.format(6)
    sim = compat.MjSim(
        compat.load_model_from_xml(f"<mujoco><worldbody>{world}</worldbody></mujoco>")
    )
    sim.forward()
    assert sim.ray([0, 0, 0], [1, 0, 0], include_static_geoms=False) == (3.5, 1)
    assert sim.ray([0, 0, 0], [1, 0, 0], include_static_geoms=False, exclude_body=1) == (5.5, 2)
    with pytest.raises(compat.MujocoException, match="length"):
        sim.ray([0, 0, 0], [0, 0, 0])


def test_functions_take_flat_arrays_and_sizes(sim):
    out = np.empty(9)
    functions.mju_quat2Mat(out, np.array([0.0, 1, 0, 0]))
    assert out.tolist() == [1, 0, 0, 0, -1, 0, 0, 0, -1]
    functions.mju_mulMatVec(out, np.arange(6.0), np.ones(3), 2, 3)
    assert out[:2].tolist() == [3, 12]
    functions.mju_rotVecMatT(out[:3], np.array([1.0, 0, 0]), np.arange(9.0))
    assert out[:3].tolist() == [0, 1, 2]
    assert functions.mju_dot(np.ones(5), np.ones(5), 3) == 3
    with pytest.raises(ValueError, match="at least 9"):
        functions.mju_dot(np.ones(5), np.ones(5), 9)
    functions.mj_forward(sim.model, sim.data)
    jacobian = np.empty(30)
    functions.mj_jacSite(sim.model, sim.data, jacobian, None, 0)
    assert jacobian.tolist() == sim.data.get_site_jacp("tip").tolist()
    assert functions.mj_name2id(sim.model, const.OBJ_BODY, "arm") == 3
    cymj._mj_setTotalmass(sim.model, 10)
    assert sim.model.body_mass.sum() == pytest.approx(10)


def test_saving_keeps_edits_and_the_right_model(sim, tmp_path):
    compat.load_model_from_xml(BARE)
    sim.model.geom_rgba[1] = 0.25
    sim.model.body_pos[3] = 1, 2, 3
    sim.data.qpos[7] = 0.5
    cymj._mj_saveModel(sim.model, bytes(tmp_path / "a.mjb"), None, 0)
    functions.mj_saveLastXML(str(tmp_path / "d.xml"), sim.model, "", 0)
    with open(tmp_path / "b.xml", "w") as text, open(tmp_path / "c.mjb", "wb") as binary:
        sim.save(text)
        sim.save(binary, format="mjb")
    loaded = [compat.load_model_from_path(path) for path in sorted(tmp_path.glob("?.*"))]
    assert len(loaded) == 4
    for model in (*loaded, compat.load_model_from_xml(sim.model.get_xml())):
        assert model.geom_rgba[1, 0] == 0.25 and model.body_pos[3].tolist() == [1, 2, 3]
    assert loaded[1].key_qpos[0, 7] == loaded[2].key_qpos[0, 7] == 0.5
    with pytest.raises(compat.MujocoException, match="get_mjb"):
        loaded[0].get_xml()


def test_loaders_explain_what_they_cannot_read(sim, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(RuntimeError, match="load_model_from_xml"):
        compat.load_model_from_path(BARE)
    old_header = np.array([54321, 8, 57, 266], np.int32).tobytes()
    for content in (b"", old_header + bytes(5000), sim.model.get_mjb()[:-9]):
        with pytest.raises(compat.MujocoException, match="load the model's XML"):
            compat.load_model_from_mjb(content)


@pytest.mark.parametrize(
    ("use", "remedy"),
    [
        (lambda sim: compat.MjBatchRenderer, "MjSimBatch"),
        (lambda sim: functions.mjv_makeScene, "PyMjvScene"),
        (lambda sim: functions.mjr_render, "MjRenderContextOffscreen"),
        (lambda sim: const.COL_PAIR, "contype"),
        (lambda sim: sim.model.opt.collision, "contype"),
        (lambda sim: sim.model.geom_solmix, "geom_priority"),
        (lambda sim: sim.data.efc_JT, "efc_J"),
        (lambda sim: sim.no_such_thing, "migration.md"),
    ],
)
def test_a_missing_name_says_what_to_use(sim, use, remedy):
    with pytest.raises(AttributeError, match=remedy):
        use(sim)


@pytest.mark.parametrize(
    ("use", "error", "words"),
    [
        (lambda sim: sim.data.get_xpos("arm"), RuntimeError, "get_body_xpos"),
        (lambda sim: sim.data.get_ximat("arm"), RuntimeError, "get_body_ximat"),
        (lambda sim: sim.data.get_xaxis("hinge"), RuntimeError, "get_joint_xaxis"),
        (lambda sim: sim.data.get_cam_xpos("top"), RuntimeError, "get_camera_xpos"),
        (lambda sim: sim.data.get_sensordata("angle"), RuntimeError, "get_sensor"),
        (lambda sim: sim.model.set_userdata_names(list("abc")), AssertionError, "nuserdata"),
        (lambda sim: sim.model.set_userdata_names(list("abc")), ValueError, "nuserdata"),
        (lambda sim: sim.model.set_userdata_names("a"), AssertionError, "list of strings"),
        (lambda sim: sim.data.set_joint_qpos("free", [0]), AssertionError, "takes 7"),
        (lambda sim: compat.modder.CameraModder(sim).set_fovy("top", 0), AssertionError, "fovy"),
    ],
)
def test_errors_are_those_that_old_code_catches(sim, use, error, words):
    with pytest.raises(error, match=words):
        use(sim)


def test_a_dropped_sim_is_freed_and_its_arrays_last():
    sim = make(f"<equality>{WELD}{COUPLING}</equality>")
    for owner in (sim.model, sim.data):
        for name in ("opt", "body_names", *owner._arrays):
            getattr(owner, name, None)
    sim.render(8, 8, depth=True)
    kept, options = sim.data.qpos, sim.model.opt
    watched = [weakref.ref(thing) for thing in (sim, sim.data, sim.model)]
    del sim, owner
    gc.collect()
    make().step()
    assert kept[2] == 0.09 and options.timestep == 0.002
    del kept, options
    gc.collect()
    gc.collect()  # MuJoCo's own link from a data to its model is hidden from the first pass
    assert [reference() for reference in watched] == [None] * 3
