"""The tasks of dm_control's suite: which model, native task and settings make each."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any
from xml.etree.ElementTree import Element

import mujoco
import numpy as np
from gymnasium import spaces

from mjsim.envs import _suite_models as models
from mjsim.envs._options import MAX_STEPS, whole
from mjsim.envs._recipe import Recipe, fill

# Seconds in an episode, and in a control step where that is not one physics step.
_TIMING = {
    "acrobot": (10, None),
    "ball_in_cup": (20, 0.02),
    "cartpole": (10, None),
    "cheetah": (10, None),
    "dog": (15, 0.015),
    "finger": (20, 0.02),
    "fish": (40, 0.04),
    "hopper": (20, 0.02),
    "humanoid": (25, 0.025),
    "humanoid_CMU": (20, 0.02),
    "lqr": (math.inf, None),
    "manipulator": (10, 0.01),
    "pendulum": (20, None),
    "point_mass": (20, None),
    "quadruped": (20, 0.02),
    "reacher": (20, None),
    "stacker": (10, 0.01),
    "swimmer": (30, 0.03),
    "walker": (25, 0.025),
}


@dataclasses.dataclass
class _Entry:
    kind: str  # the native task, which begins with the domain
    settings: dict[str, Any] = dataclasses.field(default_factory=dict)
    expanded: tuple[str, ...] = ()
    vary: Callable[[Element], None] | None = None  # edits the MJCF
    tune: tuple[tuple[str, str, str, int, float], ...] = ()  # element, name, field, index, value
    arguments: dict[str, Any] = dataclasses.field(default_factory=dict)  # and their defaults


def _entries() -> Iterator[tuple[str, _Entry]]:
    for suffix, sparse in (("", False), ("_sparse", True)):
        yield f"swingup{suffix}", _Entry("acrobot", {"sparse": sparse})
        for name, swing_up in (("balance", False), ("swingup", True)):
            yield name + suffix, _Entry("cartpole", {"swing_up": swing_up, "sparse": sparse})
    yield "two_poles", _Entry("cartpole", {"swing_up": True, "sparse": False, "num_poles": 2})
    poles = {"num_poles": 3, "sparse": False}
    yield "three_poles", _Entry("cartpole", {"swing_up": True}, arguments=poles)
    yield "catch", _Entry("ball_in_cup")
    yield "run", _Entry("cheetah")
    yield "swingup", _Entry("pendulum")

    for name, speed in (("stand", 0), ("walk", 1), ("trot", 3), ("run", 9)):
        vary = partial(models.dog, floor=15 * max(speed, 1), ball=False)
        yield name, _Entry("dog", {"speed": speed}, vary=vary)
    yield "fetch", _Entry("dog-fetch", {"speed": 0}, vary=partial(models.dog, floor=10, ball=True))

    hidden = (("site", "target", "rgba", 3, 0.0), ("site", "tip", "rgba", 3, 0.0))
    yield "spin", _Entry("finger-spin", tune=(*hidden, ("joint", "hinge", "damping", 0, 0.03)))
    for name, turn, reach in (("easy", 0.07, 0.05), ("hard", 0.03, 0.015)):
        site, geom = ("site", "target", "size", 0, turn), ("geom", "target", "size", 0, reach)
        yield f"turn_{name}", _Entry("finger-turn", expanded=("site_pos",), tune=(site,))
        yield name, _Entry("reacher", expanded=("geom_pos",), tune=(geom,))
    yield "upright", _Entry("fish", {"swims": False}, tune=(("geom", "target", "rgba", 3, 0),))
    yield "swim", _Entry("fish", {"swims": True}, ("geom_pos",))
    yield "easy", _Entry("point_mass", {"random_gains": False})
    yield "hard", _Entry("point_mass", {"random_gains": True}, ("wrap_prm",))

    yield "stand", _Entry("hopper", {"speed": 0})
    yield "hop", _Entry("hopper", {"speed": 2})
    for name, speed in (("stand", 0), ("walk", 1), ("run", 10)):
        yield name, _Entry("humanoid", {"speed": speed, "pure_state": False})
        yield name, _Entry("humanoid_CMU", {"speed": speed, "pure_state": False})
    yield "run_pure_state", _Entry("humanoid", {"speed": 10, "pure_state": True})
    for name, speed in (("stand", 0), ("walk", 1), ("run", 8)):
        yield name, _Entry("walker", {"speed": speed})

    for bodies, motors in ((2, 1), (6, 2)):
        vary = partial(models.lqr, bodies=bodies, motors=motors)
        yield f"lqr_{bodies}_{motors}", _Entry("lqr", expanded=("jnt_stiffness",), vary=vary)
    for links in (6, 15):
        vary = partial(models.swimmer, links=links)
        yield f"swimmer{links}", _Entry("swimmer", expanded=("geom_pos", "light_pos"), vary=vary)

    seen, moved = {"fully_observable": True}, ("body_pos", "body_quat")
    for verb, insert in (("bring", False), ("insert", True)):
        for prop in ("ball", "peg"):
            vary = partial(models.manipulator, prop=prop, insert=insert)
            entry = _Entry(f"manipulator-{prop}", {"insert": insert}, moved, vary, arguments=seen)
            yield f"{verb}_{prop}", entry
    for boxes in (2, 4):
        vary = partial(models.stacker, boxes=boxes)
        yield f"stack_{boxes}", _Entry("stacker", {"boxes": boxes}, moved, vary, arguments=seen)

    for name, pace in (("walk", 0.5), ("run", 5)):
        vary = partial(models.quadruped, floor=20 * pace)
        yield name, _Entry("quadruped-move", {"speed": pace}, vary=vary)
    vary = partial(models.quadruped, floor=40, terrain=True)
    yield "escape", _Entry("quadruped-escape", expanded=("hfield_data",), vary=vary)
    yield "fetch", _Entry("quadruped-fetch", vary=partial(models.quadruped, floor=None))


ENTRIES = {f"dmc/{entry.kind.partition('-')[0]}-{name}": entry for name, entry in _entries()}


def _substeps(arguments: Mapping[str, Any], default: float | None, timestep: float) -> int:
    count, seconds = arguments["n_sub_steps"], arguments["control_timestep"]
    if count is not None:
        if seconds is not None:
            raise ValueError("Give n_sub_steps or control_timestep, not both.")
        return whole("n_sub_steps", count, 1, 1_000_000)
    ratio = ((default or timestep) if seconds is None else seconds) / timestep
    if not (0.5 < ratio < math.inf and abs(ratio - round(ratio)) <= 1e-8):
        raise ValueError(f"control_timestep must be a multiple of {timestep}, not {seconds}.")
    return round(ratio)


def _action_space(model: mujoco.MjModel) -> spaces.Box:
    limited = model.actuator_ctrllimited.astype(bool)[:, None]
    bounds = np.where(limited, model.actuator_ctrlrange, [-mujoco.mjMAXVAL, mujoco.mjMAXVAL])
    return spaces.Box(bounds[:, 0], bounds[:, 1], dtype=np.float64)


def load(name: str, given: Mapping[str, Any]) -> tuple[mujoco.MjModel, Recipe]:
    entry = ENTRIES[name]
    domain = entry.kind.partition("-")[0]
    time_limit, control_timestep = _TIMING[domain]
    defaults = {
        **entry.arguments,
        "time_limit": float(time_limit),
        "control_timestep": None,
        "n_sub_steps": None,
        "legacy_step": True,
        "visualize_reward": False,
    }
    arguments = {**entry.settings, **fill(name, defaults, given)}
    if not arguments["time_limit"] > 0:
        raise ValueError(f"time_limit must be positive, not {arguments['time_limit']}.")

    root = models.read(domain)
    if "num_poles" in arguments:
        models.cartpole(root, whole("num_poles", arguments["num_poles"], 1, 100))
    if entry.vary:
        entry.vary(root)
    model = models.compile_model(domain, root)
    for element, key, field, index, value in entry.tune:
        getattr(getattr(model, element)(key), field)[index] = value

    nsubsteps = _substeps(arguments, control_timestep, model.opt.timestep)
    steps = arguments["time_limit"] / (model.opt.timestep * nsubsteps)
    return model, Recipe(
        kind=entry.kind,
        settings={key: value for key, value in arguments.items() if value is not None},
        nsubsteps=nsubsteps,
        max_episode_steps=math.ceil(steps) if steps < MAX_STEPS else None,
        action_space=_action_space(model),
        legacy_random=True,
        expanded=entry.expanded + (("mat_rgba",) if arguments["visualize_reward"] else ()),
        outputs=("sensordata",) if entry.kind == "quadruped-escape" else (),
        visual_options={int(mujoco.mjtVisFlag.mjVIS_RANGEFINDER): False},
    )
