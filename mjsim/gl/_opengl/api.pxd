# The few OpenGL functions that `mjr_*` does not wrap. No GL header or library is needed to build.

from libc.stdint cimport uintptr_t

from mjsim._core.capi cimport mju_error

cdef enum:
    GL_DEPTH_BUFFER_BIT = 0x0100
    GL_COLOR_BUFFER_BIT = 0x4000
    GL_BACK = 0x0405
    GL_INVALID_OPERATION = 0x0502
    GL_OUT_OF_MEMORY = 0x0505
    GL_FOG_START = 0x0B63
    GL_FOG_END = 0x0B64
    GL_FOG_COLOR = 0x0B66
    GL_MAX_TEXTURE_SIZE = 0x0D33
    GL_TEXTURE_2D = 0x0DE1
    GL_UNSIGNED_BYTE = 0x1401
    GL_FLOAT = 0x1406
    GL_DEPTH_COMPONENT = 0x1902
    GL_RGB = 0x1907
    GL_RGBA = 0x1908
    GL_NEAREST = 0x2600
    GL_RGBA8 = 0x8058
    GL_DEPTH_COMPONENT24 = 0x81A6
    GL_DEPTH_STENCIL_ATTACHMENT = 0x821A
    GL_MAX_RENDERBUFFER_SIZE = 0x84E8
    GL_MAX_CUBE_MAP_TEXTURE_SIZE = 0x851C
    GL_STREAM_READ = 0x88E1
    GL_PIXEL_PACK_BUFFER = 0x88EB
    GL_READ_FRAMEBUFFER = 0x8CA8
    GL_DRAW_FRAMEBUFFER = 0x8CA9
    GL_DEPTH_COMPONENT32F = 0x8CAC
    GL_DEPTH32F_STENCIL8 = 0x8CAD
    GL_FRAMEBUFFER_COMPLETE = 0x8CD5
    GL_COLOR_ATTACHMENT0 = 0x8CE0
    GL_DEPTH_ATTACHMENT = 0x8D00
    GL_FRAMEBUFFER = 0x8D40
    GL_RENDERBUFFER = 0x8D41
    GL_MAX_SAMPLES = 0x8D57

cdef enum:
    ERROR_KINDS = 8  # a driver may hold one of each, and a lost context reports for ever

ctypedef unsigned int uint

cdef struct Gl:  # in the order of the names in `load_gl`
    void (*BindBuffer)(uint, uint) noexcept nogil
    void (*BindFramebuffer)(uint, uint) noexcept nogil
    void (*BindRenderbuffer)(uint, uint) noexcept nogil
    void (*BindTexture)(uint, uint) noexcept nogil
    void (*BlitFramebuffer)(int, int, int, int, int, int, int, int, uint, uint) noexcept nogil
    void (*BufferData)(uint, Py_ssize_t, const void*, uint) noexcept nogil
    uint (*CheckFramebufferStatus)(uint) noexcept nogil
    void (*DeleteLists)(uint, int) noexcept nogil
    void (*DrawBuffer)(uint) noexcept nogil
    void (*Flush)() noexcept nogil
    void (*Fogfv)(uint, const float*) noexcept nogil
    void (*FramebufferRenderbuffer)(uint, uint, uint, uint) noexcept nogil
    void (*GenBuffers)(int, uint*) noexcept nogil
    void (*GenFramebuffers)(int, uint*) noexcept nogil
    void (*GenRenderbuffers)(int, uint*) noexcept nogil
    void (*GetBufferSubData)(uint, Py_ssize_t, Py_ssize_t, void*) noexcept nogil
    uint (*GetError)() noexcept nogil
    void (*GetIntegerv)(uint, int*) noexcept nogil
    unsigned char (*IsList)(uint) noexcept nogil
    void (*ReadPixels)(int, int, int, int, uint, uint, void*) noexcept nogil
    void (*RenderbufferStorageMultisample)(uint, int, uint, int, int) noexcept nogil
    void (*TexImage2D)(uint, int, int, int, int, int, uint, uint, const void*) noexcept nogil


cdef inline int load_gl(Gl* gl, context) except -1:
    cdef int i
    names = (
        "BindBuffer BindFramebuffer BindRenderbuffer BindTexture BlitFramebuffer BufferData "
        "CheckFramebufferStatus DeleteLists DrawBuffer Flush Fogfv FramebufferRenderbuffer "
        "GenBuffers GenFramebuffers GenRenderbuffers GetBufferSubData GetError GetIntegerv "
        "IsList ReadPixels RenderbufferStorageMultisample TexImage2D"
    )
    for i, name in enumerate(names.split()):
        address = context.address(f"gl{name}".encode())
        if not address:
            raise RuntimeError(f"This OpenGL driver lacks gl{name}. Install one with OpenGL 3.0.")
        (<void**>gl)[i] = <void*><uintptr_t>address
    return 0


cdef inline uint take_errors(const Gl* gl) noexcept nogil:
    """Clears the driver's errors, and returns the gravest, or 0."""
    cdef uint gravest = 0, error
    for _ in range(ERROR_KINDS):
        error = gl.GetError()
        if not error:
            break
        gravest = max(gravest, error)
    return gravest


cdef inline void fail(uint error, const char* action) noexcept nogil:
    if error > GL_INVALID_OPERATION:
        mju_error(
            "OpenGL failed to %s, with error 0x%x: the device is out of memory, or was reset. "
            "Choose a smaller size, or make a new context.", action, error,
        )
    mju_error(
        "The OpenGL driver refused to %s, with error 0x%x. Update the driver, or use "
        'backend="cpu".', action, error,
    )


cdef inline void check_own_calls(const Gl* gl, const char* action) noexcept nogil:
    """Follows mjsim's own calls, and fails through `mju_error` if the driver rejected any."""
    cdef uint error = take_errors(gl)
    if error:
        fail(error, action)


cdef inline void check_mujocos_calls(const Gl* gl, const char* action) noexcept nogil:
    """MuJoCo passes on values that OpenGL rejects, such as a shininess above 1, and draws well."""
    cdef uint error = take_errors(gl)
    if error > GL_INVALID_OPERATION:
        fail(error, action)
