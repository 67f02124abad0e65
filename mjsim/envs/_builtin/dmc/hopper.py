"""Stand or hop on one planar leg."""

from mjsim.envs._builtin.dmc.entry import Entry

TASKS = {
    "hopper-stand": Entry("hopper", 20, 0.02, {"speed": 0}),
    "hopper-hop": Entry("hopper", 20, 0.02, {"speed": 2}),
}
