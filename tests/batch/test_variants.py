"""Each simulation of a batch of variants equals a lone sim of its variant."""

import copy
import pickle

import mujoco
import numpy as np
import playground
import pytest
import variant_models
from playground import assert_same_states, step_both
from support import run_python, same

import mjsim
from mjsim._core.references import References
from mjsim._core.release.members import DATA_MEMBERS

ALL = {"depth": True, "segmentation": True}
FIELDS = ("xpos", "geom_xmat", "sensordata", "qacc", "cinert", "ncon")
SLEEP = '<flag sleep="enable"/>'


def lone(batch, variant):
    return mjsim.MjSim(copy.copy(batch.models[variant]), nsubsteps=batch.nsubsteps)


def make(threads=2, models=None, count=7):
    batch = mjsim.MjSimBatch(models or variant_models.models(), count, 5, threads)
    return batch, [lone(batch, i % len(batch.models)) for i in range(count)]


def assert_same(batch, sims):
    assert_same_states(batch, sims)
    ours = batch.render_cameras(47, 33, ["front", -1], **ALL)
    theirs = [sim.render_cameras(47, 33, ["front", -1], **ALL) for sim in sims]
    for mine, others in zip(ours, zip(*theirs, strict=True), strict=True):
        assert np.array_equal(mine, others)
    return ours[0]


def test_the_variants_differ_in_their_sizes():
    for name in ("nbvh", "nmesh", "ntexdata", "nhfielddata", "narena", "nC", "nskin", "nkey"):
        assert len({getattr(model, name) for model in variant_models.models()}) > 1, name


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("sleeper", [None, 1])
def test_states_fields_and_pictures(threads, sleeper):
    models = variant_models.models()
    if sleeper:
        models[sleeper] = mjsim.load_model_from_xml(variant_models.text(sleeper, flags=SLEEP))
    batch, sims = make(threads, models)
    assert "Variants" in batch._repr_html_()
    assert batch.model is models[0] and batch.models == tuple(models)
    assert batch.variant.tolist() == [0, 1, 2, 0, 1, 2, 0]
    views = [getattr(batch, name) for name in FIELDS]
    for _ in range(3):
        step_both(batch, sims, 20)
        pictures = assert_same(batch, sims)
        for name, view in zip(FIELDS, views, strict=True):
            assert np.array_equal(view, [getattr(sim.data, name) for sim in sims]), name
        for sim, variant in ((0, 2), (4, 0), (5, 1)):
            batch.set_variant(variant, [sim])
            sims[sim] = lone(batch, variant)
        assert_same(batch, sims)
    assert len(np.unique(pictures, axis=0)) == 7 and batch.variant.tolist() == [2, 1, 2, 0, 0, 1, 0]
    assert not batch.failed.any() and batch.ncon.any()


def test_contacts_and_markers_are_drawn_for_each_variant():
    batch, sims = make()
    step_both(batch, sims, 30)
    before = assert_same(batch, sims)
    for sim in sims:
        sim.set_state(sim.get_state())
    for context in (batch.render_context, *(sim.render_context for sim in sims)):
        context.vopt.flags[mujoco.mjtVisFlag.mjVIS_CONTACTPOINT] = True
        context.vopt.flags[mujoco.mjtVisFlag.mjVIS_BODYBVH] = True
        context.add_marker(pos=[0, 0, 0.3], size=0.05)
    assert (assert_same(batch, sims) != before).any()


def test_rays_matrices_normals_and_backgrounds():
    batch, sims = make()
    step_both(batch, sims, 20)
    rng, ids = np.random.default_rng(0), [5, 0, 4, 2, 1]
    origins = rng.uniform([-0.5, -0.1, 0.5], [0.3, 0.1, 0.5], (200, 3))
    behind = rng.integers(0, 256, (5, 15, 20, 3), np.uint8)
    distances, geoms = batch.cast_rays(origins, [0, 0, -1], ids=ids)
    camera = batch.camera_matrices(20, 15, ids=ids)  # the free camera follows each model's extent
    rgb, normals = batch.render(20, 15, camera_id=0, normals=True, background=behind, ids=ids)
    assert (geoms == 3).any(axis=1).all() and len(np.unique(camera.extrinsic, axis=0)) > 1
    for row, sim in enumerate(sims[i] for i in ids):
        assert same([distances[row], geoms[row]], sim.cast_rays(origins, [0, 0, -1]))
        expected = sim.render_context.camera_matrices(20, 15)
        assert np.array_equal(camera.extrinsic[row], expected.extrinsic)
        expected = sim.render(20, 15, camera_id=0, normals=True, background=behind[row])
        assert same([rgb[row], normals[row]], expected)


