"""Gives the arrays of an official struct mujoco-py's manners."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from mujoco.introspect.structs import STRUCTS
from numpy.typing import NDArray

from mjsim.compat._missing import advice

Array = NDArray[Any]


def old_style(array: Array) -> Array | None:
    """Empty arrays were None, and flags were bytes."""
    if not array.size:
        return None
    return array.view(np.uint8) if array.dtype == np.bool_ else array


class array_field:
    """An array that is fetched once, is the same object ever after, and cannot be replaced."""

    def __init__(self, fetch: Callable[[Any], Array]) -> None:
        self._fetch = fetch
        self.__doc__ = fetch.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if instance is None:
            return self
        value = instance.__dict__[self._name] = old_style(self._fetch(instance))
        return value


class OldStruct:
    """Comes before `MjModel` or `MjData` among the bases of their old counterparts."""

    _arrays: frozenset[str]

    def __init_subclass__(cls, struct: str = "", first_moving: str = "") -> None:
        """Wraps the arrays of the C `struct`, up to the first whose memory moves between steps."""
        if not struct:
            return
        for member in STRUCTS[struct].fields:
            name = getattr(member, "name", "")
            if name == first_moving:
                break
            getter = getattr(getattr(cls.__bases__[-1], name, None), "fget", None)
            if getter and "NDArray" in (getter.__doc__ or "") and name not in vars(cls):
                wrapped = array_field(getter)
                wrapped.__set_name__(cls, name)
                setattr(cls, name, wrapped)
        cls._arrays = frozenset(
            name for name, each in vars(cls).items() if type(each) is array_field
        )

    def __setattr__(self, name: str, value: object) -> None:
        # `data.qpos += x` ends by assigning the array to itself.
        if name in self._arrays and value is not getattr(self, name):
            raise AttributeError(f"{name} cannot be replaced. Write into it: {name}[:] = value.")
        object.__setattr__(self, name, value)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(advice(type(self).__name__, name))

    def _refuse_copy(self, *arguments: object) -> NoReturn:
        raise TypeError(
            f"A {type(self).__name__} cannot be pickled or deep-copied. Use model.get_mjb() with "
            "load_model_from_mjb, and sim.get_state() with sim.set_state."
        )

    __reduce_ex__ = __deepcopy__ = _refuse_copy


class Mirror:
    """An old-layout copy of values that no view can show. Edits reach MuJoCo before it runs."""

    def __init__(self, read: Callable[[], Array], write: Callable[[Array], None]) -> None:
        self._read, self._write = read, write
        self.array = np.array(read())
        self._seen = self.array.tobytes()

    def push(self) -> None:
        if (now := self.array.tobytes()) != self._seen:
            self._write(self.array)
            self._seen = now

    def pull(self) -> None:
        self.array[:] = self._read()
        self._seen = self.array.tobytes()
