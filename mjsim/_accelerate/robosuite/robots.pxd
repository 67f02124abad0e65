from mjsim._accelerate.robosuite.pipeline cimport Pipeline


cdef int control(Pipeline pipeline, robot, action) except -1
