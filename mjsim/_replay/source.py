"""Reads a file of demonstrations, and checks all of it before anything is drawn."""

from __future__ import annotations

import contextlib
import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import mujoco
import numpy as np
from numpy.typing import NDArray

from mjsim._core import names
from mjsim._replay import mjcf, progress
from mjsim._replay.assets import Assets
from mjsim._replay.cameras import Cameras
from mjsim._replay.models import compile_text

_LAYOUT = (
    "mjsim replay reads the files of robomimic, MimicGen and LIBERO, in which each data/demo_N has "
    "a dataset `states` and an attribute `model_file`."
)


class Demo(NamedTuple):
    name: str
    rows: int  # of each observation


def open_input(path: Path) -> h5py.File:
    if not path.is_file():
        raise FileNotFoundError(f"There is no file at {path}. Check the path.")
    try:
        file = h5py.File(path, "r")
    except PermissionError:
        raise PermissionError(f"{path} cannot be read. Check its permissions.") from None
    except BlockingIOError:
        raise OSError(f"Another program is writing {path}. Let it end.") from None
    except OSError as error:
        raise ValueError(f"{path} is not a whole HDF5 file ({error}). {_LAYOUT}") from None
    if not isinstance(file.get("data"), h5py.Group) or not len(file["data"]):
        file.close()
        raise ValueError(f"{path} has no demonstrations. {_LAYOUT}")
    return file


def _number(name: str) -> tuple[list[int], str]:
    return [int(digits) for digits in re.findall("[0-9]+", name)], name


class Source:
    def __init__(self, file: h5py.File, assets: Assets, cameras: Cameras) -> None:
        self.file, self.path, self._assets, self._cameras = (
            file,
            Path(file.filename),
            assets,
            cameras,
        )
        self.data = file["data"]
        groups = [name for name in self.data if not isinstance(self.data.get(name), h5py.Dataset)]
        self.names = sorted(groups, key=_number)
        if not self.names:
            raise ValueError(f"{self.path} has no demonstrations. {_LAYOUT}")

    @contextlib.contextmanager
    def blaming(self, name: str) -> Iterator[None]:
        """Says in an error which demonstration it is about. h5py's for damage are of any kind."""
        try:
            yield
        except (FileNotFoundError, ValueError) as error:
            raise ValueError(f"{self.path}, data/{name}: {error}") from None
        except (KeyError, OSError, RuntimeError) as error:
            raise ValueError(f"{self.path} is damaged at data/{name}: {error}") from None

    def text(self, name: str) -> bytes:
        text = self.data[name].attrs.get("model_file")
        if not isinstance(text, (bytes, str)):
            raise ValueError(f"It has no model. {_LAYOUT}")
        text = text.encode(errors="surrogateescape") if isinstance(text, str) else bytes(text)
        if text.endswith(b".xml"):  # as robosuite 1.0 and 1.1 recorded it
            file = self.path.parent / "models" / text.decode(errors="replace")
            if not file.is_file():
                raise ValueError(f"Its model is the file {file}, which is missing. Copy it there.")
            return file.read_bytes()
        return text

    def model(self, text: bytes) -> mjcf.Model:
        return mjcf.Model(text, self._assets, self._cameras)

    def states(self, name: str) -> NDArray[np.float64]:
        states = self.data[name].get("states")
        if not isinstance(states, h5py.Dataset):
            raise ValueError(f"It has no states. {_LAYOUT}")
        if states.ndim != 2 or states.dtype.kind not in "iuf" or not len(states):
            raise ValueError(
                f"Its states must be one or more rows of numbers, not {states.dtype} of shape "
                f"{states.shape}. Remove the demonstration."
            )
        return np.asarray(states[()], np.float64)

    def _check_model(self, source: mjcf.Model) -> tuple[int, int]:
        skeleton = compile_text(source.skeleton())
        for camera in self._cameras.names:
            try:
                names.find(skeleton, "camera", camera)
            except ValueError as error:
                raise ValueError(f"{error} Name one with --cameras, or an .xml file.") from None
        return skeleton.nq, skeleton.nv

    def _check_states(self, name: str, nq: int, nv: int) -> Demo:
        states = self.states(name)
        if states.shape[1] != 1 + nq + nv:
            raise ValueError(
                f"Its states do not fit its model. They have {states.shape[1]} numbers, and the "
                f"time, {nq} of qpos and {nv} of qvel make {1 + nq + nv}. Store the model that "
                "they were recorded with."
            )
        if len(wrong := np.nonzero(~(np.abs(states[:, 1 : 1 + nq]) < mujoco.mjMAXVAL))[0]):
            raise ValueError(
                f"State {wrong[0]} has a NaN or a huge number in qpos. Remove the demonstration."
            )
        group: Any = self.data[name]
        for key in ("obs", "next_obs"):
            if key in group and not isinstance(group[key], h5py.Group):
                raise ValueError(f"Its {key} is not a group, so it cannot take images. Rename it.")
        # Some recorders also keep the state after the last action.
        has_last = getattr(group.get("actions"), "shape", ())[:1] == (len(states) - 1,)
        return Demo(name, max(len(states) - has_last, 1))

    def check(self, chosen: list[str]) -> list[Demo]:
        """Returns the demonstrations, with those of one model, and of one family, together."""
        sizes: dict[bytes, tuple[int, int]] = {}
        family_of: dict[bytes, bytes] = {}
        found: dict[bytes, dict[bytes, list[Demo]]] = {}
        with progress.bar("Checking", len(chosen), "demos", delay=2) as bar:
            for name in chosen:
                with self.blaming(name):
                    text = self.text(name)
                    digest = hashlib.sha256(text).digest()
                    if digest not in family_of:
                        model = self.model(text)
                        family_of[digest] = model.family()
                        if family_of[digest] not in sizes:
                            sizes[family_of[digest]] = self._check_model(model)
                    demo = self._check_states(name, *sizes[family_of[digest]])
                found.setdefault(family_of[digest], {}).setdefault(digest, []).append(demo)
                bar.update()
        return [demo for family in found.values() for demos in family.values() for demo in demos]
