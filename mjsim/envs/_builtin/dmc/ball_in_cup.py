"""Catch a ball that hangs on a string from a moving cup."""

from mjsim.envs._builtin.dmc.entry import Entry

TASKS = {"ball_in_cup-catch": Entry("ball_in_cup", 20, 0.02)}
