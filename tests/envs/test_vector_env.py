"""Auto-reset, subsets, seeds, actions and failures, from state observations."""

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode
from originals import assert_same, compare_vectors, random_actions

import mjsim
import mjsim.envs


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("name", ["Hopper-v5", "Humanoid-v5"])
def test_autoreset_is_that_of_gymnasium(name, mode, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # where Gymnasium leaves MuJoCo's log
    ours = mjsim.envs.make_vec(f"gym/{name}", 4, autoreset_mode=mode, max_episode_steps=20)
    theirs = gymnasium.make_vec(name, 4, "sync", {"autoreset_mode": mode}, max_episode_steps=20)
    compare_vectors(ours, theirs, seed=5, steps=90, tolerance=1e-9)


def test_stepping_without_an_episode_is_refused():
    envs = mjsim.envs.make_vec("gym/Reacher-v5", 2, autoreset_mode="Disabled", max_episode_steps=1)
    envs.reset(ids=[0])
    with pytest.raises(ResetNeeded, match="Environment 1 has no episode"):
        envs.step(np.zeros((2, 2)))
    envs.step(np.zeros((1, 2)), ids=[0])
    with pytest.raises(ResetNeeded, match="environment 0 is over"):
        envs.step(np.zeros((1, 2)), ids=[0])
    with pytest.raises(ResetNeeded):
        mjsim.envs.make("gym/Reacher-v5").step([0, 0])


def test_the_time_limit_truncates():
    env = mjsim.envs.make("dmc/cheetah-run")
    env.reset(seed=0)
    flags = [env.step(np.zeros(6))[2:4] for _ in range(1000)]
    assert flags == [(False, False)] * 999 + [(False, True)]


@pytest.mark.parametrize("repeat", [2, 3])
@pytest.mark.parametrize("name", ["dmc/cartpole-swingup", "gym/Hopper-v5"])
def test_action_repeat_sums_rewards_and_ends_at_the_same_control_step(name, repeat):
    plain, repeated = mjsim.envs.make(name), mjsim.envs.make(name, action_repeat=repeat)
    for episode in range(3):
        seed = None if episode else 0
        assert_same(repeated.reset(seed=seed), plain.reset(seed=seed))
        for action in random_actions(plain.action_space, 1000, episode):
            total = 0
            for _ in range(repeat):
                observation, reward, terminated, truncated, info = plain.step(action)
                total += reward
                if terminated or truncated:
                    break
            assert_same(repeated.step(action), (observation, total, terminated, truncated, info))
            if terminated or truncated:
                break
        assert terminated or truncated
        assert repeated.batch.time == plain.batch.time


def rollout(name, threads):
    envs = mjsim.envs.make_vec(name, 8, threads=threads, max_episode_steps=4)
    first, _ = envs.reset(seed=100)
    return np.array([first, *(envs.step(a)[0] for a in random_actions(envs.action_space, 14))])


@pytest.mark.parametrize(
    "name", ["dmc/reacher-easy", "dmc/quadruped-escape", "dmc/stacker-stack_2", "gym/Ant-v5"]
)
def test_starts_differ_and_a_seed_repeats_them_on_any_thread_count(name):
    observations = rollout(name, 1)
    assert len({start.tobytes() for starts in observations[::5] for start in starts}) == 24
    for threads in (2, 5):
        assert np.array_equal(rollout(name, threads), observations)
    assert np.array_equal(mjsim.envs.make(name).reset(seed=103)[0], observations[0, 3])


def test_unseeded_environments_differ():
    for name in ("dmc/cartpole-swingup", "gym/Swimmer-v5"):
        starts = [mjsim.envs.make_vec(name, 4).reset()[0] for _ in range(2)]
        assert len(np.unique(np.vstack(starts), axis=0)) == 8


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_subsets_step_and_reset_like_lone_environments(mode):
    options = {"max_episode_steps": 3, "autoreset_mode": mode, "flatten": False}
    envs = mjsim.envs.make_vec("dmc/finger-turn_hard", 5, threads=2, **options)
    lone = [mjsim.envs.make_vec("dmc/finger-turn_hard", 1, **options) for _ in range(5)]
    envs.reset(seed=[9, 8, 7, 6, 5])
    for env, seed in zip(lone, [9, 8, 7, 6, 5], strict=True):
        env.reset(seed=seed)
    rng = np.random.default_rng(0)
    for turn in range(60):
        ids = rng.permutation(5)[: rng.integers(6)]
        actions = rng.uniform(-1, 1, (len(ids), 2))
        if turn % 7 == 6:
            ours, theirs = (
                envs.reset(ids=ids, seed=turn),
                [lone[i].reset(seed=turn + i) for i in ids],
            )
        else:
            ours = envs.step(actions, ids)
            theirs = [lone[i].step([action]) for i, action in zip(ids, actions, strict=True)]
        assert len(ours[0]["velocity"]) == len(ids)
        for row, result in enumerate(theirs):
            assert_same({key: part[row : row + 1] for key, part in ours[0].items()}, result[0])
            assert_same([part[row : row + 1] for part in ours[1:-1]], result[1:-1])
            if "final_obs" in result[-1]:
                assert_same(ours[-1]["final_obs"][row], result[-1]["final_obs"][0])


def test_action_types_give_the_same_result():
    values = np.random.default_rng(0).uniform(-1, 1, (3, 6)).astype(np.float32)
    wide = values.astype(np.float64)
    forms = [values, np.asfortranarray(wide), np.repeat(wide, 2, 1)[:, ::2], wide.astype(">f8")]
    results = []
    for actions in [wide, wide.tolist(), *forms]:
        envs = mjsim.envs.make_vec("gym/HalfCheetah-v5", 3)
        envs.reset(seed=0)
        results.append(envs.step(actions))
        assert_same(results[-1], results[0])


def test_bad_actions_change_nothing():
    envs = mjsim.envs.make_vec("dmc/cheetah-run", 4)
    envs.reset(seed=0)
    before = envs.batch.state.copy()
    for shape in [(6,), (4, 5), (3, 6), (4, 6, 1), ()]:
        with pytest.raises(ValueError, match=r"shape \(4, 6\)"):
            envs.step(np.zeros(shape))
    for bad in (np.nan, np.inf):
        actions = np.zeros((2, 6))
        actions[1, 4] = bad
        with pytest.raises(ValueError, match="Value 4 of the action for environment 3"):
            envs.step(actions, ids=[0, 3])
    assert np.array_equal(envs.batch.state, before)


@pytest.mark.parametrize("name", ["dmc/walker-walk", "gym/HalfCheetah-v5", "dmc/cartpole-balance"])
@pytest.mark.parametrize("fault", [np.nan, 1e9, 1e30])
def test_one_divergence_ends_one_episode(name, fault, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    envs, sound = (mjsim.envs.make_vec(name, 8, threads=2) for _ in range(2))
    first, _ = envs.reset(seed=0)
    sound.reset(seed=0)
    envs.batch.qvel[3] = fault
    others = np.arange(8) != 3
    for step, actions in enumerate(random_actions(envs.action_space, 3)):
        ours, theirs = envs.step(actions), sound.step(actions)
        assert_same([part[others] for part in ours[:4]], [part[others] for part in theirs[:4]])
        assert np.isfinite(ours[0]).all() and np.isfinite(ours[1]).all()
        if step == 0:
            assert np.array_equal(ours[4]["diverged"], ~others)
            assert (ours[1][3], ours[2][3], ours[3][3]) == (0, False, True)
            assert np.array_equal(ours[0][3], first[3])
            assert "unstable" in envs.batch.errors[3]
        else:
            assert "diverged" not in ours[4] and not envs.batch.failed.any()
    assert not list(tmp_path.iterdir())


def test_an_observation_that_is_not_finite_ends_the_episode():
    env = mjsim.envs.make("dmc/reacher-easy")
    env.reset(seed=0)
    env.batch.expand("geom_pos")[0, env.batch.model.geom("target").id, 0] = np.nan
    observation, _, _, truncated, info = env.step([0, 0])
    assert np.isfinite(observation).all() and truncated and info == {"diverged": True}


def test_a_start_that_cannot_be_found_is_an_error():
    env = mjsim.envs.make("dmc/ball_in_cup-catch")
    env.batch.model.geom_margin[:] = 10
    env.batch.model.bvh_aabb[:, 3:] = 10
    with pytest.raises(mjsim.MujocoException, match="No first pose"):
        env.reset(seed=0)


def test_results_are_the_callers_to_keep():
    envs = mjsim.envs.make_vec("gym/Hopper-v5", 2, autoreset_mode="SameStep", max_episode_steps=3)
    envs.reset(seed=0)
    kept = [envs.step(actions) for actions in random_actions(envs.action_space, 10)]
    envs.reset(seed=0)
    again = [envs.step(actions) for actions in random_actions(envs.action_space, 10)]
    envs.step(np.ones((2, 3)))
    envs.close()
    assert_same(kept, again)
    assert len({result[0].tobytes() for result in kept}) == 10
