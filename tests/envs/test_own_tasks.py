"""A user's own task gets the same vector environment and pixels as a built-in one."""

import copy
import pickle
import signal

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from originals import assert_same, compare_vectors, random_actions

import mjsim
import mjsim.envs

XML = """
<mujoco>
  <option timestep="0.01"/>
  <worldbody>
    <light pos="0 0 2"/>
    <camera pos="0 0 2"/>
    <geom type="plane" size="1 1 .1"/>
    <body name="puck" pos="0 0 .2">
      <joint name="x" type="slide" axis="1 0 0"/><joint name="y" type="slide" axis="0 1 0"/>
      <geom size=".15"/>
    </body>
  </worldbody>
  <actuator>
    <motor joint="x" gear="100" ctrlrange="-1 1"/><motor joint="y" gear="100" ctrlrange="-1 1"/>
  </actuator>
</mujoco>
"""
SUBSTEPS, LIMIT, EDGE = 3, 7, 0.25
SIZE = (24, 20)


class Puck(mjsim.envs.Task):
    def __init__(self):
        super().__init__(mjsim.load_model_from_xml(XML), SUBSTEPS, LIMIT)

    def reset(self, batch, ids, rng):
        batch.qpos[ids] = rng.uniform(-EDGE, EDGE, 2)
        batch.expand("body_mass")[ids, 1] = rng.uniform(5, 10)
        batch.expand("geom_rgba")[ids, 1, :3] = rng.random(3)
        batch.set_const(ids)

    def observe(self, batch):
        return {"where": batch.xpos[:, 1], "speed": batch.qvel}

    def reward(self, batch):
        return -np.abs(batch.xpos[:, 1, 0])

    def terminated(self, batch):
        return np.abs(batch.qpos).max(axis=1) > EDGE

    def info(self, batch):
        return {"mass": batch.expand("body_mass")[:, 1]}


