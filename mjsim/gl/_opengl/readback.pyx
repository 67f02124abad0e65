"""Reads a strip of views into the result, and converts it there, with no buffer in between."""

from libc.string cimport memcpy

from mjsim._core.capi cimport mju_error, mjvGeom
from mjsim.gl._opengl cimport api

# A segmentation colour holds the object itself, so that no table has to outlive the scene.
cdef enum:
    TYPE_BITS = 5
    MAX_OBJECTS = (1 << (24 - TYPE_BITS)) - 2


cdef void encode_ids(mjvScene* scn) noexcept nogil:
    cdef mjvGeom* geom
    cdef int i
    for i in range(scn.ngeom):
        geom = scn.geoms + i
        if geom.segid < 0:
            continue
        if not (-1 <= geom.objid < MAX_OBJECTS and 0 <= geom.objtype < 1 << TYPE_BITS):
            mju_error(
                'OpenGL segments up to %d objects of a type. Use backend="cpu".', <int>MAX_OBJECTS
            )
        geom.segid = (geom.objid + 1) << TYPE_BITS | geom.objtype


cdef void decode_ids(const unsigned char* colours, int* out, Py_ssize_t pixels) noexcept nogil:
    """`colours` is the upper half of `out`, so each is read before it is overwritten."""
    cdef Py_ssize_t i
    cdef int code
    for i in range(pixels):
        code = (colours[4 * i] | colours[4 * i + 1] << 8 | colours[4 * i + 2] << 16) - 1
        out[2 * i] = -1 if code < 0 else (code >> TYPE_BITS) - 1
        out[2 * i + 1] = -1 if code < 0 else code & ((1 << TYPE_BITS) - 1)


cdef void to_metres(float* depth, Py_ssize_t pixels, DepthRange clip) noexcept nogil:
    """Undoes MuJoCo's reversed projection, with its terms rounded as the driver rounds them."""
    cdef float span = clip.far - clip.near, half = 0.5
    cdef float offset = half * ((clip.far + clip.near) / span) - half
    cdef float scale = clip.far * clip.near / span
    cdef Py_ssize_t i
    for i in range(pixels):
        if depth[i] <= 0:
            depth[i] = clip.far
        elif clip.orthographic:
            depth[i] = clip.far - <double>depth[i] * span
        else:
            depth[i] = min(clip.far, scale / (<double>depth[i] + offset))


cdef void flip(const Strip* strip, void* views, int pixel_bytes) noexcept nogil:
    """Puts row 0 of each view at the top."""
    cdef char spare[4096]
    cdef Py_ssize_t row = strip.out.width * pixel_bytes, height = strip.out.height
    cdef Py_ssize_t view, y, x, size
    cdef char* upper
    cdef char* lower
    for view in range(strip.count):
        for y in range(height // 2):
            upper = <char*>views + (view * height + y) * row
            lower = upper + (height - 1 - 2 * y) * row
            for x in range(0, row, 4096):
                size = min(4096, row - x)
                memcpy(spare, upper + x, size)
                memcpy(upper + x, lower + x, size)
                memcpy(lower + x, spare, size)


cdef Py_ssize_t pixel_count(const Strip* strip) noexcept nogil:
    return <Py_ssize_t>strip.count * strip.out.width * strip.out.height


cdef unsigned char* id_colours(const Strip* strip) noexcept nogil:
    return <unsigned char*>(strip.out.segmentation + pixel_count(strip))


cdef void convert(const Strip* strip) noexcept nogil:
    cdef Py_ssize_t area = <Py_ssize_t>strip.out.width * strip.out.height
    cdef int view
    if strip.out.rgb:
        flip(strip, strip.out.rgb, 3)
    if strip.out.depth:
        flip(strip, strip.out.depth, 4)
        for view in range(strip.count):
            to_metres(strip.out.depth + view * area, area, strip.depth_ranges[view])
    if strip.out.segmentation:
        flip(strip, id_colours(strip), 4)
        decode_ids(id_colours(strip), strip.out.segmentation, pixel_count(strip))


cdef void read(const Gl* gl, const Strip* strip, void* rgb, void* depth, void* ids) noexcept nogil:
    cdef int width = strip.out.width, rows = strip.count * strip.out.height
    if strip.out.rgb:
        gl.BindFramebuffer(api.GL_READ_FRAMEBUFFER, strip.colour)
        gl.ReadPixels(0, 0, width, rows, api.GL_RGB, api.GL_UNSIGNED_BYTE, rgb)
    if strip.ids:
        gl.BindFramebuffer(api.GL_READ_FRAMEBUFFER, strip.ids)
    if strip.out.depth:
        gl.ReadPixels(0, 0, width, rows, api.GL_DEPTH_COMPONENT, api.GL_FLOAT, depth)
    if strip.out.segmentation:
        gl.ReadPixels(0, 0, width, rows, api.GL_RGBA, api.GL_UNSIGNED_BYTE, ids)


cdef void read_directly(const Gl* gl, const Strip* strip) noexcept nogil:
    read(gl, strip, strip.out.rgb, strip.out.depth, id_colours(strip))
    api.check_own_calls(gl, "read a picture")
    convert(strip)


cdef void begin_read(const Gl* gl, Strip* strip) noexcept nogil:
    """Starts a copy into the strip's pixel buffer, which has 4 bytes a pixel for each channel."""
    cdef Py_ssize_t part = 4 * pixel_count(strip), size = 3 * part if strip.ids else part
    if not strip.pixel_buffer:
        gl.GenBuffers(1, &strip.pixel_buffer)
    gl.BindBuffer(api.GL_PIXEL_PACK_BUFFER, strip.pixel_buffer)
    if strip.capacity < size:
        gl.BufferData(api.GL_PIXEL_PACK_BUFFER, size, NULL, api.GL_STREAM_READ)
    read(gl, strip, NULL, <void*>part, <void*>(2 * part))
    gl.BindBuffer(api.GL_PIXEL_PACK_BUFFER, 0)
    gl.Flush()
    size, strip.capacity = max(size, strip.capacity), 0  # a failure may have been the buffer's
    api.check_own_calls(gl, "read a picture")
    strip.capacity = size


cdef void end_read(const Gl* gl, const Strip* strip) noexcept nogil:
    cdef Py_ssize_t pixels = pixel_count(strip), part = 4 * pixels
    gl.BindBuffer(api.GL_PIXEL_PACK_BUFFER, strip.pixel_buffer)
    if strip.out.rgb:
        gl.GetBufferSubData(api.GL_PIXEL_PACK_BUFFER, 0, 3 * pixels, strip.out.rgb)
    if strip.out.depth:
        gl.GetBufferSubData(api.GL_PIXEL_PACK_BUFFER, part, part, strip.out.depth)
    if strip.out.segmentation:
        gl.GetBufferSubData(api.GL_PIXEL_PACK_BUFFER, 2 * part, part, id_colours(strip))
    gl.BindBuffer(api.GL_PIXEL_PACK_BUFFER, 0)
    api.check_own_calls(gl, "read a picture")
    convert(strip)
