"""What sims, batches and environments show in a notebook."""

import base64
import html.parser
import io
import pickle
import re

import numpy as np
import pytest
from PIL import Image
from support import TABLETOP, run_python
from test_own_tasks import Puck

import mjsim
import mjsim.envs


def picture(shown):
    (encoded,) = re.findall(r"data:image/png;base64,([^\"]*)", shown._repr_html_())
    Image.open(io.BytesIO(base64.b64decode(encoded))).verify()
    return np.array(Image.open(io.BytesIO(base64.b64decode(encoded))))


def parse(shown):
    """Returns the tags, and the summary as a browser shows it."""
    tags, texts, parser = set(), [], html.parser.HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    parser.feed(shown._repr_html_())
    return tags, dict(zip(texts[1::2], texts[2::2], strict=True))


def model():
    return mjsim.load_model_from_path(TABLETOP)


MAKERS = {
    "sim": lambda: mjsim.MjSim(model()),
    "batch": lambda: mjsim.MjSimBatch(model(), 3),
    "env": lambda: mjsim.envs.make(Puck(), pixels=(8, 8)),
    "envs": lambda: mjsim.envs.make_vec("gym/Hopper-v5", 3),
}
each_kind = pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)


def test_a_sim_shows_its_current_view(tabletop):
    tabletop.step()
    tabletop.render_context.cam.azimuth = 10
    np.testing.assert_array_equal(picture(tabletop), tabletop.render(320, 240))
    facts = parse(tabletop)[1]
    assert facts["Time"] == f"{tabletop.data.time:g} s" and "wrist" in facts["Cameras"]


def test_a_large_batch_shows_its_first_sixteen():
    batch = mjsim.MjSimBatch(model(), 1000)
    batch.qvel[999] = np.nan
    batch.step(ids=[999])
    batch.qpos[:, 0] = np.arange(1000) / 10
    batch.render_context.shadows = False
    cells = picture(batch).reshape(4, 120, 4, 160, 3).swapaxes(1, 2).reshape(16, 120, 160, 3)
    np.testing.assert_array_equal(cells, batch.render(160, 120, ids=range(16)))
    facts = parse(batch)[1]
    assert facts["Simulations"] == "1,000, the first 16 shown" and facts["Failed"][:2] == "1;"


def test_each_simulation_shows_its_variant_and_texture():
    variants = [model(), model()]
    variants[1].geom_size[:] *= 1.5
    batch = mjsim.MjSimBatch(variants, 3)
    shape = batch.model.tex_height[0], batch.model.tex_width[0], 3
    batch.set_texture(0, np.full(shape, (255, 0, 0), np.uint8), ids=[2])
    shown, frames = picture(batch), batch.render(160, 120)
    np.testing.assert_array_equal([shown[:120, :160], shown[:120, 160:], shown[120:, :160]], frames)
    assert len(np.unique(frames, axis=0)) == 3 and parse(batch)[1]["Variants in use"] == "2"


def test_environments_show_their_camera_and_spaces():
    options = {"pixels": (8, 6), "cameras": "lookatcart", "state": True, "discrete_actions": 3}
    env = mjsim.envs.make_dm_env("dmc/cartpole-swingup", 0, **options)
    env.reset()
    expected = env.env.batch.render(320, 240, camera_name="lookatcart")[0]
    np.testing.assert_array_equal(picture(env), expected)
    facts = parse(env)[1]
    assert facts["Task"] == "dmc/cartpole-swingup" and facts["Action"] == "one of 3"
    assert "pixels: uint8 (6, 8, 3)" in facts["Observation"]


@each_kind
def test_showing_changes_nothing(make):
    shown = make()
    before = pickle.dumps(shown)
    assert picture(shown).std() > 5
    assert pickle.dumps(shown) == before


@pytest.mark.parametrize("kind", ["sim", "batch"])
def test_markers_and_overlays_wait_for_the_next_frame(kind):
    shown, frames = MAKERS[kind](), []
    for show in (False, True):
        shown.render_context.add_marker(pos=[0, 0, 0.6], size=0.3)
        shown.render_context.add_overlay("topleft", "text")
        if show:
            picture(shown)
        frames.append(shown.render(64, 48))
    np.testing.assert_array_equal(*frames)
    assert (frames[0] != shown.render(64, 48)).any()


@each_kind
def test_a_closed_one_says_so(make):
    shown = make()
    shown.close()
    tags, facts = parse(shown)
    assert "img" not in tags and "closed" in facts["No picture"] and "nq" in facts["Sizes"]


def test_a_pending_step_is_left_alone():
    envs = MAKERS["envs"]()
    envs.reset(seed=0)
    envs.step_async(np.zeros((3, 3)))
    assert "step_wait" in parse(envs)[1]["No picture"]
    assert envs.step_wait()[1].shape == (3,)


def test_names_stay_text():
    name = "<script>a & 'ü'</script>"
    quoted = html.escape(name)
    cameras = f'<camera name="{quoted}"/><camera/><camera name="{"x" * 5000}"/>'
    xml = f'<mujoco model="{quoted}"><worldbody>{cameras}</worldbody></mujoco>'
    tags, facts = parse(mjsim.MjSim(mjsim.load_model_from_xml(xml)))
    assert tags == {"div", "img", "table", "caption", "tr", "th", "td"}
    assert facts["Model"] == name and facts["Cameras"].startswith(f"{name}, 1, xx")
    assert len(facts["Cameras"]) < 400


def test_it_needs_no_extra_and_starts_no_opengl():
    code = f"""
    import sys, threading
    sys.modules.update(dict.fromkeys(["PIL", "imageio", "IPython", "gymnasium", "matplotlib"]))
    import mjsim
    model = mjsim.load_model_from_path({str(TABLETOP)!r})
    for shown in mjsim.MjSim(model, backend="osmesa"), mjsim.MjSimBatch(model, 2, backend="egl"):
        print("<img" in shown._repr_html_(), threading.active_count())
    """
    assert run_python(code).split() == ["True", "1"] * 2
