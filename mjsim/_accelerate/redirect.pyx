"""Changes what a built-in function does, for everyone who already holds it."""

from cpython.ref cimport Py_INCREF, PyObject


cdef extern from "Python.h":
    ctypedef object (*PyCFunction)(object, object)
    ctypedef void* vectorcallfunc
    ctypedef struct PyMethodDef:
        const char* ml_name
        PyCFunction ml_meth
        int ml_flags
        const char* ml_doc
    ctypedef struct PyCFunctionObject:
        PyMethodDef* m_ml
        PyObject* m_self
        PyObject* m_module
        vectorcallfunc vectorcall
    int METH_VARARGS, METH_KEYWORDS
    bint PyCFunction_CheckExact(object)
    object PyCFunction_NewEx(PyMethodDef*, PyObject* self, PyObject* module)
    void* PyMem_RawMalloc(size_t)
    void* PyObject_Call


def duplicate(function):
    """Returns a function that goes on doing what this built-in one does now."""
    if not PyCFunction_CheckExact(function):
        raise TypeError(f"{function!r} is not a built-in function.")
    cdef PyCFunctionObject* fields = <PyCFunctionObject*>function
    return PyCFunction_NewEx(fields.m_ml, fields.m_self, fields.m_module)


def redirect(function, replacement):
    """From now on, calls of the built-in `function` go to `replacement`. It keeps its name."""
    if not PyCFunction_CheckExact(function):
        raise TypeError(f"{function!r} is not a built-in function.")
    cdef PyCFunctionObject* fields = <PyCFunctionObject*>function
    cdef PyMethodDef* method = <PyMethodDef*>PyMem_RawMalloc(sizeof(PyMethodDef))
    if not method:
        raise MemoryError
    # Python calls ml_meth(m_self, args, kwargs). The old m_self is kept, since it owns the name.
    method[0] = fields.m_ml[0]
    method.ml_meth = <PyCFunction><void*>PyObject_Call
    method.ml_flags = METH_VARARGS | METH_KEYWORDS
    Py_INCREF(replacement)
    fields.m_ml, fields.m_self = method, <PyObject*>replacement
    fields.vectorcall = NULL
