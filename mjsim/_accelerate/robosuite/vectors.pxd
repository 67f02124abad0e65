# Short NumPy arrays as C arrays, and back. A reader returns false for whatever NumPy might treat in
# another way than C does, such as another type or shape, or a NaN. The caller then leaves it to
# NumPy.

cimport numpy as cnp
from libc.math cimport isfinite, signbit
from libc.string cimport memcpy


cdef extern from *:
    """
    #define mjsim_is_numpy_integer(x) PyArray_IsScalar(x, Integer)
    """
    bint is_numpy_integer "mjsim_is_numpy_integer"(object)

cdef enum:
    LONGEST = 64


cdef inline double* numbers(array) noexcept:
    return <double*>cnp.PyArray_DATA(<cnp.ndarray>array)


cdef inline int length(array) noexcept:
    """Returns the size of a short vector, or else -1."""
    if not cnp.PyArray_CheckExact(array):
        return -1
    cdef cnp.ndarray vector = <cnp.ndarray>array
    if cnp.PyArray_NDIM(vector) != 1 or not cnp.PyArray_ISBEHAVED_RO(vector):
        return -1
    return cnp.PyArray_DIM(vector, 0) if cnp.PyArray_DIM(vector, 0) <= LONGEST else -1


cdef inline bint read_widened(array, int n, double* out) noexcept:
    """For an operand whose partner is an array of float64, to which NumPy widens it."""
    if n < 0 or length(array) != n:
        return False
    cdef int i, kind = cnp.PyArray_TYPE(<cnp.ndarray>array)
    cdef void* item
    for i in range(n):
        item = cnp.PyArray_GETPTR1(<cnp.ndarray>array, i)
        if kind == cnp.NPY_DOUBLE:
            out[i] = (<double*>item)[0]
        elif kind == cnp.NPY_FLOAT:
            out[i] = (<float*>item)[0]
        elif kind == cnp.NPY_LONG:
            out[i] = (<long*>item)[0]
        else:
            return False
        if not isfinite(out[i]):
            return False
    return True


cdef inline bint read(array, int n, double* out) noexcept:
    return read_widened(array, n, out) and cnp.PyArray_TYPE(<cnp.ndarray>array) == cnp.NPY_DOUBLE


cdef inline int read_indexes(indexes, int bound, int* out) except -2:
    """Returns how many there are, or -1."""
    if not (type(indexes) is list or length(indexes) >= 0) or not 0 < len(indexes) <= LONGEST:
        return -1
    cdef int n = 0
    cdef Py_ssize_t index
    for item in indexes:
        if not (type(item) is int or is_numpy_integer(item)):
            return -1
        index = item
        if not 0 <= index < bound:
            return -1
        out[n] = index
        n += 1
    return n


cdef inline double* writable(array, int rows, int columns) noexcept:
    """Returns the numbers of a packed matrix, or with no `rows` of a vector, or else NULL."""
    if not cnp.PyArray_CheckExact(array):
        return NULL
    cdef cnp.ndarray found = <cnp.ndarray>array
    cdef int axes = 2 if rows else 1
    if not cnp.PyArray_ISCARRAY(found) or cnp.PyArray_TYPE(found) != cnp.NPY_DOUBLE:
        return NULL
    if cnp.PyArray_NDIM(found) != axes or cnp.PyArray_DIM(found, axes - 1) != columns:
        return NULL
    return numbers(array) if not rows or cnp.PyArray_DIM(found, 0) == rows else NULL


cdef inline object new_vector(const double* values, cnp.npy_intp n):
    array = cnp.PyArray_SimpleNew(1, &n, cnp.NPY_DOUBLE)
    memcpy(numbers(array), values, n * sizeof(double))
    return array


cdef inline object new_matrix(int rows, int columns, bint by_columns):
    cdef cnp.npy_intp[2] shape = [rows, columns]
    return cnp.PyArray_EMPTY(2, shape, cnp.NPY_DOUBLE, by_columns)


cdef inline object new_rotation(const double* values):
    array = new_matrix(3, 3, False)
    memcpy(numbers(array), values, 9 * sizeof(double))
    return array


cdef inline object gathered(const double* values, const int* indexes, int n):
    cdef double[LONGEST] chosen
    cdef int i
    for i in range(n):
        chosen[i] = values[indexes[i]]
    return new_vector(chosen, n)


cdef inline object dot(a, b):
    """`np.dot`. The order of its sums is up to the BLAS, so no loop can replace it."""
    return cnp.PyArray_MatrixProduct(a, b)


cdef inline bint clip(double* value, double low, double high) noexcept:
    """Returns false where releases of NumPy may differ, as between zeros of both signs."""
    cdef double x = value[0]
    if not low <= high or (low == high and signbit(low) != signbit(high)):
        return False
    if (x == low and signbit(x) != signbit(low)) or (x == high and signbit(x) != signbit(high)):
        return False
    value[0] = low if x < low else high if x > high else x
    return True
