"""Stand, walk or run on two planar legs."""

from mjsim.envs._builtin.dmc.entry import Entry

TASKS = {
    "walker-stand": Entry("walker", 25, 0.025, {"speed": 0}),
    "walker-walk": Entry("walker", 25, 0.025, {"speed": 1}),
    "walker-run": Entry("walker", 25, 0.025, {"speed": 8}),
}
