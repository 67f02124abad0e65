cdef extern from "mjsim/_core/pool.h" namespace "mjsim" nogil:
    ctypedef void (*LoopBody)(void* argument, int thread, int index) noexcept nogil

    cdef cppclass Pool:
        Pool(int threads) except +
        bint survives()
        int run(LoopBody body, void* argument, int first, int count)

    void destroy_pool "mjsim::Pool::destroy"(Pool* pool)


cdef inline Pool* start_pool(int threads) except NULL:
    try:
        return new Pool(threads)
    except RuntimeError as error:
        from mjsim._core.errors import MujocoException

        raise MujocoException(f"{threads} threads did not start: {error}. Ask for fewer.") from None
