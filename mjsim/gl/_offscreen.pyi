from collections.abc import Iterable
from typing import Any

from numpy.typing import ArrayLike
from typing_extensions import TypeAlias

from mjsim.gl._camera import CameraMatrices
from mjsim.gl._context import RenderContext, _Simulation
from mjsim.gl._lens import Lenses

_Out: TypeAlias = Any  # an array of any library, a tuple of them, or None

class MjRenderContextOffscreen(RenderContext):
    def __init__(
        self,
        sim: _Simulation,
        backend: str = "cpu",
        device_id: int | None = None,
        go_fast: bool = True,
        shadows: bool = True,
        reflections: bool = True,
        *,
        threads: int = 1,
        look: str | None = None,
        lenses: Lenses | None = None,
    ) -> None: ...
    def render(
        self,
        width: int,
        height: int,
        *,
        camera_name: str | None = None,
        camera_id: int | None = None,
        rgb: bool = True,
        depth: bool = False,
        segmentation: bool = False,
        normals: bool = False,
        background: ArrayLike | None = None,
        out: _Out = None,
    ) -> Any: ...
    def render_cameras(
        self,
        width: int,
        height: int,
        cameras: Iterable[int | str],
        *,
        rgb: bool = True,
        depth: bool = False,
        segmentation: bool = False,
        normals: bool = False,
        background: ArrayLike | None = None,
        out: _Out = None,
    ) -> Any: ...
    def camera_matrices(
        self,
        width: int,
        height: int,
        *,
        camera_name: str | None = None,
        camera_id: int | None = None,
    ) -> CameraMatrices: ...
