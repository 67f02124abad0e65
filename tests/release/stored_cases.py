"""A pickle of every picklable public type, with what it does next.

`python tests/release/stored_cases.py FOLDER` writes them with the mjsim that is installed. Pickles
name this module and its tasks, so none of them may be renamed.
"""

import functools
import importlib
import lzma
import pickle
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

import gymnasium
import mujoco
import numpy as np
from public_names import public_objects

import mjsim
import mjsim.compat
import mjsim.envs

SCENE = """
<mujoco>
  <option timestep=".004">{flags}</option>
  <worldbody>
    <light pos="1 -1 3" dir="-1 1 -3"/>
    <camera name="front" pos="0 -1.2 .8" xyaxes="1 0 0 0 .5 .8"/>
    <camera name="top" pos="0 0 1.5"/>
    <geom type="plane" size="1 1 .1" rgba=".4 .6 .4 1"/>
    <geom name="hidden" type="box" pos=".3 .3 .1" size=".1 .1 .1" group="3" rgba="1 0 1 1"/>
    <body mocap="true" pos="-.3 .3 .1"><geom size=".08"/></body>
    <body name="box" pos=".2 -.3 .12"><freejoint/>
      <geom name="box" type="box" size=".1 .1 .1" rgba="1 .3 .2 1"/></body>
    <body pos="-.3 0 .06"><joint name="arm" damping=".1"/>
      <geom type="capsule" size=".04" fromto="0 0 0 .3 0 0" rgba=".2 .3 1 1"/></body>
  </worldbody>
  <actuator><general joint="arm" dyntype="filter" dynprm=".1" ctrlrange="-1 1"/></actuator>
  <sensor><jointpos joint="arm"/></sensor>
</mujoco>
"""
SLEEP = '<flag sleep="enable"/>'
CLOTH = """
<mujoco><option integrator="discrete" timestep=".005"/><worldbody>
  <geom type="plane" size="1 1 .1"/><geom size=".06"/>
  <flexcomp name="c" type="grid" count="3 3 1" spacing=".05 .05 .05" pos="0 0 .07" dim="2"
            radius=".002" mass=".1">
    <contact ipc="true"/><elasticity young="1e4" poisson="0.2" thickness="1e-3" elastic2d="both"/>
  </flexcomp>
</worldbody></mujoco>
"""
TEXTURED = """
<mujoco>
  <option timestep="{timestep}">{flags}</option>
  <asset>
    <texture name="sky" type="skybox" builtin="gradient" rgb1=".3 .5 .8" width="4" height="4"/>
    <texture name="tiles" type="2d" builtin="checker" width="4" height="4" rgb1=".6 .3 .2"
             colorspace="sRGB"/>
    <material name="tiles" texture="tiles" texrepeat="2.5 2.5" reflectance=".2"/>
    <mesh name="gem" vertex="0 0 .2  .2 0 0  -.1 .2 0  -.1 -.2 0  {corner}"/>
  </asset>
  <worldbody>
    <light pos="1 -1 3" dir="-1 1 -3"/>
    <camera name="front" pos="0 -1.2 .5" xyaxes="1 0 0 0 .2 1"/>
    <camera name="top" pos="0 0 1.5"/>
    <geom type="plane" size="1 1 .1" material="tiles"/>
    <body name="gem" pos=".2 -.3 .25"><freejoint/><geom type="mesh" mesh="gem"/></body>
    <body pos="-.3 0 .06"><joint name="arm" damping=".1"/>
      <geom type="capsule" size=".04" fromto="0 0 0 .2 0 0" rgba=".2 .3 1 1"/></body>
  </worldbody>
  <actuator><motor joint="arm" ctrlrange="-1 1"/></actuator>
  <sensor><jointpos joint="arm"/></sensor>
</mujoco>
"""
PLUGIN = """
<mujoco>
  <extension><plugin plugin="mujoco.pid">
    <instance name="pid"><config key="kp" value="4"/><config key="ki" value="1"/></instance>
  </plugin></extension>
  <worldbody><body><joint name="j" damping=".1"/><geom size=".1" pos=".2 0 0"/></body></worldbody>
  <actuator><plugin joint="j" plugin="mujoco.pid" instance="pid" actdim="1"/></actuator>
</mujoco>
"""
LOOK = "3.2.3"
OLD_MODEL = """
<mujoco><option collision="all"/><size nuserdata="1"/><worldbody>
  <body><joint name="j"/><geom size=".1" pos=".2 0 0"/></body>
</worldbody></mujoco>
"""
SIZE = 32, 24
CASES = {}


