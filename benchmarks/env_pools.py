"""Steps a second beside envpool and dm_control: one environment, 32, and from pixels."""

import multiprocessing
import os
import statistics
from concurrent.futures import ProcessPoolExecutor

import env_runs as runs
from env_runs import CORES, EPISODE, print_row

import mjsim.envs

CHEETAH = "dmc/cheetah-run"
SECONDS = 8  # for each row


def report(work: str, threads: int, rates: dict[str, float]) -> float:
    ours = rates.pop("mjsim")
    ratio = ours / max(rates.values())
    peers = rates["envpool"], rates.get("dm_control", "")
    print_row(work, threads, ours, *peers, f"{ratio:,.{0 if ratio > 20 else 2}f}")
    return ratio


def one() -> None:
    env = mjsim.envs.make(CHEETAH)
    actions = runs.random_actions(env.action_space, EPISODE)
    rivals = {
        "mjsim": runs.one_run(env, actions),
        "dm_control": runs.original_run(CHEETAH, actions),
        "envpool": runs.vector_run(runs.make_envpool(CHEETAH, 1, 1), [a[None] for a in actions]),
    }
    report(f"1 `{CHEETAH}`", 1, runs.race(rivals, SECONDS))


def many(name: str) -> float:
    ours = runs.make_ours(name, 32, CORES)
    actions = runs.random_actions(ours.action_space, EPISODE)
    rivals = {
        "mjsim": runs.vector_run(ours, actions),
        "envpool": runs.vector_run(runs.make_envpool(name, 32, CORES), actions),
    }
    return report(f"32 `{name}`", CORES, runs.race(rivals, SECONDS))


def pixels(count: int, threads: int) -> None:
    ours = runs.make_ours(CHEETAH, count, threads, pixels=(84, 84))
    view = {"render_width": 84, "render_height": 84, "render_camera_id": 0}
    theirs = runs.make_envpool(CHEETAH, count, threads, from_pixels=True, **view)
    actions = runs.random_actions(ours.action_space, EPISODE)
    # A whole episode would take envpool minutes, so its runs meet no reset.
    rivals = {
        "mjsim": runs.vector_run(ours, actions),
        "envpool": runs.vector_run(theirs, actions[: 40 // count]),
    }
    report(f"{count} `{CHEETAH}`, 84x84 pixels", threads, runs.race(rivals, SECONDS))


def main() -> None:
    runs.print_heading(
        ["Environments", "Threads", "mjsim", "envpool", "dm_control", "Times the faster peer"]
    )
    one()
    mean = statistics.geometric_mean([many(name) for name in runs.ENVPOOL])
    print_row("32, geometric mean", CORES, "", "", "", f"{mean:.2f}")
    if os.environ["MUJOCO_GL"] == "disable":
        os.environ["MUJOCO_GL"] = "egl"
    # envpool draws with the OpenGL that was chosen at import, so this needs a new process.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        list(pool.map(pixels, (1, 8), (1, CORES)))


if __name__ == "__main__":
    main()
