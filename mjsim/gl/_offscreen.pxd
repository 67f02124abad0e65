from mjsim.gl._context cimport RenderContext


cdef class MjRenderContextOffscreen(RenderContext):
    cdef object render_one(
        self, width, height, camera_name, camera_id, bint depth, bint segmentation, out
    )
    cdef object render_many(self, width, height, cameras, bint depth, bint segmentation, out)