def case(go_on):
    """Registers a maker of an object. `go_on` takes that object, and returns what it does next."""
    return lambda make: CASES.setdefault(make.__name__, (make, go_on))


def scene(flags=""):
    return mjsim.load_model_from_xml(SCENE.format(flags=flags))


def variants(flags=""):
    corners = {0.004: "", 0.003: "0 0 -.1", 0.005: "0 0 -.2  .2 .2 .1"}
    texts = [TEXTURED.format(timestep=t, corner=c, flags=flags) for t, c in corners.items()]
    return [mjsim.load_model_from_xml(text) for text in texts]


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)


def drive(sim, steps, *count):
    for step in range(steps):
        sim.step(np.full((*count, sim.model.nu), np.sin(step)))


def with_settings(context):
    context.cam.azimuth, context.cam.distance = 50, 1.5
    context.vopt.geomgroup[3] = 1
    context.vopt.flags[mujoco.mjtVisFlag.mjVIS_JOINT] = 1
    context.vopt.flags[mujoco.mjtVisFlag.mjVIS_TENDON] = 0
    context.shadows = False
    context.flags[mujoco.mjtRndFlag.mjRND_HAZE] = 0


def settings(context):
    def by_name(flags, kind):
        members = kind.__members__.items()
        return {name: flags[int(bit)] for name, bit in members if int(bit) < len(flags)}

    return {
        **by_name(context.flags, mujoco.mjtRndFlag),
        **by_name(context.vopt.flags, mujoco.mjtVisFlag),
        "geomgroup": context.vopt.geomgroup.copy(),
        "camera": [context.cam.azimuth, context.cam.distance, *context.cam.lookat],
    }


# States and sims


def used_sim(flags=""):
    sim = mjsim.MjSim(scene(flags), nsubsteps=3)
    sim.data.mocap_pos[0, 0], sim.data.qfrc_applied[-1] = -0.35, 0.01
    drive(sim, 150)
    assert not flags or (sim.data.tree_asleep >= 0).any()
    return sim


def replay(state, flags=""):
    sim = mjsim.MjSim(scene(flags), nsubsteps=3)
    sim.set_state(state)
    drive(sim, 20)
    return state.flatten(), sim.get_state().flatten(), sim.data.tree_asleep


@case(replay)
def state():
    return used_sim().get_state()


@case(functools.partial(replay, flags=SLEEP))
def state_asleep():
    return used_sim(SLEEP).get_state()


def sim_goes_on(sim):
    seen = [vars(sim), sim.nsubsteps, sim.backend, settings(sim.render_context)]
    for _ in range(2):
        drive(sim, 20)
        seen += [sim.get_state().flatten(), sim.data.tree_asleep.copy(), sim.render(*SIZE)]
        sim.reset()
    return seen


@case(sim_goes_on)
def sim():
    sim = used_sim()
    sim.model.body("box").mass *= 3
    sim.model.geom("box").rgba = 1, 1, 0, 1
    sim.note = "kept"
    with_settings(sim.render_context)
    return sim


@case(sim_goes_on)
def sim_asleep():
    return used_sim(SLEEP)


@case(sim_goes_on)
def sim_with_ipc():
    sim = mjsim.MjSim(mjsim.load_model_from_xml(CLOTH))
    drive(sim, 15)
    return sim


@case(sim_goes_on)
def sim_with_plugin():
    sim = mjsim.MjSim(mjsim.load_model_from_xml(PLUGIN))
    drive(sim, 15)
    return sim


@case(lambda sim: (sim.look, sim_goes_on(sim)))
def sim_with_look():
    sim = mjsim.MjSim(variants()[0], look=LOOK)
    drive(sim, 15)
    with_settings(sim.render_context)
    return sim


# Batches


