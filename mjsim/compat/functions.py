"""MuJoCo's `mj_*` and `mju_*` functions, with the arguments of MuJoCo 2.1 and flat arrays."""

from mjsim.compat import _c_api
from mjsim.compat._missing import Missing as _Missing

__getattr__ = _Missing("functions", _c_api.find)
