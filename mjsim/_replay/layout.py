"""The names, orientation and units that a file's own tools give to images."""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator
from typing import Any

import h5py
import mujoco
import numpy as np
from numpy.typing import NDArray

from mjsim._core.checks import MAX_SIDE, whole
from mjsim._replay.source import Source

_LIBERO_ATTRIBUTES = ("macros_image_convention", "problem_info", "bddl_file_name")


def read_json(attributes: Any, name: str) -> dict[str, Any]:
    """Returns an attribute that holds a JSON object, and else an empty one."""
    try:
        value = json.loads(attributes.get(name))
    except (TypeError, ValueError):
        return {}
    return value if isinstance(value, dict) else {}


def _text(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def environment_of(attributes: Any) -> dict[str, Any]:
    """Returns robomimic's `env_args`. A file straight from robosuite has them in other words."""
    found = read_json(attributes, "env_args")
    if "env_args" not in attributes and "env" in attributes and "env_info" in attributes:
        keywords = read_json(attributes, "env_info")
        keywords.pop("env_name", None)
        found = {"type": 1, "env_name": _text(attributes["env"]), "env_kwargs": keywords}
        if "repository_version" in attributes:
            found["env_version"] = _text(attributes["repository_version"])
    return found if isinstance(found.get("env_kwargs"), dict) else {}


def _offset_of(source: Source) -> int:
    """LIBERO's converter stores what it sees after an action beside the state before it."""
    for name in source.names:
        with source.blaming(name):
            joints, states = source.data[name].get("obs/joint_states"), source.states(name)
        if getattr(joints, "ndim", 0) != 2 or len(joints) != len(states):
            break
        seen, arm = joints[:-1], states[:, 1 : 1 + joints.shape[1]]
        if seen.shape != arm[1:].shape or seen.dtype.kind != "f":
            break
        before, after = np.abs(seen - arm[:-1]).sum(), np.abs(seen - arm[1:]).sum()
        if before != after:
            return int(after < before)
    return 0


class Layout:
    def __init__(self, source: Source, cameras: list[str], options: argparse.Namespace) -> None:
        attributes, first = source.data.attrs, source.data[source.names[0]]
        self.cameras = cameras
        self.environment = environment_of(attributes)
        self.is_libero = any(name in attributes for name in _LIBERO_ATTRIBUTES)
        convention = _text(attributes.get("macros_image_convention", "opengl"))
        self.bottom_first = self.is_libero and convention == "opengl"
        width, height = options.size or (128 if self.is_libero else 84,) * 2
        self.width = whole("The width", width, 1, MAX_SIDE)
        self.height = whole("The height", height, 1, MAX_SIDE)
        self.planes = ["rgb", *(name for name in ("depth", "segmentation") if vars(options)[name])]
        self.offset = _offset_of(source) if options.offset is None else options.offset

        # robomimic's converter writes next_obs, unless it was told not to.
        has_next = "next_obs" in first or not ("obs" in first or self.is_libero)
        self.groups = ["obs", "next_obs"] if has_next and not options.exclude_next_obs else ["obs"]
        old = {k: v for k, v in first.get("obs", {}).items() if isinstance(v, h5py.Dataset)}
        self.compress = options.compress or any(each.compression for each in old.values())
        self.keys = [self.key(camera, kind) for camera, kind in self.contents()]
        self.replaced = [key for key in self.keys if key in old]
        for key in self.keys:
            if self.keys.count(key) > 1:
                raise ValueError(f"Two cameras would both be stored as obs/{key}. Rename one.")

    def contents(self) -> Iterator[tuple[str, str]]:
        return ((camera, kind) for camera in self.cameras for kind in (*self.planes, "extrinsics"))

    def key(self, camera: str, kind: str) -> str:
        if self.is_libero and camera == "robot0_eye_in_hand":
            camera = "eye_in_hand"
        endings = {
            "rgb": "rgb" if self.is_libero else "image",
            "segmentation": "segmentation_element",
        }
        return f"{camera}_{endings.get(kind, kind)}"

    def stored(self, kind: str, drawn: NDArray[Any], near: float, far: float) -> NDArray[Any]:
        """Converts what the renderer has drawn, already in the file's orientation."""
        if kind == "segmentation":
            return np.where(drawn[..., 1:] == int(mujoco.mjtObj.mjOBJ_GEOM), drawn[..., :1], -1)
        if kind != "depth":
            return drawn
        if self.is_libero:  # OpenGL's depth buffer, as robosuite returns it
            drawn = np.clip((1 - near / np.clip(drawn, near, far)) / (1 - near / far), 0, 1)
        return drawn[..., None].astype(np.float32, copy=False)

    def environment_with(self, cameras: list[str], first: h5py.Group) -> dict[str, Any]:
        """robomimic's rollouts take their cameras from `env_args`, so they must see these too."""
        keywords = dict(self.environment["env_kwargs"])
        old = keywords.get("camera_names") or []
        sizes, depths = {}, {}
        for camera in [*([old] if isinstance(old, str) else old), *cameras]:
            if camera in cameras:
                sizes[camera] = self.height, self.width
            elif isinstance(kept := first.get(f"obs/{camera}_image"), h5py.Dataset):
                sizes[camera] = kept.shape[1:3]
            else:
                continue
            is_drawn = camera in cameras and "depth" in self.planes
            depths[camera] = is_drawn or f"obs/{camera}_depth" in first
        if sizes and not self.is_libero:
            keywords.update(camera_names=[*sizes], has_offscreen_renderer=True, use_camera_obs=True)
            names = "camera_heights", "camera_widths", "camera_depths"
            for name, values in zip(names, [*zip(*sizes.values()), [*depths.values()]]):
                keywords[name] = values[0] if len(set(values)) == 1 else list(values)
        return {**self.environment, "env_kwargs": keywords}
