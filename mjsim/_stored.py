"""What keeps stored data readable: the version of each format, and the names that pickles hold."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable, Mapping
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# The version that is written of each format. Every earlier one is read too.
FORMATS = {
    "MjSimState": 2,
    "MjSim": 2,
    "MjSimBatch": 3,
    "environment": 3,
}

# Where the classes and functions that old pickles name are now, both as "module:name".
MOVED = {
    "mjsim._loaders:load_model_from_mjb": "mjsim:load_model_from_mjb",
    "mjsim._loaders:load_model_from_path": "mjsim:load_model_from_path",
    "mjsim._loaders:load_model_from_xml": "mjsim:load_model_from_xml",
    "mjsim.compat._upgrade.tree:Change": "mjsim.compat._upgrade.document:Change",
    "mjsim.envs._dm_env:DmEnv": "mjsim.envs._adapters.dm_env:DmEnv",
    "mjsim.envs._native:NativeEpisodes": "mjsim.envs._builtin.episodes:BuiltinEpisodes",
    "mjsim.envs._recipe:Recipe": "mjsim.envs._builtin.spec:TaskSpec",
    "mjsim.envs._sb3:Sb3Env": "mjsim.envs._adapters.sb3:Sb3Env",
    "mjsim.envs._scripted:ScriptedEpisodes": "mjsim.envs._user_episodes:UserEpisodes",
    "mjsim.envs._tianshou:TianshouEnv": "mjsim.envs._adapters.tianshou:TianshouEnv",
    "mjsim.envs._twister:Twister": "mjsim.envs._builtin.legacy_random:LegacyRandom",
    "mjsim.gl._recorder:VideoRecorder": "mjsim:VideoRecorder",
    "mjsim.gl._viewer:MjViewer": "mjsim:MjViewer",
    "mjsim.gl._window:MjRenderContextWindow": "mjsim:MjRenderContextWindow",
}

# The attributes that old pickles name, by the class's name of today: old name -> new name.
RENAMED_ATTRIBUTES: dict[str, dict[str, str]] = {}


def check_format(kind: str, stored: Mapping[str, Any]) -> int:
    """Returns the version of what is stored, unless a later mjsim wrote it."""
    version = stored.get("format")
    if version not in range(1, FORMATS[kind] + 1):
        raise ValueError(
            f"This pickled {kind} has format version {version}, and this mjsim reads up to "
            f"version {FORMATS[kind]}. Upgrade mjsim."
        )
    return int(stored["format"])


def restore_attributes(self: object, stored: Mapping[str, Any]) -> None:
    """The `__setstate__` of the classes in RENAMED_ATTRIBUTES."""
    names: dict[str, str] = {}
    for cls in type(self).__mro__:
        names |= RENAMED_ATTRIBUTES.get(cls.__name__, {})
    vars(self).update({names.get(name, name): value for name, value in stored.items()})


def moved_names(module: str) -> Callable[[str], Any]:
    """Returns the `__getattr__` of a module that MOVED takes names from."""

    def find(name: str) -> Any:
        if (place := MOVED.get(f"{module}:{name}")) is None:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        new_module, new_name = place.split(":")
        return getattr(importlib.import_module(new_module), new_name)

    return find


class MovedModules:
    """Imports the modules of MOVED that have no file any more, and the packages above them."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name.startswith("mjsim.") and any(
            old.startswith((f"{name}:", f"{name}.")) for old in MOVED
        ):
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = moved_names(module.__name__)


# Last in the list, so it is asked only for what no file provides.
sys.meta_path.append(MovedModules())
