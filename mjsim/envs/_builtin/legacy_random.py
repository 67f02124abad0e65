"""The random numbers of dm_control, which are those of `numpy.random.RandomState`."""

from __future__ import annotations

from typing import Any

import numpy as np

_STATE: Any = vars(np.random.MT19937)["state"]


class LegacyRandom(np.random.MT19937):
    """MT19937 with a state that `==` can compare, as Gymnasium's checker requires."""

    @property
    def state(self) -> Any:
        state = _STATE.__get__(self)
        state["state"]["key"] = state["state"]["key"].tolist()
        return state

    @state.setter
    def state(self, state: Any) -> None:
        # NumPy checks the class's name, and stored states have its former one.
        if isinstance(state, dict) and state.get("bit_generator") == "Twister":
            state = {**state, "bit_generator": type(self).__name__}
        _STATE.__set__(self, state)

    def __reduce__(self) -> Any:
        return LegacyRandom, (0,), self.state


def legacy_generator(seed: int | None) -> np.random.Generator:
    """Returns a generator with the bits of `RandomState(seed)`."""
    bits = LegacyRandom(seed)
    if seed is not None:
        np.random.RandomState(bits).seed(seed)
    return np.random.Generator(bits)