def batch_goes_on(batch):
    seen = [vars(batch), batch.nsubsteps, settings(batch.render_context), batch.xpos.copy()]
    seen += [batch.failed.copy(), sorted(batch.errors)]
    for _ in range(2):
        drive(batch, 20, len(batch))
        seen += [batch.qpos.copy(), batch.qvel.copy(), batch.sensordata.copy(), batch.render(*SIZE)]
        batch.reset()
    return seen


@case(batch_goes_on)
def batch():
    batch = mjsim.MjSimBatch(scene(), 3, nsubsteps=2, threads=2)
    batch.expand("body_mass")[:, 3] *= 1, 2, 3
    batch.expand("geom_rgba")[1, 3] = 0, 1, 1, 1
    batch.expand("body_parentid")  # structure, in rows that equal the model's
    batch.set_const()
    assert batch.xpos.shape and batch.sensordata.shape
    drive(batch, 30, 3)
    batch.qvel[2] = 1e30
    drive(batch, 1, 3)
    assert batch.failed[2]
    batch.note = "kept"
    with_settings(batch.render_context)
    return batch


@case(batch_goes_on)
def batch_asleep():
    batch = mjsim.MjSimBatch(scene(SLEEP), 2, nsubsteps=3)
    assert batch.xpos.shape and batch.sensordata.shape
    drive(batch, 150, 2)
    return batch


def variants_go_on(batch):
    seen = [batch.look, batch.variant.copy(), batch_goes_on(batch)]
    batch.set_variant(len(batch.models) - 1, [0])
    return seen, batch_goes_on(batch)


def used_batch(models, count, **options):
    batch = mjsim.MjSimBatch(models, count, nsubsteps=2, **options)
    assert batch.xpos.shape and batch.sensordata.shape
    batch.set_variant(len(batch.models) - 1, [1])
    batch.set_texture("tiles", noise(2, 4, 4), [0, 2])
    batch.set_texture("sky", noise(24, 4), [1])
    drive(batch, 30, count)
    return batch


@case(variants_go_on)
def batch_of_variants():
    batch = used_batch(variants(), 4, look=LOOK)
    batch.expand("body_mass")[:, 2] *= 1, 2, 3, 4
    batch.set_const()
    return batch


@case(variants_go_on)
def batch_of_variants_asleep():
    batch = used_batch(variants(SLEEP), 4)
    drive(batch, 300, 4)
    assert (batch.tree_asleep >= 0).any()
    return batch


@case(variants_go_on)
def batch_with_textures():
    return used_batch(variants()[0], 3)


@case(variants_go_on)
def batch_with_tex_data():
    batch = used_batch(variants()[0], 3)
    batch.expand("tex_data")[1, -48:] = 200
    return batch


# Plain values


@case(lambda found: (found._asdict(), mjsim.depth_to_points(np.ones(SIZE[::-1]), found)))
def camera_matrices():
    return used_sim().render_context.camera_matrices(*SIZE, camera_name="front")


@case(lambda errors: [(type(e) is getattr(mjsim, type(e).__name__), e.args) for e in errors])
def exceptions():
    return mjsim.MujocoException("diverged"), mjsim.MujocoWarning("full")


def are_todays(objects):
    def today(name):
        module, _, attribute = name.rpartition(".")
        return getattr(importlib.import_module(module), attribute)

    return {name: found is today(name) for name, found in objects.items()}


@case(are_todays)
def classes_and_functions():
    """These are stored by their modules' names, as in a factory of environments."""
    return {name: found for name, found in public_objects().items() if callable(found)}


# Environments


class Push(mjsim.envs.Task):
    def __init__(self):
        super().__init__(scene(), nsubsteps=2, max_episode_steps=8)
        self.resets = 0

    def reset(self, batch, ids, rng):
        self.resets += len(ids)
        batch.qpos[ids, -1] = rng.uniform(-1, 1)
        batch.expand("geom_rgba")[ids, 3, :3] = rng.uniform(size=3)

    def observe(self, batch):
        return {"arm": batch.sensordata, "box": batch.xpos[:, 2]}

    def reward(self, batch):
        return batch.qvel[:, -1]

    def info(self, batch):
        return {"resets": np.full(len(batch), self.resets)}


