"""Swing up a double pendulum that is driven at its elbow."""

from mjsim.envs._builtin.dmc.entry import Entry

TASKS = {
    "acrobot-swingup": Entry("acrobot", 10, settings={"sparse": False}),
    "acrobot-swingup_sparse": Entry("acrobot", 10, settings={"sparse": True}),
}
