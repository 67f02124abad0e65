"""What the variants of one scene must have in common."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import mujoco
import numpy as np

from mjsim._core.names import KINDS
from mjsim._core.release.states import PARTS

_PADDING = {
    "ngeom": 'Pad with inert geoms: <geom size=".001" contype="0" conaffinity="0" mass="0" '
    'rgba="0 0 0 0"/>.',
    "nbody": "Pad with empty bodies.",
    "nsite": 'Pad with <site rgba="0 0 0 0"/>.',
    "nlight": 'Pad with <light active="false"/>.',
}
_COUNTS = {
    "njnt": "joints",
    "nu": "controls",
    "nbody": "bodies",
    "nmocap": "mocap bodies",
    "ngeom": "geoms",
    "nsite": "sites",
    "ncam": "cameras",
    "nlight": "lights",
    "nsensor": "sensors",
    "ntendon": "tendons",
    "neq": "equality constraints",
    "nplugin": "plugins",
}
# A column of the state, of the actions or of a derived field means one thing in every simulation.
_FIELDS = (
    *("jnt_type", "jnt_bodyid", "body_parentid", "body_mocapid"),
    *("actuator_trntype", "actuator_trnid", "actuator_actnum", "sensor_type", "sensor_dim"),
)
_NAMED = ("joint", "actuator", "body", "site", "camera", "sensor")


def _differences(first: mujoco.MjModel, model: mujoco.MjModel) -> Iterator[str]:
    """Describes how `model` departs from `first`. Each test relies on those before it."""
    for name, things in _COUNTS.items():
        if (count := getattr(model, name)) != (wanted := getattr(first, name)):
            remedy = _PADDING.get(name, f"Give all variants the same {things}.")
            yield f"it has {count} {things} ({name}), and variant 0 has {wanted}. {remedy}"
    for kind in _NAMED:
        objtype, size = KINDS[kind]
        for index in range(getattr(first, size)):
            name = mujoco.mj_id2name(first, objtype, index)
            if name and (other := mujoco.mj_name2id(model, objtype, name)) not in (index, -1):
                yield (
                    f"its {kind} {name!r} has id {other}, and id {index} in variant 0. "
                    "Declare them in the same order."
                )
    for name in _FIELDS:
        values, expected = getattr(model, name), getattr(first, name)
        if values.shape != expected.shape:
            yield f"its {name} has shape {values.shape}, and variant 0's has {expected.shape}."
        if values.tobytes() != expected.tobytes():
            place = np.argwhere(values != expected)[0].tolist()
            yield (
                f"its {name}{place} is {values[tuple(place)]}, and variant 0's is "
                f"{expected[tuple(place)]}. Give all variants the same tree of bodies, joints, "
                "actuators and sensors."
            )
    for name, bit in PARTS.items():
        count, wanted = mujoco.mj_stateSize(model, bit), mujoco.mj_stateSize(first, bit)
        if count != wanted:
            yield (
                f"its state's {name} has {count} values, and variant 0's has {wanted}. "
                "Give all variants the same number."
            )


def require_matching(models: Sequence[mujoco.MjModel]) -> None:
    for variant, model in enumerate(models[1:], 1):
        for difference in _differences(models[0], model):
            raise ValueError(f"Variant {variant} does not fit the batch: {difference}")
