"""Finds out which code a call would run. An answer holds until any other code runs."""

from cpython.function cimport PyFunction_Check, PyFunction_GetCode
from cpython.method cimport PyMethod_Check, PyMethod_GET_FUNCTION, PyMethod_GET_SELF
from cpython.ref cimport PyObject

import sys

from mjsim._accelerate import report
from mjsim._accelerate import source
from mjsim._accelerate.robosuite.catalog import KINDS

cdef dict originals = {}  # what each of mjsim's own methods replaced
cdef dict kinds = {}  # by the address of a code object, since its hash is slow
cdef list seen = []  # keeps those addresses taken
cdef set noted = set()

# Recent answers, each in the slot that its question's addresses give.
cdef enum:
    SLOTS = 1024


cdef struct Question:
    void* owner
    void* name
    size_t age


cdef Question[SLOTS] questions
cdef list methods = [None] * SLOTS
cdef size_t age = 1
cdef void* recent_codes[SLOTS]
cdef list recent_kinds = [""] * SLOTS


cdef inline size_t slot_of(void* a, void* b) noexcept:
    return (<size_t>a + 31 * <size_t>b) * 0x9E3779B97F4A7C15ULL >> 32 & SLOTS - 1


cdef void forget() noexcept:
    """Call this around code that is not recognised, which may patch anything."""
    global age
    age += 1


def register(replacement, original):
    originals[replacement] = original


cpdef str kind_of(function):
    """Returns the function's kind in the catalog, or else an empty string."""
    if not PyFunction_Check(function):
        return ""
    cdef PyObject* code = PyFunction_GetCode(function)
    cdef size_t slot = slot_of(code, NULL)
    if recent_codes[slot] == <void*>code:
        return recent_kinds[slot]
    kind = kinds.get(<size_t>code)
    if kind is None:
        seen.append(<object>code)
        kind = kinds[<size_t>code] = sys.intern(KINDS.get(source.digest(<object>code), ""))
    recent_codes[slot], recent_kinds[slot] = code, kind
    return kind


cdef object function_of(method, owner):
    if not PyMethod_Check(method) or PyMethod_GET_SELF(method) != <PyObject*>owner:
        return None
    function = <object>PyMethod_GET_FUNCTION(method)
    return originals.get(function, function) if PyFunction_Check(function) else None


cdef object method_of(owner, str name):
    """Returns the function that `owner.name()` would run without mjsim, or None."""
    cdef size_t slot = slot_of(<void*>owner, <void*>name)
    cdef Question* asked = &questions[slot]
    if asked.age == age and asked.owner == <void*>owner and asked.name == <void*>name:
        return methods[slot]
    function = function_of(getattr(owner, name, None), owner)
    # Any other function may hold an episode alive through its closure.
    if kind_of(function):
        methods[slot] = function
        asked[0] = Question(<void*>owner, <void*>name, age)
    return function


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
