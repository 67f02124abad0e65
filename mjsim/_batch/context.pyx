"""The render context of a batch."""

from mjsim._batch.request cimport BatchRequest
from mjsim._batch.state cimport ids_in
from mjsim._core cimport capi
from mjsim._core.guard cimport Guard
from mjsim.gl._backend cimport Backend
from mjsim.gl._frames cimport Outputs, make_outputs

import mujoco

from mjsim.gl._annotations import marker
from mjsim.gl._choice import make_backend

cdef dict ASSETS = {
    int(mujoco.mjtGeom.mjGEOM_MESH): "mesh", int(mujoco.mjtGeom.mjGEOM_HFIELD): "height field",
}


cdef class BatchRenderContext(RenderContext):
    """The options, markers and uploads behind `MjSimBatch.render`, common to all its pictures."""

    def __init__(self, BatchState batch_state not None, str backend, device_id, str look):
        self.bind(batch_state, BatchRequest(batch_state), True, True)
        self.view.use_look(look)
        self.batch_state, self.backend_name, self.device_id = batch_state, backend, device_id
        self.go_fast = True

    cdef Guard claim(self):
        RenderContext.claim(self)
        return self.batch_state.claim()

    cdef Backend open_backend(self):
        # Not before the first frame: OpenGL would not survive the fork of a vector environment.
        if self.backend is None and self.request is not None:
            self.backend = make_backend(
                self.backend_name, self.model, self.device_id, 1, self.view.look
            )
        return RenderContext.open_backend(self)

    cdef int draw_rows(
        self, Ids ids, Cameras cameras, const Frames* out, int buffered_rows, Receive receive,
        void* receiver,
    ) except -1:
        """Draws every camera of each of `ids`, as one frame. The caller holds the guard."""
        self.open_backend()
        (<BatchRequest>self.request).choose(ids, buffered_rows, receive, receiver)
        self.draw(cameras, out)
        self._pictures_drawn += <Py_ssize_t>ids.count * cameras.count
        return 0

    cdef RenderRequest rows_of(self, Ids ids):
        """Returns a row for each of `ids`, for work that draws nothing."""
        (<BatchRequest>self.request).choose(ids, 0, NULL, NULL)
        return self.request

    cdef object render(
        self, width, height, Cameras cameras, bint camera_axis, ids, Channels channels, background,
        out,
    ):
        cdef Outputs outputs
        with self.claim():
            ids = self.batch_state.select(ids)
            outputs = make_outputs(
                width, height, len(ids), cameras.count if camera_axis else -1, channels, background,
                out, self.batch_state.threads,
            )
            self.draw_rows(ids_in(ids), cameras, &outputs.frames, outputs.buffered_rows, NULL, NULL)
        return outputs.result

    def add_marker(self, **fields):
        """As a sim's. One marker serves all variants, so its `asset` needs one id in them all."""
        if fields.get("asset") is not None and self.batch_state.variants.count > 1:
            if kind := ASSETS.get(marker(self.model, **fields).type):
                self.batch_state.variants.require_same_id(kind, fields["asset"])
        RenderContext.add_marker(self, **fields)

    def upload_texture(self, texture, ids=None):
        """Shows edits of `tex_data` for this texture; if it is expanded, only those of `ids`."""
        self.upload("texture", capi.mjOBJ_TEXTURE, texture, self._sims_with("tex_data", ids))

    def upload_hfield(self, hfield, ids=None):
        """Shows edits of `hfield_data` for this field; if it is expanded, only those of `ids`."""
        self.upload("height field", capi.mjOBJ_HFIELD, hfield, self._sims_with("hfield_data", ids))

    def _sims_with(self, field, ids):
        """Returns `ids` if they have their own values of a field of the model, or else None."""
        ids = self.batch_state.select(ids)
        return ids if field in self.batch_state.parameters.arrays else None

    cdef int upload(self, str kind, int objtype, key, sims) except -1:
        with self.claim():
            for index in self.batch_state.variants.find_any(kind, key):
                self.reload(objtype, index, sims)
        return 0
