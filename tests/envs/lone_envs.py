"""Plain environments of one simulation each, to compare a vector environment with."""

import collections
import copy

import mujoco
import numpy as np
from originals import flat, gym_original, suite_original

import mjsim
import mjsim.envs

# Activations and a mocap body, and room for each other feature that has state.
STATEFUL = """
<mujoco>
  <option timestep=".01">{flags}</option>
  {extension}
  <worldbody>
    <light pos="0 -1 3" dir="0 .3 -1"/><camera pos="0 -1.5 .8" xyaxes="1 0 0 0 .4 1"/>
    <geom type="plane" size="2 2 .1"/>
    <body mocap="true" pos=".4 0 .1"><geom type="box" size=".05 .2 .1"/></body>
    <body pos="0 0 .4">
      <joint name="yaw" damping=".2"/><joint name="pitch" axis="0 1 0" damping=".2"/>
      <geom type="capsule" fromto="0 0 0 .3 0 0" size=".04"/>
    </body>
    <body pos="-.4 0 .0999"><freejoint/><geom size=".1" rgba="1 0 0 1"/></body>
    {things}
  </worldbody>
  <actuator>
    <general joint="pitch" dyntype="filter" dynprm=".05" ctrlrange="-1 1"/>{actuator}
  </actuator>
  <sensor><jointpos joint="pitch" {delay}/></sensor>
</mujoco>
"""
CLOTH = """
<flexcomp name="c" type="grid" count="3 3 1" spacing=".1 .1 .1" pos="-.4 0 .21" dim="2"
          radius=".002" mass=".1">
  {contact}<elasticity young="1e4" poisson="0.2" thickness="1e-3" elastic2d="both"/>
</flexcomp>
"""
PID = """
<extension><plugin plugin="mujoco.pid"><instance name="pid">
  <config key="kp" value="4"/><config key="ki" value="2"/>
</instance></plugin></extension>
"""
FEATURES = {
    "plain": {},
    "plugin": {
        "extension": PID,
        "actuator": '<plugin joint="yaw" plugin="mujoco.pid" instance="pid" actdim="1"/>',
    },
    "sleep": {"flags": '<flag sleep="enable"/>'},
    "history": {"delay": 'delay=".03" nsample="5"'},
    "flex": {"things": CLOTH.format(contact="")},
    "ipc": {"things": CLOTH.format(contact='<contact ipc="true"/>')},
}


def stateful_model(feature):
    text = STATEFUL.format_map(collections.defaultdict(str, FEATURES[feature]))
    if "things" in FEATURES[feature]:
        text = text.replace("<option ", '<option integrator="discrete" ')
    return mjsim.load_model_from_xml(text)


def observed(data):
    """Of a data or a batch. Older releases have no sensor history."""
    names = [name for name in ("qpos", "qvel", "act", "history") if hasattr(mujoco.MjData, name)]
    return np.hstack([getattr(data, name) for name in names])


class Swing(mjsim.envs.Task):
    """Has a mocap body that moves, and ends when the arm is turned far."""

    def __init__(self, feature):
        super().__init__(stateful_model(feature), nsubsteps=3)

    def reset(self, batch, ids, rng):
        batch.qvel[ids, :2] = rng.normal(0, 5, 2)

    def act(self, batch, ids, actions):
        batch.ctrl[ids] = actions
        batch.mocap_pos[ids, 0, 0] -= 0.02 * actions[:, 0]

    def observe(self, batch):
        return observed(batch)

    def reward(self, batch):
        return batch.qpos[:, 1]

    def terminated(self, batch):
        return np.abs(batch.qpos[:, 0]) > 0.4


class LoneSwing:
    def __init__(self, feature):
        self.sim = mjsim.MjSim(stateful_model(feature), nsubsteps=3)
        self.model, self.data = self.sim.model, self.sim.data

    def observe(self):
        return observed(self.data)

    def reset(self, seed):
        if seed is not None:
            self.rng = np.random.default_rng(seed)
        self.sim.reset()
        self.data.qvel[:2] = self.rng.normal(0, 5, 2)
        self.sim.forward()
        return self.observe()

    def step(self, action):
        self.data.mocap_pos[0, 0] -= 0.02 * action[0]
        self.sim.step(action)
        return self.observe(), self.data.qpos[1], abs(self.data.qpos[0]) > 0.4


class LoneGym:
    def __init__(self, name):
        self.env = gym_original(name).unwrapped
        self.model, self.data = self.env.model, self.env.data

    def reset(self, seed):
        return self.env.reset(seed=seed)[0]

    def step(self, action):
        return self.env.step(action)[:3]


class LoneSuite:
    def __init__(self, name):
        self.env = suite_original(name, 0)
        self.model, self.data = self.env.physics.model.ptr, self.env.physics.data.ptr

    def reset(self, seed):
        if seed is not None:
            self.env.task.random.seed(seed)
        return flat(self.env.reset().observation)

    def step(self, action):
        mujoco.mj_step1(self.model, self.data)  # it would use what it computed before an edit
        result = self.env.step(action)
        return flat(result.observation), result.reward, False


class Episodes:
    """Adds the time limit, repeated actions and stacked frames to a lone environment."""

    def __init__(self, lone, max_episode_steps, action_repeat, frame_stack=0, pixels=None):
        self.lone, self.limit, self.repeat = lone, max_episode_steps, action_repeat
        self.stack, self.size = frame_stack, pixels

    def picture(self, size):
        model, data = self.lone.model, self.lone.data
        with mjsim.MjSim(model, copy.copy(data)) as sim:  # a new one knows the latest terrain
            sim.render_context.vopt.flags[mujoco.mjtVisFlag.mjVIS_RANGEFINDER] = False
            return sim.render(*size, camera_id=0)

    def observe(self, state):
        if self.size is None:
            return state
        frame = self.picture(self.size)
        self.frames = [*self.frames[1:], frame] if self.steps else [frame] * self.stack
        return {"state": state, "pixels": np.concatenate(self.frames, axis=2)}

    def reset(self, seed=None):
        self.steps, self.over = 0, False
        return self.observe(self.lone.reset(seed))

    def step(self, action, mode):
        """Returns the observation, reward, terminated, truncated and final observation."""
        if self.over:
            return self.reset(), 0, False, False, None
        total = 0
        for _ in range(self.repeat):
            state, reward, terminated = self.lone.step(action)
            self.steps, total = self.steps + 1, total + reward
            truncated = self.steps >= self.limit
            if terminated or truncated:
                self.over = True
                break
        observation = self.observe(state)
        if self.over and mode == "SameStep":
            return self.reset(), total, terminated, truncated, observation
        return observation, total, terminated, truncated, None
