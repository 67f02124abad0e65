"""dm_control's suite, Gymnasium's MuJoCo environments and your own tasks, with Gymnasium's API.

Importing this registers `NAMES` with Gymnasium.
"""

from __future__ import annotations

import importlib.util
from typing import TYPE_CHECKING, Any


def _require(module: str, extra: str, note: str = "") -> None:
    if importlib.util.find_spec(module) is None:
        raise ModuleNotFoundError(
            f"This needs {module}. Install mjsim with its `{extra}` extra: "
            f'`pip install ".[{extra}]"`. {note}'.strip(),
            name=module,
        )


_require("gymnasium", "gym")

import gymnasium  # noqa: E402

if not hasattr(gymnasium.vector, "AutoresetMode"):
    raise ImportError(
        f"mjsim.envs needs Gymnasium 1.1 or later, and {gymnasium.__version__} is installed. "
        'Run `pip install "gymnasium>=1.1"`.'
    )

from mjsim.envs import _registry  # noqa: E402
from mjsim.envs._adapters.single import refuse_autoreset  # noqa: E402
from mjsim.envs._builtin import NAMES  # noqa: E402
from mjsim.envs._env import Env, VectorEnv  # noqa: E402
from mjsim.envs._task import Generators, Task  # noqa: E402

if TYPE_CHECKING:
    import dm_env

    from mjsim.envs._adapters.sb3 import Sb3Env
    from mjsim.envs._adapters.tianshou import TianshouEnv

__all__ = [
    "NAMES",
    "Env",
    "Generators",
    "Task",
    "VectorEnv",
    "make",
    "make_dm_env",
    "make_sb3",
    "make_tianshou",
    "make_vec",
]

_registry.register()


def make(task: str | Task, **options: Any) -> Env:
    """Makes one environment, from one of `NAMES` or from your own `Task`.

    `options` are the original's keyword arguments, and these:

    - `flatten=True`: one float64 vector, or with False a dict by the original's keys.
    - `pixels=(width, height)`: observe pictures. With it go `cameras` (names or ids), `rgb`,
      `depth`, `segmentation`, `normals`, `grayscale`, `channels_first`, `frame_stack`,
      `background` in place of the sky, and `state` to keep the state beside them.
    - `shadows` and `reflections` switch those effects, in observations and in `render()`.
    - `action_repeat`, and `max_episode_steps`, which counts control steps.
    - `discrete_actions`: numbers for actions, from levels for each actuator or from a table.
    - `backend` and `device_id` choose the renderer, and `look` the MuJoCo release that it imitates.
    - `lenses` gives cameras a `mjsim.Lens` in place of the model's.
    - `render_mode`, `width`, `height`, `camera_name` and `camera_id` are for `render()`.
    """
    env = Env(task, **options)
    if isinstance(task, str):
        env.spec = _registry.spec_of(env, task, options)
    return env


def make_vec(task: str | Task, num_envs: int = 1, **options: Any) -> VectorEnv:
    """Makes `num_envs` environments that step together, with the options of `make`.

    `threads` defaults to the cores that the process may use. `autoreset_mode` is "NextStep"
    (the default), "SameStep" or "Disabled", or one of Gymnasium's `AutoresetMode`.
    """
    envs = VectorEnv(task, num_envs, **options)
    if isinstance(task, str):
        envs.spec = _registry.spec_of(envs, task, {**options, "num_envs": num_envs})
    return envs


def make_dm_env(task: str | Task, random: int | None = None, **options: Any) -> dm_env.Environment:
    """Makes a `dm_env.Environment`, as `suite.load` does, with the options of `make`.

    `random` is the seed. Observations are ordered dicts; `flatten=True` joins the state.
    """
    _require("dm_env", "dmc", "That may upgrade MuJoCo, as `pip install dm_env` does not.")
    from mjsim.envs._adapters.dm_env import DmEnv

    return DmEnv(make(task, **{"flatten": False, **options}), random)


def make_tianshou(
    task: str | Task, num_envs: int = 1, *, wait_num: int | None = None, **options: Any
) -> TianshouEnv:
    """Makes a `tianshou.env.BaseVectorEnv` on one batch, with the options of `make_vec`.

    `wait_num` is for `AsyncCollector`: that many environments and the rest then take turns, and
    one group steps in the background while the policy works on the other.
    """
    _require("tianshou", "tianshou", "That needs Python 3.11 or later.")
    from mjsim.envs._adapters.tianshou import TianshouEnv

    refuse_autoreset(options)
    return TianshouEnv(make_vec(task, num_envs, autoreset_mode="Disabled", **options), wait_num)


def make_sb3(task: str | Task, num_envs: int = 1, **options: Any) -> Sb3Env:
    """Makes a Stable-Baselines3 `VecEnv` on one batch, with the options of `make_vec`."""
    _require("stable_baselines3", "sb3", "That needs Python 3.10 or later.")
    from mjsim.envs._adapters.sb3 import Sb3Env

    refuse_autoreset(options)
    return Sb3Env(make_vec(task, num_envs, autoreset_mode="Disabled", **options))
