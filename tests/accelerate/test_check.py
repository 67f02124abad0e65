"""`mjsim run --check` and `--min-psnr`: what is sampled, and what is said of it."""

import re
import textwrap

import numpy as np
import pytest
from PIL import Image
from scenes.reference import psnr
from stacks import without_opengl
from support import TABLETOP, python

START = f"""
import os, mujoco, numpy
model = mujoco.MjModel.from_xml_path({str(TABLETOP)!r})
model.vis.quality.shadowsize = 1024
data = mujoco.MjData(model)
mujoco.mj_forward(model, data)

def draw(renderer, camera="front"):
    renderer.update_scene(data, camera)
    return renderer.render()
"""


@pytest.fixture
def check(tmp_path):
    """Runs code after START. Returns what is said, and the rows of the check."""
    for name in ("work", "temporary"):
        (tmp_path / name).mkdir()

    def run(code, *options, **given):
        command = "-m", "mjsim", "run", *options, "-c", START + textwrap.dedent(code)
        given = {"MUJOCO_GL": "osmesa", "TMPDIR": tmp_path / "temporary", **given}
        said = python(*command, cwd=tmp_path / "work", **given).stderr
        rows = re.findall(r"(\S+) +(\d+) +(\d+x\d+) +(\S+) dB +[\d.]+ +[\d.]+  (.*)", said)
        return said, {(*row[:3], row[4]): float(row[3]) for row in rows}

    return run


@pytest.mark.slow
def test_every_camera_size_and_worker_is_sampled_and_the_worst_pair_saved(check, tmp_path):
    code = """
    small, large = mujoco.Renderer(model, 48, 64), mujoco.Renderer(model, 60, 80)
    for _ in range(4):
        draw(small)
    if not os.fork():
        draw(small, "wrist"), draw(large)
        os._exit(0)
    os.wait()
    draw(small, "wrist"), draw(small, -1)
    small.enable_segmentation_rendering()
    draw(small)
    """
    said, rows = check(code, "--min-psnr", "35")
    assert [row[1:] for row in rows] == [
        ("1", "64x48", "free"),
        ("1", "64x48", "front"),
        ("3", "64x48", "front"),
        ("1", "80x60", "front"),
        ("1", "64x48", "wrist"),
    ]
    assert "Check against OpenGL on osmesa" in said and said.endswith("--min-psnr 35 passed.\n")
    assert all(35 < score < 70 for score in rows.values()) and "Warning" not in said
    picture = tmp_path / "work/mjsim-check.png"
    ours, theirs, difference = np.hsplit(np.asarray(Image.open(picture)).astype(int), 3)
    assert psnr(ours, theirs) == pytest.approx(min(rows.values()), abs=0.06)
    assert np.array_equal(difference, np.minimum(4 * abs(ours - theirs), 255))
    assert str(picture) in said and not list((tmp_path / "temporary").iterdir())


@pytest.mark.slow
def test_a_bad_frame_is_put_into_words_and_fails_only_under_min_psnr(check):
    code = """
    from mjsim._accelerate.check import Sampler
    renderer, frame = mujoco.Renderer(model, 48, 64), Sampler.frame
    draw(renderer)
    Sampler.frame = lambda *given: frame(*given[:-1], lambda: given[-1]() // 2)  # a faulty picture
    draw(renderer, "wrist")
    """
    said, rows = check(code, "--check")
    assert "1 of 2 frames are under 35 dB" in said and "(wrist, 64x48)" in said
    said, _ = check(code, "--min-psnr", "35", status=1)
    assert "--min-psnr 35 failed, because a frame is at" in said
    check(code, f"--min-psnr={min(rows.values()) - 0.1}")


@pytest.mark.slow
def test_opengl_gets_the_assets_that_the_context_had(check):
    code = """
    draw(mujoco.Renderer(model, 24, 32))
    model.tex_data[::3] //= 2
    renderer = mujoco.Renderer(model, 96, 128)
    con = renderer._mjr_context
    model.tex_data[:] = 255 - model.tex_data
    first = draw(renderer)
    for texture in range(model.ntex):
        mujoco.mjr_uploadTexture(model, con, texture)
    model.tex_data[:] = 0
    draw(renderer)
    assert abs(draw(renderer).astype(int) - first).mean() > 10
    """
    _, rows = check(code, "--min-psnr", "35")
    assert {row[1:3] for row in rows} == {("1", "32x24"), ("1", "128x96"), ("3", "128x96")}


@pytest.mark.slow
def test_opengl_gets_the_font_and_the_edited_fields_of_the_context(check):
    code = """
    renderer = mujoco.Renderer(model, 48, 64, font_scale=mujoco.mjtFontScale.mjFONTSCALE_100)
    option = mujoco.MjvOption()
    option.label = mujoco.mjtLabel.mjLABEL_BODY
    renderer._mjr_context.mat_texrepeat[:] *= 3
    renderer.update_scene(data, "front", option)
    renderer.render()
    """
    check(code, "--min-psnr", "35")


@pytest.mark.slow
def test_after_many_contexts_a_new_camera_is_still_sampled(check):
    code = """
    from mjsim._accelerate import check
    check._READ_BYTES = 1
    for camera in ["front"] * 3 + ["wrist"] * 3:
        draw(mujoco.Renderer(model, 48, 64), camera)
    """
    _, rows = check(code, "--min-psnr", "35")
    assert [(row[1], row[3]) for row in rows] == [("1", "front"), ("1", "wrist")]


@pytest.mark.slow
def test_with_a_look_it_says_what_it_compares_with(check):
    code = """
    model.tex_colorspace[:] = mujoco.mjtColorSpace.mjCOLORSPACE_SRGB
    draw(mujoco.Renderer(model, 48, 64))
    """
    said, rows = check(code, "--min-psnr", "35", "--look", "2.3.7")
    (score,) = rows.values()
    assert "drew the look of 2.3.7, but OpenGL draws only that of the installed MuJoCo" in said
    assert float(re.search(r"own frames are ([\d.]+) to", said)[1]) < 30 < score


@pytest.mark.slow
def test_a_scene_of_dm_control_is_sampled(check):
    code = """
    from dm_control import suite
    suite.load("cartpole", "balance").physics.render(48, 64, 0)
    """
    _, rows = check(code, "--min-psnr", "35")
    assert [row[:3] for row in rows] == [("dm_control", "1", "64x48")]


@pytest.mark.slow
def test_the_program_may_remove_its_working_folder(check):
    said, rows = check("draw(mujoco.Renderer(model, 48, 64)); os.rmdir(os.getcwd())", "--check")
    assert len(rows) == 1 and Image.open(re.search(r"\S+\.png", said)[0]).size == (192, 48)


@pytest.mark.slow
def test_without_opengl_it_says_so_and_min_psnr_fails(check, tmp_path):
    code = "draw(mujoco.Renderer(model, 48, 64))"
    for option, status in (("--check", 0), ("--min-psnr=1", 1)):
        said, rows = check(code, option, status=status, **without_opengl(tmp_path))
        assert "mjsim drew 1 frames." in said and "no OpenGL works here" in said and not rows