class Sort(Push):
    def __init__(self):
        first, second, _ = variants()
        second.opt.timestep = first.opt.timestep
        mjsim.envs.Task.__init__(self, [first, second], nsubsteps=2, max_episode_steps=8)
        self.resets = 0

    def reset(self, batch, ids, rng):
        batch.set_variant(rng.integers(2), ids)
        batch.set_texture("tiles", rng.integers(0, 256, (4, 4, 3), np.uint8), ids)
        batch.qpos[ids, -1] = rng.uniform(-1, 1)


def action(space, step):
    if isinstance(space, gymnasium.spaces.Box):
        return np.sin(step + np.arange(np.prod(space.shape))).reshape(space.shape) / 2
    return np.full(space.shape, step % 3)


def without_textures(env):
    """A plain grey compresses, where the suite's sky would take 400 kB."""
    env.batch.model.tex_data[:] = 128


def begun(env):
    without_textures(env.unwrapped)
    env.reset(seed=5)
    for step in range(3):
        env.step(action(env.action_space, step))
    return env


def env_goes_on(env):
    seen = [env.observation_space.shape, env.action_space.shape, env.unwrapped.dt]
    for step in range(12):
        seen.append(result := env.step(action(env.action_space, step)))
        if isinstance(env, gymnasium.Env) and (result[2] or result[3]):
            seen.append(env.reset())
    return seen, env.reset(), env.render() if env.render_mode else None


def environment(name, task, count=None, **options):
    def make():
        made = task if isinstance(task, str) else task()
        if count is None:
            return begun(mjsim.envs.make(made, **options))
        return begun(mjsim.envs.make_vec(made, count, **options))

    CASES[name] = make, env_goes_on


SHORT = {"max_episode_steps": 8}
SHOWN = {"render_mode": "rgb_array", "width": 32, "height": 24}
PENDULUM = "gym/InvertedPendulum-v5"
environment("gym_env", "gym/Reacher-v5", reward_dist_weight=2.0, **SHORT, **SHOWN)
environment("gym_env_discrete", PENDULUM, discrete_actions=3, action_repeat=2, **SHORT)
environment("gym_vector", "gym/Hopper-v5", 2, autoreset_mode="SameStep", **SHORT)
environment("gym_vector_pixels", PENDULUM, 2, pixels=SIZE, grayscale=True, frame_stack=2, **SHORT)
environment("dmc_env", "dmc/point_mass-hard", flatten=False, **SHORT)
environment("dmc_env_pixels", "dmc/pendulum-swingup", pixels=SIZE, state=True, **SHORT)
environment("dmc_env_terrain", "dmc/quadruped-escape", **SHORT)
environment("dmc_vector_discrete", "dmc/cartpole-swingup", 2, discrete_actions=3, **SHORT)
environment("dmc_vector_pixels", "dmc/reacher-easy", 2, pixels=SIZE, frame_stack=3, **SHORT)
environment("task_env", Push, flatten=False, **SHOWN)
environment("task_vector_pixels", Push, 2, pixels=SIZE, cameras=["front", "top"], depth=True)
environment("task_env_of_variants", Sort, look=LOOK, shadows=False, reflections=False, **SHOWN)
environment("task_vector_of_variants", Sort, 3, pixels=SIZE, state=True, frame_stack=2)
environment("task_vector_normals", Push, 2, pixels=SIZE, rgb=False, segmentation=True, normals=True)
environment(
    "task_vector_backgrounds",
    Sort,
    2,
    pixels=SIZE,
    cameras=["front", "top"],
    background=noise(2, 2, *SIZE[::-1]),
    **SHOWN,
)
environment(
    "dmc_env_background",
    "dmc/cartpole-swingup",
    pixels=SIZE,
    background=noise(*SIZE[::-1]),
    look=LOOK,
    **SHORT,
)


@case(env_goes_on)
def wrapped_env():
    return begun(gymnasium.make(PENDULUM, **SHORT))


@case(lambda task: env_goes_on(begun(mjsim.envs.make(task))))
def task():
    return Push()


@case(lambda task: env_goes_on(begun(mjsim.envs.make_vec(task, 2))))
def task_of_variants():
    return Sort()


