"""Finds the ids and addresses that an edit has left pointing outside a model.

MuJoCo follows them unchecked. Textures, meshes and height fields are checked by the back ends.
Bounding trees are not: they are as large as the meshes, and only rays and collisions follow them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import mujoco
import numpy as np

from mjsim._core.watch import Watch

SHARED = -1  # stands for the simulation in a fault of the model that all have in common
_ANY = 2**31


class _Fields:
    """A model whose expanded fields have a leading axis."""

    def __init__(self, model: mujoco.MjModel, expanded: Mapping[str, Any]) -> None:
        self._model = model
        vars(self).update(expanded)

    def __getattr__(self, name: str) -> Any:
        # Not through compat's subclass, which has other layouts, and None for an empty array.
        return getattr(mujoco.MjModel, name).__get__(self._model)


class Rule(NamedTuple):
    field: str
    bounds: Callable[[Any], tuple[Any, Any]]  # the lowest value, and one past the highest
    depends: tuple[str, ...] = ()  # the other fields that `bounds` reads


def _ids(count: str, fields: str, low: int = 0) -> list[Rule]:
    known = fields.split() if hasattr(mujoco.MjModel, count) else []  # to this release
    return [Rule(field, lambda m: (low, getattr(m, count))) for field in known]


def _span(address: str, number: str, total: str) -> list[Rule]:
    if not all(hasattr(mujoco.MjModel, name) for name in (address, number, total)):
        return []

    def bounds(m: Any) -> tuple[Any, Any]:
        used = getattr(m, number).astype(np.int64)
        return np.where(used > 0, 0, -_ANY), np.where(used > 0, getattr(m, total) - used + 1, _ANY)

    return [Rule(number, lambda m: (0, getattr(m, total) + 1)), Rule(address, bounds, (number,))]


def _by_kind(m: Any, kinds: Any, enum: Any, counts: dict[str, str], other: Any = _ANY) -> Any:
    """Returns, for each of `kinds`, how many things of the sort that it refers to there are."""
    ends = np.broadcast_to(other, np.shape(kinds)).astype(np.int64)
    for name, value in enum.__members__.items():
        if (count := counts.get(name.partition("_")[2])) is not None:
            ends[kinds == int(value)] = getattr(m, count)
    return ends


def _typed(field: str, kind: str, enum: Any, counts: dict[str, str], low: int = 0) -> Rule:
    """A field of ids whose meaning another field gives."""

    def bounds(m: Any) -> tuple[Any, Any]:
        ends = _by_kind(m, getattr(m, kind), enum, counts)
        return np.where(ends < _ANY, low, -_ANY), ends

    return Rule(field, bounds, (kind,))


def _colliding_asset(m: Any) -> tuple[Any, Any]:
    ends = _by_kind(m, m.geom_type, mujoco.mjtGeom, _ASSETS)
    paired = np.isin(np.arange(m.ngeom), [*np.ravel(m.pair_geom1), *np.ravel(m.pair_geom2)])
    collides = (m.geom_contype != 0) | (m.geom_conaffinity != 0) | paired
    return np.where(ends < _ANY, collides - 1, -_ANY), ends


def _equality(field: str) -> Rule:
    def bounds(m: Any) -> tuple[Any, Any]:
        objects = getattr(m, "eq_objtype", np.zeros_like(m.eq_type))
        ends = _by_kind(m, objects, mujoco.mjtObj, _OBJECTS, m.nbody)
        ends = _by_kind(m, m.eq_type, mujoco.mjtEq, _OBJECTS, ends)
        lone = _by_kind(m, m.eq_type, mujoco.mjtEq, dict.fromkeys(("CONNECT", "WELD"), "nbody"))
        return np.where((lone == _ANY) & (field == "eq_obj2id"), -1, 0), ends

    return Rule(field, bounds)


def _transmission(m: Any) -> tuple[Any, Any]:
    ends = _by_kind(m, m.actuator_trntype, mujoco.mjtTrn, _OBJECTS)
    crank = m.actuator_trntype == int(mujoco.mjtTrn.mjTRN_SLIDERCRANK)
    low = np.stack([np.zeros_like(ends), crank - 1], -1)
    return low, np.stack([ends, np.maximum(ends, m.nsite)], -1)


_ASSETS = {"MESH": "nmesh", "SDF": "nmesh", "HFIELD": "nhfield"}
_OBJECTS = {
    **dict.fromkeys(("BODY", "XBODY"), "nbody"),
    **dict.fromkeys(("JOINT", "JOINTINPARENT"), "njnt"),
    **dict.fromkeys(("GEOM", "SPHERE", "CYLINDER"), "ngeom"),
    **dict.fromkeys(("SITE", "SLIDERCRANK"), "nsite"),
    "CAMERA": "ncam",
    "TENDON": "ntendon",
    "FLEX": "nflex",
    "ACTUATOR": "nactuator" if hasattr(mujoco.MjModel, "nactuator") else "nu",
}
_SHAPES = int(mujoco.mjtGeom.mjNGEOMTYPES)

_COMMON = [
    *_ids("nbody", "body_parentid body_rootid body_weldid jnt_bodyid dof_bodyid geom_bodyid"),
    *_ids("nbody", "site_bodyid cam_bodyid light_bodyid flex_nodebodyid"),
    *_ids("nbody", "cam_targetbodyid light_targetbodyid flex_vertbodyid", -1),
    *_ids("nmocap", "body_mocapid", -1),
    *_ids("nq", "jnt_qposadr"),
    *_ids("nv", "jnt_dofadr"),
    *_ids("nv", "dof_parentid", -1),
    *_ids("nflexvert", "flex_edge flex_elem flex_shell"),
    *_span("body_jntadr", "body_jntnum", "njnt"),
    *_span("body_dofadr", "body_dofnum", "nv"),
    *_span("body_geomadr", "body_geomnum", "ngeom"),
    *_span("tendon_adr", "tendon_num", "nwrap"),
    *_span("flex_vertadr", "flex_vertnum", "nflexvert"),
    *_span("flex_edgeadr", "flex_edgenum", "nflexedge"),
    *_span("flex_elemadr", "flex_elemnum", "nflexelem"),
    Rule("jnt_type", lambda m: (0, len(mujoco.mjtJoint.__members__))),
    _typed("wrap_objid", "wrap_type", mujoco.mjtWrap, _OBJECTS),
    *map(_equality, ("eq_obj1id", "eq_obj2id")),
    Rule("actuator_trnid", _transmission),
    _typed("sensor_objid", "sensor_objtype", mujoco.mjtObj, _OBJECTS),
    _typed("sensor_refid", "sensor_reftype", mujoco.mjtObj, _OBJECTS, -1),
    *_ids("nv", "ten_J_colind flexedge_J_colind"),
]
STEPPING = [
    *_COMMON,
    *_ids("ngeom", "pair_geom1 pair_geom2"),
    *_ids("ntree", "body_treeid tendon_treeid", -1),
    *_ids(_OBJECTS["ACTUATOR"], "jnt_actuatorid tendon_actuatorid", -2),  # -2 is for several
    *(Rule(field, lambda m: (1, 7)) for field in ("geom_condim", "flex_condim", "pair_dim")),
    Rule("geom_type", lambda m: (0, _SHAPES)),
    Rule("geom_dataid", _colliding_asset, ("geom_type", "geom_contype", "geom_conaffinity")),
    *_ids("nmat", "geom_matid", -1),  # rays pass through what is transparent
]
DRAWING = [
    *_COMMON,
    *_ids("nmat", "geom_matid site_matid tendon_matid skin_matid flex_matid", -1),
    *_ids("ntex", "mat_texid light_texid", -1),
    *_ids("nbody", "skin_bonebodyid"),
    *_ids("nskinvert", "skin_bonevertid skin_face"),
    *_span("skin_vertadr", "skin_vertnum", "nskinvert"),
    *_span("skin_faceadr", "skin_facenum", "nskinface"),
    *_span("skin_boneadr", "skin_bonenum", "nskinbone"),
    *_span("skin_bonevertadr", "skin_bonevertnum", "nskinbonevert"),
    *_span("flex_bvhadr", "flex_bvhnum", "nbvh"),
    *_span("mesh_bvhadr", "mesh_bvhnum", "nbvh"),
    *_span("body_bvhadr", "body_bvhnum", "nbvh"),
    *_span("flexedge_J_rowadr", "flexedge_J_rownnz", "nJfe"),
    *_span("ten_J_rowadr", "ten_J_rownnz", "nJten"),
    *_span("sensor_adr", "sensor_dim", "nsensordata"),
    *_span("actuator_ctrladr", "actuator_ctrlnum", "nu"),
    *_span("flex_elemdataadr", "flex_elemnum", "nflexelemdata"),
    *_span("flex_shelldataadr", "flex_shellnum", "nflexshelldata"),
    *_ids("nflextexcoord", "flex_texcoordadr", -1),
    *_ids("nplastic", "tendon_plasticadr flex_plasticadr jnt_plasticadr", -1),
    *_ids("nnames", " ".join(name for name in dir(mujoco.MjModel) if name.startswith("name_"))),
    Rule("flex_dim", lambda m: (1, 4)),
    _typed("geom_dataid", "geom_type", mujoco.mjtGeom, _ASSETS, -1),
    _typed("site_dataid", "site_type", mujoco.mjtGeom, _ASSETS, -1),
]


def _broken(rule: Rule, fields: _Fields, axes: int, ids: Any) -> Iterator[tuple[int, str]]:
    """Yields each simulation that breaks the rule.

    The model's own field has `axes` axes, and an expanded one a row for each of `ids`.
    """
    values, low, end = np.broadcast_arrays(getattr(fields, rule.field), *rule.bounds(fields))
    wrong = (values < low) | (values >= end)
    if values.ndim == axes:
        values, low, end, wrong = values[None], low[None], end[None], wrong[None]
        sims = [SHARED] if wrong.any() else []
    else:
        sims = np.flatnonzero(wrong.reshape(len(wrong), -1).any(axis=1)).tolist()
    for sim in sims:
        index = np.argwhere(wrong[sim])[0].tolist()
        place = (sim, *index)
        allowed = f"must be within {low[place]}..{int(end[place]) - 1}"
        if low[place] >= end[place]:
            allowed = "there is nothing for it to refer to"
        name = f"model.{rule.field}{index}"
        if sim != SHARED:
            sim = int(ids[sim])
            name = f"{rule.field}{index} of simulation {sim}"
        yield sim, f"{name} is {values[place]}, but {allowed}. Check the edits to it."


def concerning(rules: list[Rule], names: Iterable[str]) -> list[Rule]:
    """Returns the rules that read one of these fields."""
    return [rule for rule in rules if not {rule.field, *rule.depends}.isdisjoint(names)]


def fields_read(rules: list[Rule]) -> set[str]:
    return {name for rule in rules for name in (rule.field, *rule.depends)}


class References(Watch):
    """Applies the rules again to whatever has changed in a model.

    `faults` has a message for SHARED, or for each simulation that breaks a rule. A batch gives its
    `expanded` fields, and calls `check_rows` when they change.
    """

    def __init__(
        self, model: mujoco.MjModel, rules: list[Rule], expanded: Mapping[str, Any] | None = None
    ) -> None:
        own = _Fields(model, {})
        self._model, self._expanded = model, expanded or {}
        self._rules = [rule for rule in rules if np.size(getattr(own, rule.field, ()))]
        self._found: dict[Rule, dict[int, str]] = {rule: {} for rule in self._rules}
        self.sims = np.zeros(0, np.int32)
        self.faults: dict[int, str] = {}
        names = fields_read(self._rules) - self._expanded.keys()
        super().__init__({name: getattr(own, name) for name in names})

    def check_rows(self, sims: Any, names: Iterable[str]) -> None:
        """Checks these expanded fields in `sims`, the simulations that have this model."""
        self.sims = sims
        self.on_change(set(names))

    def on_change(self, names: set[str]) -> None:
        if not (rules := concerning(self._rules, names)):
            return
        own = _Fields(self._model, {})
        rows = _Fields(
            self._model, {name: rows[self.sims] for name, rows in self._expanded.items()}
        )
        for rule in rules:
            self._found[rule] = dict(_broken(rule, rows, getattr(own, rule.field).ndim, self.sims))
        found = reversed(self._found.values())
        self.faults = {sim: text for part in found for sim, text in part.items()}
