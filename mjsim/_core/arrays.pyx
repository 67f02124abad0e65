"""Any library's arrays as NumPy views, and the checks of one that is to be written.

NumPy's own `from_dlpack` will not do: some releases lack it, and others make its result read-only.
"""

from cpython.buffer cimport PyObject_CheckBuffer
from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_IsValid
from cpython.ref cimport Py_INCREF
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

import numpy as np

cnp.import_array()


cdef extern from "numpy/arrayobject.h":
    object PyArray_NewFromDescr(
        type subtype, cnp.dtype stolen, int ndim, const cnp.npy_intp* shape,
        const cnp.npy_intp* strides, void* data, int flags, void* parent,
    )


cdef struct Tensor:  # DLPack's DLTensor, which also heads its DLManagedTensor
    char* data
    int32_t device_type
    int32_t device_id
    int32_t ndim
    uint8_t code
    uint8_t bits
    uint16_t lanes
    const int64_t* shape
    const int64_t* strides  # in items; NULL if packed
    uint64_t byte_offset

cdef struct VersionedTensor:  # DLManagedTensorVersioned
    uint32_t major
    uint32_t minor
    void* manager
    void* deleter
    uint64_t flags
    Tensor tensor

cdef enum:
    MAX_AXES = 32
    READ_ONLY = 1  # these two are DLPack's flags
    IS_COPY = 2
    OVERLAP_WORK = 100000  # bounds NumPy's search for a shared byte

cdef tuple HOST_DEVICES = (1, 3, 11)  # plain memory, and that which CUDA or ROCm has pinned
cdef dict KINDS = {0: "i", 1: "u", 2: "f", 5: "c", 6: "b"}


cdef object export(value, str name):
    """Returns a capsule that keeps the memory alive, and frees its description when it goes."""
    try:
        try:
            return value.__dlpack__(max_version=(1, 0))
        except TypeError:  # from before DLPack 1.0
            return value.__dlpack__()
    except (BufferError, RuntimeError, ValueError) as error:
        raise ValueError(f"{name} does not share its memory: {error}") from error


cdef cnp.ndarray from_dlpack(value, str name):
    cdef const VersionedTensor* versioned
    cdef const Tensor* tensor
    cdef cnp.npy_intp[MAX_AXES] shape, strides
    cdef int axis, flags = cnp.NPY_ARRAY_WRITEABLE
    capsule = export(value, name)
    if PyCapsule_IsValid(capsule, "dltensor_versioned"):
        versioned = <VersionedTensor*>PyCapsule_GetPointer(capsule, "dltensor_versioned")
        if versioned.major != 1:
            raise TypeError(f"{name} speaks DLPack {versioned.major}, not 1. Pass a NumPy view.")
        tensor = &versioned.tensor
        if versioned.flags & (READ_ONLY | IS_COPY):
            flags = 0
    else:
        tensor = <Tensor*>PyCapsule_GetPointer(capsule, "dltensor")
    if tensor.device_type not in HOST_DEVICES:
        place = getattr(value, "device", "another device")
        raise ValueError(f"{name} is on {place}. Use an array in the CPU's memory, pinned or not.")
    if tensor.code not in KINDS or tensor.lanes != 1 or tensor.bits not in (8, 16, 32, 64):
        kind = getattr(value, "dtype", "its type")
        raise ValueError(f"{name} holds {kind}, which NumPy lacks. Convert it.")
    if not 0 <= tensor.ndim <= MAX_AXES:
        raise ValueError(f"{name} has {tensor.ndim} axes, and {<int>MAX_AXES} is the most.")
    for axis in range(tensor.ndim):
        shape[axis] = tensor.shape[axis]
        strides[axis] = tensor.strides[axis] * (tensor.bits // 8) if tensor.strides else 0
    cdef cnp.dtype dtype = np.dtype(f"{KINDS[tensor.code]}{tensor.bits // 8}")
    Py_INCREF(dtype)
    cdef cnp.ndarray array = PyArray_NewFromDescr(
        np.ndarray, dtype, tensor.ndim, shape, &strides[0] if tensor.strides else NULL,
        tensor.data + tensor.byte_offset, flags, NULL,
    )
    cnp.set_array_base(array, capsule)
    return array


cdef cnp.ndarray view_of(value, str name):
    """Returns a view of the same memory, or None for what is no array."""
    if cnp.PyArray_Check(value):
        return value if cnp.PyArray_CheckExact(value) else np.asarray(value)
    # The buffer comes first, since DLPack could not always say that an array is read-only.
    if PyObject_CheckBuffer(value):
        try:
            return np.asarray(memoryview(value))
        except (BufferError, ValueError) as error:
            if not hasattr(value, "__dlpack__"):
                raise ValueError(f"{name} does not share its memory: {error}") from error
    return from_dlpack(value, name) if hasattr(value, "__dlpack__") else None


cpdef cnp.ndarray readable(value, str name):
    """As `np.asarray`, also through DLPack."""
    # An array's own conversion may also fetch it from a GPU.
    array = None if hasattr(value, "__array__") else view_of(value, name)
    try:
        return np.asarray(value) if array is None else array
    except ValueError:
        raise ValueError(f"The rows of {name} differ in length. Make them one array.") from None


cdef bint repeats_memory(cnp.ndarray array) except -1:
    """Whether elements may share a place, as in no slice or transposition of a packed array."""
    cdef Py_ssize_t extent = cnp.PyArray_ITEMSIZE(array), step, size
    cdef int axis
    for step, size in sorted([
        (abs(cnp.PyArray_STRIDE(array, axis)), cnp.PyArray_DIM(array, axis))
        for axis in range(cnp.PyArray_NDIM(array))
    ]):
        if size > 1 and step < extent:
            return True
        extent += (size - 1) * step
    return False


cdef bint overlap(first, second) except -1:
    try:
        return np.shares_memory(first, second, OVERLAP_WORK)
    except RuntimeError:  # NumPy's TooHardError
        return True


cpdef cnp.ndarray writable(value, str name, tuple shape, dtype, others=()):
    """Returns a view of `value`, if it has this shape and type, and is apart from `others`."""
    array = view_of(value, name)
    if array is None:
        raise TypeError(
            f"{name} must be a NumPy array, a tensor or another array that offers DLPack or the "
            f"buffer protocol, not {type(value).__name__}."
        )
    found = (<object>array).shape
    if found != shape or array.dtype != dtype:
        raise ValueError(
            f"{name} must be {np.dtype(dtype)} of shape {shape}, "
            f"not {array.dtype} of shape {found}."
        )
    if not cnp.PyArray_ISWRITEABLE(array):
        raise ValueError(f"{name} is read-only. Use a writeable array.")
    if not cnp.PyArray_IS_C_CONTIGUOUS(array) and repeats_memory(array):
        raise ValueError(f"{name} overlaps itself, as a broadcast array does. Use a copy of it.")
    for other in others:
        if overlap(other, array):
            raise ValueError(f"{name} overlaps another array of this call. Use separate arrays.")
    return array


cdef Block block_of(cnp.ndarray array, int leading) noexcept:
    """Describes the two or three axes that follow the `leading` ones."""
    cdef Block block
    cdef int i, axis
    block.itemsize = cnp.PyArray_ITEMSIZE(array)
    for i in range(3):
        axis = cnp.PyArray_NDIM(array) - 3 + i
        block.shape[i] = cnp.PyArray_DIM(array, axis) if axis >= leading else 1
        block.steps[i] = cnp.PyArray_STRIDE(array, axis) if axis >= leading else 0
    return block
