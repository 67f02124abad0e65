"""Finds the simulations of a batch whose ids point outside their model."""

from mjsim._core.watch cimport Watch

import numpy as np

from mjsim._core.references import SHARED, References, fields_read


cdef class BatchReferences(Watch):
    """Has `References` for each variant in use, and itself watches the `expanded` fields.

    `faults` has a message for each simulation that breaks a rule, or for SHARED.
    """

    cdef readonly dict faults
    cdef object rules
    cdef object variants
    cdef dict expanded
    cdef dict by_variant  # from its first use
    cdef list in_use
    cdef bint outdated  # whether `faults` is

    def __init__(self, rules, expanded, variants):
        self.rules, self.variants, self.by_variant = rules, variants, {}
        self.expanded = {name: expanded[name] for name in fields_read(rules) & expanded.keys()}
        assignment = {"variant": variants.assignment} if len(variants.models) > 1 else {}
        Watch.__init__(self, {**self.expanded, **assignment})
        self.in_use, self.faults = [], {}
        if not self.count:
            self.on_change(set())

    def on_change(self, names):
        self.outdated = True
        stale = self.expanded if "variant" in names else names
        groups = self.variants.groups(np.arange(len(self.variants.assignment)))
        for variant, sims in groups:
            if variant not in self.by_variant:
                model = self.variants.models[variant]
                self.by_variant[variant] = References(model, self.rules, self.expanded)
            self.by_variant[variant].check_rows(sims, stale)
        self.in_use = [self.by_variant[variant] for variant, _ in groups]

    cdef bint update(self) except -1:
        cdef bint outdated
        Watch.update(self)
        outdated, self.outdated = self.outdated, True  # should it be interrupted
        for references in self.in_use:
            outdated |= (<Watch>references).update()
        if outdated:
            self.faults = self._gather()
        self.outdated = False
        return outdated

    def _gather(self):
        """The fault of one variant among several is a fault of its simulations."""
        faults = {}
        for references in self.in_use:
            if SHARED in references.faults and len(self.variants.models) > 1:
                variant = self.variants.assignment[references.sims[0]]
                text = f"Variant {variant}: {references.faults[SHARED]}"
                faults.update(dict.fromkeys(references.sims.tolist(), text))
            else:
                faults.update(references.faults)
        return faults
