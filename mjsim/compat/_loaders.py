"""mujoco-py's loaders. They upgrade a model in memory and write nothing."""

from __future__ import annotations

import os
from pathlib import Path

import mjsim
from mjsim._mjcf.files import from_text
from mjsim.compat._model import PyMjModel
from mjsim.compat._upgrade import Upgraded, upgrade, upgrade_file


def _wrap(upgraded: Upgraded) -> PyMjModel:
    model = PyMjModel(upgraded.model)
    model._xml = upgraded.xml
    for geom, margin in upgraded.old_margins.items():
        model._old_margins[geom] = margin
    return model


def load_model_from_path(path: str | os.PathLike[str]) -> PyMjModel:
    """Loads an .xml file written for MuJoCo 2.1, or an .mjb file saved by `get_mjb`."""
    path = os.fspath(path)
    if path.lower().endswith(".mjb"):
        return load_model_from_mjb(Path(path).read_bytes())
    if not path.lower().endswith((".xml", ".urdf")):
        raise RuntimeError(
            f"The name {path[-200:]!r} does not end in .xml, .urdf or .mjb. For XML in a string, "
            "use load_model_from_xml."
        )
    return _wrap(upgrade_file(path))


def load_model_from_xml(xml_str: str) -> PyMjModel:
    """Loads XML written for MuJoCo 2.1. Relative paths start at the working folder."""
    if not isinstance(xml_str, str):
        raise TypeError(
            f"load_model_from_xml takes a string of XML, not {type(xml_str).__name__}. "
            "For a file, use load_model_from_path."
        )
    return _wrap(upgrade(from_text("<string>", xml_str, os.getcwd())))


def load_model_from_mjb(mjb_bytes: bytes) -> PyMjModel:
    """Loads what `get_mjb` returned. MuJoCo 2.1's own binary files cannot be read."""
    try:
        model = mjsim.load_model_from_mjb(mjb_bytes)
    except (ValueError, mjsim.MujocoException) as error:
        raise mjsim.MujocoException(
            f"{error} An MJB file loads only in the MuJoCo that saved it, so load the model's XML."
        ) from None
    return PyMjModel(model)
