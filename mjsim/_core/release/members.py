"""Where `mjModel` and `mjData` keep the fields that can differ between simulations."""

from __future__ import annotations

import functools
import re

import mujoco

from mjsim._core.release import HEADERS, VERSION
from mjsim._core.release.headers import Member
from mjsim._core.release.views import python_name

COPY_KEEPS_ARENA = VERSION >= (3, 2, 0)  # before, mj_copyData leaves out contacts and constraints

_SETTINGS = ("opt.", "stat.", "vis.global.", "vis.headlight.", "vis.map.", "vis.rgba.")
_DERIVED_NUMBERS = ("flg_", "ngravcomp", "npolygonmax", "nmeshdegmax")
_ASSETS = ("mesh_", "skin_", "tex_", "hfield_", "oct_", "key_", "names", "paths", "text_")


def _place(member: Member) -> tuple[int, int]:
    return member.offset, 0 if member.ctype[-1] == "*" else member.size * (member.length or 1)


# By the name in Python: the offset, and the size of a value in the struct or 0 for a pointer.
MODEL_MEMBERS = {
    python_name(name): _place(member)
    for name, member in HEADERS.members("mjModel").items()
    if member.points_to_numbers or name.startswith(_SETTINGS + _DERIVED_NUMBERS)
}
DATA_MEMBERS = {
    name: _place(HEADERS.members("mjData")[name])
    for name in [*HEADERS.data_arrays(), "energy", "ncon", "nefc"]
    if name in HEADERS.members("mjData")
}


@functools.lru_cache(maxsize=None)
def set_const_outputs() -> list[str]:
    """Returns names in `MODEL_MEMBERS`, among which are all that `mj_setConst` writes."""
    listed = re.findall(r"X\( *(\w+),[^)]*mjSC_OUT", HEADERS.read("mjxmacro.h"))
    # Few releases list the arrays. Of the others, one only knows that it leaves assets alone.
    return [
        name
        for name, (_, size) in MODEL_MEMBERS.items()
        if name.startswith(("stat.", *_DERIVED_NUMBERS))
        or (name in listed if listed else not size and not name.startswith(_ASSETS))
    ]


@functools.lru_cache(maxsize=None)
def sizes_of(field: str) -> list[str]:
    """Returns the sizes of the model on which the shape of one of `DATA_MEMBERS` may depend."""
    sizes = [name for name in dir(mujoco.MjModel) if name[0] == "n" and name not in MODEL_MEMBERS]
    sizes = [name for name in sizes if name in HEADERS.members("mjModel") and name != "names"]
    rows = re.findall(rf"\bX\w* *\( *\w+, *{field}\b(.*)", HEADERS.read("mjxmacro.h"))
    return [size for size in sizes if not rows or size in re.findall(r"\w+", " ".join(rows))]
