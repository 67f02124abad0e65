"""The viewer, in a real window on a virtual display."""

import json
from pathlib import Path

import virtual_display
from support import python


def test_a_subclassed_viewer_shows_the_sim_and_hears_keys():
    script = Path(__file__).with_name("viewer_script.py")
    result = python("-m", "mjsim.compat", script, cwd=script.parent, DISPLAY=virtual_display.name())
    report = json.loads(result.stdout)
    assert report["registered"] and report["offscreen"] == [6, 8, 3]
    assert report["site"][0] > report["site"][1] + 50
    assert report["marker"][1] > report["marker"][0] + 50 and report["markers left"] == 0
    (red, green, _), background = report["read"]
    assert red > green + 50 and background == 1 and report["handle"]
    assert report["small marker"][1] > report["small marker"][0] + 50
    assert report["patch"] == [[10, 20, 250], [0, 0, 0]]
    assert report["half speed"] > 0.7  # 0.5 s of simulation; a busy machine only adds to it
    assert report["keys"][:2] == [[ord("H"), 1], [ord("H"), 0]]
    assert report["hidden after H"] is False and report["exit"] == 0
