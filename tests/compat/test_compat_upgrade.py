"""Reading old files, their errors, and `python -m mjsim upgrade`."""

import re
import struct
import time
from xml.etree import ElementTree

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from old_models import MODELS, arm, model
from PIL import Image

import mjsim
from mjsim import compat
from mjsim._mjcf import files, parser, tree

MAIN = """<!-- Licence: free. -->
<?xml version="1.0"?>
<mujoco>
  <compiler meshdir="../shapes" texturedir="../shapes"/>
  <include file="parts/options.xml"/>
  <worldbody>
    <include file="parts/arm.xml"/>
    <body pos="0 2 0"><include file="parts/arm.xml"/></body>
  </worldbody>
</mujoco>
"""
OPTIONS = """<mujocoinclude>
  <option apirate="200"/>
  <asset><mesh file="tip.stl"/><texture file="wood.png" type="2d"/></asset>
</mujocoinclude>
"""
ARM = """<mujocoinclude>
  <body pos="0.13/2 0 0.1">
    <joint range="0 1"/>
    <geom type="capsule" size=".1 .2"/>
    <geom type="mesh" mesh="tip" mass="0"/>
  </body>
</mujocoinclude>
"""
FUZZ = settings(derandomize=True, deadline=5000, database=None, max_examples=400)


