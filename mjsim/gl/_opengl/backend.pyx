"""Joins a platform's context, its thread and a painter into a back end."""

from mjsim._core.capi cimport mjFONTSCALE_150, mjModel
from mjsim._core.engine cimport Report, check, model_pointer, trap
from mjsim.gl._frames cimport Frames
from mjsim.gl._opengl.api cimport load_gl

import threading
import time
import warnings
import weakref

from mjsim.gl._opengl.thread import GlThread
from mjsim.gl._opengl.tuning import OverlapTuner
from mjsim.gl.platforms import _fork

# OSMesa and GLFW keep unguarded lists of their contexts.
cdef object lifecycle = threading.Lock()


cdef struct Job:
    void* painter
    void* scene
    const mjModel* model
    const Shot* shots
    int count
    Frames out
    bint overlap
    int objtype
    int index


cdef void start_task(void* argument) noexcept nogil:
    cdef Job* job = <Job*>argument
    (<Painter>job.painter).start(job.model, mjFONTSCALE_150)


cdef void paint_task(void* argument) noexcept nogil:
    cdef Job* job = <Job*>argument
    (<Painter>job.painter).paint(<Scene>job.scene, job.shots, job.count, &job.out, job.overlap)


cdef void window_task(void* argument) noexcept nogil:
    cdef Job* job = <Job*>argument
    (<Painter>job.painter).paint_window(<Scene>job.scene, job.shots, job.out.width, job.out.height)


cdef void upload_task(void* argument) noexcept nogil:
    cdef Job* job = <Job*>argument
    (<Painter>job.painter).assets.upload(job.model, job.objtype, job.index)


cdef class Session:
    """What lives on the context's thread, and outlives the back end until it is freed there."""

    def open(self, open_context):
        cdef Painter painter = Painter()
        with lifecycle:
            self.context = context = open_context()
            context.expose()
            if not (painter.reaches_mujoco() or context.reroute() and painter.reaches_mujoco()):
                raise RuntimeError(
                    f"MuJoCo cannot draw with {context.name} here. It keeps to the first OpenGL "
                    "library that a process loads, and OSMesa does not mix with the others. Use "
                    "one platform in each process, and unset MUJOCO_GL or make it agree."
                )
        load_gl(&painter.gl, context)
        self.description, self.painter = context.describe(), painter

    def close(self):
        with lifecycle:
            if self.painter is not None:
                self.painter.assets.release()  # harmless where the context is not current
            if self.context is not None:
                self.context.free()


cdef class Call:
    cdef object context
    cdef Task task
    cdef void* argument
    cdef object then
    cdef Report report

    def __call__(self):
        self.context.attach()
        try:
            with nogil:
                trap(self.task, self.argument, &self.report)
            if self.then is not None and not self.report.failed:
                self.then()
        finally:
            self.context.detach()


cdef class OpenGlBackend(Backend):
    """`open_context` returns a platform's context, and is called on the thread that will use it."""

    def __init__(self, name, model, open_context):
        cdef Job job
        job.model = model_pointer(model)
        session = Session()
        self.name, self.session, self.tuner = name, session, OverlapTuner()
        self.thread = GlThread(session.close)
        self.stop = weakref.finalize(self, self.thread.stop)
        try:
            self.thread.run(lambda: session.open(open_context))
            self.run(start_task, &job, None)
            if session.context.caveat:
                warnings.warn(session.context.caveat, RuntimeWarning, stacklevel=1)
        except BaseException:
            self.close()
            raise

    cdef int run(self, Task task, void* argument, then) except -1:
        """Runs a task on a `Job`, and `then` if there is one, with the context current."""
        cdef Call call = Call()
        (<Job*>argument).painter = <void*>self.session.painter
        call.context, call.task, call.argument = self.session.context, task, argument
        call.then = then
        _fork.claim()
        call.context.prepare()
        self.thread.run(call)
        return check(&call.report)

    cdef int check_size(self, int width, int height) except -1:
        cdef int limit = self.session.painter.buffers.max_size
        if max(width, height) > limit:
            raise ValueError(f"This device draws up to {limit} pixels a side, not {width}x{height}.")
        return 0

    cdef int render(self, Scene scene, const Shot* shots, int count, const Frames* out) except -1:
        cdef Job job
        job.scene, job.shots, job.count, job.out = <void*>scene, shots, count, out[0]
        job.overlap = False
        self.check_size(out.width, out.height)
        if count == 0:
            return 0
        if count <= self.session.painter.strip_views(out.width, out.height):
            return self.run(paint_task, &job, None)
        cdef tuple workload = (
            out.width, out.height, count, out.depth != NULL, out.segmentation != NULL
        )
        job.overlap = self.tuner.choose(workload)
        start = time.perf_counter()
        self.run(paint_task, &job, None)
        self.tuner.record(workload, time.perf_counter() - start)
        return 0

    cdef int present(
        self, Scene scene, const Shot* shot, int width, int height, bint vsync
    ) except -1:
        """Draws into the context's window and shows it."""
        cdef Job job
        job.scene, job.shots, job.out.width, job.out.height = <void*>scene, shot, width, height
        self.check_size(width, height)
        return self.run(window_task, &job, lambda: self.session.context.swap(vsync))

    cdef int upload(self, const mjModel* m, int objtype, int index) except -1:
        cdef Job job
        job.model, job.objtype, job.index = m, objtype, index
        return self.run(upload_task, &job, None)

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
        if self.session.context is not None and not _fork.inherited():
            self.session.context.prepare()
        self.stop()
