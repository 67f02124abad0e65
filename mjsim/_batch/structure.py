"""Which fields of the model a batch's simulations must have in common."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from mjsim._core.watch import Watch

# What lays out memory, and the assets that renderers and colliders preprocess.
NOT_EXPANDED = re.compile(
    r"mesh_|skin_|tex_(?!data)|hfield_n|names|paths|plugin|text_|opt.enableflags|.*(adr|num|nnz)$"
)
# What those layouts were derived from. It may be expanded, so long as the rows stay the model's.
_STRUCTURE = re.compile(
    r"body_(parent|root|weld|mocap)id|jnt_(type|bodyid)|dof_\w+id|geom_bodyid|\w+_plugin"
    r"|[A-Z]_(colind|diag)|map\w+|(bvh|oct)_(depth|child|nodeid)|cap_tendonid"
    r"|flex_(dim|interp|\w+bodyid|vertcell|vertnode|edge(flap)?|elem(texcoord|edge|layer)?|shell)"
    r"|(eq|tendon|wrap|sensor)_(|obj|ref)type|actuator_(trntype|ctrlspec|history)"
    r"|sensor_(dim|history)|(numeric|tuple)_size"
)


class Structure(Watch):
    """`fault` names an expanded field whose rows have left the model's structure, or is None."""

    def __init__(self, variants: Any, expanded: Mapping[str, Any]) -> None:
        self._variants = variants
        self._pairs = {
            name: (rows, [getattr(model, name) for model in variants.models])
            for name, rows in expanded.items()
            if _STRUCTURE.fullmatch(name)
        }
        self.fault: str | None = None
        super().__init__(
            {
                (name, i): array
                for name, (rows, shared) in self._pairs.items()
                for i, array in enumerate([rows, *shared])
            }
        )

    def on_change(self, names: set[Any]) -> None:
        self.fault, assignment = None, self._variants.assignment
        for name, (rows, shared) in self._pairs.items():
            if len(differing := np.argwhere(rows != np.array(shared)[assignment])):
                sim = differing[0, 0]
                remedy = f"[:] = batch.model.{name}"
                if len(shared) > 1:
                    remedy = f"[{sim}] = batch.models[{assignment[sim]}].{name}"
                self.fault = (
                    f"Simulation {sim} has its own {name}, but all simulations share the model's "
                    f"structure. Put it back: batch.expand({name!r}){remedy}"
                )
