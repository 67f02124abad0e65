"""Joins a platform's context, its thread and a painter into a back end."""

from cpython.exc cimport PyErr_CheckSignals

from mjsim._core.capi cimport mjFONTSCALE_150, mjModel
from mjsim._core.engine cimport Report, check, model_pointer, trap
from mjsim.gl._frames cimport Frames
from mjsim.gl._opengl.api cimport load_gl
from mjsim.gl._request cimport Shot

import time
import warnings
import weakref

import mujoco

from mjsim._core.errors import MujocoException
from mjsim._core.release import require
from mjsim.gl._opengl.thread import GlThread
from mjsim.gl._opengl.tuning import OverlapTuner
from mjsim.gl._opengl.platforms import fork, lifecycle, osmesa
from mjsim.gl._opengl.platforms.base import driver_fault

cdef int MAX_ROWS = 64  # that are drawn before Python gets to see signals


cdef void run_start(void* argument) noexcept nogil:
    cdef Arguments* arguments = <Arguments*>argument
    (<Painter>arguments.painter).start(arguments.model, mjFONTSCALE_150)


cdef void run_paint(void* argument) noexcept nogil:
    cdef Arguments* arguments = <Arguments*>argument
    (<Painter>arguments.painter).paint(
        <RenderRequest>arguments.request, arguments.first_row, arguments.rows, arguments.overlap
    )


cdef void run_stage(void* argument) noexcept nogil:
    cdef Arguments* arguments = <Arguments*>argument
    cdef Shot shot
    (<Painter>arguments.painter).stage(<RenderRequest>arguments.request, 0, 0, &shot)


cdef void run_paint_window(void* argument) noexcept nogil:
    cdef Arguments* arguments = <Arguments*>argument
    (<Painter>arguments.painter).paint_window(<RenderRequest>arguments.request)


cdef void run_upload(void* argument) noexcept nogil:
    cdef Arguments* arguments = <Arguments*>argument
    (<Painter>arguments.painter).assets.upload(arguments.model, arguments.objtype, arguments.index)


cdef object lens_error(name, RenderRequest request, int camera):
    key = mujoco.mj_id2name(request.scene.view.model, mujoco.mjtObj.mjOBJ_CAMERA, camera) or camera
    return ValueError(
        f"The {name} back end cannot draw a fisheye or lens distortion, which camera {key!r} has. "
        f'Use backend="cpu", or lenses={{{key!r}: mjsim.Lens()}} for a pinhole.'
    )


cdef class Session:
    """What lives on the context's thread, and outlives the back end until it is freed there."""

    def open(self, open_context):
        cdef Painter painter = Painter()
        with lifecycle.exclusive():
            self.context = context = open_context()
            context.expose()
            asked = context.name
            while True:
                load_gl(&painter.gl, context)
                with osmesa.standing_by():
                    if painter.reaches_mujoco():
                        break
                if not context.reroute():
                    raise RuntimeError(
                        f"MuJoCo cannot draw with {asked} here. It keeps to the first OpenGL "
                        "library that a process uses, and OSMesa does not mix with the others. Use "
                        "one platform in each process, and unset MUJOCO_GL or make it agree."
                    )
        self.description, self.painter = context.describe(), painter

    def close(self):
        with lifecycle.exclusive():
            if self.painter is not None:
                self.painter.assets.release()  # harmless where the context is not current
            if self.context is not None:
                self.context.free()


cdef class Call:
    """A routine, and `then` if there is one, for the context's thread."""

    cdef object context
    cdef Routine routine
    cdef Arguments arguments
    cdef object then
    cdef object job
    cdef Report report

    def __call__(self):
        self.context.attach()
        try:
            with nogil:
                trap(self.routine, &self.arguments, NULL, &self.report)
            if self.then is not None and not self.report.failed:
                self.then()
        finally:
            self.context.detach()

    @property
    def finished(self):
        return self.job.finished

    def wait(self):
        fork.claim()
        self.job.wait()
        check(&self.report)


