"""Touch a target with a two-link arm."""

from mjsim.envs._builtin.dmc.entry import Entry


def _task(radius: float) -> Entry:
    target = ("geom", "target", "size", 0, radius)
    return Entry("reacher", 20, expanded=("geom_pos",), edit_model=(target,))


TASKS = {"reacher-easy": _task(0.05), "reacher-hard": _task(0.015)}
