"""`run_controller` of each controller: from its goal and its readings to torques.

A law returns None, with nothing changed, for what it leaves to the controller's own Python.
"""

cimport numpy as cnp

from mjsim._accelerate.robosuite.readings cimport is_update, site_id, site_motion, update
from mjsim._accelerate.robosuite.recognition cimport (
    has_method, has_property, kind_of, method_of, next_method, note_python
)
from mjsim._accelerate.robosuite.vectors cimport (
    LONGEST, clip, dot, length, new_vector, numbers, read, read_indexes, read_widened, writable
)

import numpy as np

cnp.import_array()

cdef object copy = np.array

# The attribute that holds each law's goal
cdef dict GOALS = {
    "operational space 1.4": "goal_pos",
    "operational space 1.5": "goal_pos",
    "joint position 1.4": "goal_qpos",
    "joint position 1.5": "goal_qpos",
    "joint torque 1.4": "goal_torque",
    "joint torque 1.5": "goal_torque",
    "joint velocity 1.4": "goal_vel",
    "grip": "goal_qvel",
    "mobile base": "goal_qvel",
}


cdef object helper(function, str name):
    """Returns the global that the function calls by this name, if it is recognised."""
    found = function.__globals__.get(name)
    plain = found.py_func if type(found).__name__ == "CPUDispatcher" else found
    return found if kind_of(plain) == name else None


cdef bint compensate(Pipeline pipeline, controller, double* torques, int n) except -1:
    """Adds the torques that hold the joints against gravity and Coriolis forces."""
    cdef int[LONGEST] dofs
    if not has_property(controller, "torque_compensation"):
        return False
    if read_indexes(controller.qvel_index, pipeline.m.nv, dofs) != n:
        return False
    cdef int i
    for i in range(n):
        torques[i] += pipeline.d.qfrc_bias[dofs[i]]
    return True


cdef struct Errors:
    double pose[6]  # of the position, and then of the orientation
    double velocity[6]


cdef bint find_errors(Errors* errors, function, goal, goal_rotation, tuple hand) except -1:
    orientation_error = helper(function, "orientation_error")
    position, rotation, velocity, spin = hand
    cdef double[3] desired
    if not (
        orientation_error is not None
        and read_widened(goal, 3, desired)
        and read(position, 3, errors.pose)
        and read(velocity, 3, errors.velocity)
        and read(spin, 3, errors.velocity + 3)
        and read(orientation_error(goal_rotation, rotation), 3, errors.pose + 3)
    ):
        return False
    cdef int i
    for i in range(3):
        errors.pose[i] = desired[i] - errors.pose[i]
    return True


cdef bint errors_in_world(Errors* errors, controller, function) except -1:
    hand = controller.ee_pos, controller.ee_ori_mat, controller.ee_pos_vel, controller.ee_ori_vel
    return find_errors(errors, function, controller.goal_pos, copy(controller.goal_ori), hand)


cdef bint errors_on_base(Errors* errors, Pipeline pipeline, controller, function) except -1:
    """1.5's goal may move with the arm's base, and its velocities are relative to that."""
    goal, goal_rotation = controller.goal_pos, controller.goal_ori
    frame = controller.input_ref_frame
    if not pipeline.has_sites or length(goal) != 3 or not cnp.PyArray_CheckExact(goal_rotation):
        return False
    if frame == "base" and cnp.PyArray_CheckExact(controller.origin_ori):
        goal = controller.origin_pos + dot(controller.origin_ori, goal)
        goal_rotation = dot(controller.origin_ori, goal_rotation)
    elif frame != "world":
        return False
    hand = (
        controller.ref_pos, controller.ref_ori_mat, controller.ref_pos_vel, controller.ref_ori_vel
    )
    if not find_errors(errors, function, goal, goal_rotation, hand):
        return False
    name = f"{controller.naming_prefix}{controller.part_name}_center"
    velocity, spin, _, _ = site_motion(pipeline, site_id(pipeline, name))
    cdef int i
    for i in range(3):
        errors.velocity[i] -= numbers(velocity)[i]
        errors.velocity[3 + i] -= numbers(spin)[i]
    return True