class PlainPuck(gymnasium.Env):
    """The same task, as one would write it on a lone sim."""

    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (5,), np.float64)
    action_space = gymnasium.spaces.Box(-1, 1, (2,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        start = self.np_random.uniform(-EDGE, EDGE, 2)
        mass, colour = self.np_random.uniform(5, 10), " ".join(map(str, self.np_random.random(3)))
        xml = XML.replace('size=".15"', f'size=".15" mass="{mass}" rgba="{colour} 1"')
        self.sim, self.steps = mjsim.MjSim(mjsim.load_model_from_xml(xml), nsubsteps=SUBSTEPS), 0
        self.sim.data.qpos = start
        return self.look()

    def look(self):
        self.sim.forward()
        data = self.sim.data
        return np.concatenate([data.xpos[1], data.qvel]), {"mass": self.sim.model.body_mass[1]}

    def step(self, action):
        self.sim.step(action)
        self.steps += 1
        seen, info = self.look()
        return seen, -abs(seen[0]), np.abs(seen[:2]).max() > EDGE, self.steps == LIMIT, info


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("mode", AutoresetMode)
def test_it_equals_a_plain_environment_under_gymnasiums_vector(mode, threads):
    ours = mjsim.envs.make_vec(Puck(), 8, threads=threads, autoreset_mode=mode)
    theirs = SyncVectorEnv([PlainPuck] * 8, autoreset_mode=mode)
    compare_vectors(ours, theirs, seed=3, steps=40, tolerance=1e-12)


def test_pixels_show_each_episodes_colours_and_stacks_begin_anew():
    ours = mjsim.envs.make_vec(Puck(), 4, threads=2, pixels=SIZE, frame_stack=2)
    theirs = SyncVectorEnv([PlainPuck] * 4)
    last, _ = ours.reset(seed=0)
    theirs.reset(seed=0)
    began = np.zeros(4, bool)
    for actions in random_actions(ours.action_space, 20):
        pixels, _, terminated, truncated, _ = ours.step(actions)
        theirs.step(actions)
        for i, plain in enumerate(theirs.envs):
            frame = plain.sim.render(*SIZE, camera_id=0)
            before = frame if began[i] else last[i, ..., 3:]
            assert np.array_equal(pixels[i], np.dstack([before, frame]))
        last, began = pixels, terminated | truncated


@pytest.mark.parametrize("repeat", [2, 3])
def test_action_repeat(repeat):
    ours, theirs = mjsim.envs.make(Puck(), action_repeat=repeat), PlainPuck()
    for seed in range(6):
        assert_same(ours.reset(seed=seed), theirs.reset(seed=seed), 1e-12)
        over = False
        while not over:
            total = 0
            for _ in range(repeat):
                seen, reward, terminated, truncated, info = theirs.step([1, -0.5])
                total += reward
                if over := terminated or truncated:
                    break
            assert_same(ours.step([1, -0.5]), (seen, total, terminated, truncated, info), 1e-12)


def test_one_divergence_ends_one_episode():
    envs, sound = (mjsim.envs.make_vec(Puck(), 8, pixels=SIZE, state=True) for _ in range(2))
    first, _ = envs.reset(seed=0)
    sound.reset(seed=0)
    envs.batch.qvel[3] = np.nan
    actions, others = np.zeros((8, 2)), np.arange(8) != 3
    seen, rewards, _, truncated, infos = envs.step(actions)
    expected = sound.step(actions)[0]
    for key in ("state", "pixels"):
        assert np.array_equal(seen[key][others], expected[key][others])
        assert np.array_equal(seen[key][3], first[key][3])
    assert rewards[3] == 0
    assert_same((truncated, infos["diverged"]), (~others, ~others))
    assert "diverged" not in envs.step(actions)[4]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_made_mid_episode_goes_on_alike(clone):
    envs = mjsim.envs.make_vec(Puck(), 3, pixels=SIZE, frame_stack=2, state=True)
    envs.reset(seed=0)
    envs.step(np.ones((3, 2)))
    envs.task.model.dof_damping[:] = 5
    other = clone(envs)
    assert other.task.model is other.batch.model is not envs.batch.model
    for actions in random_actions(envs.action_space, 20):
        assert_same(other.step(actions), envs.step(actions))


@pytest.mark.filterwarnings("ignore:.*Box observation space")
@pytest.mark.parametrize("options", [{}, {"flatten": False}, {"pixels": SIZE, "depth": True}])
def test_gymnasiums_checker(options):
    check_env(mjsim.envs.make(Puck(), **options), skip_render_check=True)


def test_the_dm_env_view():
    env = mjsim.envs.make_dm_env(Puck(), random=1)
    steps = [env.step([0, 0]) for _ in range(LIMIT + 2)]
    assert [step.step_type for step in steps] == [0, *[1] * (LIMIT - 1), 2, 0]
    assert list(steps[0].observation) == list(env.observation_spec()) == ["where", "speed"]


class Steered(Puck):
    def __init__(self):
        super().__init__()
        self.action_space = gymnasium.spaces.Box(-np.pi, np.pi, (1,))

    def act(self, batch, ids, actions):
        batch.ctrl[ids] = np.hstack([np.cos(actions), np.sin(actions)])


def test_actions_of_its_own_and_subsets():
    ours, theirs = mjsim.envs.make_vec(Steered(), 4), mjsim.envs.make_vec(Puck(), 4)
    ours.reset(seed=0), theirs.reset(seed=0)
    still = ours.batch.state[[0, 2]]
    expected = theirs.step([[0, 1], [1, 0]], ids=[3, 1])
    assert_same(ours.step([[np.pi / 2], [0]], ids=[3, 1]), expected, 1e-12)
    assert np.array_equal(ours.batch.state[[0, 2]], still)


def changed(**methods):
    return type("Mine", (Puck,), methods)()


@pytest.mark.parametrize(
    ("methods", "error", "message"),
    [
        ({"__init__": lambda self: None}, TypeError, r"super\(\).__init__"),
        ({"observe": mjsim.envs.Task.observe}, NotImplementedError, "Mine must define observe"),
        ({"observe": lambda self, batch: batch.qpos[0]}, ValueError, "each of the 3"),
        ({"observe": lambda self, batch: {"pixels": batch.qpos}}, ValueError, "key 'pixels'"),
        ({"observe": lambda self, b: b.qpos[:, : 1 + b.time.any()]}, ValueError, "same keys"),
        ({"reward": lambda self, batch: None}, ValueError, r"Mine.reward\(\) must return"),
        ({"reward": lambda self, batch: batch.qpos}, ValueError, r"shape \(3,\)"),
        ({"reward": lambda self, batch: [0, 0, np.nan]}, ValueError, "environment 2"),
        ({"info": lambda self, batch: {"name": ["a"] * 3}}, TypeError, r"Mine.info\(\).*numbers"),
    ],
)
def test_mistakes_in_a_task_are_named(methods, error, message):
    with pytest.raises(error, match=message):
        envs = mjsim.envs.make_vec(changed(**methods), 3)
        envs.reset(seed=0)
        envs.step(np.zeros((3, 2)))


def test_a_start_that_raised_is_not_stepped():
    def reset(self, batch, ids, rng):
        if getattr(self, "broken", False):
            raise KeyError("mine")

    env = mjsim.envs.make(changed(reset=reset))
    env.reset()
    env.task.broken = True
    with pytest.raises(KeyError):
        env.reset()
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step([0, 0])
    env.task.broken = False
    env.reset(), env.step([0, 0])
    assert env.batch.time == pytest.approx(env.dt)


def test_keys_may_be_any_kind_of_string():
    task = changed(observe=lambda self, batch: {np.str_("place"): batch.qpos})
    assert list(mjsim.envs.make(task, flatten=False).reset()[0]) == ["place"]


def test_a_signal_handler_that_interrupts_the_task_may_close_but_not_step():
    def handler(*_):
        for call in (envs.reset, envs.render):
            with pytest.raises(RuntimeError, match="busy"):
                call()
        envs.close()

    def act(self, batch, ids, actions):
        if getattr(self, "signals", False):
            self.signals = False
            signal.raise_signal(signal.SIGUSR1)
        batch.ctrl[ids] = actions

    options = {"pixels": (8, 8), "action_repeat": 2, "max_episode_steps": 2}
    envs, twin = (
        mjsim.envs.make_vec(changed(act=act), 2, autoreset_mode="SameStep", **options)
        for _ in range(2)
    )
    envs.reset(seed=0), twin.reset(seed=0)
    envs.task.signals = True
    previous = signal.signal(signal.SIGUSR1, handler)
    try:
        assert_same(envs.step(np.ones((2, 2))), twin.step(np.ones((2, 2))))
    finally:
        signal.signal(signal.SIGUSR1, previous)
    with pytest.raises(RuntimeError, match="closed"):
        envs.reset()
