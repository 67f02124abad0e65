from numpy.typing import ArrayLike

from mjsim.gl._context import RenderContext

class BatchRenderContext(RenderContext):
    _pictures_drawn: int
    def upload_texture(self, texture: int | str, ids: ArrayLike | None = None) -> None: ...
    def upload_hfield(self, hfield: int | str, ids: ArrayLike | None = None) -> None: ...
