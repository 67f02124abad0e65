# Text over arrays of shape (height, width, 3), whose rows run upwards. Part of backend.pyx.

cdef extern from "mjsim/gl/_cpu/lettering.h" namespace "mjsim":
    ctypedef struct Viewport "raster::Viewport":
        int left
        int bottom
        int width
        int height

    int text_height(int font, int scale) except +
    int text_width(int font, int scale, const char* text) except +
    void write_text(
        const mjsim_picture& picture, int font, int scale, int x, int y, const char* text,
        const float* color,
    ) except +
    Viewport write_overlay(
        const mjsim_picture& picture, int font, int scale, int gridpos, Viewport viewport,
        const char* left, const char* right,
    ) except +


cdef mjsim_picture colors_of(cnp.ndarray rgb) except *:
    height, width, channels = (<object>rgb).shape
    if channels != 3 or cnp.PyArray_TYPE(rgb) != cnp.NPY_UINT8 or not cnp.PyArray_ISCARRAY(rgb):
        raise ValueError("Text needs a contiguous, writable array of colours.")
    return mjsim_picture(
        width, height, <unsigned char*>cnp.PyArray_DATA(rgb), NULL, NULL, NULL, NULL, True
    )


cdef class Font:
    """An `mjtFont` at an `mjtFontScale`."""

    cdef int font
    cdef int scale
    cdef readonly int height

    def __cinit__(self, int font, int scale):
        self.font, self.scale, self.height = font, scale, text_height(font, scale)

    def width(self, bytes text not None):
        return text_width(self.font, self.scale, text)

    def write(self, cnp.ndarray rgb not None, int x, int y, bytes text not None, color):
        cdef float[3] ink = list(color)
        write_text(colors_of(rgb), self.font, self.scale, x, y, text, ink)

    def overlay(
        self, cnp.ndarray rgb not None, int gridpos, viewport, bytes left not None,
        bytes right not None,
    ):
        """As `mjr_overlay`. Returns the viewport that this leaves in OpenGL."""
        cdef Viewport box = Viewport(viewport[0], viewport[1], viewport[2], viewport[3])
        box = write_overlay(colors_of(rgb), self.font, self.scale, gridpos, box, left, right)
        return box.left, box.bottom, box.width, box.height
