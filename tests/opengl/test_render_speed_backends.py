"""examples/render_speed.py compares the back ends, and the viewer's two paces."""

import re
from pathlib import Path

import numpy as np
import pytest
from opengl_support import XML
from PIL import Image
from support import python

EXAMPLE = Path(__file__).parents[2] / "examples/render_speed.py"


def example(folder, *options, **variables):
    (folder / "scene.xml").write_text(XML)
    arguments = ["--model", folder / "scene.xml", "--picture", folder / "views.png"]
    printed = python(EXAMPLE, *arguments, "--seconds", "0.3", *options, **variables).stdout
    return printed, re.findall(r"^(\S+(?: \w+)?) +[\d,.]+ us .*x$", printed, re.M)


@pytest.mark.slow
def test_every_backend_that_works_and_both_paces(tmp_path):
    printed, rows = example(tmp_path)
    assert ("mjsim gpu" in rows) != ("mjsim gpu is left out" in printed)
    names = ["mjsim cpu", "mjsim egl", "mjsim osmesa", "mjsim glfw", "mujoco.Renderer"]
    assert [row for row in rows if row != "mjsim gpu"] == names
    *ours, theirs = np.hsplit(np.array(Image.open(tmp_path / "views.png"), float), len(rows))
    assert theirs.std() > 20 and max(np.abs(own - theirs).mean() for own in ours) < 5
    paces = dict(re.findall(r"go_fast=(\w+) .* ([\d,.]+) times real time", printed))
    assert list(paces) == ["False", "True"] and 0 < float(paces["False"]) < 1.2


@pytest.mark.slow
def test_chosen_backends_without_a_display(tmp_path):
    printed, rows = example(tmp_path, "--backend", "osmesa", DISPLAY=None)
    assert rows == ["mjsim osmesa", "mujoco.Renderer"]
    assert "no display" in printed
