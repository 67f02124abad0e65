"""Saves and restores simulations of a batch: as states, and in its pickles."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import mujoco

from mjsim._core.engine import copy_data
from mjsim._stored import binary
from mjsim._stored.state import MjSimState


def get_state(batch_state: Any, sim: int) -> MjSimState:
    variant = batch_state.variants.assignment[sim]
    model = batch_state.variants.models[variant]
    data = (
        batch_state.own_data[sim] if batch_state.own_data else batch_state.variants.datas[variant]
    )
    mujoco.mj_setState(model, data, batch_state.state[sim], mujoco.mjtState.mjSTATE_INTEGRATION)
    return MjSimState(model, data)


def set_states(batch_state: Any, states: Sequence[MjSimState], ids: Any) -> None:
    """Restores a state to each of `ids`, and leaves the derived fields as they are."""
    models, datas = batch_state.variants.models, batch_state.variants.datas
    chosen = batch_state.variants.assignment[ids].tolist()
    vectors = {}
    for state, variant in zip(states, chosen):
        if (id(state), variant) not in vectors:  # refuses another model's before any is changed
            vectors[id(state), variant] = state._restore(models[variant], datas[variant])
    for sim, state, variant in zip(ids, states, chosen):
        if batch_state.own_data:
            state._restore(models[variant], batch_state.own_data[sim])
        batch_state.state[sim] = vectors[id(state), variant]
    batch_state.failed[ids] = False


def preamble(batch_state: Any) -> list[object]:
    """Returns what must be stored ahead of the models."""
    own = batch_state.own_data
    return [
        binary.preamble(
            "MjSimBatch", batch_state.variants.models[variant], [own[i] for i in sims if own]
        )
        for variant, sims in batch_state.variants.groups(batch_state.everyone)
    ]


def save(batch_state: Any, browsed: Any) -> dict[str, Any]:
    """Rows of `tex_data` are stored as the textures in which they differ from the model."""
    parameters, outputs = batch_state.parameters.arrays.items(), batch_state.outputs.arrays.items()
    return {
        "variant": batch_state.variants.assignment,
        "state": batch_state.state,
        "replay": batch_state.replay.stored(),
        "parameters": {name: None if name == "tex_data" else rows for name, rows in parameters},
        "textures": [
            (sim, *item)
            for sim in range(batch_state.count)
            for item in batch_state.textures.pictures(sim).items()
        ],
        "outputs": {name: rows for name, rows in outputs if name not in browsed},
        "failed": batch_state.failed,
        "errors": batch_state.errors(),
        "own_data": batch_state.own_data,
    }


def load(batch_state: Any, stored: dict[str, Any]) -> None:
    """Fills a new `BatchState` of the same models."""
    if "variant" in stored:
        batch_state.set_variant(batch_state.everyone, stored["variant"])
    batch_state.state[...] = stored["state"]
    # Before format 4, the first read of a field computed it for the current state.
    for name, rows in stored.get("replay", {"checkpoints": stored["state"]}).items():
        batch_state.replay.arrays[name][...] = rows
    batch_state.failed[...] = stored["failed"]
    for sim, message in stored["errors"].items():
        batch_state.messages[sim] = message.encode()
    for columns, name in ((batch_state.parameters, "parameters"), (batch_state.outputs, "outputs")):
        for field, rows in stored[name].items():
            added = columns.add(field)
            if rows is not None:
                added[...] = rows
    for sim, texture, texels in stored.get("textures", ()):
        batch_state.textures.put(sim, texture, texels)
    pairs = zip(batch_state.own_data or (), stored["own_data"] or ())
    for sim, (data, original) in enumerate(pairs):
        copy_data(data, batch_state.variants.model_of(sim), original)
