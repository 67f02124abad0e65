"""Stand, walk or run with the simple humanoid or the CMU one."""

from functools import partial

from mjsim.envs._builtin.dmc.entry import Entry

_simple = partial(Entry, "humanoid", 25, 0.025)
_cmu = partial(Entry, "humanoid_CMU", 20, 0.02)

TASKS = {
    "humanoid-stand": _simple({"speed": 0, "pure_state": False}),
    "humanoid-walk": _simple({"speed": 1, "pure_state": False}),
    "humanoid-run": _simple({"speed": 10, "pure_state": False}),
    "humanoid-run_pure_state": _simple({"speed": 10, "pure_state": True}),
    "humanoid_CMU-stand": _cmu({"speed": 0, "pure_state": False}),
    "humanoid_CMU-walk": _cmu({"speed": 1, "pure_state": False}),
    "humanoid_CMU-run": _cmu({"speed": 10, "pure_state": False}),
}
