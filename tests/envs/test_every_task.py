"""Each built-in task through two episodes. scripts/sanitize runs this under ASan and UBSan."""

import numpy as np
import pytest

import mjsim.envs


@pytest.mark.parametrize("name", mjsim.envs.NAMES)
def test_one_thread_and_two_give_the_same_finite_episodes(name):
    results = []
    envs = mjsim.envs.make_vec(name, num_envs=2, threads=2, max_episode_steps=2)
    for ids in ([[0, 1]], [[0], [1]]):  # a call for one environment stays on the caller's thread
        envs.reset(seed=0)
        envs.action_space.seed(0)
        for _ in range(4):
            actions = envs.action_space.sample()
            rows = [envs.step(actions[part], ids=part)[0] for part in ids]
        results.append(np.concatenate(rows))
    envs.close()
    assert np.array_equal(*results) and np.isfinite(results[0]).all()
