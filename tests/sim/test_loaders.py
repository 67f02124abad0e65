import codecs
import re

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes.features import lump
from support import TABLETOP

import mjsim

MAIN = """<mujoco model="café">
  <asset><mesh name="lump" file="lümp.obj"/></asset>
  <include file="parts/bödy.xml"/>
</mujoco>
"""
PART = """<mujoco>
  <!-- Größe -->
  <worldbody><body name="rüssel"><joint/><geom type="mesh" mesh="lump"/></body></worldbody>
</mujoco>
"""


def declared(encoding, codec=None):
    return lambda text: f'<?xml version="1.0" encoding="{encoding}"?>\n{text}'.encode(
        codec or encoding
    )


SAVED_AS = {
    "utf-8": str.encode,
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "latin-1": declared("ISO-8859-1"),
    "windows": declared("windows-1252"),
    "utf-16": declared("UTF-16"),
    "utf-16 without a mark": declared("UTF-16", "utf-16-be"),
    "utf-16 in name alone": declared("UTF-16", "utf-8"),
    "comment first": lambda text: b"<!-- licence -->\n" + declared("utf-8")(text),
}


def write(folder, main=MAIN, part=PART, save_main=str.encode, save_part=str.encode):
    folder = folder / "模型 (copy)"
    (folder / "parts").mkdir(parents=True)
    (folder / "lümp.obj").write_bytes(lump(4))
    (folder / "parts/bödy.xml").write_bytes(save_part(part))
    (folder / "main.xml").write_bytes(save_main(main))
    return folder / "main.xml"


@pytest.mark.parametrize("which", ["save_main", "save_part"])
@pytest.mark.parametrize("style", SAVED_AS)
def test_files_load_as_people_save_them(tmp_path, style, which):
    clean = mujoco.MjModel.from_xml_path(str(write(tmp_path / "clean")))
    model = mjsim.load_model_from_path(write(tmp_path, **{which: SAVED_AS[style]}))
    assert model.names == clean.names and model.body(1).name == "rüssel"
    assert np.array_equal(model.body_mass, clean.body_mass)


def test_undeclared_windows_text_loads_with_a_warning(tmp_path):
    with pytest.warns(mjsim.MujocoWarning, match="Windows-1252"):
        model = mjsim.load_model_from_path(write(tmp_path, save_part=lambda t: t.encode("cp1252")))
    assert model.body(1).name == "rüssel"


@pytest.mark.parametrize("style", SAVED_AS)
def test_text_with_assets(style):
    assets = {"lümp.obj": lump(4), "parts/bödy.xml": SAVED_AS[style](PART)}
    assert mjsim.load_model_from_xml(SAVED_AS[style](MAIN), assets).body(1).name == "rüssel"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("<joint/>", "<joint>", "malformed"),
        ("<joint/>", '<joint colour="red"/>', "colour"),
        ("<joint/>", '<joint pos="1 2"/>', "pos"),
        ('mesh="lump"', 'mesh="lamp"', "lamp"),
    ],
)
def test_an_error_names_the_included_file_and_its_line(tmp_path, old, new, cause):
    with pytest.raises(ValueError, match=rf"bödy\.xml, line 3\b.*{cause}"):
        mjsim.load_model_from_path(write(tmp_path, part=PART.replace(old, new)))


def test_an_error_in_the_main_file(tmp_path):
    with pytest.raises(ValueError, match=r"main\.xml, line 2\b.*size"):
        mjsim.load_model_from_path(write(tmp_path, main=MAIN.replace("name=", "size=")))


@pytest.mark.parametrize("missing", ["lümp.obj", "parts/bödy.xml"])
def test_a_missing_part_is_named(tmp_path, missing):
    path = write(tmp_path)
    (path.parent / missing).unlink()
    with pytest.raises(ValueError, match=rf"main\.xml.*{missing}"):
        mjsim.load_model_from_path(path)


def test_things_that_are_not_models(tmp_path):
    for path in (tmp_path / "absent.xml", tmp_path):
        with pytest.raises(FileNotFoundError, match=re.escape(str(path))):
            mjsim.load_model_from_path(path)
    for content in (
        b"",
        bytes(range(256)),
        b"<html/>",
        b'<mujoco><include file="bad.xml"/></mujoco>',
    ):
        (tmp_path / "bad.xml").write_bytes(content)
        with pytest.raises(ValueError, match=r"bad\.xml"):
            mjsim.load_model_from_path(tmp_path / "bad.xml")
    with pytest.raises(FileNotFoundError, match="load_model_from_xml"):
        mjsim.load_model_from_path("<mujoco/>")
    with pytest.raises(ValueError, match="load_model_from_path"):
        mjsim.load_model_from_xml("arm.xml")


def test_urdf(tmp_path):
    (tmp_path / "arm.urdf").write_bytes(
        SAVED_AS["utf-16"](
            '<robot name="arm"><link name="base"><collision><geometry><sphere radius=".25"/>'
            "</geometry></collision></link></robot>"
        )
    )
    assert mjsim.load_model_from_path(tmp_path / "arm.urdf").geom_size[0, 0] == 0.25


def test_mjb(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = mjsim.load_model_from_path(TABLETOP)
    mujoco.mj_saveModel(model, "saved.mjb")
    content = (tmp_path / "saved.mjb").read_bytes()
    for loaded in (mjsim.load_model_from_path("saved.mjb"), mjsim.load_model_from_mjb(content)):
        assert np.array_equal(loaded.tex_data, model.tex_data) and loaded.names == model.names
    for broken in (content[:2], content[:30], content[:-9], b"<mujoco/>"):
        with pytest.raises(ValueError, match="MJB"):
            mjsim.load_model_from_mjb(broken)
    assert [path.name for path in tmp_path.iterdir()] == ["saved.mjb"]


@settings(max_examples=300)
@given(
    st.integers(0, len(PART)),
    st.integers(0, 9),
    st.binary(max_size=4)
    | st.sampled_from([b"<!--", b'<include file="part.xml"/>', b"<?xml ", b"&", b'"', b"\xff\xfe"]),
)
@pytest.mark.filterwarnings("ignore::mjsim.MujocoWarning")
def test_damaged_text_loads_or_says_where(start, removed, inserted):
    part = PART.encode()
    assets = {"lümp.obj": lump(4), "part.xml": part[:start] + inserted + part[start + removed :]}
    try:
        model = mjsim.load_model_from_xml(MAIN.replace("parts/bödy", "part"), assets)
    except ValueError as error:
        assert str(error).startswith(("part.xml", "The XML text"))
    else:
        assert model.nmesh == 1
