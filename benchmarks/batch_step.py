"""Physics steps a second of `MjSimBatch.step` beside `mujoco.batch`, on the same trajectories."""

import env_runs as runs
import mujoco.batch
import numpy as np
from env_runs import CORES, print_row

import mjsim
import mjsim.envs

SECONDS = 3  # for each row
STEPS = 100


def compare(name: str, count: int, substeps: int, threads: int) -> None:
    envs = runs.make_ours(name, count, 1)
    actions = runs.random_actions(envs.action_space, STEPS)
    ours = mjsim.MjSimBatch(envs.batch.model, count, substeps, threads)
    theirs = mujoco.batch.Batch(envs.batch.model, count, threads)
    controls = theirs.bind("ctrl")

    def play_ours() -> None:
        ours.state[:] = envs.batch.state
        for action in actions:
            ours.step(action)

    def play_theirs() -> None:
        theirs.state[:] = envs.batch.state
        for action in actions:
            controls[:] = action
            theirs.step(nstep=substeps)

    steps = STEPS * count * substeps
    rivals = {"ours": runs.timed(play_ours, steps), "theirs": runs.timed(play_theirs, steps)}
    rate, peer = runs.race(rivals, SECONDS).values()
    if not np.array_equal(ours.state, theirs.state):
        raise RuntimeError("The two batches did not end in the same states.")
    print_row(name[4:].split("-")[0], count, substeps, threads, rate, peer, f"{rate / peer:.2f}")


def main() -> None:
    runs.print_heading(
        ["Model", "Simulations", "Substeps", "Threads", "mjsim", "`mujoco.batch`", "Ratio"]
    )
    for name in ("dmc/cartpole-swingup", "dmc/cheetah-run", "dmc/humanoid-walk"):
        for count, substeps, threads in (
            (8, 1, CORES),
            (256, 1, 1),
            (256, 1, CORES),
            (64, 4, CORES),
        ):
            compare(name, count, substeps, threads)


if __name__ == "__main__":
    main()
