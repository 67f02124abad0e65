"""`Robot.control` in the substeps that set no goal: from controllers and grippers to `ctrl`."""

cimport numpy as cnp

from mjsim._accelerate.robosuite.grippers cimport grip
from mjsim._accelerate.robosuite.laws cimport run_controller
from mjsim._accelerate.robosuite.readings cimport site_id
from mjsim._accelerate.robosuite.recognition cimport (
    has_method, has_property, kind_of, method_of, note_python
)
from mjsim._accelerate.robosuite.vectors cimport (
    LONGEST, clip, new_rotation, new_vector, read, read_indexes, read_widened
)

import numpy as np

cnp.import_array()

CONTROLS = (
    "control of one arm",
    "control of two arms",
    "control of a fixed robot",
    "control of a wheeled robot",
    "control of a legged robot",
)
cdef set CONTROL_KINDS = set(CONTROLS)


cdef int find_actuators(Pipeline pipeline, sim, indexes, int* out) except -2:
    return read_indexes(indexes, pipeline.m.nu, out) if pipeline.attach(sim) else -1


cdef object within_range(Pipeline pipeline, sim, indexes, values):
    """Returns the values, clipped to their actuators' ranges."""
    cdef int[LONGEST] actuators
    cdef double[LONGEST] clipped
    cdef int i, n = find_actuators(pipeline, sim, indexes, actuators)
    cdef const double* bounds
    if read_widened(values, n, clipped):
        for i in range(n):
            bounds = &pipeline.m.actuator_ctrlrange[2 * actuators[i]]
            if not clip(&clipped[i], bounds[0], bounds[1]):
                break
        else:
            return new_vector(clipped, n)
    ranges = sim.model.actuator_ctrlrange
    return np.clip(values, ranges[indexes, 0], ranges[indexes, 1])


cdef int actuate(Pipeline pipeline, sim, indexes, values) except -1:
    cdef int[LONGEST] actuators
    cdef double[LONGEST] controls
    cdef int i, n = find_actuators(pipeline, sim, indexes, actuators)
    if not read(values, n, controls):
        sim.data.ctrl[indexes] = values
        return 0
    for i in range(n):
        pipeline.d.ctrl[actuators[i]] = controls[i]
    return 0


cdef int limit_torques(Pipeline pipeline, robot, torques) except -1:
    if has_property(robot, "torque_limits"):
        torques = within_range(pipeline, robot.sim, robot._ref_joint_actuator_indexes, torques)
    else:
        pipeline.release()
        low, high = robot.torque_limits
        torques = np.clip(torques, low, high)
    robot.torques = torques
    return 0


cdef int control_one_arm(Pipeline pipeline, robot, action) except -1:
    fingers = action[robot.controller.control_dim:] if robot.has_gripper else None
    limit_torques(pipeline, robot, run_controller(pipeline, robot.controller))
    if robot.has_gripper:
        grip(pipeline, robot, robot.gripper, fingers)
    return actuate(pipeline, robot.sim, robot._ref_joint_actuator_indexes, robot.torques)


cdef int control_two_arms(Pipeline pipeline, robot, action) except -1:
    robot.torques = np.empty(0)
    for arm in robot.arms:
        split = robot._action_split_idx
        part = action[:split] if arm == "right" else action[split:]
        fingers = part[robot.controller[arm].control_dim:] if robot.has_gripper[arm] else None
        so_far = robot.torques
        robot.torques = np.concatenate((so_far, run_controller(pipeline, robot.controller[arm])))
        if robot.has_gripper[arm]:
            grip(pipeline, robot, robot.gripper[arm], fingers)
    limit_torques(pipeline, robot, robot.torques)
    return actuate(pipeline, robot.sim, robot._ref_joint_actuator_indexes, robot.torques)


cdef int place_origins(Pipeline pipeline, composite) except -1:
    """1.5's `update_state`."""
    if kind_of(method_of(composite, "update_state")) == "empty update_state":
        return 0
    parts = composite.part_controllers
    if not (
        has_method(composite, "update_state")
        and has_method(composite, "get_controller_base_pose")
        and all([has_method(parts[arm], "update_origin") for arm in composite.arms])
        and pipeline.attach(composite.sim)
        and pipeline.has_sites
    ):
        pipeline.release()
        composite.update_state()
        return 0
    cdef int site
    for arm in composite.arms:
        controller = parts[arm]
        site = site_id(pipeline, f"{controller.naming_prefix}{controller.part_name}_center")
        controller.origin_pos = new_vector(&pipeline.d.site_xpos[3 * site], 3)
        controller.origin_ori = new_rotation(&pipeline.d.site_xmat[9 * site])
    return 0


cdef object run_parts(Pipeline pipeline, composite, enabled):
    """The composite's `run_controller`."""
    if kind_of(method_of(composite, "run_controller")) != "composite":
        note_python(composite, "run_controller")
        pipeline.release()
        return composite.run_controller(enabled)
    place_origins(pipeline, composite)
    composite._applied_action_dict.clear()
    for name, controller in composite.part_controllers.items():
        if enabled.get(name, False):
            result = run_controller(pipeline, controller)
            composite._applied_action_dict[name] = result
    return composite._applied_action_dict


cdef int control_parts(Pipeline pipeline, robot, str kind) except -1:
    if kind != "control of a wheeled robot":
        place_origins(pipeline, robot.composite_controller)
    sent = run_parts(pipeline, robot.composite_controller, robot._enabled_parts)
    for name, values in sent.items():
        sim, indexes = robot.sim, robot._ref_actuators_indexes_dict[name]
        if kind == "control of a legged robot":
            values = values / sim.model.actuator_gear[indexes, 0]
        actuate(pipeline, sim, indexes, within_range(pipeline, sim, indexes, values))
    return 0


cdef bint control_natively(Pipeline pipeline, robot, str kind, action) except -1:
    if kind not in CONTROL_KINDS or len(action) != pipeline.action_dim(robot):
        return False
    if kind == "control of one arm":
        control_one_arm(pipeline, robot, action)
    elif kind == "control of two arms":
        control_two_arms(pipeline, robot, action)
    else:
        control_parts(pipeline, robot, kind)
    return True


cdef int control(Pipeline pipeline, robot, action) except -1:
    """`robot.control(action, policy_step=False)`."""
    if not control_natively(pipeline, robot, kind_of(method_of(robot, "control")), action):
        note_python(robot, "control")
        pipeline.release()
        robot.control(action, policy_step=False)
    return 0


def run_control(function, robot, action, policy_step=False):
    if policy_step or not control_natively(Pipeline(False), robot, kind_of(function), action):
        function(robot, action, policy_step)
