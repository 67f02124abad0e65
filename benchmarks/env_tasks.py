"""Steps a second of one environment of every task, beside its original and bare `mj_step`.

All three play the same episodes, in processor time. Bare `mj_step` runs in C and pays for no
resets. Arguments choose tasks by a part of their name.
"""

import copy
import ctypes
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import env_runs as runs
import mujoco
import numpy as np
from env_runs import print_row

import mjsim
import mjsim.envs

SECONDS, ROUNDS = 1, 7  # at least, for each task


def compile_replay() -> Any:
    package = Path(mujoco.__file__).parent
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(__file__).with_name("replay.c"), Path(folder, "replay.so")
        flags = ["-O2", "-shared", "-fPIC", f"-I{package}/include", f"-o{library}"]
        compiler = os.environ.get("CC", "cc").split()
        subprocess.run([*compiler, *flags, source, *package.glob("libmujoco.*")], check=True)
        replay = ctypes.CDLL(str(library)).replay
    replay.restype = ctypes.c_double
    replay.argtypes = [*[ctypes.c_void_p] * 3, ctypes.c_int, ctypes.c_int]
    return replay


def episodes(env: mjsim.envs.Env, actions: runs.Actions) -> Iterator[tuple[Any, Any]]:
    """Plays a run, and yields the first state and the actions of each episode."""
    done = 0
    while done < len(actions):
        env.reset()
        state, first = env.batch.get_state(0), done
        for action in itertools.islice(actions, first, None):
            done += 1
            if any(env.step(action)[2:4]):
                break
        yield state, np.array(actions[first:done])


def bare_run(replay: Any, env: mjsim.envs.Env, actions: runs.Actions) -> runs.Run:
    """Replays what `env` plays from here on."""
    sim = mjsim.MjSim(copy.copy(env.batch.model))

    def run() -> float:
        seconds = 0.0
        for state, controls in episodes(env, actions):
            env.batch._copy_parameters(0, sim.model)
            sim.set_state(state)
            where = sim.model._address, sim.data._address, controls.ctypes.data
            seconds += replay(*where, len(controls), env.batch.nsubsteps)
            if not np.allclose(sim.data.qpos, env.batch.qpos[0]):
                raise RuntimeError("Bare mj_step did not play the same episode.")
        return len(actions) / seconds

    env.reset(seed=0)
    return run


def main() -> None:
    names = [n for n in mjsim.envs.NAMES if any(part in n for part in sys.argv[1:] or [""])]
    if not names:
        sys.exit(f"No task's name holds that. There are: {', '.join(mjsim.envs.NAMES)}.")
    replay = compile_replay()
    titles = ["mjsim", "Original", "Bare `mj_step`", "Times the original", "Share of bare"]
    runs.print_heading(["Task", *titles])
    ratios = []
    for name in names:
        env = mjsim.envs.make(name)
        actions = runs.random_actions(env.action_space, runs.EPISODE)
        rivals = {
            "mjsim": runs.one_run(env, actions, time.thread_time),
            "original": runs.original_run(name, actions, time.thread_time),
            "bare": bare_run(replay, mjsim.envs.make(name), actions),
        }
        ours, original, bare = runs.race(rivals, SECONDS, ROUNDS).values()
        ratios.append((ours / original, ours / bare))
        print_row(f"`{name}`", ours, original, bare, f"{ours / original:.2f}", f"{ours / bare:.0%}")
    for title, summary in (("Lowest", min), ("Geometric mean", statistics.geometric_mean)):
        times, share = map(summary, zip(*ratios, strict=True))
        print_row(title, "", "", "", f"{times:.2f}", f"{share:.0%}")


if __name__ == "__main__":
    main()
