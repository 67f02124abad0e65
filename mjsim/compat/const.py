"""MuJoCo's constants without their `mj`, as plain numbers that agree with the model's arrays."""

from __future__ import annotations

import mujoco as _mujoco

from mjsim.compat import _options
from mjsim.compat._missing import Missing as _Missing


def _constants() -> dict[str, float]:
    found: dict[str, float] = {}
    for name, value in vars(_mujoco).items():
        if name.startswith("mjt") and hasattr(value, "__members__"):
            found.update({key[2:]: int(member) for key, member in value.__members__.items()})
        elif name.startswith("mj") and name[2:].isupper() and type(value) in (int, float):
            found[name[2:]] = value
    # These describe fields that keep their old layout.
    found = {name: value for name, value in found.items() if not name.startswith("DSBL_")}
    found.update({f"DSBL_{name}": 1 << bit for bit, name in enumerate(_options.DISABLE_BITS)})
    return {**found, "NDISABLE": len(_options.DISABLE_BITS), "NEQDATA": 7}


globals().update(_constants())
__getattr__ = _Missing("const")
