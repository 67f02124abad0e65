"""Right a fish, or swim it to a target."""

from functools import partial

from mjsim.envs._builtin.dmc.entry import Entry

_task = partial(Entry, "fish", 40, 0.04)

TASKS = {
    "fish-upright": _task({"swims": False}, edit_model=(("geom", "target", "rgba", 3, 0),)),
    "fish-swim": _task({"swims": True}, expanded=("geom_pos",)),
}