cdef object operational_space(Pipeline pipeline, controller, function, bint has_base):
    opspace_matrices = helper(function, "opspace_matrices")
    nullspace_torques = helper(function, "nullspace_torques")
    if opspace_matrices is None or nullspace_torques is None:
        return None
    if controller.interpolator_pos is not None or controller.interpolator_ori is not None:
        return None
    cdef Errors errors
    if not (
        errors_on_base(&errors, pipeline, controller, function)
        if has_base
        else errors_in_world(&errors, controller, function)
    ):
        return None
    cdef double[6] kp, kd, wrench
    if not (read_widened(controller.kp, 6, kp) and read_widened(controller.kd, 6, kd)):
        return None
    cdef int i
    for i in range(6):
        wrench[i] = errors.pose[i] * kp[i] + -errors.velocity[i] * kd[i]

    mass, jacobian = controller.mass_matrix, controller.J_full
    inertia, linear, angular, nullspace = opspace_matrices(
        mass, jacobian, controller.J_pos, controller.J_ori
    )
    if not controller.uncoupling:
        decoupled = dot(inertia, new_vector(wrench, 6))
    elif read(dot(linear, new_vector(wrench, 3)), 3, wrench) and read(
        dot(angular, new_vector(wrench + 3, 3)), 3, wrench + 3
    ):
        decoupled = new_vector(wrench, 6)
    else:
        return None

    cdef double[LONGEST] torques, posture
    task = dot(jacobian.T, decoupled)
    cdef int n = length(task)
    if not (read(task, n, torques) and compensate(pipeline, controller, torques, n)):
        return None
    joints = controller.initial_joint, controller.joint_pos, controller.joint_vel
    if not read(nullspace_torques(mass, nullspace, joints[0], joints[1], joints[2]), n, posture):
        return None
    for i in range(n):
        torques[i] += posture[i]
    controller.torques = result = new_vector(torques, n)
    return result


cdef object joint_position(Pipeline pipeline, controller, bint is_compensated):
    cdef double[LONGEST] goal, position, velocity, kp, kd, torques
    cdef int i, n = length(controller.joint_pos)
    if not (
        read(controller.joint_pos, n, position)
        and read(controller.joint_vel, n, velocity)
        and read_widened(controller.goal_qpos, n, goal)
        and read_widened(controller.kp, n, kp)
        and read_widened(controller.kd, n, kd)
    ):
        return None
    for i in range(n):
        torques[i] = (goal[i] - position[i]) * kp[i] + -velocity[i] * kd[i]
    if is_compensated and not (
        read(dot(controller.mass_matrix, new_vector(torques, n)), n, torques)
        and compensate(pipeline, controller, torques, n)
    ):
        return None
    controller.torques = result = new_vector(torques, n)
    return result


cdef object joint_torque(Pipeline pipeline, controller, bint is_compensated):
    cdef double[LONGEST] torques
    goal = copy(controller.goal_torque)
    cdef int n = length(goal)
    if is_compensated and not (
        read_widened(goal, n, torques) and compensate(pipeline, controller, torques, n)
    ):
        return None
    controller.current_torque = goal
    controller.torques = result = new_vector(torques, n) if is_compensated else goal
    return result


