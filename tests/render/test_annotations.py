import mujoco
import numpy as np
import pytest
from support import everything, same, world


@pytest.fixture
def sim():
    return world(
        '<body name="ball" pos="-.4 .4 0"><joint/><geom size=".05" rgba="0 0 1 1"/></body>'
    )


def changed_box(before, after):
    """The first and last row, then column."""
    rows, columns = np.nonzero((before != after).any(-1))
    return rows.min(), rows.max(), columns.min(), columns.max()


def test_a_marker_lasts_one_frame(sim):
    plain = everything(sim)
    sim.render_context.add_marker(type="box", size=0.2, rgba=(0, 1, 0, 1))
    rgb, depth, _ = everything(sim)
    assert rgb[24, 32].argmax() == 1 and depth[24, 32] == pytest.approx(1.8)
    assert same(everything(sim), plain)


def test_thousands_of_markers_all_show(sim):
    places = np.linspace(-0.7, 0.7, 50)
    for x in places:
        for y in places:
            sim.render_context.add_marker(type="box", pos=(x, y, 0.1), size=(0.015, 0.015, 0.01))
    assert (everything(sim, 100, 100)[1][7:-7, 7:-7] < 1.92).all()


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"type": "teapot"}, "sphere"),
        ({"pos": (1, 2)}, "3 finite"),
        ({"size": np.nan}, "finite"),
        ({"type": "mesh"}, "asset="),
        ({"label": "x" * 100}, "shorten"),
    ],
)
def test_bad_markers(sim, fields, complaint):
    with pytest.raises(ValueError, match=complaint):
        sim.render_context.add_marker(**fields)


def test_a_label_is_written_where_the_reference_writes_it(sim, reference):
    boxes = []
    for draw in (lambda: everything(sim, 400, 400), lambda: reference.render(sim, 400, 400, 0)):
        sim.render_context.vopt.label = mujoco.mjtLabel.mjLABEL_NONE
        plain = draw()[0]
        sim.render_context.vopt.label = mujoco.mjtLabel.mjLABEL_BODY
        boxes.append(changed_box(plain, draw()[0]))
    np.testing.assert_allclose(*boxes, atol=1)


@pytest.mark.parametrize("place", ["topleft", "topright", "bottomleft", "bottomright"])
def test_an_overlay_sits_in_its_corner_for_one_frame(sim, place):
    plain = everything(sim, 400, 300)
    sim.render_context.add_overlay(place, "step", "12")
    sim.render_context.add_overlay(place, "return", "3.5")
    rgb, *geometry = everything(sim, 400, 300)
    top, bottom, left, right = changed_box(plain[0], rgb)
    assert bottom < 150 if "top" in place else top > 150
    assert right < 200 if "left" in place else left > 200
    assert same(geometry, plain[1:]) and same(everything(sim, 400, 300), plain)


def test_each_character_has_its_own_shape(sim):
    seen = set()
    for code in range(33, 127):
        sim.render_context.add_overlay("topleft", chr(code))
        seen.add(sim.render(200, 200).tobytes())
    assert len(seen) == 93  # in MuJoCo's font, I and l are alike


@pytest.mark.parametrize("size", [(1, 1), (9, 200), (200, 5)])
def test_text_larger_than_the_picture_stays_inside_it(sim, size):
    padded = np.full((3, size[1], size[0], 3), 99, np.uint8)
    for place in mujoco.mjtGridPos.__members__.values():
        sim.render_context.add_overlay(place, "wide ünïcode " * 8 + "\nline" * 40, "right")
    sim.render_context.add_marker(label="label " * 16)
    sim.render(*size, out=padded[1])
    assert (padded[::2] == 99).all()


def test_a_disc_is_lit_on_both_sides():
    sim = world('<geom size=".01" pos="1 0 0"/>')
    pictures = []
    for turn in (1, -1):
        mat = np.diag([1, turn, turn])
        sim.render_context.add_marker(type="disc", size=(0.5, 0, 0), pos=(0, 0, 0), mat=mat)
        pictures.append(sim.render(9, 9, camera_id=0)[4, 4].astype(int))
    assert pictures[0].max() > 60
    assert np.abs(pictures[0] - pictures[1]).max() <= 1
