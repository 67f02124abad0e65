"""Spin a hinged body with a finger, or turn it to a target."""

from mjsim.envs._builtin.dmc.entry import Entry

_SPIN = (
    ("site", "target", "rgba", 3, 0.0),
    ("site", "tip", "rgba", 3, 0.0),
    ("joint", "hinge", "damping", 0, 0.03),
)


def _turn(radius: float) -> Entry:
    target = ("site", "target", "size", 0, radius)
    return Entry("finger-turn", 20, 0.02, expanded=("site_pos",), edit_model=(target,))


TASKS = {
    "finger-spin": Entry("finger-spin", 20, 0.02, edit_model=_SPIN),
    "finger-turn_easy": _turn(0.07),
    "finger-turn_hard": _turn(0.03),
}
