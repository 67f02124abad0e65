"""One texture varies by simulation, through `set_texture` or an expanded `tex_data`."""

import copy
import itertools
import os
import pickle

import numpy as np
import pytest
import variant_models
from support import run_python

import mjsim

LARGE = 320  # a side at which rows of tex_data share their pages


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def assert_shows(batch, changes):
    """`changes` has, by simulation, its pictures by the name of their texture."""
    pictures = batch.render_cameras(40, 30, ["front", -1])
    for i, variant in enumerate(batch.variant):
        model = copy.copy(batch.models[variant])
        for name, pixels in changes.get(i, {}).items():
            model.tex(name).data[:] = pixels
        with mjsim.MjSim(model, backend=batch.backend) as sim:
            assert np.array_equal(pictures[i], sim.render_cameras(40, 30, ["front", -1])), i
        assert np.array_equal(batch.get_sim(i).model.tex_data, model.tex_data)
    return pictures


@pytest.mark.parametrize(
    ("backend", "side", "expand_at"),
    [
        *itertools.product(["cpu"], [8, LARGE], [None, 0, 1]),
        ("egl", 8, None),
        pytest.param("egl", LARGE, 1, marks=pytest.mark.slow),
    ],
)
def test_each_simulation_shows_its_own(backend, side, expand_at):
    model = variant_models.models(side=side)[0]
    skies, floor = noise(3, 48, 8, 3), noise(side, side, 3)
    with mjsim.MjSimBatch(model, 4, threads=2, backend=backend) as batch:
        batch.render(8, 8)
        if expand_at == 0:
            batch.expand("tex_data")
        given = skies.copy()
        batch.set_texture("sky", given, [3, 0, 1])
        given[:] = 0  # the batch has its own copy
        if expand_at == 1:
            batch.expand("tex_data")
        changes = {3: {"sky": skies[0]}, 0: {"sky": skies[1]}, 1: {"sky": skies[2]}}
        assert len(np.unique(assert_shows(batch, changes), axis=0)) == 4

        batch.set_texture(1, floor[::-1], [1, 2])
        batch.set_texture("sky", None, [0])
        batch.set_texture("sky", skies[1], [3])
        changes = {1: {"sky": skies[2], "tiles": floor[::-1]}, 2: {"tiles": floor[::-1]}}
        changes[3] = {"sky": skies[1]}
        assert_shows(batch, changes)
        with pickle.loads(pickle.dumps(batch)) as twin:
            batch.set_variant(0, [1])
            assert_shows(twin, changes)
        assert_shows(batch, {**changes, 1: {}})


def test_other_textures_still_follow_the_model():
    batch = mjsim.MjSimBatch(variant_models.models()[0], 2)
    batch.set_texture("sky", sky := noise(48, 8, 3), [0])
    batch.render(8, 8)
    batch.model.tex_data[:] = 90
    batch.render_context.upload_texture("tiles")
    batch.render_context.upload_texture("sky")
    assert_shows(batch, {0: {"sky": sky}})


def test_variants_whose_textures_differ_in_size_and_id():
    batch = mjsim.MjSimBatch(variant_models.models(), 6, threads=2)
    batch.set_texture("sky", skies := noise(6, 48, 8, 3))
    batch.set_texture("tiles", floor := noise(16, 16, 3), batch.variant == 1)
    changes = {i: {"sky": sky} for i, sky in enumerate(skies)}
    changes[1]["tiles"] = changes[4]["tiles"] = floor
    assert_shows(batch, changes)
    with pytest.raises(ValueError, match=r"'tiles' in variant 1 must have shape \(16, 16, 3\)"):
        batch.set_texture("tiles", noise(8, 8, 3))
    with pytest.raises(ValueError, match="Variant 0: There is no texture 'dots'"):
        batch.set_texture("dots", None)
    batch.set_variant(2, [1])
    assert_shows(copy.deepcopy(batch), changes := {**changes, 1: {}})
    assert_shows(batch, changes)


