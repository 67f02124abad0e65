"""`model.opt`, with the old names and the old bits of `disableflags`."""

import operator
from typing import Any

import mujoco

from mjsim.compat._missing import advice

# In the order of their old bits.
DISABLE_BITS = (
    "CONSTRAINT", "EQUALITY", "FRICTIONLOSS", "LIMIT", "CONTACT", "PASSIVE", "GRAVITY", "CLAMPCTRL",
    "WARMSTART", "FILTERPARENT", "ACTUATION", "REFSAFE",
)  # fmt: skip
_NEW = {name[7:]: int(bit) for name, bit in mujoco.mjtDisableBit.__members__.items()}
_MASKS = [_NEW.get(name) or _NEW["SPRING"] | _NEW["DAMPER"] for name in DISABLE_BITS]


class PyMjOption:
    __slots__ = ("_official",)

    def __init__(self, official: mujoco.MjOption) -> None:
        self._official = official

    @property
    def disableflags(self) -> int:
        flags = self._official.disableflags
        return sum(1 << bit for bit, mask in enumerate(_MASKS) if flags & mask == mask)

    @disableflags.setter
    def disableflags(self, flags: int) -> None:
        if not 0 <= flags < 1 << len(_MASKS):
            raise ValueError(f"disableflags must be a sum of const.DSBL_* values, not {flags}.")
        # The newer bits stay, since some of them are what keeps the old physics.
        newer = self._official.disableflags & ~sum(_MASKS)
        chosen = (mask for bit, mask in enumerate(_MASKS) if flags >> bit & 1)
        self._official.disableflags = newer | sum(chosen)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(advice("model.opt", name))


def _forward(name: str) -> property:
    return property(
        operator.attrgetter(f"_official.{name}"),
        lambda self, value: setattr(self._official, name, value),
    )


for _name, _member in vars(mujoco.MjOption).items():
    if isinstance(_member, property) and _name not in vars(PyMjOption):
        setattr(PyMjOption, _name, _forward(_name))
for _name in ("iterations", "tolerance"):
    setattr(PyMjOption, f"mpr_{_name}", _forward(f"ccd_{_name}"))
