"""Old models keep their masses and trajectories. `old_results.json` has MuJoCo 2.1.0's."""

import importlib.util
import json
import warnings
from pathlib import Path

import mujoco
import numpy as np
import old_models
import pytest
from old_models import FLOOR, MODELS, arm, ball, model

from mjsim import compat

OLD = json.loads(old_models.RESULTS.read_text())
PACKAGES = [
    Path(importlib.util.find_spec(name).origin).parent for name in ("gym", "gymnasium_robotics")
]
CLIENT_MODELS = old_models.client_models(*PACKAGES)
QPOS_TOLERANCES = {
    # MuJoCo changed RK4 for free joints.
    "ant": 1e-2,
    "humanoid": 1e-3,
    "humanoidstandup": 1e-3,
    # Welds have gained a velocity term. Without the upgrade these are 1e-2 and 2e-3.
    "weld": 5e-4,
    "fetch/pick_and_place": 5e-4,
    # Two boxes now collide otherwise.
    "hand/manipulate_block": 3e-3,
    # Single-precision vertices, and the tolerance of convex collisions.
    "mesh": 1e-6,
    "hand/manipulate_egg": 1e-6,
}


def load(name):
    if name in MODELS:
        return compat.load_model_from_xml(MODELS[name])
    return compat.load_model_from_path(CLIENT_MODELS[name])


def assert_as_before(name, masses, moments, qpos):
    np.testing.assert_allclose(masses, OLD[name]["body_mass"], rtol=1e-6)
    np.testing.assert_allclose(moments, OLD[name]["moments"], rtol=1e-6)
    np.testing.assert_allclose(
        qpos, OLD[name]["qpos"], rtol=0, atol=QPOS_TOLERANCES.get(name, 1e-8)
    )


def measure_officially(official):
    data = mujoco.MjData(official)
    qpos = old_models.drive(official, data, lambda: mujoco.mj_step(official, data))
    return official.body_mass, np.sort(official.body_inertia), qpos


@pytest.mark.parametrize("name", [*MODELS, *CLIENT_MODELS])
def test_a_model_behaves_as_it_did(name):
    assert_as_before(name, *old_models.measure(compat, load(name)).values())


@pytest.mark.parametrize("name", old_models.INEXACT)
def test_a_documented_difference_is_real_and_under_a_centimetre(name):
    now = old_models.measure(compat, compat.load_model_from_xml(old_models.INEXACT[name]))
    assert 1e-5 < np.abs(np.subtract(now["qpos"], OLD[name]["qpos"])).max() < 1e-2


@pytest.mark.parametrize("name", MODELS)
def test_each_small_model_needs_its_upgrade(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # MuJoCo logs its warnings there
    with pytest.raises((ValueError, AssertionError)), warnings.catch_warnings(action="ignore"):
        assert_as_before(name, *measure_officially(mujoco.MjModel.from_xml_string(MODELS[name])))


@pytest.mark.parametrize("name", [*MODELS, *CLIENT_MODELS])
def test_the_written_model_behaves_so_in_plain_mujoco(name, tmp_path):
    source = CLIENT_MODELS.get(name, tmp_path / "old.xml")
    if name in MODELS:
        source.write_text(MODELS[name])
    assert compat.upgrade_model(source, tmp_path / "new")
    (tmp_path / "new").rename(tmp_path / "moved")
    written = tmp_path / "moved" / source.name
    assert_as_before(name, *measure_officially(mujoco.MjModel.from_xml_path(str(written))))
    # No rule is applied a second time.
    assert_as_before(
        name, *old_models.measure(compat, compat.load_model_from_path(written)).values()
    )


@pytest.mark.parametrize("name", ["half_cheetah", "equal margins", "gap", "weld"])
def test_saved_models_behave_alike(name):
    original = load(name)
    for twin in (
        compat.load_model_from_mjb(original.get_mjb()),
        compat.cymj._mj_copyModel(compat.cymj.PyMjModel(), original),
    ):
        assert old_models.measure(compat, twin) == old_models.measure(compat, original)
    # MuJoCo writes six digits.
    from_xml = old_models.measure(compat, compat.load_model_from_xml(original.get_xml()))
    np.testing.assert_allclose(from_xml["qpos"], OLD[name]["qpos"], atol=5e-4)
    np.testing.assert_allclose(from_xml["body_mass"], OLD[name]["body_mass"], rtol=1e-5)


@pytest.mark.parametrize("package", PACKAGES, ids=lambda path: path.name)
def test_every_shipped_model_that_loaded_loads(package, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paths = [package / name for name in OLD["loadable"][package.name]]
    assert len(paths) >= 12
    for path in paths:
        assert compat.load_model_from_path(path).nbody >= 1
    assert not list(tmp_path.iterdir())


def rest_height(loaded):
    sim = compat.MjSim(loaded, nsubsteps=500)
    sim.step()
    return sim.data.body_xpos[1, 2]


def test_an_edited_margin_has_its_old_meaning():
    edited = compat.load_model_from_xml(MODELS["equal margins"])
    assert edited.geom_margin.tolist() == [0.02, 0.02]
    edited.geom_margin[:] = 0.01, 0.03
    assert rest_height(edited) == pytest.approx(rest_height(load("unequal margins")), abs=1e-12)
    assert rest_height(edited) == pytest.approx(0.13, abs=1e-3)


def test_an_edited_gap_has_its_old_meaning():
    assert load("gap").geom_gap.tolist() == [0, 0.02]
    edited = compat.load_model_from_xml(model(FLOOR.format("") + ball('margin=".03"')))
    edited.geom_gap[1] = 0.02
    assert_as_before("gap", *old_models.measure(compat, edited).values())
    assert edited.geom_margin.tolist() == [0, 0.03]


def test_edited_masks_and_sizes_take_effect():
    unseen = 'contype="0" conaffinity="0"'
    edited = compat.load_model_from_xml(model(FLOOR.format("") + ball(unseen)))
    assert rest_height(edited) < -1
    edited.geom_contype[1] = 1
    assert rest_height(edited) == pytest.approx(0.1, abs=1e-3)

    stands = '<geom size=".1" pos="5 0 0"/><geom size=".1" pos="6 0 0"/>'
    two_geoms = ball().replace("</body>", '<geom size=".01"/></body>').replace(".11", ".3")
    edited = compat.load_model_from_xml(model(stands + two_geoms))
    edited.geom_pos[0] = 0
    assert rest_height(edited) == pytest.approx(0.2, abs=1e-3)


def test_an_edited_orientation_takes_effect():
    sim = compat.MjSim(compat.load_model_from_xml(model(arm()[:-7] + '<site pos="1 0 0"/></body>')))
    for _ in range(2):
        sim.model.site_quat[0] = 1, 0, 0, 0
        sim.set_constants()
        sim.model.site_quat[0] = 0, 0, 0, 1
        sim.forward()
        assert sim.data.site_xmat[0, 0] == -1


def test_external_forces_stay_zero_as_ant_users_saw_them():
    sim = compat.MjSim(load("ant"), nsubsteps=100)
    sim.step()
    assert sim.data.ncon and not sim.data.cfrc_ext.any()


def test_endless_planes_count_towards_the_extent_as_they_did():
    loaded = compat.load_model_from_xml(old_models.ENDLESS_PLANE)
    assert loaded.stat.extent == pytest.approx(OLD["extent with an endless plane"])
