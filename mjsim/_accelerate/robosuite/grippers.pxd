from mjsim._accelerate.robosuite.pipeline cimport Pipeline


cdef int grip(Pipeline pipeline, robot, gripper, action) except -1
