"""What mjsim reads from MuJoCo's headers at import, and what it does when they mislead it."""

import re
import shutil
from pathlib import Path

import mujoco
import pytest
from support import TABLETOP, python, python_path, run

from mjsim._core import release
from mjsim._core.built import ITEMS
from mjsim._core.release import HEADERS, TABLE

FAULTS = {
    "mjModel.geom_size was not found": ("mjmodel.h", r"geom_size;", "geom_extent;"),
    "mjModel.tex_colorspace was not found": ("mjmodel.h", r"tex_colorspace;", "tex_gamma;"),
    "mjModel.mesh_facenormal was not found": ("mjmodel.h", r"mesh_facenormal;", "mesh_other;"),
    "type of mjModel.geom_size": ("mjmodel.h", r"mjtNum\* +geom_size;", "float* geom_size;"),
    "type of mjvGeom.rgba": ("mjvisualize.h", r" rgba\[4\];", " rgba[3];"),
    "mjModel.opt.gravity is not": ("mjmodel.h", r"mjtNum gravity", "mjtNum more; mjtNum gravity"),
    "mjModel.body_pos is not": (
        "mjmodel.h",
        r"mjtNum\* +body_pos;",
        "int* more; mjtNum* body_pos;",
    ),
    "mjModel.ntex is not": ("mjmodel.h", r"(?s) nmesh;(.*) ntex;", r" ntex;\1 nmesh;"),
    "mjModel has": ("mjmodel.h", r"mjtNum\* +qpos0;", "char more[100000]; mjtNum* qpos0;"),
    "mjData": ("mjdata.h", r"mjtNum\* +qpos;", "char more[1<<40]; mjtNum* qpos;"),
    "mjData.ne is not": ("mjdata.h", r"int +ncon;(.*\n) *int +ne;", r"int ne;\1 int ncon;"),
    "mjData.warning is not": ("mjdata.h", r"lastinfo;(.*\n.*)number;", r"number;\1lastinfo;"),
    "mjvScene.geoms is not": ("mjvisualize.h", r"transparent;", "transparent; int more;"),
    "mjvCamera.type is not": ("mjvisualize.h", r"int +fixedcamid;", "int more[2]; int fixedcamid;"),
    "unknown size, 'int ncon : 3'": ("mjdata.h", r"int +ncon;", "int ncon : 3;"),
    "mjData has a member of unknown size": (
        "mjdata.h",
        r"int +ncon;",
        "\n#if X\nint ncon;\n#endif",
    ),
    "mjCAMERA_FIXED is 2": ("mjvisualize.h", r"mjCAMERA_TRACKING,", ""),
    "mjCAT_DECOR was not found": ("mjvisualize.h", r"mjCAT_DECOR", "mjCAT_ORNAMENT"),
    "is not an integer": ("mjvisualize.h", r"mjNGROUP +6", "mjNGROUP sizeof(int)"),
    "prototype of mj_step has": ("mujoco.h", r"(mj_step\(.*)\);", r"\1, int count);"),
    "prototype of mj_stateSize": ("mujoco.h", r"int mj_stateSize", "float mj_stateSize"),
    "mj_kinematics was not found": ("mujoco.h", r"mj_kinematics\(", "mj_poses("),
    "mjLogMessage is not": ("mjtype.h", r"char subject", "int more; char subject"),
    "another release's": ("mujoco.h", r"mjVERSION_HEADER \d+", "mjVERSION_HEADER 1"),
    "mjgone.h cannot be read": ("mujoco.h", r"mujoco/mjdata.h", "mujoco/mjgone.h"),
}


def doctored(folder, header, pattern, replacement):
    shutil.copytree(HEADERS.folder, folder)
    text, count = re.subn(pattern, replacement, (folder / header).read_text())
    assert count
    (folder / header).write_text(text)
    return folder


@pytest.mark.parametrize("cause", FAULTS)
def test_misleading_headers_are_refused_by_name(cause, tmp_path):
    with pytest.raises(ImportError, match=f"{re.escape(cause)}.*pip install"):
        release.load(doctored(tmp_path / "mujoco", *FAULTS[cause]))


def test_what_mjsim_does_not_use_may_change(tmp_path):
    folder = doctored(tmp_path / "mujoco", "mjmodel.h", r"pair_solimp;", "pair_other; /* ; */")
    assert release.load(folder)[1].words == TABLE.words


def test_a_loss_that_concerns_one_part_leaves_the_rest(tmp_path, monkeypatch):
    _, table = release.load(doctored(tmp_path / "mujoco", "mjrender.h", "shadowTex;", "other;"))
    monkeypatch.setattr(release, "TABLE", table)
    release.require.cache_clear()
    release.require("batches")
    with pytest.raises(ImportError, match=r"mjrContext\.shadowTex was not found"):
        release.require("opengl")


@pytest.fixture
def package(tmp_path):
    """The installed mujoco, without its headers."""
    package = tmp_path / "mujoco"
    package.mkdir()
    for path in Path(mujoco.__file__).parent.iterdir():
        if path.name != "include":
            (package / path.name).symlink_to(path)
    return package


def test_the_headers_are_found_where_mujoco_says_as_under_conda(package, tmp_path):
    code = f"import mujoco; mujoco.HEADERS_DIR = {str(HEADERS.folder)!r}; import mjsim"
    python("-c", code, PYTHONPATH=f"{tmp_path}:{python_path()}")


def test_the_import_itself_fails(package, tmp_path):
    doctored(package / "include/mujoco", *FAULTS["mjModel.geom_size was not found"])
    done = python("-c", "import mjsim", status=1, PYTHONPATH=f"{tmp_path}:{python_path()}")
    assert re.search("ImportError: mjsim cannot verify .*mjModel.geom_size", done.stderr)


def test_layouts_and_constants_are_the_compilers(tmp_path):
    claims = [f"{name} == {value}" for name, value in TABLE.constants.items()]
    for name in [names[0] for kind, _, names, *_ in ITEMS if kind in ("struct", "record")]:
        struct = HEADERS.struct(name)
        claims.append(f"sizeof({name}) == {struct.size}")
        claims += [f"offsetof({name}, {p}) == {m.offset}" for p, m in struct.members.items()]
    source = tmp_path / "claims.cc"
    source.write_text(
        "#include <mujoco/mujoco.h>\n" + "".join(f"static_assert({c});\n" for c in claims)
    )
    run("c++", "-std=c++17", "-fsyntax-only", "-I", HEADERS.folder.parent, source)


def test_no_extension_links_mujoco():
    extensions = list(TABLETOP.parents[1].rglob("*.so"))
    assert extensions and not [path for path in extensions if b"libmujoco" in path.read_bytes()]


def test_the_checks_leave_callbacks_and_the_last_model_alone(tmp_path):
    model = mujoco.MjModel.from_xml_string('<mujoco model="mine"/>')
    calls = []
    mujoco.set_mjcb_control(lambda model, data: calls.append(data.time))
    try:
        release.load(HEADERS.folder)
        mujoco.mj_step(model, mujoco.MjData(model))
    finally:
        mujoco.set_mjcb_control(None)
    mujoco.mj_saveLastXML(str(tmp_path / "last.xml"), model)
    assert calls == [0] and "mine" in (tmp_path / "last.xml").read_text()
