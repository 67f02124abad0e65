"""Loads models from files, text and bytes."""

import os
import re
import warnings
from collections.abc import Callable, Mapping
from contextlib import closing
from xml.parsers import expat

import mujoco

from mjsim import _xml
from mjsim._core.engine import collect_warnings
from mjsim._core.errors import MujocoWarning

_MJB_SIGNATURE = (54321).to_bytes(4, "little")
_LINE = re.compile(r",? line (\d+)|Line number=(\d+)")
_UPGRADE = (
    "If the model was written for mujoco-py or MuJoCo 2, "
    "`python -m mjsim upgrade FILE -o FOLDER` converts it."
)

Load = Callable[[], mujoco.MjModel]


def _load(load: Load) -> mujoco.MjModel:
    said: list[str] = []
    try:
        model = collect_warnings(load, said)
    except (ValueError, mujoco.FatalError) as error:
        raise ValueError(" ".join([*said, str(error)])) from None
    for message in dict.fromkeys(said):
        warnings.warn(message, MujocoWarning, stacklevel=1)
    return model


def _from_memory(
    sources: _xml.Sources, text: str, assets: Mapping[str, bytes], on_disk: bool
) -> mujoco.MjModel:
    files = {**sources.texts, sources.name: text}
    with closing(mujoco.MjVfs()) as vfs:
        for name, content in {**assets, **{k: v.encode() for k, v in files.items()}}.items():
            vfs[name] = content
        if on_disk:
            return mujoco.MjModel.from_xml_path(sources.name, vfs=vfs)
        return mujoco.MjModel.from_xml_string(text, vfs=vfs)


def _line_in(message: str) -> int:
    found = _LINE.search(message)
    return int(found[1] or found[2]) if found else 0


def _explain(
    message: str, sources: _xml.Sources, assets: Mapping[str, bytes], on_disk: bool
) -> str:
    """Adds the file and line to MuJoCo's message, which has neither for an included file."""
    for name, text in sources.texts.items() if "XML parse error" in message else ():
        try:
            expat.ParserCreate().Parse(text, True)
        except expat.ExpatError as error:
            return (
                f"{name}, line {error.lineno}, column {error.offset + 1}: the XML is malformed "
                f"({expat.ErrorString(error.code)}). Check the tags and quotes there. {_UPGRADE}"
            )

    name, line = sources.name, _line_in(message)
    if not line and len(sources.texts) > 1:
        text, places = sources.flattened()
        try:
            collect_warnings(lambda: _from_memory(sources, text, assets, on_disk), [])
        except ValueError as error:
            flat_line = _line_in(str(error))
            if _LINE.sub("", str(error)) in _LINE.sub("", message) and 0 < flat_line <= len(places):
                name, line = places[flat_line - 1]
    cause = ". ".join(part.strip(" .") for part in _LINE.sub("", message).strip().split("\n"))
    return f"{name}{f', line {line}' if line else ''}: {cause}. {_UPGRADE}"


def _compile(
    sources: _xml.Sources, assets: Mapping[str, bytes], on_disk: bool, clean: bool
) -> mujoco.MjModel:
    try:
        if clean:
            return _load(lambda: mujoco.MjModel.from_xml_path(sources.name))
        return _load(lambda: _from_memory(sources, sources.texts[sources.name], assets, on_disk))
    except ValueError as error:
        raise ValueError(_explain(str(error), sources, assets, on_disk)) from None


def _from_mjb(content: bytes, name: str) -> mujoco.MjModel:
    try:
        if not content.startswith(_MJB_SIGNATURE):
            raise ValueError("It is not an MJB file")
        return _load(lambda: mujoco.MjModel.from_binary_path("model.mjb", {"model.mjb": content}))
    except ValueError as error:
        raise ValueError(
            f"{name}: {error}. An MJB file loads only whole, and in the MuJoCo version that saved "
            f"it; this is {mujoco.__version__}. Load the model's XML instead."
        ) from None


def load_model_from_path(path: str | os.PathLike[str]) -> mujoco.MjModel:
    """Loads an MJCF, URDF or MJB file, in any encoding that it declares."""
    name = os.path.abspath(os.fsdecode(path))
    if name != name.encode(errors="replace").decode():
        raise ValueError(f"MuJoCo cannot open {name!r}, whose path is not UTF-8. Rename it.")
    if not os.path.isfile(name):
        is_text = os.fsdecode(path).lstrip().startswith("<")
        remedy = "Use load_model_from_xml for text." if is_text else "Check the path."
        raise FileNotFoundError(f"There is no model file at {name[:300]}. {remedy}")
    with open(name, "rb") as file:
        content = file.read()
    if content.startswith(_MJB_SIGNATURE) or name.lower().endswith(".mjb"):
        return _from_mjb(content, name)
    text = _xml.decode(content, name)
    sources = _xml.Sources(name, text, os.path.dirname(name), {})
    clean = not (sources.rewritten or _xml.needs_rewriting(content, text))
    return _compile(sources, {}, on_disk=True, clean=clean)


def load_model_from_xml(
    text: str | bytes, assets: Mapping[str, bytes] | None = None
) -> mujoco.MjModel:
    """Loads MJCF or URDF text. The files that it names come from `assets`, or else from disk."""
    name = "The XML text"
    if isinstance(text, bytes):
        text = _xml.decode(text, name)
    if not isinstance(text, str):
        raise TypeError(f"text must be XML, not {type(text).__name__}. Use load_model_from_path.")
    if "<" not in text:
        raise ValueError(f"{text[:100]!r} is not XML. Use load_model_from_path for a file.")
    files = {
        os.fspath(key): content.encode() if isinstance(content, str) else bytes(content)
        for key, content in (assets or {}).items()
    }
    return _compile(_xml.Sources(name, text, "", files), files, on_disk=False, clean=False)


def load_model_from_mjb(content: bytes) -> mujoco.MjModel:
    """Loads the bytes of an MJB file."""
    if isinstance(content, str | os.PathLike):
        raise TypeError("load_model_from_mjb takes bytes. Use load_model_from_path for a file.")
    return _from_mjb(bytes(memoryview(content)), "The MJB data")
