"""The models of a batch, and which one each simulation has. A plain batch has one variant."""

from libc.stdlib cimport calloc, free

from mjsim._core.engine cimport model_pointer

import numpy as np

from mjsim._batch.matching import require_matching
from mjsim._core import names
from mjsim._core.engine import new_data
from mjsim._core.release.members import sizes_of
from mjsim._stored.state import keeps_hidden_state

cnp.import_array()

MAX_VARIANTS = 1 << 16


def read_models(given):
    """Returns a model, or a list of variants of one scene, as a tuple."""
    models = tuple(given) if isinstance(given, (list, tuple)) else (given,)
    if not 1 <= len(models) <= MAX_VARIANTS:
        raise ValueError(f"A list of variants has 1 to {MAX_VARIANTS:,} models, not {len(models)}.")
    for model in models:
        model_pointer(model)
    require_matching(models)
    return models


def by_variant(assignment, ids):
    """Returns each variant that `ids` have, with the part of them that has it."""
    chosen = assignment[ids]
    return [(variant, ids[chosen == variant]) for variant in sorted(set(chosen.tolist()))]


def hides_state(model):
    return bool(model.nplugin) or keeps_hidden_state(model)


class Datas:
    """A data for each variant, from its first use."""

    def __init__(self, models):
        self.models, self.made = models, {}

    def __len__(self):
        return len(self.models)

    def __getitem__(self, variant):
        if variant not in self.made:
            self.made[variant] = new_data(self.models[variant])
        return self.made[variant]

    def distinct(self, name):
        """Returns the first variant of each shape that a field has."""
        sizes, first = sizes_of(name), {}
        for variant, model in enumerate(self.models):
            first.setdefault(tuple([getattr(model, size) for size in sizes]), variant)
        return first.values()


cdef class Variants:
    def __cinit__(self, tuple models, int sims):
        cdef int variant
        self.models, self.count = models, len(models)
        self.datas = Datas(models)
        self.assignment = np.arange(sims, dtype=np.int32) % np.int32(self.count)
        self.in_use = np.arange(min(sims, self.count), dtype=np.intc)
        self.of = <const int*>cnp.PyArray_DATA(self.assignment)
        self.m = <const mjModel**>calloc(self.count, sizeof(mjModel*))
        self.seen_flags = <int*>calloc(self.count, sizeof(int))
        if not (self.m and self.seen_flags):
            raise MemoryError()
        for variant in range(self.count):
            self.m[variant], self.seen_flags[variant] = model_pointer(models[variant]), -1
        self.hides_state = any(map(hides_state, models))

    def __dealloc__(self):
        free(self.m)
        free(self.seen_flags)

    cdef bint needs_own_data(self) except -1:
        """What is kept outside the state keeps simulations from sharing a data."""
        cdef int i, variant
        cdef const mjModel* m
        if self.hides_state:
            return True
        for i in range(cnp.PyArray_SIZE(self.in_use)):
            variant = (<const int*>cnp.PyArray_DATA(self.in_use))[i]
            m = self.m[variant]
            if m.nflex or m.opt.enableflags != self.seen_flags[variant]:
                if hides_state(self.models[variant]):
                    return True
                self.seen_flags[variant] = m.opt.enableflags
        return False

    def assign(self, ids, chosen):
        self.assignment[ids] = chosen
        self.in_use = np.flatnonzero(np.bincount(self.assignment)).astype(np.intc)

    def model_of(self, sim):
        return self.models[self.assignment[sim]]

    def groups(self, ids):
        return by_variant(self.assignment, ids)

    def read(self, given, int rows):
        """Returns a variant for each of `rows`, given as such or as one for all."""
        chosen = np.asarray(given)
        if chosen.size and chosen.dtype.kind not in "iu":
            raise TypeError(f"A variant is its index in batch.models, not {given!r:.80}.")
        if chosen.shape not in ((), (rows,)):
            raise ValueError(
                f"set_variant needs one variant, or one for each of the {rows} ids, not an array "
                f"of shape {chosen.shape}."
            )
        if (wrong := chosen[(chosen < 0) | (chosen >= self.count)]).size:
            raise ValueError(f"A variant must be between 0 and {self.count - 1}, not {wrong[0]}.")
        return np.full(rows, chosen, np.int32)

    def find(self, str kind, key, chosen):
        """Returns, by variant, the id of an element that all the `chosen` variants must have."""
        found = np.full(self.count, -1, np.int32)
        for variant in np.unique(chosen).tolist() if self.count > 1 else [0]:
            try:
                found[variant] = names.find(self.models[variant], kind, key)
            except ValueError as error:
                if self.count == 1:
                    raise
                raise ValueError(f"Variant {variant}: {error}") from None
        return found

    def require_same_id(self, str kind, key):
        found = self.find(kind, key, np.arange(self.count))
        for variant in np.flatnonzero(found != found[0]):
            raise ValueError(
                f"The {kind} {key!r} has id {found[variant]} in variant {variant}, and id "
                f"{found[0]} in variant 0. Declare it in the same place in each."
            )

    def find_any(self, str kind, key):
        """Returns the ids that an element has in those variants that have it."""
        found, errors = set(), []
        for model in self.models:
            try:
                found.add(names.find(model, kind, key))
            except ValueError as error:
                errors.append(error)
        if not found:
            raise errors[0]
        return found
