"""Saves and restores simulations of a batch: as states, and in its pickles."""

from collections.abc import Sequence
from typing import Any

import mujoco

from mjsim import _binary
from mjsim._core.engine import copy_data
from mjsim._state import MjSimState


def get_state(slots: Any, sim: int) -> MjSimState:
    variant = slots.variants.assignment[sim]
    model = slots.variants.models[variant]
    data = slots.own_data[sim] if slots.own_data else slots.variants.datas[variant]
    mujoco.mj_setState(model, data, slots.state[sim], mujoco.mjtState.mjSTATE_INTEGRATION)
    return MjSimState(model, data)


def set_states(slots: Any, states: Sequence[MjSimState], ids: Any) -> None:
    """Restores a state to each of `ids`, and leaves the derived fields as they are."""
    models, datas = slots.variants.models, slots.variants.datas
    chosen = slots.variants.assignment[ids].tolist()
    vectors = {}
    for state, variant in zip(states, chosen, strict=True):
        if (id(state), variant) not in vectors:  # refuses another model's before any is changed
            vectors[id(state), variant] = state._restore(models[variant], datas[variant])
    for sim, state, variant in zip(ids, states, chosen, strict=True):
        if slots.own_data:
            state._restore(models[variant], slots.own_data[sim])
        slots.state[sim] = vectors[id(state), variant]
    slots.failed[ids] = False


def guard(slots: Any) -> list[object]:
    """Returns what must be stored ahead of the models."""
    own = slots.own_data
    return [
        _binary.guard("MjSimBatch", slots.variants.models[variant], [own[i] for i in sims if own])
        for variant, sims in slots.variants.groups(slots.everyone)
    ]


def save(slots: Any, browsed: Any) -> dict[str, Any]:
    """Rows of `tex_data` are stored as the textures in which they differ from the model."""
    parameters, outputs = slots.parameters.arrays.items(), slots.outputs.arrays.items()
    return {
        "variant": slots.variants.assignment,
        "state": slots.state,
        "parameters": {name: None if name == "tex_data" else rows for name, rows in parameters},
        "textures": [
            (sim, *item)
            for sim in range(slots.count)
            for item in slots.textures.pictures(sim).items()
        ],
        "outputs": {name: rows for name, rows in outputs if name not in browsed},
        "failed": slots.failed,
        "errors": slots.errors(),
        "own_data": slots.own_data,
    }


def load(slots: Any, stored: dict[str, Any]) -> None:
    """Fills the new slots of the same models."""
    if "variant" in stored:
        slots.set_variant(slots.everyone, stored["variant"])
    slots.state[...] = stored["state"]
    slots.failed[...] = stored["failed"]
    for sim, message in stored["errors"].items():
        slots.messages[sim] = message.encode()
    for columns, name in ((slots.parameters, "parameters"), (slots.outputs, "outputs")):
        for field, rows in stored[name].items():
            added = columns.add(field)
            if rows is not None:
                added[...] = rows
    for sim, texture, texels in stored.get("textures", ()):
        slots.textures.put(sim, texture, texels)
    pairs = zip(slots.own_data or (), stored["own_data"] or (), strict=False)
    for sim, (data, original) in enumerate(pairs):
        copy_data(data, slots.variants.model_of(sim), original)
