"""A contact used to take the larger margin and gap of its two geoms, and now takes their sum."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mjsim._mjcf.tree import Element
from mjsim.compat._upgrade.document import Document, format_numbers
from mjsim.compat._upgrade.inertia import Array

NAMES = ("margin", "gap")
_MAX_KINDS = 1000  # beyond this, comparing all pairs of kinds is slow, and halving must do


class Collider(NamedTuple):
    """What decides whether two geoms can touch."""

    contype: int
    conaffinity: int
    weld: int  # shared by the geoms that move as one


def _shares(values: Sequence[float], colliders: Sequence[Collider]) -> tuple[Array, bool]:
    """Returns for each geom a share, such that two shares add up to the larger of two values.

    Halves do that for equal values. A geom gets another share only if that makes all of its
    contacts exact. Also returns whether every contact is.
    """
    members = defaultdict(list)
    for index, (value, collider) in enumerate(zip(values, colliders)):
        members[value, collider.contype, collider.conaffinity].append(index)
    result = np.array(values, dtype=np.float64) / 2
    if len(set(values)) <= 1 or len(members) > _MAX_KINDS:
        return result, len(set(values)) <= 1

    kinds = sorted(members, reverse=True)
    old = np.array([kind[0] for kind in kinds])
    contype, conaffinity = np.array([[mask & 0xFFFFFFFF for mask in kind[1:]] for kind in kinds]).T
    welds = [{colliders[index].weld for index in members[kind]} for kind in kinds]
    only_weld = np.array([min(weld) if len(weld) == 1 else np.nan for weld in welds])
    touch = (contype[:, None] & conaffinity) != 0
    touch = (touch | touch.T) & (only_weld[:, None] != only_weld)

    wanted, share = np.maximum(old[:, None], old), old / 2
    for i in np.flatnonzero(touch.any(axis=1) & ~touch.diagonal()):
        needed = (wanted[i] - share)[touch[i]]
        if np.ptp(needed) < 1e-15:
            share[i] = needed[0]
    for kind, value in zip(kinds, share):
        result[members[kind]] = value
    return result, bool((abs(share[:, None] + share - wanted)[touch] < 1e-15).all())


def convert(old: Array, colliders: Sequence[Collider]) -> tuple[Array, bool]:
    """Returns today's row of margin and gap for each old one, and whether all are exact."""
    (margins, exact), (gaps, exact_gaps) = (_shares(each.tolist(), colliders) for each in old.T)
    # Force used to start at margin minus gap, and now starts at margin.
    return np.column_stack([margins - gaps, gaps]), exact and exact_gaps


def _colliders(document: Document, geoms: list[Element]) -> list[Collider]:
    moving = {j.parent: index for index, j in enumerate(document.in_world("joint", "freejoint"))}
    welds = (next((moving[b] for b in geom.ancestors() if b in moving), -1) for geom in geoms)
    return [Collider(*document.masks(geom), weld) for geom, weld in zip(geoms, welds)]


def keep_margins(document: Document) -> dict[Element, Array]:
    """Rewrites the margins and gaps, and returns the old two of each geom."""
    geoms = document.in_world("geom")
    old = np.array([[document.numbers(geom, name, "0")[0] for name in NAMES] for geom in geoms])
    if old.any():
        new, exact = convert(old, _colliders(document, geoms))
        for at in map(tuple, np.argwhere(old != new)):
            geom, name = geoms[at[0]], NAMES[at[1]]
            geom.attrs[name] = format_numbers(new[at])
            document.note(geom, f"{name} {old[at]:g} is now {new[at]:g}, since two geoms' add up")
        if not exact:
            document.note(
                document.root,
                "NOT EXACT: some contacts between geoms of unequal margin or gap now take the "
                "mean of the two, where they took the larger",
            )
    for pair in document.root.find("contact", "pair"):
        margin, gap = (document.numbers(pair, name, "0")[0] for name in NAMES)
        if gap:
            pair.attrs["margin"] = format_numbers(margin - gap)
            document.note(pair, f"margin {margin:g} is now {margin - gap:g}, without the gap")
    return dict(zip(geoms, old))
