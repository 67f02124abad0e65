"""Where older clients look for `const`."""

from mjsim.compat import const

__all__ = ["const"]
