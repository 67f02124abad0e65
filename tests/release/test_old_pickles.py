"""What earlier releases pickled opens with plain `pickle.loads`, and goes on as it did there."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from scenes.reference import psnr
from stored_cases import CASES, leaves, read

import mjsim
from mjsim import _stored

FILES = sorted(Path(__file__).parent.glob("stored/*/*.xz"))
NEED_TRAINERS = ("sb3", "tianshou")


def agrees(found, expected):
    """Physics is exact. Pictures differ a little by processor and as kernels are tuned."""
    if (found.shape, found.dtype) != (expected.shape, expected.dtype):
        return False
    if expected.dtype == np.uint8 and expected.ndim >= 2:
        return psnr(found, expected) >= 42
    if expected.dtype == np.float32 and expected.ndim >= 3:  # depth, but for outlines
        return np.isclose(found, expected, rtol=1e-3).mean() >= 0.99
    return np.array_equal(found, expected)


@pytest.mark.parametrize(
    "file",
    [pytest.param(f, marks=[pytest.mark.slow] if f.stem in NEED_TRAINERS else []) for f in FILES],
    ids=lambda file: f"{file.parent.name}-{file.stem}",
)
def test_a_stored_pickle_goes_on_alike(file):
    stored, expected = read(file)
    _, go_on = CASES[file.stem]
    found = leaves(go_on(pickle.loads(stored)))
    assert expected
    assert [k for k in expected if k not in found or not agrees(found[k], expected[k])] == []


def test_every_case_is_stored():
    assert {file.stem for file in FILES} == set(CASES)


@pytest.mark.parametrize(
    "old", [old for old in _stored.MOVED if "sb3" not in old and "tianshou" not in old]
)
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
