"""MjRenderContextWindow: frames in a window, drawn while the simulation goes on."""

from libc.math cimport INFINITY
from libc.string cimport memcpy

from mjsim.gl._context cimport RenderContext
from mjsim.gl._frames cimport Channels, Frames, allocate, check_size
from mjsim.gl._opengl.backend cimport OpenGlBackend
from mjsim.gl._opengl.painter cimport MAX_OVERLAYS
from mjsim.gl._request cimport Cameras, RenderRequest
from mjsim.gl._view cimport Overlay

import contextlib
from functools import partial
from time import perf_counter, sleep

from mjsim.gl._video import images
from mjsim.gl._viewer.pacing import Pacer
from mjsim.gl._opengl.platforms.surface import Surface

cdef int FREE_CAMERA = -1
cdef double RETRY_SECONDS = 0.004
# Drawing that takes processor time from a run in a hurry rests this many times as long.
cdef double REST = 3, MAX_REST_SECONDS = 0.5


cdef class Swap:
    """Ends a frame on the context's thread, and keeps its request alive until then."""

    cdef object action
    cdef RenderRequest request
    cdef double start
    cdef double end

    def __call__(self):
        self.action()
        self.end = perf_counter()


cdef class MjRenderContextWindow(RenderContext):
    """Shows a simulation in a window. Call `render` once a step.

    With `go_fast` it never waits; without, it waits for vsync and paces to real time. Either way
    it draws no more frames than the display can show. `MjViewer` adds the mouse and the keys.
    """

    cdef readonly object _surface
    cdef readonly long _steps
    cdef readonly long _frames
    cdef readonly double _simulated  # seconds, summed over resets
    cdef public bint _paused
    cdef public int _steps_wanted  # while paused
    cdef double sim_time
    cdef object pacer
    cdef object drawing  # the frame that the context's thread is working on
    cdef Swap swap
    cdef double period
    cdef double next_look
    cdef double rested
    cdef bint software
    cdef bint blocking
    cdef bint dismissed

    def __init__(
        self, sim, go_fast=False, shadows=True, reflections=True, *, width=960, height=720,
        title="mjsim",
    ):
        cdef Frames size
        check_size(width, height, &size)
        if not isinstance(title, str):
            raise TypeError(f"title must be a string, not {title!r}.")
        self.bind(sim, RenderRequest(), shadows, reflections)
        self.go_fast = go_fast
        cdef OpenGlBackend backend = OpenGlBackend(
            "glfw", self.model, partial(Surface, (size.width, size.height), title)
        )
        self.backend, self._surface = backend, backend.session.context
        backend.session.painter.in_window = True
        self.software = not backend.info()["hardware"]
        self.period = 1.0 / self._surface.refresh_rate
        self.pacer, self.sim_time = Pacer(), self.d.time

    def render(self):
        """Offers the current state to the window. Returns False once the user has closed it."""
        cdef double now = perf_counter()
        self.claim().require_available()
        self._steps += 1
        self._simulated += max(0.0, self.d.time - self.sim_time)
        self.sim_time = self.d.time
        try:
            if not (self.dismissed or self.go_fast and now < self.next_look and not self._paused):
                self.draw_until_due(now)
        finally:
            self.end_frame()
        return not self.dismissed

    cdef int draw_until_due(self, double now) except -1:
        """Handles events and draws, until this state's time has come and nothing holds it."""
        cdef double due = -INFINITY
        cdef bint stale = True, owed = False, held = False
        if self.go_fast:
            self.pacer.restart()
        elif (paced := self._due(self.sim_time, now)) is None:
            owed = True  # time sets no pace, so the display does
        else:
            due = paced
        while True:
            if now >= self.next_look:
                stale |= self.handle_events()
                if self.dismissed:
                    return 0
            if self._steps_wanted:
                self._steps_wanted -= 1
                return 0
            if self._paused:
                held = owed = True
                self.pacer.restart()
            elif held or self.go_fast:
                held = owed = False
                due = -INFINITY
            if now >= self.next_look:
                self.next_look = now + RETRY_SECONDS
                if stale and self.ready(now, hurried=not owed and now >= due):
                    self.present()
                    stale = False
                now = perf_counter()
            if held or owed and stale:
                sleep(max(0.0, self.next_look - now))
            elif now < due:
                sleep(max(0.0, min(due, self.next_look) - now))
            else:
                return 0
            now = perf_counter()

    cdef bint handle_events(self) except -1:
        """Returns whether anything happened."""
        events = self._surface.poll()
        for kind, details in events:
            self._handle(kind, *details)
            if self.backend is None:
                break
        if self.backend is None or self._surface.dismissed:
            self.dismissed = True
            self._surface.dismiss()
        return bool(events)

    cdef bint ready(self, double now, bint hurried) except -1:
        if self.drawing is not None and not self.drawing.finished:
            return False
        self.await_frame()
        return not hurried or now >= self.rested

    cdef int await_frame(self) except -1:
        """Waits for the frame that is being drawn, and raises its error."""
        drawing, self.drawing = self.drawing, None
        if drawing is not None:
            drawing.wait()
            if self.software or self.blocking:
                seconds = self.swap.end - self.swap.start
                self.rested = self.swap.end + min(REST * seconds, MAX_REST_SECONDS)
        return 0

    cdef int present(self) except -1:
        cdef Overlay own[MAX_OVERLAYS]  # the user's text, which serves every frame of this state
        cdef int count = self.view.noverlay
        cdef Frames size
        size.width, size.height = self._surface.size()
        if not (size.width and size.height):
            return 0
        cdef Swap swap = Swap()
        self.swap = swap
        swap.action, swap.request, swap.start = self._swap_action(), self.request, perf_counter()
        self.next_look = swap.start + self.period
        with self.claim():
            memcpy(own, self.view.overlays, count * sizeof(Overlay))
            try:
                for caption in self._captions():
                    with contextlib.suppress(ValueError):  # the user's text has filled the place
                        self.view.add_overlay(*caption)
                request = self.aim(Cameras(&FREE_CAMERA, 1), &size)
                self.drawing = (<OpenGlBackend>self.backend).present(request, swap)
            finally:
                memcpy(self.view.overlays, own, count * sizeof(Overlay))
                self.view.noverlay = count
        self._frames += 1
        return self.await_frame() if self.blocking else 0

    def _due(self, sim_time, now):
        """Returns when the state of this time is due, or None to let the display set the pace."""
        return self.pacer.due(sim_time, now)

    def _swap_action(self):
        """Returns what the context's thread calls to show the frame that it has drawn."""
        return partial(self._surface.swap, not self.go_fast)

    def _handle(self, kind, *details):
        """Acts on one of `Surface.poll`'s events."""

    def _captions(self):
        """Returns the arguments of the overlays that the window adds to a frame."""
        return ()

    @property
    def is_running(self):
        """False once the window has been closed, by the user or by `close`."""
        return self.backend is not None and not self.dismissed

    @property
    def window(self):
        """The pyglfw handle. Its holder may destroy it, so frames now end before `render` does."""
        self.settings()
        self.blocking = True
        self.await_frame()
        return self._surface.window

    def screenshot(self, path=None):
        """Returns the current state as the window would show it, and saves it if given a path.

        Markers and overlays that have been added are in it, and stay for `render`.
        """
        cdef Frames frames
        with self.claim():
            self.await_frame()
            width, height = self._surface.size()
            if not (width and height):
                raise RuntimeError("The window is minimised or gone. Use sim.render instead.")
            check_size(width, height, &frames)
            picture = allocate(&frames, -1, -1, Channels(True, False, False, False))[0]
            self.backend.render(self.aim(Cameras(&FREE_CAMERA, 1), &frames))
        if path is not None:
            images.save_picture(path, picture)
        return picture
