from mjsim._accelerate.robosuite.pipeline cimport Pipeline


cdef object run_controller(Pipeline pipeline, controller)
