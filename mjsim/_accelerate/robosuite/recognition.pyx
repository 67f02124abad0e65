"""Finds out which code a call would run. It asks at each call, so a patch counts at once."""

from cpython.function cimport PyFunction_Check, PyFunction_GetCode
from cpython.method cimport PyMethod_Check, PyMethod_GET_FUNCTION, PyMethod_GET_SELF
from cpython.ref cimport PyObject

import sys

from mjsim._accelerate import report
from mjsim._accelerate.robosuite import source
from mjsim._accelerate.robosuite.catalog import KINDS

cdef dict originals = {}  # what each of mjsim's own methods replaced
cdef dict kinds = {}  # by the address of a code object, since its hash is slow
cdef list seen = []  # keeps those addresses taken
cdef set noted = set()


def register(replacement, original):
    originals[replacement] = original


cpdef str kind_of(function):
    """Returns the function's kind in the catalog, or else an empty string."""
    if not PyFunction_Check(function):
        return ""
    cdef PyObject* code = PyFunction_GetCode(function)
    kind = kinds.get(<size_t>code)
    if kind is None:
        seen.append(<object>code)
        kind = kinds[<size_t>code] = sys.intern(KINDS.get(source.digest(<object>code), ""))
    return kind


cdef object function_of(method, owner):
    if not PyMethod_Check(method) or PyMethod_GET_SELF(method) != <PyObject*>owner:
        return None
    function = <object>PyMethod_GET_FUNCTION(method)
    return originals.get(function, function) if PyFunction_Check(function) else None


cdef object method_of(owner, str name):
    """Returns the function that `owner.name()` would run without mjsim, or None."""
    return function_of(getattr(owner, name, None), owner)


cdef object next_method(function, owner, str name):
    """The same for `super().name()` in this function."""
    cls = function.__closure__[0].cell_contents
    if not isinstance(owner, cls):
        return None
    return function_of(getattr(super(cls, owner), name, None), owner)


cdef bint has_method(owner, str name) except -1:
    """Whether the method is of the kind that has its name."""
    return kind_of(method_of(owner, name)) == name or note_python(owner, name)


cdef bint has_property(owner, str name) except -1:
    found = getattr(type(owner), name, None)
    return (type(found) is property and kind_of(found.fget) == name) or note_python(owner, name)


cdef int note_python(owner, str name) except -1:
    """Tells the report of code that is left to Python."""
    if report.FOLDER:
        effect = f"{type(owner).__name__:.80}.{name} is not recognised and runs as Python"
        if effect not in noted:
            noted.add(effect)
            report.note_patch("robosuite", effect, False)
    return 0
