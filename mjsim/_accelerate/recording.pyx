"""Another program's scene, as a request that a back end draws whenever a plane of it is read."""

cimport numpy as cnp

from mjsim._core cimport capi
from mjsim._core.guard cimport Guard
from mjsim.gl cimport _request
from mjsim.gl._backend cimport Backend
from mjsim.gl._cpu.backend cimport ModelSnapshot
from mjsim.gl._frames cimport check_size
from mjsim.gl._request cimport RenderRequest, Shot
from mjsim.gl._scene cimport scene_pointer

cnp.import_array()

cdef enum:
    COLOR_PLANE = 3, IDENTITY_PLANE  # after those of DepthRange

# The planes: depth in three senses, colour, and the id and type of each pixel's object.
METRES, ZERO_NEAR, ZERO_FAR = _request.METRES, _request.ZERO_NEAR, _request.ZERO_FAR
COLOR, IDENTITY = COLOR_PLANE, IDENTITY_PLANE


cdef extern from "mjsim/_accelerate/scene_copy.h" namespace "mjsim":
    cdef cppclass SceneCopy:
        SceneCopy(const capi.mjvScene* scene) except +
        capi.mjvScene scn


cdef class RecordedScene(RenderRequest):
    """The scene as it is now. The eye is 0 or 1, or -1 for their mean. `segmented` sets that flag.

    `guard` keeps two threads from using `backend` at once.
    """

    cdef Backend backend
    cdef Guard guard
    cdef ModelSnapshot snapshot
    cdef SceneCopy* copy

    def __cinit__(
        self, Backend backend not None, Guard guard not None, ModelSnapshot snapshot not None,
        scene, int eye, bint multisample, bint segmented,
    ):
        self.backend, self.guard, self.snapshot = backend, guard, snapshot
        self.copy = new SceneCopy(scene_pointer(scene))
        cdef capi.mjvScene* scn = &self.copy.scn
        scn.stereo = capi.mjSTEREO_NONE
        scn.flags[<int>capi.mjRND_SEGMENT] |= segmented
        if 0 <= eye <= 1:
            scn.camera[1 - eye] = scn.camera[eye]
        self.mjr.snapshot, self.mjr.multisample = snapshot.handle, multisample
        self.cameras.count = 1

    def __dealloc__(self):
        del self.copy

    cdef void stage(self, int thread, int row, int camera, Shot* shot) noexcept nogil:
        shot[0] = Shot(&self.copy.scn, NULL, self.snapshot.m, NULL, 0, 0, NULL, False)

    def draw(self, int plane, width, height, cnp.ndarray out not None, bint bottom_first):
        """Fills the start of `out` with one plane of the picture."""
        cdef void* values = cnp.PyArray_DATA(out)
        cdef Py_ssize_t size = 3 if plane == COLOR_PLANE else 8 if plane == IDENTITY_PLANE else 4
        self.guard.enter()
        try:
            check_size(width, height, &self.out)
            size *= self.out.width * self.out.height
            if not cnp.PyArray_ISCARRAY(out) or cnp.PyArray_NBYTES(out) < size:
                raise ValueError(f"The picture needs a contiguous, writable array of {size} bytes.")
            if plane == COLOR_PLANE:
                self.out.rgb = <unsigned char*>values
            elif plane == IDENTITY_PLANE:
                self.out.segmentation = <int*>values
            else:
                self.out.depth, self.mjr.depth_range = <float*>values, <_request.DepthRange>plane
            self.mjr.bottom_first = bottom_first
            self.backend.render(self)
        finally:
            self.guard.leave()


cdef class SceneSettings:
    """All of an `MjvScene` but the contents of its buffers, as it was when this was made."""

    cdef object scene
    cdef capi.mjvScene* target
    cdef capi.mjvScene saved

    def __cinit__(self, scene):
        self.scene, self.target = scene, scene_pointer(scene)
        self.saved = self.target[0]

    def restore(self):
        self.target[0] = self.saved
