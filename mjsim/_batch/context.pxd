from mjsim._batch.request cimport Receive
from mjsim._batch.state cimport Ids, BatchState
from mjsim.gl._context cimport RenderContext
from mjsim.gl._frames cimport Channels, Frames
from mjsim.gl._request cimport Cameras, RenderRequest


cdef class BatchRenderContext(RenderContext):
    cdef BatchState batch_state
    cdef object device_id
    cdef readonly Py_ssize_t _pictures_drawn

    cdef int draw_rows(
        self, Ids ids, Cameras cameras, const Frames* out, int buffered_rows, Receive receive,
        void* receiver,
    ) except -1
    cdef RenderRequest rows_of(self, Ids ids)
    cdef object render(
        self, width, height, Cameras cameras, bint camera_axis, ids, Channels channels, background,
        out,
    )
