from collections.abc import Iterable, Mapping
from typing import Any

import mujoco
from numpy.typing import ArrayLike
from typing_extensions import Self

from mjsim._stored.state import MjSimState
from mjsim.gl._camera import CameraMatrices
from mjsim.gl._lens import Lens, Lenses
from mjsim.gl._offscreen import MjRenderContextOffscreen, _Out

class MjSim:
    nsubsteps: int
    def __init__(
        self,
        model: mujoco.MjModel,
        data: mujoco.MjData | None = None,
        nsubsteps: int = 1,
        backend: str = "cpu",
        *,
        look: str | None = None,
        lenses: Lenses | None = None,
    ) -> None: ...
    @property
    def model(self) -> mujoco.MjModel: ...
    @property
    def data(self) -> mujoco.MjData: ...
    @property
    def backend(self) -> str: ...
    @property
    def look(self) -> str: ...
    @property
    def lenses(self) -> Mapping[int, Lens]: ...
    @lenses.setter
    def lenses(self, lenses: Lenses | None) -> None: ...
    @property
    def render_context(self) -> MjRenderContextOffscreen: ...
    def step(self, action: ArrayLike | None = None) -> None: ...
    def forward(self) -> None: ...
    def reset(self, keyframe: int | str | None = None) -> None: ...
    def get_state(self) -> MjSimState: ...
    def set_state(self, state: MjSimState) -> None: ...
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
    def cast_rays(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        *,
        site: int | str | None = None,
        geomgroup: ArrayLike | None = None,
        flg_static: bool = True,
        bodyexclude: int | str | None = None,
        threads: int | None = 1,
        out: _Out = None,
    ) -> tuple[Any, Any]: ...
    def _repr_html_(self) -> str: ...
    def close(self) -> None: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, *exception: object) -> None: ...
