from mjsim.gl._context cimport RenderContext
from mjsim.gl._frames cimport Channels


cdef class MjRenderContextOffscreen(RenderContext):
    cdef object render_one(
        self, width, height, camera_name, camera_id, Channels channels, background, out
    )
    cdef object render_many(self, width, height, cameras, Channels channels, background, out)