cdef class OpenGlBackend(Backend):
    """`open_context` returns a platform's context, and is called on the thread that will use it."""

    def __init__(self, name, model, open_context):
        cdef Arguments arguments
        require("opengl")
        arguments.model = model_pointer(model)
        session = Session()
        self.name, self.session, self.tuner = name, session, OverlapTuner()
        self.thread = GlThread(session.close)
        self.stop = weakref.finalize(self, self.thread.stop)
        try:
            self.thread.submit(lambda: session.open(open_context)).wait()
            self.run(run_start, &arguments)
            for caveat in filter(None, (session.context.caveat, driver_fault(session.description))):
                warnings.warn(caveat, RuntimeWarning, stacklevel=1)
        except BaseException:
            self.close()
            raise

    cdef object submit(self, Routine routine, const Arguments* arguments, then):
        cdef Call call = Call()
        call.context, call.then = self.session.context, then
        call.routine, call.arguments = routine, arguments[0]
        call.arguments.painter = <void*>self.session.painter
        fork.claim()
        call.context.prepare()
        call.job = self.thread.submit(call)
        return call

    cdef int run(self, Routine routine, const Arguments* arguments) except -1:
        self.submit(routine, arguments, None).wait()
        return 0

    cdef int check_size(self, int width, int height) except -1:
        cdef int limit = self.session.painter.buffers.max_size
        if max(width, height) > limit:
            raise ValueError(
                f"This device draws up to {limit} pixels a side, not {width}x{height}."
            )
        return 0

    cdef int render(self, RenderRequest request) except -1:
        cdef bint uploads = request.own_textures or request.own_hfields or request.replaced != NULL
        cdef int most = 1 if uploads else MAX_ROWS
        cdef int first = 0, rows, i
        cdef Frames pictures
        self.check_size(request.out.width, request.out.height)
        while first < request.rows and request.cameras.count:
            if first:
                PyErr_CheckSignals()
            rows = min(most, request.rows - first, request.buffered_rows or most)
            try:
                self.render_rows(request, first, rows)
            except MujocoException:
                if self.session.painter.met_lens:
                    raise lens_error(self.name, request, self.session.painter.lens_camera) from None
                raise
            for i in range(rows):
                pictures = request.target(first + i, i)
                request.deliver(first + i, &pictures)
            first += rows
        return 0

    cdef int render_rows(self, RenderRequest request, int first, int rows) except -1:
        cdef const Frames* out = &request.out
        cdef int count = rows * request.cameras.count
        cdef Arguments arguments
        arguments.request, arguments.first_row, arguments.rows = <void*>request, first, rows
        arguments.overlap = False
        if count <= self.session.painter.strip_views(out.width, out.height):
            return self.run(run_paint, &arguments)
        cdef tuple workload = (
            out.width, out.height, count, out.depth != NULL, out.segmentation != NULL
        )
        arguments.overlap = self.tuner.choose(workload)
        start = time.perf_counter()
        self.run(run_paint, &arguments)
        self.tuner.record(workload, time.perf_counter() - start)
        return 0

    cdef object present(self, RenderRequest request, then):
        """Takes in the first shot, starts to draw it into the window, and returns that `Call`.

        The model and data are free at once. `then` must keep `request` alive.
        """
        cdef Arguments arguments
        arguments.request = <void*>request
        self.check_size(request.out.width, request.out.height)
        self.run(run_stage, &arguments)
        return self.submit(run_paint_window, &arguments, then)

    cdef int upload(self, const mjModel* m, int objtype, int index, sims) except -1:
        cdef Arguments arguments
        arguments.model, arguments.objtype, arguments.index = m, objtype, index
        return self.run(run_upload, &arguments)

    def info(self):
        cdef Painter painter = self.session.painter
        return {
            "backend": self.name,
            **self.session.description,
            "max_size": painter.buffers.max_size,
            "counts": {
                "framebuffers": painter.buffers.allocations,
                "uploads": painter.assets.uploads,
                "passes": painter.passes,
                "readbacks": painter.readbacks,
            },
        }

    def close(self):
        if self.session.context is not None and not fork.inherited():
            self.session.context.prepare()
        self.stop()
