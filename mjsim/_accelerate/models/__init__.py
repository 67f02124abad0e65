"""Reuses compiled models: within a process, and among the processes of a run.

`MjModel.from_xml_string` and `from_xml_path` stay the same objects, and return official models.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import mujoco

from mjsim._accelerate import report, settings
from mjsim._accelerate.models import native
from mjsim._accelerate.models.cache import ModelCache
from mjsim._accelerate.models.leftovers import Leftovers
from mjsim._accelerate.models.source import CALLBACKS, LOADERS, OFFICIAL, Source, Stamps, source_of
from mjsim._accelerate.models.stored import StoredModel, Unfit, size_of
from mjsim._accelerate.redirect import duplicate, redirect
from mjsim.gl._cpu.backend import FixedAssets, join_run

_HOOKS_OF_USERS = [getattr(mujoco, f"get_{name}") for name in (*CALLBACKS, "mju_user_malloc")]

_origins: weakref.WeakKeyDictionary[mujoco.MjModel, weakref.ref[StoredModel]]
_origins = weakref.WeakKeyDictionary()


class _Reuse:
    """The lock is not held during a compile, so threads still compile at the same time."""

    def __init__(self, run: str) -> None:
        self._run = run
        self._cache, self._leftovers = ModelCache(settings.model_cache_bytes()), Leftovers()
        self._has_viewer = False
        self._renew_lock()
        os.register_at_fork(after_in_child=self._renew_lock)

    def _renew_lock(self) -> None:
        self._lock, self._compiling = threading.Condition(), 0

    def _obstacle(self) -> str | None:
        if settings.current.frames_only:
            return "--frames-only is set"
        if self._has_viewer:
            return "mujoco.viewer may save it"
        if any(get() is not None for get in _HOOKS_OF_USERS):
            return "a callback is set"
        return None

    def load(self, kind: str, /, *arguments: Any, **keywords: Any) -> mujoco.MjModel:
        obstacle = self._obstacle()
        source = None if obstacle else source_of(kind, arguments, keywords)
        name = f"model-{self._run}-{source.key()}" if source else ""
        with self._lock:
            if source and (model := self._reused(name, source)) is not None:
                report.tally("reused")
                return model
            reuses, began = self._leftovers.reuses, time.time_ns()
        with self._compile_under_way():
            compile = functools.partial(LOADERS[kind], *arguments, **keywords)
            model, files, has_warned, was_random = native.watched(compile)
            if has_warned or was_random:
                obstacle, source = "it warns" if has_warned else "it has random texels", None
            elif model.nplugin:
                obstacle, source = "it has a plugin", None
            with self._lock:
                alias = name
                if self._leftovers.may_be_outdated(files):
                    alias = f"{name}-{os.getpid()}"  # which no other process looks for
                self._leftovers.note_compile(source, files, reuses)
                try:
                    if obstacle or not source:
                        raise Unfit(obstacle or "it comes from a VFS")
                    model = self._shared(name, alias, source, model, files, began) or model
                    report.tally("compiled")
                except Unfit as reason:
                    report.tally(f"compiled and not kept, because {reason}")
        return model

    @contextlib.contextmanager
    def _compile_under_way(self) -> Iterator[None]:
        with self._lock:
            self._compiling += 1
        try:
            yield
        finally:
            with self._lock:
                self._compiling -= 1
                self._lock.notify_all()

    def _restore_last_parse(self) -> None:
        self._lock.wait_for(lambda: self._compiling <= 0)
        self._leftovers.restore()

    @staticmethod
    def _map(stored: StoredModel | None) -> mujoco.MjModel | None:
        model = stored.model() if stored else None
        if stored and model is not None:
            _origins[model] = weakref.ref(stored)
        return model

    def _reused(self, name: str, source: Source) -> mujoco.MjModel | None:
        stored = self._cache.find(name, source)
        model = self._map(stored)
        if stored and model is not None:
            self._leftovers.note_reuse(source, stored)
        return model

    def _shared(
        self,
        name: str,
        alias: str,
        source: Source,
        model: mujoco.MjModel,
        files: Stamps,
        began: int,
    ) -> mujoco.MjModel | None:
        """Stores a new model as `alias`, and returns an equal one that is mapped from the store."""
        size = size_of(model, files)
        if not self._cache.fits(size):
            raise Unfit("it is larger than MJSIM_MODEL_CACHE_MB")
        if not self._cache.is_worth_storing(name, source, files, size):
            return None
        # Workers that start together compile together, and the first to finish wins.
        stored = StoredModel.find(name, source)
        if not stored:
            own = StoredModel.make(alias, source, model, files, began)
            stored = StoredModel.find(name, source) or own
        self._cache.add(name, stored)
        return self._map(stored)

    def save(self, original: Callable[..., None], /, *arguments: Any, **keywords: Any) -> None:
        with self._lock:
            self._restore_last_parse()
            original(*arguments, **keywords)

    def yield_to_viewer(self) -> None:
        """Its button saves the last parse without going through Python."""
        with self._lock:
            self._has_viewer = True
            self._restore_last_parse()


_reuse: _Reuse | None = None


def _run() -> bytes:
    """Is equal among the processes of one run that have the same MuJoCo and mjsim."""
    parts = os.environ[settings.RUN], mujoco.__file__, native.__file__
    return hashlib.sha256(ascii(parts).encode()).digest()[:8]


def install() -> None:
    global _reuse
    loaders: dict[str, Any] = LOADERS
    if not settings.current.frames_only:
        if is_known := len(LOADERS) == 2 and native.install(mujoco._structs.__file__):
            _reuse = _Reuse(_run().hex())
            loaders = {kind: functools.partial(_reuse.load, kind) for kind in LOADERS}
            save = mujoco._functions.mj_saveLastXML
            redirect(save, functools.partial(_reuse.save, duplicate(save)))
        report.note_patch("MjModel", "compiled models are reused", is_known)
    if _reuse or report.FOLDER:
        for kind, loader in OFFICIAL.items():
            redirect(loader, report.spending(report.COMPILES, loaders[kind]))


def share_prepared_assets(is_wanted: bool) -> None:
    join_run(int.from_bytes(_run(), "little") if is_wanted else 0)


def fixed_assets(model: mujoco.MjModel, look: str) -> FixedAssets | None:
    """Returns the textures and meshes of a stored model, if this one still has exactly those."""
    origin = _origins.get(model)
    stored = origin() if origin else None
    return stored.fixed_assets(model, look) if stored else None


def _patch_viewer(module: Any, execute: Callable[[], None]) -> None:
    execute()
    launch = getattr(module, "_launch_internal", None) or module.launch

    @functools.wraps(launch)
    def patched(*arguments: Any, **keywords: Any) -> Any:
        if _reuse:
            _reuse.yield_to_viewer()
        return launch(*arguments, **keywords)

    setattr(module, launch.__name__, patched)


HOOKS = {"mujoco.viewer": _patch_viewer}
