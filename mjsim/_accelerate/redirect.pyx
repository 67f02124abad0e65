"""Changes what a built-in function does, for everyone who already holds it."""

from cpython.ref cimport Py_INCREF, PyObject

import importlib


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
    bint PyCFunction_Check(object)
    object PyCFunction_NewEx(PyMethodDef*, PyObject* self, PyObject* module)
    void* PyMem_RawMalloc(size_t)
    void* PyObject_Call


cdef class Replacement:
    """Python pickles a built-in function as an attribute of its `__self__`, which this becomes."""

    cdef object function
    cdef str module

    def __call__(self, *arguments, **keywords):
        return self.function(*arguments, **keywords)

    def __reduce__(self):
        return importlib.import_module, (self.module,)


def duplicate(function):
    """Returns a function that goes on doing what this built-in one does now."""
    if not PyCFunction_Check(function):
        raise TypeError(f"{function!r} is not a built-in function.")
    cdef PyCFunctionObject* fields = <PyCFunctionObject*>function
    return PyCFunction_NewEx(fields.m_ml, fields.m_self, fields.m_module)


def redirect(function, replacement):
    """From now on, calls of the built-in `function` go to `replacement`. It keeps its name."""
    if not PyCFunction_Check(function):
        raise TypeError(f"{function!r} is not a built-in function.")
    cdef PyCFunctionObject* fields = <PyCFunctionObject*>function
    cdef PyMethodDef* method = <PyMethodDef*>PyMem_RawMalloc(sizeof(PyMethodDef))
    if not method:
        raise MemoryError
    # Python calls ml_meth(m_self, args, kwargs). The old m_self is kept, since it owns the name.
    method[0] = fields.m_ml[0]
    method.ml_meth = <PyCFunction><void*>PyObject_Call
    method.ml_flags = METH_VARARGS | METH_KEYWORDS
    cdef Replacement target = Replacement()
    target.function, target.module = replacement, function.__module__
    Py_INCREF(target)
    fields.m_ml, fields.m_self = method, <PyObject*>target
    fields.vectorcall = NULL
