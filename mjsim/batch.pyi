from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import mujoco
import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import Self

from mjsim._batch.context import BatchRenderContext
from mjsim._stored.state import MjSimState
from mjsim.cymj import MjSim
from mjsim.gl._camera import CameraMatrices
from mjsim.gl._lens import Lens, Lenses
from mjsim.gl._offscreen import _Out

class MjSimBatch:
    nsubsteps: int
    def __init__(
        self,
        model: mujoco.MjModel | Sequence[mujoco.MjModel],
        count: int,
        nsubsteps: int = 1,
        threads: int | None = None,
        backend: str = "cpu",
        device_id: int | None = None,
        *,
        look: str | None = None,
        lenses: Lenses | None = None,
    ) -> None: ...
    def __len__(self) -> int: ...
    def __getattr__(self, name: str) -> NDArray[Any]: ...
    def __setattr__(self, name: str, value: Any) -> None: ...
    @property
    def model(self) -> mujoco.MjModel: ...
    @property
    def models(self) -> tuple[mujoco.MjModel, ...]: ...
    @property
    def variant(self) -> NDArray[np.int32]: ...
    @property
    def threads(self) -> int: ...
    @property
    def backend(self) -> str: ...
    @property
    def look(self) -> str: ...
    @property
    def lenses(self) -> Mapping[int, Lens]: ...
    @lenses.setter
    def lenses(self, lenses: Lenses | None) -> None: ...
    @property
    def device_id(self) -> int | None: ...
    @property
    def state(self) -> NDArray[np.float64]: ...
    @property
    def failed(self) -> NDArray[np.bool_]: ...
    @property
    def errors(self) -> dict[int, str]: ...
    @property
    def render_context(self) -> BatchRenderContext: ...
    def expand(self, name: str) -> NDArray[Any]: ...
    def set_const(self, ids: ArrayLike | None = None) -> None: ...
    def set_variant(
        self, variant: ArrayLike, ids: ArrayLike | None = None, *, keyframe: int | str | None = None
    ) -> None: ...
    def set_texture(
        self, texture: int | str, pixels: ArrayLike | None, ids: ArrayLike | None = None
    ) -> None: ...
    def step(
        self,
        actions: ArrayLike | None = None,
        *,
        ids: ArrayLike | None = None,
        observe: bool = False,
    ) -> None: ...
    def step_async(
        self,
        actions: ArrayLike | None = None,
        *,
        ids: ArrayLike | None = None,
        observe: bool = False,
    ) -> None: ...
    def step_wait(self, timeout: float | None = None) -> None: ...
    def forward(self, ids: ArrayLike | None = None) -> None: ...
    def reset(self, ids: ArrayLike | None = None, *, keyframe: int | str | None = None) -> None: ...
    def get_state(self, index: int) -> MjSimState: ...
    def set_state(
        self, states: MjSimState | Sequence[MjSimState], ids: ArrayLike | None = None
    ) -> None: ...
    def get_sim(self, index: int) -> MjSim: ...
    def _timesteps(self) -> tuple[str, NDArray[np.float64]]: ...
    def _copy_parameters(self, index: int, model: mujoco.MjModel) -> list[int]: ...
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
        ids: ArrayLike | None = None,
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
        ids: ArrayLike | None = None,
        out: _Out = None,
    ) -> Any: ...
    def camera_matrices(
        self,
        width: int,
        height: int,
        *,
        camera_name: str | None = None,
        camera_id: int | None = None,
        ids: ArrayLike | None = None,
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
        ids: ArrayLike | None = None,
        out: _Out = None,
    ) -> tuple[Any, Any]: ...
    def _repr_html_(self) -> str: ...
    def close(self) -> None: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, *exception: object) -> None: ...