def stl():
    corners = np.vstack([np.zeros(3), np.eye(3)])
    faces = corners[[[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]]
    rows = (struct.pack("<12fH", 0, 0, 0, *face.ravel(), 0) for face in faces)
    return struct.pack("<80sI", b"", 4) + b"".join(rows)


@pytest.fixture
def main(tmp_path, monkeypatch):
    """A model of several files, in a folder with a space in its name."""
    old = tmp_path / "old robot"
    (old / "xml/parts").mkdir(parents=True)
    (old / "shapes").mkdir()
    for name, text in (("main", MAIN), ("parts/options", OPTIONS), ("parts/arm", ARM)):
        (old / f"xml/{name}.xml").write_text(text)
    (old / "shapes/tip.stl").write_bytes(stl())
    Image.new("RGB", (2, 2), (1, 2, 3)).save(old / "shapes/wood.png")
    monkeypatch.chdir(tmp_path)
    return old / "xml/main.xml"


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_is_the_robot(loaded):
    assert loaded.body_pos[1].tolist() == [0.13, 0, 0] and not loaded.jnt_limited.any()
    np.testing.assert_allclose(loaded.body_mass, [0, 15.708, 0, 15.708], atol=1e-3)
    assert loaded.tex_data[:3].tolist() == [1, 2, 3] and loaded.nmeshvert == 4


def test_included_files_are_upgraded_and_nothing_is_written(main, tmp_path):
    before = snapshot(tmp_path)
    assert_is_the_robot(compat.load_model_from_path(main.relative_to(tmp_path)))
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_files_as_other_editors_save_them(main, encoding, newline):
    text = MAIN.replace("parts/", "parts\\").replace("<body", '<body name="épaule"')
    main.write_text(text, encoding=encoding, newline=newline)
    loaded = compat.load_model_from_path(main)
    assert_is_the_robot(loaded)
    assert loaded.body_names == ("world", "épaule")


def test_the_command_writes_a_model_and_lists_each_change(main, run_python, tmp_path):
    before = snapshot(main.parents[1])
    result = run_python("-m", "mjsim", "upgrade", main, "-o", "new")
    assert (result.returncode, result.stderr) == (0, "")
    for change in (
        "main.xml:2: dropped a misplaced XML declaration",
        "options.xml:2: option: dropped apirate",
        'arm.xml:2: body: pos="0.13/2 0 0.1" was read as "0.13 0 0"',
        "arm.xml:2: body: wrote out the old inertia, with mass 15.708",
        'arm.xml:3: joint: limited="false"',
    ):
        assert change in result.stdout
    assert snapshot(main.parents[1]) == before
    main.parents[1].rename(tmp_path / "out of reach")
    assert_is_the_robot(mujoco.MjModel.from_xml_path("new/main.xml"))
    assert "Licence: free." in (tmp_path / "new/main.xml").read_text()


def test_the_command_overwrites_only_when_told_and_never_the_source(main, run_python, tmp_path):
    compat.upgrade_model(main, "new")
    compat.upgrade_model(main, "new")
    (tmp_path / "new/main.xml").write_text("mine")
    result = run_python("-m", "mjsim", "upgrade", main, "-o", "new")
    assert result.returncode == 1 and re.fullmatch(r"error: .*--overwrite\.\n", result.stderr)
    assert (tmp_path / "new/main.xml").read_text() == "mine"
    assert run_python("-m", "mjsim", "upgrade", main, "-o", "new", "--overwrite").returncode == 0
    assert compat.upgrade_model("new/main.xml", "newer") == []
    with pytest.raises(FileExistsError, match="part of the old model"):
        compat.upgrade_model(main, main.parent, overwrite=True)
    with pytest.raises(NotADirectoryError, match="Name a folder"):
        compat.upgrade_model(main, "new/main.xml")


def test_contacts_that_cannot_be_kept_exactly_are_reported(tmp_path):
    bodies = "".join(
        f'<body pos="{x} 0 0"><freejoint/><geom size=".1" margin="{margin}"/></body>'
        for x, margin in enumerate([0, 0, 0.01, 0.01])
    )
    for name, text in (("mixed", model(bodies)), ("even", MODELS["unequal margins"])):
        (tmp_path / f"{name}.xml").write_text(text)
        changes = compat.upgrade_model(tmp_path / f"{name}.xml", tmp_path / "new")
        assert any("NOT EXACT" in change.text for change in changes) == (name == "mixed")


@pytest.mark.parametrize(
    ("before", "geom", "cause"),
    [('<option><flag override="enable"/></option>', "", "override"), ("", 'solmix="9"', "solmix")],
)
def test_settings_that_cannot_be_kept_are_reported(tmp_path, before, geom, cause):
    (tmp_path / "old.xml").write_text(model(arm(geom=geom), before))
    changes = compat.upgrade_model(tmp_path / "old.xml", tmp_path / "new")
    (inexact,) = [change.text for change in changes if "NOT EXACT" in change.text]
    assert cause in inexact


@pytest.mark.parametrize(
    "name",
    [
        "apirate", "unquoted attribute", "named top default", "division in a vector",
        "junk in an integer", "mpr settings", "passive flag", "predefined collisions",
        "global coordinates",
    ],
)  # fmt: skip
def test_mjsims_own_loaders_point_to_the_upgrade(name, tmp_path):
    (path := tmp_path / "old.xml").write_text(MODELS[name])
    with pytest.raises(ValueError, match="python -m mjsim upgrade"):
        mjsim.load_model_from_xml(MODELS[name])
    with pytest.raises(ValueError, match=r"(?s)old\.xml.*python -m mjsim upgrade"):
        mjsim.load_model_from_path(path)
    compat.upgrade_model(path, tmp_path / "new")
    assert mjsim.load_model_from_path(tmp_path / "new/old.xml").njnt


def test_the_meshes_of_urdf_lose_their_folders_as_they_did(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tip.stl").write_bytes(stl())
    (tmp_path / "r.urdf").write_text(
        """<robot name="r"><link name="base"/><link name="tip">
          <collision><geometry><mesh filename="package://r/tip.stl"/></geometry></collision></link>
          <joint name="j" type="continuous"><parent link="base"/><child link="tip"/></joint>
        </robot>"""
    )
    loaded = compat.load_model_from_path("r.urdf")
    assert loaded.joint_names == ("j",) and loaded.nmeshvert == 4
    compat.upgrade_model("r.urdf", "new")
    assert mjsim.load_model_from_path("new/r.xml").nmeshvert == 4


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("</body>", "</bod>", 6, "does not close <body> of line 2"),
        ("</mujocoinclude>", "", 1, "never closed"),
        ('range="0 1"', 'range="0 1', 4, "closing bracket"),
        ('range="0 1"', 'range="0 1" range="0 2"', 3, "range twice"),
        ("<joint", "<!-- <joint", 3, "no -->"),
        ("<joint", "<jiont", 3, "jiont"),
        ('size=".1 .2"', 'size="big"', 4, "size"),
        ('size=".1 .2"', 'size="-1 .2"', 4, "size"),
        ('size=".1 .2"', 'size="0,1 0,2"', 4, 'was read as "0 0"'),
        ('size=".1 .2"', 'size=".1 NaN"', 4, "NaN"),
        ('size=".1 .2"', 'size=".1 .2" margin="1e308"', 4, "margin"),
        ('size=".1 .2"', 'size=".1 1e200"', 2, "overflows"),
        ("<joint", '<equality><body><geom type="capsule"/></body></equality><joint', 3, "equality"),
        ('mesh="tip"', 'mesh="top"', 5, "top"),
        ("<joint", '<include file="gone.xml"/><joint', 3, "gone.xml"),
        ("<joint", '<include file="parts/arm.xml"/><joint', 3, "includes itself"),
        ("<joint", '<composite type="rope"/><joint', 3, "flexcomp"),
        ("<joint", "\0<joint", 3, "not text"),
    ],
)
def test_an_error_names_its_file_and_line(main, old, new, line, cause):
    (main.parent / "parts/arm.xml").write_text(ARM.replace(old, new))
    with pytest.raises(compat.MujocoException, match=rf"arm\.xml, line {line}: .*{cause}"):
        compat.load_model_from_path(main)