def test_a_variant_that_nobody_had_yet():
    batch, sims = make(count=1)
    assert_same(batch, sims)
    for variant in (2, 1, 0):
        batch.set_variant(variant)
        sims = [lone(batch, variant)]
        step_both(batch, sims, 10)
        assert_same(batch, sims)


def test_an_arena_that_is_too_small_fails_its_own_simulations():
    models = variant_models.models()
    models[1] = mjsim.load_model_from_xml(variant_models.text(1, memory="4K"))
    batch = mjsim.MjSimBatch(models, 6, nsubsteps=50)
    batch.step()
    assert list(batch.errors) == [1, 4] and "out of memory" in batch.errors[1]
    batch.set_variant(0, batch.failed)
    batch.step()
    assert not batch.failed.any()


def test_keyframes_are_each_variants_own():
    batch, sims = make()
    batch.reset(keyframe="pushed")
    batch.set_variant([2, 1], [0, 3], keyframe="pushed")
    sims[0], sims[3] = lone(batch, 2), lone(batch, 1)
    for sim in sims:
        sim.reset("pushed")
    assert_same_states(batch, sims)
    batch.reset([1, 4], keyframe="only here")
    with pytest.raises(ValueError, match="Variant 0: There is no keyframe 'only here'"):
        batch.set_variant([1, 0], [0, 1], keyframe="only here")
    assert batch.variant[:2].tolist() == [2, 1]


def test_saved_states_and_get_sim():
    batch, sims = make()
    step_both(batch, sims, 10)
    state = batch.get_state(2)
    batch.set_state(state, [0, 1])
    for sim in sims[:2]:
        sim.set_state(state)
    copies = [batch.get_sim(i) for i in range(len(batch))]
    for sim, action in zip(copies, playground.actions(1, len(batch))[0], strict=True):
        sim.step(action)
    step_both(batch, sims, 1)
    assert_same(batch, sims)
    assert_same(batch, copies)


def randomised():
    batch, sims = make()
    masses, offsets = batch.expand("body_mass"), batch.expand("geom_pos")
    steps, sizes = batch.expand("opt.timestep"), batch.expand("hfield_size")
    assert np.array_equal(masses, [sim.model.body_mass for sim in sims])
    for i, sim in enumerate(sims):
        masses[i, 2] = sim.model.body_mass[2] = masses[i, 2] * (1 + i)
        offsets[i, 3, 0] = sim.model.geom_pos[3, 0] = 0.01 * i
        steps[i] = sim.model.opt.timestep = steps[i] / (1 + i)
        sizes[i, 0, 2] = sim.model.hfield_size[0, 2] = 0.05 * (1 + i)
        mujoco.mj_setConst(sim.model, mujoco.MjData(sim.model))
    batch.set_const()
    return batch, sims


def test_expanded_fields_begin_as_the_variants_and_return_to_them():
    batch, sims = randomised()
    step_both(batch, sims, 20)
    assert_same(batch, sims)
    for i, sim in enumerate(sims):  # the trees differ in size, and set_const refits them
        assert np.array_equal(batch.get_sim(i).model.bvh_aabb, sim.model.bvh_aabb)
    batch.set_variant([2, 1], [3, 4])
    sims[3:5] = lone(batch, 2), lone(batch, 1)
    step_both(batch, sims, 20)
    assert_same(batch, sims)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda batch: pickle.loads(pickle.dumps(batch))])
@pytest.mark.parametrize("sleeping", [False, True])
def test_copies_keep_the_variants_and_their_assignment(clone, sleeping):
    batch, sims = make(models=variant_models.models(flags=SLEEP)) if sleeping else randomised()
    batch.set_variant([2, 0], [0, 5])
    sims[0], sims[5] = lone(batch, 2), lone(batch, 0)
    step_both(batch, sims, 10)
    twin = clone(batch)
    batch.set_variant(1)
    assert twin.variant.tolist() == [2, 1, 2, 0, 1, 0, 0] and twin.model is not batch.model
    step_both(twin, sims, 10)
    assert_same(twin, sims)


