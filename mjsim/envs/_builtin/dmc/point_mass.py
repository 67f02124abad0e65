"""Push a mass to the centre, along known axes or random ones."""

from functools import partial

from mjsim.envs._builtin.dmc.entry import Entry

_task = partial(Entry, "point_mass", 20)

TASKS = {
    "point_mass-easy": _task(settings={"random_gains": False}),
    "point_mass-hard": _task(settings={"random_gains": True}, expanded=("wrap_prm",)),
}
