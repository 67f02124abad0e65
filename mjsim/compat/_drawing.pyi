from typing import Any

from mjsim.gl._context import RenderContext
from mjsim.gl._offscreen import MjRenderContextOffscreen

def show_stored_poses(context: RenderContext) -> int: ...
def draw(
    context: MjRenderContextOffscreen,
    width: int,
    height: int,
    camera_id: int | None,
    depth: bool,
    segmentation: bool,
) -> Any: ...
def colours(view: Any, width: int, height: int, camera_id: int | None) -> Any: ...