def test_an_edit_and_its_upload_reach_one_variant():
    batch, sims = make()
    before = assert_same(batch, sims)
    for model in (batch.models[2], sims[2].model, sims[5].model):
        model.opt.gravity[2] = 3
        model.tex("tiles").data[:] = 200
        model.mesh_vert[model.mesh("pebble").vertadr[0] :] *= 1.5
    for context in (batch.render_context, sims[2].render_context, sims[5].render_context):
        context.upload_texture("tiles")
        context.upload_mesh("pebble")  # which has another id in variant 1, and none in variant 0
    changed = (assert_same(batch, sims) != before).any(axis=(1, 2, 3, 4))
    assert np.flatnonzero(changed).tolist() == [2, 5]
    step_both(batch, sims, 5)
    assert_same_states(batch, sims)
    with pytest.raises(ValueError, match="no mesh 'boulder'"):
        batch.render_context.upload_mesh("boulder")


def test_a_variant_gets_its_data_and_its_checks_only_once_it_is_used(monkeypatch):
    models = [copy.copy(model) for model in variant_models.models() * 10]
    models[20].site_matid[0] = 7
    served = set()

    def noting(init):
        def noted(self, model, *rest):
            served.add(next(i for i, each in enumerate(models) if each is model))
            init(self, model, *rest)

        return noted

    for cls in mujoco.MjData, References:
        monkeypatch.setattr(cls, "__init__", noting(cls.__init__))
    batch = mjsim.MjSimBatch(models, 2)
    batch.expand("geom_matid")
    batch.step(), batch.render(8, 8)
    assert batch.xpos.shape == (2, 4, 3) and served == {0, 1}
    batch.set_variant(20, [1])
    with pytest.raises(mjsim.MujocoException, match=r"Variant 20: model.site_matid\[0\] is 7"):
        batch.render(8, 8)
    assert served == {0, 1, 20}


def test_the_sizes_that_shape_each_derived_field_are_known():
    """A shape that differed unnoticed would be copied past the end of its array."""
    datas = [mujoco.MjData(model) for model in variant_models.models()]
    batch = mjsim.MjSimBatch(variant_models.models(), 1)
    differing = {
        name for name in DATA_MEMBERS if len({np.shape(getattr(data, name)) for data in datas}) > 1
    }
    assert differing and differing == {name for name in DATA_MEMBERS if not hasattr(batch, name)}


def test_ids_are_checked_against_each_simulations_variant():
    batch, _ = make()
    batch.expand("geom_matid")[:, 0] = 1  # only variant 2 has a second material
    batch.step()
    assert list(batch.errors) == [0, 1, 3, 4, 6] and "of simulation 3 is 1" in batch.errors[3]
    batch.render(8, 8, ids=[2, 5])
    with pytest.raises(mjsim.MujocoException, match="of simulation 4 is 1"):
        batch.render(8, 8, ids=[2, 4])
    batch.set_variant(1, batch.failed)
    batch.step()
    assert not batch.failed.any()
    batch.models[1].site_matid[0] = 7
    batch.render(8, 8, ids=[2, 5])
    with pytest.raises(mjsim.MujocoException, match=r"Variant 1: model.site_matid\[0\] is 7"):
        batch.render(8, 8)
    batch.set_variant(0, batch.variant == 1)
    batch.render(8, 8)
    batch.expand("geom_bodyid")[2, 3] = 0
    with pytest.raises(ValueError, match=r"\[2\] = batch.models\[2\].geom_bodyid"):
        batch.step()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (variant_models.INERT, "", r"5 geoms \(ngeom\), and variant 0 has 6. Pad with inert"),
        ("<light", '<body pos="1 1 1"/><light', r"5 bodies \(nbody\)"),
        ("<light", "<site/><light", "2 sites"),
        ("<light", "<camera/><light", "2 cameras"),
        ("<light", "<light/><light", "2 lights"),
        ("<freejoint/>", "", "2 joints"),
        ("<freejoint/>", '<joint type="ball"/>', r"jnt_type\[0\] is 1, and variant 0's is 0"),
        ('<motor joint="yaw" gear="2"/>', "", "1 controls"),
        ('<motor joint="yaw"', '<motor joint="pitch"', r"actuator_trnid\[0, 0\] is 2"),
        ('dyntype="filter"', "", r"actuator_actnum\[1\] is 0"),
        ("<sensor>", "<sensor><clock/>", "3 sensors"),
        ('<rangefinder site="eye"/>', "<clock/>", r"sensor_type\[0\]"),
        (' mocap="true"', "", "0 mocap bodies"),
        ("<size ", '<size nuserdata="2" ', "state's userdata has 2 values"),
        ('"yaw" damping=".2"/><joint name="pitch"', '"pitch"/><joint name="yaw"', "'yaw' has id 2"),
    ],
)
def test_a_variant_that_does_not_fit_is_refused_with_the_difference(old, new, message):
    misfit = mjsim.load_model_from_xml(
        variant_models.text(keys="").replace(old, new).replace(' qvel="0.08 0 0 0 0 0 0 0"', "")
    )
    with pytest.raises(ValueError, match=f"Variant 3 does not fit the batch: .*{message}"):
        mjsim.MjSimBatch([*variant_models.models(), misfit], 2)


