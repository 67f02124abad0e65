"""The arguments of `accelerate()`, and the variables through which other processes inherit them."""

from __future__ import annotations

import numbers
import os
import sys
from typing import Any, NamedTuple

_STARTUP = os.path.join(os.path.dirname(os.path.abspath(__file__)), "startup")
MAX_THREADS = 256
RUN = "MJSIM_RUN"  # processes with the same value share memory


class Settings(NamedTuple):
    """Each is also an option of `mjsim run`, and a variable such as MJSIM_LOOK."""

    look: str | None = None
    threads: int = 1
    frames_only: bool = False


current = Settings()  # of this process, once it is accelerated


def _variable(name: str) -> str:
    return f"MJSIM_{name.upper()}"


def _inherited() -> dict[str, Any]:
    look, threads, frames_only = (os.environ.get(_variable(name)) for name in Settings._fields)
    if threads and not (threads.isdecimal() and 1 <= int(threads) <= MAX_THREADS):
        raise ValueError(f"MJSIM_THREADS must be from 1 to {MAX_THREADS}, not {threads!r}.")
    if frames_only not in (None, "", "0", "1"):
        raise ValueError(f"MJSIM_FRAMES_ONLY must be 0 or 1, not {frames_only!r}.")
    return {"look": look or None, "threads": int(threads or 1), "frames_only": frames_only == "1"}


def model_cache_bytes() -> int:
    """Returns how much of compiled models a process keeps for reuse."""
    megabytes = os.environ.get("MJSIM_MODEL_CACHE_MB") or "1024"
    if not megabytes.isdecimal():
        raise ValueError(f"MJSIM_MODEL_CACHE_MB must be 0 or more megabytes, not {megabytes!r}.")
    return int(megabytes) << 20


def _checked(look: str | None, threads: Any, frames_only: Any) -> Settings:
    if look is not None:
        from mjsim._core.looks import check_look  # which loads MuJoCo

        check_look(look)
    if isinstance(threads, bool) or not isinstance(threads, numbers.Integral):
        raise TypeError(f"threads must be an integer, not {threads!r}.")
    if not 1 <= int(threads) <= MAX_THREADS:
        raise ValueError(f"threads must be from 1 to {MAX_THREADS}, not {threads}.")
    if frames_only not in (False, True):
        raise TypeError(f"frames_only must be True or False, not {frames_only!r}.")
    return Settings(look, int(threads), bool(frames_only))


def choose(**given: Any) -> Settings:
    """Returns the settings, checked. One that is given as None is inherited."""
    model_cache_bytes()
    return _checked(**{**_inherited(), **{k: v for k, v in given.items() if v is not None}})


def changes(*layers: Settings) -> dict[str, Any]:
    """Returns the fields that are not at their defaults. Later layers win."""
    return {
        name: value
        for layer in layers
        for name, value, default in zip(Settings._fields, layer, Settings())
        if value is not default and (type(value) is not int or value != default)
    }


def variables(chosen: Settings) -> dict[str, str]:
    """Returns the variables under which a new interpreter accelerates itself."""
    path = os.environ.get("PYTHONPATH")
    others = [entry for entry in path.split(os.pathsep) if entry != _STARTUP] if path else []
    return {
        "PYTHONPATH": os.pathsep.join([_STARTUP, *others]),
        "MJSIM_ACCELERATE": sys.prefix,
        RUN: os.environ.get(RUN) or os.urandom(16).hex(),
        **({_variable("look"): chosen.look} if chosen.look else {}),
        _variable("threads"): str(chosen.threads),
        _variable("frames_only"): f"{chosen.frames_only:d}",
    }
