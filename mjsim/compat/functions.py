"""MuJoCo's `mj_*`, `mju_*` and `mjv_*` functions, with 2.1's arguments and flat arrays."""

from mjsim.compat import _c_api
from mjsim.compat._missing import Missing as _Missing

__getattr__ = _Missing("functions", _c_api.find)
