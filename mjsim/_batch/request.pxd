from mjsim._batch.state cimport Ids, BatchState
from mjsim.gl._frames cimport Frames
from mjsim.gl._request cimport RenderRequest

# Takes in one simulation's pictures, on any thread.
ctypedef void (*Receive)(void* receiver, int sim, const Frames* pictures) noexcept nogil


cdef class BatchRequest(RenderRequest):
    cdef BatchState batch_state
    cdef list scenes  # for each variant, one for each thread, or None until it is drawn
    cdef Ids ids
    cdef int watched  # how many expanded fields `references` knows of
    cdef Receive receive  # may be NULL
    cdef void* receiver

    cdef void choose(self, Ids ids, int buffered_rows, Receive receive, void* receiver)
