"""Finds the classes and functions that old pickles name, wherever they have moved to."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# Where the classes and functions that old pickles name are now, both as "module:name".
MOVED = {
    "mjsim._binary:call_after": "mjsim._stored.binary:call_after",
    "mjsim._binary:check_release": "mjsim._stored.binary:check_release",
    "mjsim._binary:data_in_state": "mjsim._stored.binary:data_in_state",
    "mjsim._binary:mend": "mjsim._stored.binary:mend",
    "mjsim._binary:require_room": "mjsim._stored.binary:require_room",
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
