cpdef str kind_of(function)
cdef void forget() noexcept
cdef object method_of(owner, str name)
cdef object next_method(function, owner, str name)
cdef bint has_method(owner, str name) except -1
cdef bint has_property(owner, str name) except -1
cdef int note_python(owner, str name) except -1