def test_bad_arguments_change_nothing():
    models = variant_models.models()
    with pytest.raises(ValueError, match="1 to 65,536 models, not 0"):
        mjsim.MjSimBatch([], 2)
    with pytest.raises(TypeError, match="MjModel, not str"):
        mjsim.MjSimBatch([models[0], "can.xml"], 2)
    with pytest.raises(ValueError, match="egl back end cannot draw variants"):
        mjsim.MjSimBatch(models, 2, backend="egl")
    batch, sims = make()
    step_both(batch, sims, 2)
    for error, message, arguments in [
        (ValueError, "between 0 and 2, not 3", ([0, 3], [1, 2])),
        (ValueError, "between 0 and 2, not -1", (-1,)),
        (ValueError, "not 4294967296", (2**32,)),
        (ValueError, "each of the 7 ids", ([0, 1],)),
        (ValueError, "twice", (0, [1, 1])),
        *((TypeError, "index in batch.models", (bad,)) for bad in (1.0, True, None, models[1])),
    ]:
        with pytest.raises(error, match=message):
            batch.set_variant(*arguments)
    batch.set_variant([], [])
    with pytest.raises(AttributeError, match="set_variant"):
        batch.variant = 1
    with pytest.raises(ValueError, match="read-only"):
        batch.variant[0] = 1
    for name in ("tex_data", "bvh_aabb", "mat_rgba"):
        with pytest.raises(ValueError, match=rf"{name} has shape .* in variant \d, so it cannot"):
            batch.expand(name)
    with pytest.raises(AttributeError, match=r"bvh_active has shape .*get_sim"):
        _ = batch.bvh_active
    assert batch.variant.tolist() == [0, 1, 2, 0, 1, 2, 0]
    assert_same(batch, sims)


def test_swapping_meshes_by_id_warns_once_and_points_to_variants(recwarn):
    batch = mjsim.MjSimBatch(variant_models.models()[2], 2)
    batch.expand("geom_dataid"), batch.expand("geom_dataid")
    (warning,) = recwarn
    assert "old mesh's mass" in str(warning.message) and "list of models" in str(warning.message)
    assert warning.filename == __file__


def test_memory_grows_with_the_variants_and_not_with_the_simulations():
    added = run_python("""
        import memory, mjsim, variant_models
        models = variant_models.models(side=512)
        sizes, batches = [], []
        for count in (6, 6, 606):
            batches.append(mjsim.MjSimBatch(models, count, threads=1))
            batches[-1].step(), batches[-1].render(8, 8)
            sizes.append(memory.resident_bytes())
        print((sizes[2] - 2 * sizes[1] + sizes[0]) / 600)
    """)
    assert float(added) < 2000  # a state and a message; an MjData takes some 100 times that


def test_a_marker_never_takes_another_variants_mesh():
    plain, one, two = variant_models.models()
    for models, complaint in (
        ([one, two], "mesh 'pebble' has id 1 in variant 1, and id 0 in variant 0"),
        ([one, plain], "Variant 1: There is no mesh 'pebble'"),
    ):
        with pytest.raises(ValueError, match=complaint):
            make(models=models)[0].render_context.add_marker(type="mesh", asset="pebble")
    batch, hill = make(count=3)[0], {"type": "hfield", "asset": "hill", "pos": (0, 0, 0.3)}
    batch.render_context.add_marker(**hill)
    for variant, frame in enumerate(batch.render(32, 24, camera_id=0)):
        sim = lone(batch, variant)
        sim.render_context.add_marker(**hill)
        assert np.array_equal(frame, sim.render(32, 24, camera_id=0))


def test_a_pending_step_keeps_its_substeps():
    batch, _ = make(count=1)
    substeps = batch.nsubsteps
    batch.step_async()
    with pytest.raises(RuntimeError, match="step_wait"):
        batch.nsubsteps = 50
    batch.step_wait()
    assert batch.time[0] == pytest.approx(substeps * batch.model.opt.timestep)
