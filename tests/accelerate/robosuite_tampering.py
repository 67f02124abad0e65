"""Ways in which programs reach into robosuite's step. It runs on Python 3.8 too.

Each takes an environment that was just reset, and a function that sets an attribute for the
episode. What its own code sees goes into `env.log`, which is compared like the rest.
"""

import contextlib
import copy
import sys

import mujoco
import numpy as np


class Refusal(Exception):
    pass


def _arm(env):
    robot = env.robots[-1]
    return (
        robot.part_controllers["right"] if hasattr(robot, "part_controllers") else robot.controller
    )


def _look(env):
    data = env.sim.data
    seen = data.qacc, data.sensordata, data.ctrl, data.qacc_warmstart, _arm(env).joint_pos
    env.log.append(np.concatenate(seen))


def _meddle(env):
    """Reads what a skipped stage would compute, and edits what a kept one depends on."""
    _look(env)
    env.sim.data.qpos[1] += 1e-4 * np.random.random()
    env.sim.model.body_mass[5] *= 1.0001
    _look(env)


def _around(env, function):
    def wrapped(*arguments, **keywords):
        _meddle(env)
        result = function(*arguments, **keywords)
        _meddle(env)
        return result

    return wrapped


def _method(owner, name):
    def patch_instance(env, put):
        put(owner(env), name, _around(env, getattr(owner(env), name)))

    return patch_instance


def _subclass(owner, name):
    def derive(env, put):
        base = type(owner(env))
        methods = {name: _around(env, getattr(base, name))}
        put(owner(env), "__class__", type(base)("Derived", (base,), methods))

    return derive


def _class(owner, name):
    def patch_class(env, put):
        cls = type(owner(env))
        put(cls, name, _around(env, getattr(cls, name)))

    return patch_class


def _callback(env, put):
    def control(model, data):
        env.log.append(data.time)
        data.qfrc_applied[0] = np.random.random()

    mujoco.set_mjcb_control(control)


def _sensors(env, put):
    from robosuite.utils import observables

    @observables.sensor(modality="object")
    def meddling(cache):
        _meddle(env)
        _arm(env).kp = _arm(env).kp * 1.001
        return env.sim.data.qacc[0]

    joints = copy.copy(env._observables["robot0_joint_vel"])
    added = observables.Observable("meddling", meddling, sampling_rate=130)
    put(env, "_observables", {**env._observables, "robot0_joint_vel": joints, "meddling": added})
    joints.set_sampling_rate(70)
    joints.set_corrupter(observables.create_gaussian_noise_corrupter(0, 0.1))
    joints.set_delayer(observables.create_uniform_sampled_delayer(0, 0.02))


def _patch_within_a_step(env, put):
    from robosuite.utils import observables

    @observables.sensor(modality="object")
    def patching(cache):
        if env.sim.data.time > 0.07 and "forward" not in vars(env.sim):
            put(env.sim, "forward", _around(env, env.sim.forward))
        return 0.0

    added = observables.Observable("patching", patching, sampling_rate=100)
    put(env, "_observables", {**env._observables, "patching": added})


def _rays(env, put):
    """A ray marks nodes of the meshes that it meets, until the next collision pass."""
    from robosuite.utils import observables

    model, data = env.sim.model._model, env.sim.data._data

    @observables.sensor(modality="object")
    def casting(cache):
        env.log.append(np.flatnonzero(getattr(data, "bvh_active", [])))
        start, down = data.xpos[model.body("robot0_link5").id] + [0, 0, 1], np.array([0, 0, -1.0])
        return mujoco.mj_ray(model, data, start, down, None, 1, -1, np.zeros(1, np.int32))

    added = observables.Observable("casting", casting, sampling_rate=70)
    put(env, "_observables", {**env._observables, "casting": added})


def _rangefinder(env, put):
    model = env.sim.model._model
    for name, value in (("type", mujoco.mjtSensor.mjSENS_RANGEFINDER), ("needstage", 1)):
        field = getattr(model, f"sensor_{name}")
        put(model, f"sensor_{name}", np.array([int(value), *field[1:]]))


def _code(env, put):
    def torque_compensation(self):
        return 0.9 * self.sim.data.qfrc_bias[self.qvel_index]

    put(type(_arm(env)).torque_compensation.fget, "__code__", torque_compensation.__code__)


def _exception(env, put):
    run = _arm(env).run_controller

    def refuse():
        env.log.append(None)
        if len(env.log) == 37:
            raise Refusal
        return run()

    put(_arm(env), "run_controller", refuse)


def _odd_values(env, put):
    arm = _arm(env)
    arm.kp, arm.kd = arm.kp.tolist(), arm.kd.astype(np.float32)
    arm.qpos_index = np.array(arm.qpos_index) - env.sim.model.nq


def _divergence(env, put):
    env.sim.data.qvel[-1] = 1e11


def _option(name, value):
    return lambda env, put: put(env.sim.model.opt, name, value)


def _env(env):
    return env


def _robot(env):
    return env.robots[-1]


def _sim(env):
    return env.sim


def _gripper(env):
    gripper = _robot(env).gripper
    return gripper["right"] if isinstance(gripper, dict) else gripper


TAMPERINGS = {
    "subclass of the environment": _subclass(_env, "_pre_action"),
    "subclass of the robot": _subclass(_robot, "control"),
    "subclass of the controller": _subclass(_arm, "run_controller"),
    "update": _method(_arm, "update"),
    "gripper": _method(_gripper, "format_action"),
    "observables": _method(_env, "_update_observables"),
    "an observable": _method(lambda env: env._observables["robot0_joint_vel"], "update"),
    "sim.forward": _class(_sim, "forward"),
    "sim.step": _class(_sim, "step"),
    "Jacobian": _class(lambda env: env.sim.data, "get_site_jacr"),
    "mj_step": _method(lambda env: mujoco, "mj_step"),
    "mj_step2": _method(lambda env: mujoco, "mj_step2"),
    "mj_fullM": _method(lambda env: mujoco, "mj_fullM"),
    "helper": _method(lambda env: sys.modules[type(_arm(env)).__module__], "opspace_matrices"),
    "callback": _callback,
    "sensors": _sensors,
    "patch within a step": _patch_within_a_step,
    "rays": _rays,
    "rangefinder": _rangefinder,
    "code": _code,
    "exception": _exception,
    "odd values": _odd_values,
    "divergence": _divergence,
    "RK4": _option("integrator", 1),
    "implicitfast": _option("integrator", 3),
    "PGS": _option("solver", 0),
    "CG": _option("solver", 1),
    "sparse": _option("jacobian", 1),
    "noslip": _option("noslip_iterations", 3),
    "energy": _option("enableflags", int(mujoco.mjtEnableBit.mjENBL_ENERGY)),
}


@contextlib.contextmanager
def tampered(env, name):
    with contextlib.ExitStack() as undo:
        undo.callback(mujoco.set_mjcb_control, None)

        def put(owner, attribute, value):
            if attribute in getattr(owner, "__dict__", [attribute]) or attribute.startswith("__"):
                before = getattr(owner, attribute)
                is_view = isinstance(owner, mujoco.MjModel)
                undo.callback(setattr, owner, attribute, before.copy() if is_view else before)
            else:
                undo.callback(delattr, owner, attribute)
            setattr(owner, attribute, value)

        env.log = []
        if name:
            TAMPERINGS[name](env, put)
        yield
