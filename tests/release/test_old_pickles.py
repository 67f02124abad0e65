"""What earlier releases pickled opens with plain `pickle.loads`, and goes on as it did there."""

import pickle
import sys
from pathlib import Path

import numpy as np
import opengl_pictures
import pytest
from scenes.reference import psnr
from stored_cases import CASES, leaves, read
from support import quick_if

import mjsim
from mjsim._stored.moves import MOVED

STORED = Path(__file__).with_name("stored")
FILES = sorted(STORED.glob("*/*.xz"))


def needs_a_trainer(name):
    return "sb3" in name or "tianshou" in name


def agrees(found, expected, file, key):
    """Physics is exact, and a picture may differ a little. A corrected one must be OpenGL's."""
    if (found.shape, found.dtype) != (expected.shape, expected.dtype):
        return False
    if expected.dtype == np.uint8 and expected.ndim >= 2:
        if file.parent.name == "0.1.0" and opengl_pictures.CORRECTED.get(file.stem) == key:
            with np.load(opengl_pictures.FILE) as pictures:
                expected = pictures[file.stem + key]
        return psnr(found, expected) >= 42
    if expected.dtype == np.float32 and expected.ndim >= 3:  # depth and normals, but for outlines
        return np.isclose(found, expected, rtol=1e-3, atol=1e-5).mean() >= 0.99
    return np.array_equal(found, expected)


@pytest.mark.parametrize(
    "file",
    quick_if(lambda file: not needs_a_trainer(file.stem), FILES),
    ids=lambda file: f"{file.parent.name}-{file.stem}",
)
def test_a_stored_pickle_goes_on_alike(file):
    stored, expected = read(file)
    _, go_on = CASES[file.stem]
    found = leaves(go_on(pickle.loads(stored)))
    assert expected
    assert [k for k in expected if k not in found] == []
    assert [k for k in expected if not agrees(found[k], expected[k], file, k)] == []


@pytest.mark.parametrize(
    ("name", "lose"),
    [
        ("0.1.0/sim", lambda sim: setattr(sim.render_context, "shadows", True)),
        ("0.2.0/batch_with_textures", lambda batch: batch.set_texture("tiles", None)),
        ("0.2.0/dmc_env_background", lambda env: env.background.fill(0)),
    ],
    ids=["settings", "textures", "background"],
)
def test_a_picture_that_lost_a_part_does_not_agree(name, lose):
    file = STORED / f"{name}.xz"
    stored, expected = read(file)
    lose(opened := pickle.loads(stored))
    found = leaves(CASES[file.stem][1](opened))
    pictures = [k for k in expected if expected[k].dtype == np.uint8 and expected[k].ndim >= 3]
    assert not all(agrees(found[k], expected[k], file, k) for k in pictures)


def test_every_case_is_stored():
    assert {file.stem for file in FILES} == set(CASES)


@pytest.mark.parametrize("old", quick_if(lambda old: not needs_a_trainer(old), MOVED))
def test_an_old_name_leads_to_its_object(old):
    found = pickle.loads(f"c{old.replace(':', chr(10))}\n.".encode())
    assert found.__name__ == MOVED[old].split(":")[1]


def test_only_the_modules_of_the_table_appear(monkeypatch):
    monkeypatch.setitem(MOVED, "mjsim._gone.deeper:Old", "mjsim:MjSim")
    try:
        assert pickle.loads(b"cmjsim._gone.deeper\nOld\n.") is mjsim.MjSim
        with pytest.raises(AttributeError, match="Other"):
            pickle.loads(b"cmjsim._gone.deeper\nOther\n.")
        with pytest.raises(ModuleNotFoundError):
            pickle.loads(b"cmjsim._gone.deep\nOld\n.")
    finally:
        del sys.modules["mjsim._gone.deeper"], sys.modules["mjsim._gone"], mjsim._gone
