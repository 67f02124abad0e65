"""Loads models from files, text and bytes."""

import os
from collections.abc import Mapping

import mujoco


def load_model_from_path(path: str | os.PathLike[str]) -> mujoco.MjModel:
    """Loads an MJCF, URDF or MJB file."""
    return mujoco.MjModel.from_xml_path(os.fspath(path))


def load_model_from_xml(text: str, assets: Mapping[str, bytes] | None = None) -> mujoco.MjModel:
    """Loads MJCF or URDF text."""
    return mujoco.MjModel.from_xml_string(text, assets)


def load_model_from_mjb(content: bytes) -> mujoco.MjModel:
    """Loads the bytes of an MJB file."""
    return mujoco.MjModel.from_binary_path("model.mjb", {"model.mjb": content})
