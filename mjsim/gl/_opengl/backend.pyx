"""Joins a platform's context, its thread and a painter into a back end."""

from mjsim._core.capi cimport mjFONTSCALE_150, mjModel
from mjsim._core.engine cimport Report, check, model_pointer, trap
from mjsim.gl._opengl.api cimport load_gl

import time
import warnings
import weakref

from mjsim.gl._opengl.thread import GlThread
from mjsim.gl._opengl.tuning import OverlapTuner
from mjsim.gl._opengl.platforms import fork, lifecycle


cdef void start_task(void* argument) noexcept nogil:
    cdef Order* order = <Order*>argument
    (<Painter>order.painter).start(order.model, mjFONTSCALE_150)


cdef void paint_task(void* argument) noexcept nogil:
    cdef Order* order = <Order*>argument
    (<Painter>order.painter).paint(
        <Scene>order.scene, order.shots, order.count, &order.out, order.overlap
    )


cdef void stage_task(void* argument) noexcept nogil:
    cdef Order* order = <Order*>argument
    (<Painter>order.painter).stage(<Scene>order.scene, order.shots, False)


cdef void window_task(void* argument) noexcept nogil:
    cdef Order* order = <Order*>argument
    (<Painter>order.painter).paint_window(<Scene>order.scene, order.out.width, order.out.height)


cdef void upload_task(void* argument) noexcept nogil:
    cdef Order* order = <Order*>argument
    (<Painter>order.painter).assets.upload(order.model, order.objtype, order.index)


cdef class Session:
    """What lives on the context's thread, and outlives the back end until it is freed there."""

    def open(self, open_context):
        cdef Painter painter = Painter()
        with lifecycle.exclusive():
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
        with lifecycle.exclusive():
            if self.painter is not None:
                self.painter.assets.release()  # harmless where the context is not current
            if self.context is not None:
                self.context.free()


cdef class Call:
    """A task, and `then` if there is one, for the context's thread."""

    cdef object context
    cdef Task task
    cdef Order order
    cdef object then
    cdef object job
    cdef Report report

    def __call__(self):
        self.context.attach()
        try:
            with nogil:
                trap(self.task, &self.order, &self.report)
            if self.then is not None and not self.report.failed:
                self.then()
        finally:
            self.context.detach()

    @property
    def finished(self):
        return self.job.finished

    def wait(self):
        self.job.wait()
        check(&self.report)


cdef class OpenGlBackend(Backend):
    """`open_context` returns a platform's context, and is called on the thread that will use it."""

    def __init__(self, name, model, open_context):
        cdef Order order
        order.model = model_pointer(model)
        session = Session()
        self.name, self.session, self.tuner = name, session, OverlapTuner()
        self.thread = GlThread(session.close)
        self.stop = weakref.finalize(self, self.thread.stop)
        try:
            self.thread.submit(lambda: session.open(open_context)).wait()
            self.run(start_task, &order)
            if session.context.caveat:
                warnings.warn(session.context.caveat, RuntimeWarning, stacklevel=1)
        except BaseException:
            self.close()
            raise

    cdef object submit(self, Task task, const Order* order, then):
        cdef Call call = Call()
        call.context, call.task, call.order, call.then = self.session.context, task, order[0], then
        call.order.painter = <void*>self.session.painter
        fork.claim()
        call.context.prepare()
        call.job = self.thread.submit(call)
        return call

    cdef int run(self, Task task, const Order* order) except -1:
        self.submit(task, order, None).wait()
        return 0

    cdef int check_size(self, int width, int height) except -1:
        cdef int limit = self.session.painter.buffers.max_size
        if max(width, height) > limit:
            raise ValueError(
                f"This device draws up to {limit} pixels a side, not {width}x{height}."
            )
        return 0

    cdef int render(self, Scene scene, const Shot* shots, int count, const Frames* out) except -1:
        cdef Order order
        order.scene, order.shots, order.count, order.out = <void*>scene, shots, count, out[0]
        order.overlap = False
        self.check_size(out.width, out.height)
        if count == 0:
            return 0
        if count <= self.session.painter.strip_views(out.width, out.height):
            return self.run(paint_task, &order)
        cdef tuple workload = (
            out.width, out.height, count, out.depth != NULL, out.segmentation != NULL
        )
        order.overlap = self.tuner.choose(workload)
        start = time.perf_counter()
        self.run(paint_task, &order)
        self.tuner.record(workload, time.perf_counter() - start)
        return 0

    cdef object present(self, Scene scene, const Shot* shot, int width, int height, then):
        """Takes in the shot, starts to draw it into the window, and returns that `Call`.

        The model and data are free at once. `then` must keep `scene` alive.
        """
        cdef Order order
        order.scene, order.shots = <void*>scene, shot
        order.out.width, order.out.height = width, height
        self.check_size(width, height)
        self.run(stage_task, &order)
        return self.submit(window_task, &order, then)

    cdef int upload(self, const mjModel* m, int objtype, int index) except -1:
        cdef Order order
        order.model, order.objtype, order.index = m, objtype, index
        return self.run(upload_task, &order)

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
