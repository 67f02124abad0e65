"""Swing up a pendulum whose motor is too weak to lift it."""

from mjsim.envs._builtin.dmc.entry import Entry

TASKS = {"pendulum-swingup": Entry("pendulum", 20)}
