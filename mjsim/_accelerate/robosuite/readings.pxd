from mjsim._accelerate.robosuite.pipeline cimport Pipeline


cdef bint is_update(function) except -1
cdef int update(Pipeline pipeline, controller, function, force) except -1
cdef int site_id(Pipeline pipeline, name) except -1
cdef tuple site_motion(Pipeline pipeline, int site)
