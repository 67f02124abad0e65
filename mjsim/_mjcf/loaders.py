"""Loads models from files, text and bytes."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Mapping

import mujoco

from mjsim._core.engine import collect_warnings
from mjsim._core.errors import MujocoException, MujocoWarning
from mjsim._mjcf import files
from mjsim._mjcf.errors import explain
from mjsim._mjcf.staging import ALIAS, Staging
from mjsim._mjcf.text import decode

_MJB_SIGNATURE = (54321).to_bytes(4, "little")
# Old releases say this of each file that they then find on disk.
_NOISE = "mju_openResource: could not open resource"


def _load(load: Callable[[], mujoco.MjModel], *, quiet: bool = False) -> mujoco.MjModel:
    said: list[str] = []
    try:
        model = collect_warnings(load, said)
    except (ValueError, mujoco.FatalError) as error:
        if "Could not allocate memory" in str(error):
            raise MemoryError("The model does not fit in memory. Lower <size memory>.") from None
        words = [str(error)] if quiet else [*said, str(error)]
        message = " ".join(each for each in words if not each.startswith(_NOISE))
        raise ValueError(ALIAS.sub("", message)) from None
    for message in dict.fromkeys(said):
        if not quiet and not message.startswith(_NOISE):
            warnings.warn(message, MujocoWarning, stacklevel=1)
    return model


def _from_xml(main: files.XmlFile, assets: Mapping[str, bytes]) -> mujoco.MjModel:
    def complaint(file: files.XmlFile) -> str:
        try:
            _load(Staging(file, assets).compile, quiet=True)
        except (ValueError, MujocoException) as error:
            return str(error)
        return ""

    try:
        return _load(Staging(main, assets).compile)
    except MujocoException as error:
        raise ValueError(str(error)) from None
    except ValueError as error:
        raise ValueError(explain(str(error), main, assets, complaint)) from None


def _from_archive(path: str) -> mujoco.MjModel:
    from mjsim._mjcf import archives  # zipfile is slow to import

    try:
        return _from_xml(*archives.read(path))
    except (ValueError, MujocoException) as error:
        raise ValueError(f"{path}: {error}") from None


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
    """Loads an MJCF, URDF or MJB file, or an .mjz or .zip that holds a model."""
    name = files.absolute(os.fsdecode(path))
    if name != name.encode(errors="replace").decode():
        raise ValueError(f"MuJoCo cannot open {name!r}, whose path is not UTF-8. Rename it.")
    if not os.path.isfile(name):
        is_text = os.fsdecode(path).lstrip().startswith("<")
        remedy = "Use load_model_from_xml for text." if is_text else "Check the path."
        raise FileNotFoundError(f"There is no model file at {name[:300]}. {remedy}")
    if name.lower().endswith((".mjz", ".zip")):
        return _from_archive(name)
    with open(name, "rb") as file:
        start = file.read(len(_MJB_SIGNATURE))
        if start == _MJB_SIGNATURE or name.lower().endswith(".mjb"):
            return _from_mjb(start + file.read(), name)
    return _from_xml(files.from_disk(name), {})


def load_model_from_xml(
    text: str | bytes, assets: Mapping[str, bytes] | None = None
) -> mujoco.MjModel:
    """Loads MJCF or URDF text. The files that it names come from `assets`, or else from disk."""
    name = "The XML text"
    if isinstance(text, bytes):
        text = decode(text, name)
    if not isinstance(text, str):
        raise TypeError(f"text must be XML, not {type(text).__name__}. Use load_model_from_path.")
    if "<" not in text:
        raise ValueError(f"{text[:100]!r} is not XML. Use load_model_from_path for a file.")
    contents = {
        os.fspath(key): content.encode() if isinstance(content, str) else bytes(content)
        for key, content in (assets or {}).items()
    }
    return _from_xml(files.from_text(name, text), contents)


def load_model_from_mjb(content: bytes) -> mujoco.MjModel:
    """Loads the bytes of an MJB file."""
    if isinstance(content, (str, os.PathLike)):
        raise TypeError("load_model_from_mjb takes bytes. Use load_model_from_path for a file.")
    return _from_mjb(bytes(memoryview(content)), "The MJB data")
