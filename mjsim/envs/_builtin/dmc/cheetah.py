"""Run with a planar cheetah."""

from mjsim.envs._builtin.dmc.entry import Entry

TASKS = {"cheetah-run": Entry("cheetah", 10)}