@pytest.mark.parametrize("side", [8, LARGE])
def test_expanded_rows_follow_the_variants(side):
    models = variant_models.models(side=side)[:2]
    batch = mjsim.MjSimBatch(models, 4, threads=2)
    rows = batch.expand("tex_data")
    assert np.array_equal(rows, [models[i % 2].tex_data for i in range(4)])
    rows[2, : 48 * 8 * 3] = 7
    assert_shows(batch, {2: {"sky": 7}})
    batch.set_variant([1, 0], [2, 3])
    assert_shows(batch, {})
    del batch
    assert np.array_equal(rows, [models[i].tex_data for i in (0, 1, 1, 0)])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_writes_rows_of_its_own():
    batch = mjsim.MjSimBatch(variant_models.models(side=LARGE)[0], 2)
    rows = batch.expand("tex_data")
    rows[0, : 48 * 8 * 3] = 7
    if not (child := os.fork()):
        seen = rows[0, 0]
        rows[:] = 0
        os._exit(int(seen))
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
    assert_shows(batch, {0: {"sky": 7}})


def test_bad_pictures_change_nothing():
    batch = mjsim.MjSimBatch(variant_models.models()[0], 3)
    for error, message, arguments in [
        (TypeError, "uint8, 0 to 255, not float64", ("sky", np.ones((48, 8, 3)))),
        (ValueError, r"\(48, 8, 3\), or \(3, 48, 8, 3\)", ("sky", noise(8, 8, 3))),
        (ValueError, r"\(1, 48, 8, 3\)", ("sky", noise(3, 48, 8, 3), [1])),
        (ValueError, "no texture 'moon'", ("moon", noise(8, 8, 3))),
    ]:
        with pytest.raises(error, match=message):
            batch.set_texture(*arguments)
    assert_shows(batch, {})
    batch.set_texture("tiles", noise(8, 8, 3))
    batch.model.tex_height[1] = 4
    with pytest.raises(mjsim.MujocoException, match=r"size of texture 1 .* has changed"):
        batch.render(8, 8)


@pytest.mark.parametrize("way", ["set_texture", "expand"])
def test_memory_and_pickles_hold_no_copies_of_the_other_textures(way):
    added, stored = run_python(f"""
        import pickle, memory, mjsim, numpy as np, variant_models
        model = variant_models.models(side=1024)[0]
        batch = mjsim.MjSimBatch(model, 32, threads=1)
        batch.render(8, 8)
        skies = np.random.default_rng(0).integers(0, 256, (32, 48, 8, 3), np.uint8)
        before, plain = memory.resident_bytes(), len(pickle.dumps(batch))
        if {way == "expand"}:
            batch.expand("tex_data")[:, : skies[0].size] = skies.reshape(32, -1)
        else:
            batch.set_texture("sky", skies)
        for texture in ("sky", "tiles"):
            batch.render_context.upload_texture(texture)
            batch.render(8, 8)
        stored = len(pickle.dumps(batch)) - plain
        print((memory.resident_bytes() - before) / model.ntexdata, stored / skies.size)
    """).split()
    assert float(added) < (2 if way == "expand" else 0.5) and 1 < float(stored) < 1.2


def test_a_texture_that_an_edit_made_too_large_takes_no_picture():
    model = variant_models.models()[0]
    batch = mjsim.MjSimBatch(model, 2)
    model.tex_width[1] = model.tex_height[1] = 512
    with pytest.raises(ValueError, match=r"tex_width.* of texture 1 reach outside"):
        batch.set_texture(1, np.zeros((512, 512, 3), np.uint8))


def test_rows_stay_shared_whenever_a_texture_is_first_read():
    added = run_python("""
        import memory, mjsim
        model = mjsim.load_model_from_xml('''<mujoco><asset>
          <texture name="t" type="2d" builtin="checker" width="1024" height="1024"/>
          <material name="t" texture="t"/></asset>
          <worldbody><geom type="plane" size="1 1 1" material="t" group="4"/></worldbody>
        </mujoco>''')
        batch = mjsim.MjSimBatch(model, 32, threads=1)
        batch.expand("tex_data")
        batch.render(8, 8)
        before = memory.resident_bytes()
        batch.render_context.vopt.geomgroup[4] = 1
        for look in (lambda: batch.render(8, 8), batch._repr_html_):
            look()
            print((memory.resident_bytes() - before) / model.ntexdata)
    """).split()
    assert len(added) == 2 and max(map(float, added)) < 6  # the mipmaps, and not 16 or 32 rows
