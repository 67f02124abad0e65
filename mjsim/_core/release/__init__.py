"""The installed MuJoCo: its version, its layouts, and which parts of mjsim run on it.

Nothing of a release is compiled into mjsim. `headers` reads this one's declarations, `table` finds
in them what `capi.txt` lists, and `views` checks the result against the official bindings.
"""

from __future__ import annotations

import ctypes
import functools
import re
import sys
from pathlib import Path

import mujoco

from mjsim._core.built import ITEMS
from mjsim._core.release import views
from mjsim._core.release.headers import Headers, Unverified
from mjsim._core.release.table import Table

VERSION = tuple(map(int, re.findall(r"\d+", mujoco.mj_versionString())[:3]))
NEWEST_TESTED = (4, 2, 0)
FORWARD_SETS_WARM_START = VERSION < (3, 3, 6)  # later, only a step does
# The subject of each part's message, and the oldest release that it runs on.
FLOORS = {
    "core": ("mjsim needs", (2, 3, 2)),
    "batches": ("MjSimBatch needs", (3, 3, 0)),
    "environments": ("mjsim's environments need", (3, 3, 0)),
    "opengl": ("The OpenGL back ends and the viewer need", (3, 3, 0)),
    "compat": ("mjsim.compat needs", (4, 0, 0)),
}
# The oldest Python that each of those releases has wheels for.
_PYTHONS = {(2, 3, 2): (3, 7), (3, 3, 0): (3, 9), (4, 0, 0): (3, 11)}


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


def _check_floor(part: str, error: type[Exception]) -> None:
    subject, floor = FLOORS[part]
    if floor > VERSION:
        python = _PYTHONS[floor]
        run = "Run" if sys.version_info >= python else f"On Python {_dotted(python)} or later, run"
        raise error(
            f"{subject} MuJoCo {_dotted(floor)} or later, and {_dotted(VERSION)} is installed. "
            f"{run} `pip install mujoco=={_dotted(floor)}` for the release nearest to yours."
        )


def _refusal(problem: object) -> ImportError:
    return ImportError(
        f"mjsim cannot verify MuJoCo {_dotted(VERSION)}: {problem}. Upgrade mjsim, or run "
        f"`pip install --force-reinstall --no-deps mujoco=={_dotted(min(VERSION, NEWEST_TESTED))}`."
    )


def _header_folder() -> Path:
    """A wheel keeps the headers in the package, and conda in its environment, under any venv."""
    folders = [
        Path(mujoco.__file__).parent / "include/mujoco",
        Path(getattr(mujoco, "HEADERS_DIR", sys.prefix)),
        *(Path(prefix, "include/mujoco") for prefix in (sys.prefix, sys.base_prefix)),
    ]
    return next((folder for folder in folders if (folder / "mujoco.h").exists()), folders[0])


def load(folder: Path) -> tuple[Headers, Table]:
    """Reads the headers in `folder`, and verifies them against the installed MuJoCo."""
    _check_floor("core", ImportError)
    # Symbols are looked up through an official extension, so in the very library that it uses.
    library = ctypes.CDLL(mujoco._structs.__file__)
    try:
        headers = Headers(folder)
        if headers.constant("mjVERSION_HEADER") != mujoco.mj_version():
            raise Unverified(f"the headers in {headers.folder} are another release's")
        table = Table(ITEMS, headers, library, recent=VERSION >= NEWEST_TESTED)
        views.check_constants(table.constants)
        views.check_error_hook(headers, library)
        views.check_structs(headers)
    except Unverified as problem:
        raise _refusal(problem) from None
    except (AttributeError, LookupError, RuntimeError, TypeError, ValueError) as error:
        raise _refusal(f"a check of it failed with {error!r}") from error
    return headers, table


HEADERS, TABLE = load(_header_folder())
UNPICKLES_DATA = VERSION != (3, 0, 0)  # which crashes on its own pickle of any MjData
COPIES_PLUGINS = VERSION >= (3, 0, 0)  # before, a deep copy or pickle of their data crashes


@functools.lru_cache(maxsize=None)
def require(part: str) -> None:
    """Raises unless this part of mjsim, a key of `FLOORS`, runs on the installed MuJoCo."""
    _check_floor(part, ImportError if part == "compat" else RuntimeError)
    try:
        if part in TABLE.lacks:
            raise Unverified(TABLE.lacks[part])
        if part == "opengl":
            views.check_render_context(HEADERS)
    except Unverified as problem:
        raise _refusal(problem) from None


def belongs(data: mujoco.MjData, model: mujoco.MjModel) -> bool:
    """Whether `data` was made for `model`, or, where a data does not know its model, could be."""
    if hasattr(mujoco.MjData, "model"):
        return bool(data.model._address == model._address)
    return views.shapes(HEADERS, data) == views.shapes(HEADERS, mujoco.MjData(model))
