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
from mjsim import _stored

FILES = sorted(Path(__file__).parent.glob("stored/*/*.xz"))


def needs_a_trainer(name):
    return "sb3" in name or "tianshou" in name


def agrees(found, expected, name):
    """Physics is exact. A picture may differ a little, or come nearer to OpenGL's."""
    if (found.shape, found.dtype) != (expected.shape, expected.dtype):
        return False
    if opengl_pictures.is_colour(expected):
        with np.load(opengl_pictures.FILE) as pictures:
            opengl = pictures[name]
        return psnr(found, expected) >= 42 or psnr(found, opengl) > psnr(expected, opengl)
    if expected.dtype == np.float32 and expected.ndim >= 3:  # depth, but for outlines
        return np.isclose(found, expected, rtol=1e-3).mean() >= 0.99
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
    assert [k for k in expected if not agrees(found[k], expected[k], file.stem + k)] == []


def test_a_picture_that_lost_its_settings_does_not_agree():
    stored, expected = read(next(file for file in FILES if file.stem == "sim"))
    sim = pickle.loads(stored)
    sim.render_context.shadows = True
    assert not agrees(leaves(CASES["sim"][1](sim))["/6"], expected["/6"], "sim/6")


def test_every_case_is_stored():
    assert {file.stem for file in FILES} == set(CASES)


@pytest.mark.parametrize("old", quick_if(lambda old: not needs_a_trainer(old), _stored.MOVED))
def test_an_old_name_leads_to_its_object(old):
    found = pickle.loads(f"c{old.replace(':', chr(10))}\n.".encode())
    assert found.__name__ == _stored.MOVED[old].split(":")[1]


def test_only_the_modules_of_the_table_appear(monkeypatch):
    monkeypatch.setitem(_stored.MOVED, "mjsim._gone.deeper:Old", "mjsim:MjSim")
    try:
        assert pickle.loads(b"cmjsim._gone.deeper\nOld\n.") is mjsim.MjSim
        with pytest.raises(AttributeError, match="Other"):
            pickle.loads(b"cmjsim._gone.deeper\nOther\n.")
        with pytest.raises(ModuleNotFoundError):
            pickle.loads(b"cmjsim._gone.deep\nOld\n.")
    finally:
        del sys.modules["mjsim._gone.deeper"], sys.modules["mjsim._gone"], mjsim._gone
