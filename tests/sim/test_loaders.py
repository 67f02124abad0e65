import codecs
import io
import re
import shutil
import zipfile

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes.features import lump
from support import TABLETOP

import mjsim
from mjsim import compat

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


def body(name):
    return f'<mujoco><worldbody><body name="{name}"/></worldbody></mujoco>'


def including(*names):
    return "<mujoco>" + "".join(f'<include file="{name}"/>' for name in names) + "</mujoco>"


def bodies(model):
    return [model.body(index).name for index in range(1, model.nbody)]


def save(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / next(iter(files))


NAMES = {
    "cp1252": ["Größe", "señal", "é", "€uro", "Ærø_œil", "±°µ"],
    "iso-8859-1": ["Größe", "à"],
    "iso-8859-2": ["ramię_łokieć"],
    "cp1250": ["kůň"],
    "cp1251": ["рука"],
    "koi8-r": ["рука"],
    "iso-8859-7": ["χέρι"],
    "gb2312": ["模型", "手臂"],
    "big5": ["手臂"],
    "shift_jis": ["腕", "アーム"],
    "euc-kr": ["팔"],
}
PROSE = "<!-- The arm of the robot is made of three links, and these are their masses. -->\n"


@pytest.mark.parametrize("padding", ["", PROSE * 99], ids=["short", "long"])
@pytest.mark.parametrize("load", [mjsim.load_model_from_path, compat.load_model_from_path])
@pytest.mark.parametrize("encoding", NAMES)
@pytest.mark.filterwarnings("error")
def test_names_survive_true_and_stale_declarations(tmp_path, encoding, load, padding):
    for name in NAMES[encoding]:
        for codec in (encoding, "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32-be"):
            content = declared(encoding, codec)(padding + body(name) + padding)
            assert bodies(load(save(tmp_path, {"m.xml": content}))) == [name], codec


@pytest.mark.parametrize("codec", ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32-le"])
@pytest.mark.filterwarnings("error")
def test_names_of_undeclared_unicode(codec):
    for name in {name for names in NAMES.values() for name in names}:
        text = body(name).replace("<mujoco>", f'<!--{name}--><mujoco model="{name}">')
        assert bodies(mjsim.load_model_from_xml(text.encode(codec))) == [name]


@pytest.mark.parametrize("padding", ["", " ", PROSE * 99], ids=["even", "odd", "long"])
@pytest.mark.parametrize("declaration", ["", '<?xml version="1.0" encoding="UTF-8"?>'])
@pytest.mark.parametrize("name", NAMES["cp1252"])
def test_names_of_undeclared_windows_text(name, declaration, padding):
    with pytest.warns(mjsim.MujocoWarning, match="Windows-1252"):
        model = mjsim.load_model_from_xml((declaration + padding + body(name)).encode("cp1252"))
    assert bodies(model) == [name]


@pytest.mark.parametrize(
    "start",
    [b'<?xml version="1.0" encoding="ANSI-9"?>', b"<!-- \x81\x8d\x90\xff -->", b"<!-- a -- b -->"],
)
@pytest.mark.filterwarnings("error")
def test_what_mujoco_overlooks_is_overlooked(start):
    assert bodies(mjsim.load_model_from_xml(start + body("arm").encode())) == ["arm"]


@pytest.mark.parametrize("given", ["a/part.xml", "./a/part.xml", "b/../a/part.xml", "a\\part.xml"])
@pytest.mark.parametrize("prefix", ["", "./", "robot/"])
def test_assets_of_one_name_are_told_apart(given, prefix):
    assets = {f"{prefix}{name}/part.xml": body(name) for name in "ab"}
    assert bodies(mjsim.load_model_from_xml(including(given), assets)) == ["a"]
    assert bodies(mjsim.load_model_from_xml(including("b/part.xml", given), assets)) == ["b", "a"]
    with pytest.raises(ValueError, match=r"line 1.*ambiguous.*a/part\.xml or .*b/part\.xml"):
        mjsim.load_model_from_xml(including("part.xml"), assets)


def test_an_asset_includes_its_neighbour():
    assets = {f"{name}/part.xml": body(name) for name in "ab"} | {
        "a/all.xml": including("part.xml")
    }
    assert bodies(mjsim.load_model_from_xml(including("a/all.xml"), assets)) == ["a"]


def test_meshes_of_one_name_are_told_apart(tmp_path):
    assets = {"m/a/tip.obj": lump(4), "m/b/tip.obj": lump(6)}
    first, second = '<mesh file="./a/tip.obj"/>', '<mesh name="other" file="b/tip.obj"/>'
    for meshes in (first, second, first + second):
        text = f'<mujoco><compiler meshdir="m"/><asset>{meshes}</asset></mujoco>'
        expected = mujoco.MjModel.from_xml_path(str(save(tmp_path, {"main.xml": text, **assets})))
        model = mjsim.load_model_from_xml(text, assets)
        assert model.names == expected.names
        assert np.array_equal(model.mesh_vert, expected.mesh_vert)
    with pytest.raises(ValueError, match="ambiguous"):
        mjsim.load_model_from_xml('<mujoco><asset><mesh file="tip.obj"/></asset></mujoco>', assets)


@pytest.mark.parametrize("style", ["utf-8", "utf-16"])
def test_files_are_found_where_mujoco_finds_them(tmp_path, style):
    part = '<mujoco><asset><mesh file="tip.obj"/></asset><include file="{}.xml"/></mujoco>'
    files = {
        "main.xml": including("a/main.xml"),
        "a/main.xml": part.format("deep"),
        "a/deep.xml": including("b/deep.xml"),
        "b/deep.xml": body("b"),
    }
    expected = mujoco.MjModel.from_xml_path(str(save(tmp_path, files | {"a/tip.obj": lump(4)})))
    path = save(tmp_path, {name: SAVED_AS[style](text) for name, text in files.items()})
    model = mjsim.load_model_from_path(path)
    assert (model.names, model.paths) == (expected.names, expected.paths)
    with pytest.raises(ValueError, match="already included"):
        mjsim.load_model_from_path(
            save(tmp_path, {"m.xml": SAVED_AS[style](including("b/deep.xml", "b/deep.xml"))})
        )


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def test_the_archives_that_mujoco_writes(tmp_path):
    path = write(tmp_path)
    spec = mujoco.MjSpec.from_file(str(path))
    expected = spec.compile()
    spec.encode(str(tmp_path / "robot.mjz"), expected)
    spec.assets = {"lümp.obj": lump(4)}
    spec.to_zip(str(tmp_path / "robot.zip"))
    shutil.rmtree(path.parent)
    for name in ("robot.mjz", "robot.zip"):
        model = mjsim.load_model_from_path(tmp_path / name)
        assert model.names == expected.names and model.nmeshvert == expected.nmeshvert


def test_a_zipped_folder(tmp_path):
    files = {"arm/scene.xml": MAIN, "arm/parts/bödy.xml": PART, "arm/lümp.obj": lump(4)}
    path = zipped(tmp_path / "R.ZIP", files | {"__MACOSX/arm/._scene.xml": b"\0\5<mujoco "})
    assert bodies(mjsim.load_model_from_path(path)) == ["rüssel"]
    for changes, cause in (
        ({"arm/other.xml": body("x")}, r"one model.*scene\.xml, arm/other\.xml"),
        ({"arm/parts/bödy.xml": PART.replace("joint", "jiont")}, r"bödy\.xml, line 3.*jiont"),
    ):
        with pytest.raises(ValueError, match=rf"R\.ZIP.*{cause}"):
            mjsim.load_model_from_path(zipped(path, files | changes))
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(ValueError, match=r"R\.ZIP.*cannot be read"):
        mjsim.load_model_from_path(path)


def attaching(name):
    return f'<mujoco>\n<asset><model name="x" file="{name}"/></asset></mujoco>'


@pytest.mark.parametrize(
    ("files", "cycle"),
    [
        ({"a.xml": attaching("a.xml")}, "a.xml -> a.xml"),
        ({"a.xml": attaching("d/b.xml"), "d/b.xml": attaching("../a.xml")}, "b.xml -> a.xml"),
        ({"a.xml": including("b.xml"), "b.xml": attaching("a.xml")}, "a.xml -> b.xml"),
        ({"a.xml": including("d/b.xml"), "d/b.xml": including("b.xml")}, "b.xml -> b.xml"),
    ],
)
def test_a_cycle_is_named(tmp_path, monkeypatch, files, cycle):
    with pytest.raises(ValueError, match=cycle):
        mjsim.load_model_from_xml(files["a.xml"], files)
    with pytest.raises(ValueError, match=cycle):
        mjsim.load_model_from_path(save(tmp_path, files))
    monkeypatch.chdir(tmp_path)
    with pytest.raises(compat.MujocoException, match=cycle):
        compat.load_model_from_path("a.xml")


def archive(files):
    return zipped(io.BytesIO(), files).getvalue()


@pytest.mark.parametrize(
    ("members", "cycle"),
    [
        ({"r.xml": attaching("r.xml")}, "r.xml -> r.xml"),
        ({"r/model.xml": including("d/b.xml"), "r/d/b.xml": attaching("model.xml")}, "b.xml -> m"),
        ({"r.xml": attaching("../r.mjz")}, "r.xml -> r.xml"),
        ({"r.xml": attaching("../a.xml")}, "r.xml -> a.xml"),
        (
            {"r.xml": attaching("s.zip"), "s.zip": archive({"s.xml": attaching("s.xml")})},
            "s.xml ->",
        ),
    ],
)
def test_a_cycle_in_an_attached_archive_is_named(tmp_path, members, cycle):
    files = {"a.xml": attaching("r.mjz"), "r.mjz": archive(members)}
    with pytest.raises(ValueError, match=f"in the cycle .*{cycle}"):
        mjsim.load_model_from_xml(files["a.xml"], files)
    for path in save(tmp_path, files), zipped(tmp_path / "a.zip", files):
        with pytest.raises(ValueError, match=f"in the cycle .*{cycle}"):
            mjsim.load_model_from_path(path)


def test_a_cycle_through_a_content_type_is_named(tmp_path):
    text = attaching('a.obj" content_type="text/xml')
    with pytest.raises(ValueError, match=r"a\.obj -> a\.obj"):
        mjsim.load_model_from_path(save(tmp_path, {"m.xml": text, "a.obj": text}))


def test_an_attached_archive_may_share_its_files_names(tmp_path):
    attach = '<worldbody><attach model="x" body="b" prefix="{}"/></worldbody></mujoco>'
    members = {"model.xml": including("d/model.xml"), "d/model.xml": body("b")}
    files = {
        "model.xml": attaching("r.mjz").replace("</mujoco>", attach.format("p")),
        "r.mjz": archive(members),
    }
    assert bodies(mjsim.load_model_from_xml(files["model.xml"], files)) == ["pb"]
    assert bodies(mjsim.load_model_from_path(save(tmp_path, files))) == ["pb"]
    with pytest.raises(ValueError, match=r"line 2: r\.mjz: The archive cannot be read"):
        mjsim.load_model_from_path(save(tmp_path, files | {"r.mjz": files["r.mjz"][:-30]}))


@pytest.mark.parametrize("fault", ['<geom size="1" colour="red"/>', "<geom/>"])
def test_an_error_in_an_attached_model(tmp_path, fault):
    attach = '<worldbody><attach model="x" body="b" prefix="p"/></worldbody></mujoco>'
    files = {
        "a.xml": attaching("b.xml").replace("</mujoco>", attach),
        "b.xml": f'<mujoco>\n\n\n<worldbody><body name="b">{fault}</body></worldbody></mujoco>',
    }
    with pytest.raises(ValueError, match=r"b\.xml, line 4"):
        mjsim.load_model_from_path(save(tmp_path, files))


def test_long_chains_of_includes(tmp_path):
    files = {f"{n}.xml": including(f"{n + 1}.xml") for n in range(1001)} | {"1001.xml": body("z")}
    save(tmp_path, files)
    assert bodies(mjsim.load_model_from_path(tmp_path / "1.xml")) == ["z"]
    assert bodies(compat.load_model_from_path(tmp_path / "601.xml")) == ["z"]
    assert bodies(mjsim.load_model_from_xml(files["601.xml"], files)) == ["z"]
    with pytest.raises(ValueError, match="1,000 deep"):
        mjsim.load_model_from_path(tmp_path / "0.xml")


@pytest.mark.parametrize("load", [mjsim.load_model_from_path, compat.load_model_from_path])
def test_a_path_through_a_link_is_the_one_that_open_reads(tmp_path, load):
    files = {"x.xml": body("wrong"), "p.xml": body("wrong"), "far/p.xml": body("right")}
    save(tmp_path, files | {"far/x.xml": including("p.xml"), "far/in/y.xml": including("../x.xml")})
    (tmp_path / "link").symlink_to(tmp_path / "far/in")
    assert bodies(load(f"{tmp_path}/link/../x.xml")) == ["right"]
    (tmp_path / "x.xml").unlink()
    assert bodies(load(tmp_path / "link/y.xml")) == ["right"]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "<mujoco>",
        "<mujoco><worldbdy/></mujoco>",
        '<mujoco><option timstep="1"/></mujoco>',
        '<mujoco><option timestep="fast"/></mujoco>',
        '<mujoco><option timestep="0,01"/></mujoco>',
        including("gone.xml"),
    ],
)
def test_the_upgrade_is_not_advised_where_it_would_not_help(tmp_path, text):
    with pytest.raises(ValueError, match=r"m\.xml") as caught:
        mjsim.load_model_from_path(save(tmp_path, {"m.xml": text}))
    assert "mjsim upgrade" not in str(caught.value)
