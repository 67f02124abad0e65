"""scripts/lint-python38 finds what ruff does not."""

import re
import sys

import pytest
from support import ROOT, run

HEAD = """\
from __future__ import annotations
import functools, itertools, os, sys
from collections.abc import Callable
import unknown
plain: dict[str, int] | None = {**unknown.first, "a": 1}
flags = unknown.first | unknown.second
"""
NEWER = [
    "a = unknown.name.removeprefix('x')",
    "b = zip([], [], strict=True)",
    "c = functools.cache(print)",
    "d = itertools.pairwise([])",
    "e = sys.orig_argv",
    "f = os.environ | dict(a='b')",
    "g = unknown.first | {'a': 1}",
    "h = isinstance(1, unknown.First | unknown.Second)",
    "I = Callable[[], int]",
    "J = list[int]",
    "K = unknown.First | None",
    "import zoneinfo; from typing import Annotated",
]
CYTHON = """
cdef class Thing:
    cdef int count(self, const char* text) except -1:
        if functools.cache(<object>text):  # a comment
            raise ValueError(
                zip(a, b, strict=True)
            ) from None
        cdef object name = self.name.removesuffix("x")
        return len(name)
"""


@pytest.mark.slow
def test_each_use_of_a_later_python_is_reported_and_nothing_else(tmp_path):
    (tmp_path / "plain.py").write_text(HEAD + "\n".join(NEWER))
    (tmp_path / "compiled.pyx").write_text(HEAD + CYTHON)
    done = run(sys.executable, ROOT / "scripts/lint-python38", *tmp_path.iterdir(), status=1)
    start = HEAD.count("\n") + 1
    assert set(re.findall(r"(?m)^\S+:\d+", done.stdout)) == {
        *(f"plain.py:{start + line}" for line in range(len(NEWER))),
        *(f"compiled.pyx:{start + line}" for line in (3, 4, 7)),
    }
