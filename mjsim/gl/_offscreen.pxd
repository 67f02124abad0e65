from mjsim.gl._context cimport RenderContext
from mjsim.gl._frames cimport Frames
from mjsim.gl._scene cimport Shot


cdef class MjRenderContextOffscreen(RenderContext):
    cdef int draw(self, const Shot* shots, int count, const Frames* frames) except -1
    cdef int frame_shot(self, camera_name, camera_id, Shot* shot) except -1
    cdef object render_one(
        self, width, height, camera_name, camera_id, bint depth, bint segmentation, out
    )
    cdef object render_many(self, width, height, cameras, bint depth, bint segmentation, out)
    cdef dict lens(self, camera_name, camera_id)