@case(lambda specs: [env_goes_on(begun(gymnasium.make(spec))) for spec in specs])
def specs():
    return gymnasium.spec(PENDULUM), mjsim.envs.make("gym/Reacher-v5", **SHORT).spec


@case(lambda generators: generators.normal(size=2))
def generators():
    return mjsim.envs.Generators([np.random.default_rng(seed) for seed in (1, 2)])


# Adapters


@case(lambda env: [env.step([np.sin(step)]) for step in range(12)])
def dm_env():
    env = mjsim.envs.make_dm_env("dmc/pendulum-swingup", random=3, **SHORT)
    without_textures(env.env)
    env.reset(), env.step([1])
    return env


@case(lambda envs: [envs.step(np.full((2, 1), np.sin(step))) for step in range(12)])
def sb3():
    envs = mjsim.envs.make_sb3(Push(), 2)
    envs.seed(3), envs.reset(), envs.step(np.ones((2, 1)))
    return envs


@case(lambda envs: [envs.step(np.ones((2, 1))), envs.reset([1]), envs.step(np.ones((2, 1)))])
def tianshou():
    envs = mjsim.envs.make_tianshou(Push(), 2)
    envs.reset(seed=3), envs.step(np.ones((2, 1)))
    return envs


@case(lambda envs: [envs.step_wait(), envs.step(np.ones((2, 1)))])
def sb3_stepping():
    envs = mjsim.envs.make_sb3(Sort(), 2)
    envs.seed(3), envs.reset(), envs.step_async(np.ones((2, 1)))
    return envs


@case(lambda envs: [envs.waiting_id, envs.step(np.ones((1, 1)), [0]), envs.step(None)])
def tianshou_stepping():
    envs = mjsim.envs.make_tianshou(Sort(), 2, wait_num=1)
    envs.reset(seed=3), envs.step(np.ones((2, 1)))
    return envs


# mjsim.compat, whose sims, models and data refuse to be pickled


def old_sim():
    return mjsim.compat.MjSim(mjsim.compat.load_model_from_xml(OLD_MODEL))


def old_replay(state):
    sim = old_sim()
    sim.set_state(state)
    sim.step()
    return state.flatten(), sim.get_state().flatten()


@case(old_replay)
def compat_state():
    sim = old_sim()
    sim.data.qvel[0] = 1
    sim.step()
    return sim.get_state()


@case(lambda changes: [(change._asdict(), str(change)) for change in changes])
def compat_changes():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "old.xml").write_text(OLD_MODEL)
        changes = mjsim.compat.upgrade_model(Path(folder, "old.xml"), Path(folder, "new"))
    assert changes
    return [change._replace(file="old.xml") for change in changes]


@case(lambda found: ([type(each).__name__ for each in found], vars(found[0])))
def compat_others():
    sky = '<texture type="2d" builtin="checker" width="2" height="2" name="t"/>'
    model = mjsim.compat.load_model_from_xml(f"<mujoco><asset>{sky}</asset></mujoco>")
    return (
        mjsim.compat.modder.Texture(model, 0),
        mjsim.compat.GlfwContext(offscreen=True),
        mjsim.compat.ignore_mujoco_warnings(),
    )


def leaves(value, path=""):
    """Returns the arrays, numbers and strings of a nested result, by their paths."""
    if isinstance(value, Mapping):
        parts = value.items()
    elif isinstance(value, list | tuple) or getattr(value, "dtype", None) == np.dtype(object):
        parts = enumerate(value)
    else:
        return {} if value is None else {path: np.array(value)}
    return {k: v for key, part in parts for k, v in leaves(part, f"{path}/{key}").items()}


def read(file):
    """Returns a case's pickle, and the leaves of what it did next."""
    return pickle.loads(lzma.decompress(file.read_bytes()))


def write(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, (make, go_on) in CASES.items():
        stored = pickle.dumps(make())
        expected = leaves(go_on(pickle.loads(stored)))
        (folder / f"{name}.xz").write_bytes(lzma.compress(pickle.dumps((stored, expected))))


if __name__ == "__main__":
    importlib.import_module("stored_cases").write(Path(sys.argv[1]))
