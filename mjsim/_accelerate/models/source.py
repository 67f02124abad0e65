"""What a model is compiled from: a call's arguments, and the files that MuJoCo reads for it."""

from __future__ import annotations

import hashlib
import inspect
from typing import Any, Dict, NamedTuple, Tuple

import mujoco

from mjsim._accelerate.redirect import duplicate

Stamp = Tuple[int, ...]  # see `native.stamp`
Stamps = Dict[bytes, Stamp]  # by the path that MuJoCo asked for
TYPE, SIZE, MODIFIED, CHANGED = 0, 3, 4, 5
SECOND = 10**9

# By the name of their first parameter. One that the program has replaced is left out.
OFFICIAL = {
    kind: loader
    for kind, name in (("xml", "from_xml_string"), ("filename", "from_xml_path"))
    if inspect.isbuiltin(loader := getattr(mujoco.MjModel, name))
}
LOADERS = {kind: duplicate(loader) for kind, loader in OFFICIAL.items()}  # as without mjsim
# The compiler steps the model, so it may call these.
CALLBACKS = [
    *(f"mjcb_{name}" for name in ("control", "passive", "sensor", "contactfilter")),
    *(f"mjcb_act_{name}" for name in ("dyn", "gain", "bias")),
]


class Source(NamedTuple):
    kind: str  # a key of LOADERS
    main: bytes  # the text, or the file's name
    assets: dict[str, bytes]

    def compile(self) -> mujoco.MjModel:
        return LOADERS[self.kind](self.main, self.assets)

    def key(self) -> str:
        """Leaves out the assets' contents, which are worth reading only if all else recurs."""
        sizes = [(name, len(content)) for name, content in self.assets.items()]
        return hashlib.sha256(f"{self.kind}{sizes!a}".encode() + self.main).hexdigest()

    def digest_of_assets(self) -> bytes:
        digest = hashlib.sha256()
        for content in self.assets.values():
            digest.update(content)
        return digest.digest()


def source_of(kind: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Source | None:
    """Returns None for a call with a VFS, and for any whose arguments MuJoCo may refuse."""
    given = dict(zip((kind, "assets", "vfs"), arguments), **keywords)
    if len(given) != len(arguments) + len(keywords):
        return None
    if "vfs" in given and (given.pop("vfs") is not None or not hasattr(mujoco, "MjVfs")):
        return None
    main, assets = given.pop(kind, None), given.pop("assets", None)
    assets = {} if assets is None else assets
    if given or not isinstance(main, (str, bytes)) or not isinstance(assets, dict):
        return None
    if not all(type(name) is str and type(value) is bytes for name, value in assets.items()):
        return None
    try:
        return Source(kind, main.encode() if isinstance(main, str) else main, dict(assets))
    except UnicodeError:
        return None