cdef object joint_velocity(Pipeline pipeline, controller):
    cdef double[LONGEST] velocity, error, change, wanted, kp, ki, kd, low, high, bias, torques
    cdef int i, n = length(controller.joint_vel)
    history, summed = controller.derr_buf, controller.summed_err
    cdef double* integral = writable(summed, 0, n)
    for i in range(n):
        bias[i] = -0.0  # which leaves any number as it is
    if not (
        integral
        and read(controller.joint_vel, n, velocity)
        and read_widened(controller.goal_vel, n, error)
        and read(controller.last_err, n, change)
        and read_widened(controller.kp, n, kp)
        and read_widened(controller.ki, n, ki)
        and read_widened(controller.kd, n, kd)
        and compensate(pipeline, controller, bias, n)
        and read(controller.actuator_min, n, low)
        and read(controller.actuator_max, n, high)
        and has_method(controller, "clip_torques")
        and has_method(history, "push")
        and has_property(history, "average")
        and writable(history.buf, history.length, n)
    ):
        return None
    for i in range(n):
        error[i] -= velocity[i]
        change[i] = error[i] - change[i]
    controller.current_vel = copy(controller.goal_vel)
    controller.last_err = new_vector(error, n)
    history.push(new_vector(change, n))
    average = history.average
    cdef bint integrates = not controller.saturated, is_clipped = True, is_saturated = False
    for i in range(n):
        if integrates:
            integral[i] += error[i]
        wanted[i] = kp[i] * error[i] + ki[i] * integral[i] + kd[i] * numbers(average)[i] + bias[i]
        torques[i] = wanted[i]
        is_clipped &= clip(&torques[i], low[i], high[i])
    result = new_vector(&torques[0] if is_clipped else &wanted[0], n)
    if not is_clipped:
        result = controller.clip_torques(result)
    for i in range(n):
        is_saturated |= numbers(result)[i] - wanted[i] != 0
    controller.torques, controller.saturated = result, is_saturated
    return result


cdef object velocities(controller, bint is_scaled):
    """1.5's grippers and mobile bases, whose goal is a share of their actuators' range."""
    cdef double[LONGEST] goal, low, high
    cdef int i, n = length(controller.actuator_min)
    if not is_scaled:
        controller.vels = result = copy(controller.goal_qvel)
        return result
    if not (
        read(controller.actuator_min, n, low)
        and read(controller.actuator_max, n, high)
        and read_widened(controller.goal_qvel, n, goal)
    ):
        return None
    for i in range(n):
        goal[i] = 0.5 * (high[i] + low[i]) + 0.5 * (high[i] - low[i]) * goal[i]
    controller.vels = result = new_vector(goal, n)
    return result


cdef object apply_law(Pipeline pipeline, controller, function, str kind):
    if kind in ("operational space 1.4", "operational space 1.5"):
        return operational_space(pipeline, controller, function, kind == "operational space 1.5")
    if controller.interpolator is not None:
        return None
    if kind in ("grip", "mobile base"):
        return velocities(controller, kind == "mobile base" or controller.use_action_scaling)
    if kind == "joint velocity 1.4":
        return joint_velocity(pipeline, controller)
    cdef bint is_compensated = kind.endswith("1.4") or controller.use_torque_compensation
    if kind.startswith("joint position"):
        return joint_position(pipeline, controller, is_compensated)
    return joint_torque(pipeline, controller, is_compensated)


cdef object run(Pipeline pipeline, controller, function):
    """`function(controller)`, for a function with a law."""
    kind = kind_of(function)
    reader = method_of(controller, "update")
    if is_update(reader) and getattr(controller, GOALS[kind]) is not None:
        # Should the Python run after all, its own update finds nothing to do.
        update(pipeline, controller, reader, False)
        end = next_method(function, controller, "run_controller")
        if kind_of(end) == "end of run_controller" and pipeline.attach(controller.sim):
            result = apply_law(pipeline, controller, function, kind)
            if result is not None:
                controller.new_update = True
                return result
    note_python(controller, "run_controller, with its present helpers or values,")
    pipeline.release()
    return function(controller)


cdef object run_controller(Pipeline pipeline, controller):
    """`controller.run_controller()`."""
    function = method_of(controller, "run_controller")
    if kind_of(function) in GOALS:
        return run(pipeline, controller, function)
    note_python(controller, "run_controller")
    pipeline.release()
    return controller.run_controller()


def run_law(function, controller):
    return run(Pipeline(False), controller, function)


LAWS = tuple(GOALS)