def test_missing_files_and_fragments(main):
    with pytest.raises(compat.MujocoException, match="load the file that includes it"):
        compat.load_model_from_path(main.parent / "parts/arm.xml")
    (main.parents[1] / "shapes/tip.stl").unlink()
    with pytest.raises(compat.MujocoException, match=r"options\.xml, line 3: .*tip\.stl"):
        compat.load_model_from_path(main)
    with pytest.raises(FileNotFoundError, match=r"gone\.xml\. Check the path"):
        compat.load_model_from_path("gone.xml")


def test_includes_that_multiply_are_stopped(tmp_path):
    for level in range(30):
        includes = f'<include file="{level + 1}.xml"/>' * 2
        (tmp_path / f"{level}.xml").write_text(f"<mujoco>{includes}</mujoco>")
    (tmp_path / "30.xml").write_text("<mujoco/>")
    with pytest.raises(compat.MujocoException, match="10,000 files"):
        compat.load_model_from_path(tmp_path / "0.xml")


@pytest.mark.parametrize(
    "text",
    [
        "<mujoco>" + "<a>" * 200_000,
        "<mujoco" + " " * 1_000_000,
        "<mujoco>" + "<!--" * 200_000,
        "<" * 1_000_000,
        "<mujoco " + "".join(f'a{i}="" ' for i in range(50_000)),
        model(arm(geom='friction="' + "1" * 1_000_000 + 'x"')),
        model(arm(geom='friction="' + "1 " * 200_000 + 'x"')),
        model(arm(geom='rgba="' + "&#" * 200_000 + '"')),
    ],
    ids=range(8),
)
def test_hostile_text_fails_quickly(text):
    start = time.process_time()
    with pytest.raises(compat.MujocoException, match="line 1"):
        compat.load_model_from_xml(text)
    assert time.process_time() - start < 10  # quadratic work would take hours


PIECES = [
    *"<>/=\"'&; \n-.,e0", "<!--", "-->", "<?", "]]>", "nan", "inf", "1e999", "-1", "0 0 0", "é",
    "\ud800", "99999999999", "&#0;", "<body>", "</body>", '<include file=""/>', "<default>",
    "<geom/>", "<inertial/>", ' class="x"', ' margin="1"', ' fromto="0 0 0 0 0 0"', ' quat="0"',
]  # fmt: skip


@st.composite
def damaged_models(draw):
    words = re.findall(r"[\w.]+|.", draw(st.sampled_from(list(MODELS.values()))), re.DOTALL)
    # Half of the damage goes to values, since that gets past the parser.
    values = [index for index, word in enumerate(words) if re.fullmatch(r"[\d.]+", word)]
    for _ in range(draw(st.integers(1, 3))):
        index = draw(st.sampled_from(values) | st.integers(0, len(words) - 1))
        words[index] = draw(st.sampled_from(["", words[index]])) + draw(
            st.sampled_from(["", *PIECES])
        )
    return "".join(words)


@FUZZ
@given(damaged_models() | st.lists(st.sampled_from(PIECES)).map("".join))
def test_damaged_text_loads_or_gets_a_located_error(text):
    try:
        loaded = compat.load_model_from_xml(text)
    except compat.MujocoException as error:
        assert str(error).startswith("<string>")
    else:
        assert loaded.body_names[0] == "world"


def _element(parts):
    tag, attributes, children = parts
    element = ElementTree.Element(tag, attributes)
    element.extend(children)
    return element


NAMES = st.sampled_from(["a", "b.c", "_d-1", "é"])
TEXT = st.text(st.characters(codec="utf-8", exclude_categories=["Cc", "Cn"]) | st.just("\n"))
ELEMENTS = st.recursive(
    st.just([]),
    lambda children: st.lists(
        st.tuples(NAMES, st.dictionaries(NAMES, TEXT), children).map(_element)
    ),
    max_leaves=8,
)


@settings(FUZZ, max_examples=150)
@given(ELEMENTS)
def test_sound_xml_survives_reading_and_writing(children):
    original = _element(("root", {}, children))
    root = parser.parse(files.from_text("text", ElementTree.tostring(original, "unicode")), [])
    written = ElementTree.fromstring(tree.Listing(root).text)
    described = [[(e.tag, e.attrib, len(e)) for e in top.iter()] for top in (original, written)]
    assert described[0] == described[1]
