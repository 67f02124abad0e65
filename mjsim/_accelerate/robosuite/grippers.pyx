"""robosuite 1.4's `grip_action`: from a gripper's part of the action to `ctrl`."""

cimport cython
cimport numpy as cnp

from mjsim._accelerate.robosuite.recognition cimport (
    has_method, has_property, kind_of, method_of, note_python
)
from mjsim._accelerate.robosuite.vectors cimport (
    LONGEST, clip, length, new_vector, read, read_indexes, read_widened
)

import numpy as np

cnp.import_array()

cdef object OPENING = np.array([-1.0, 1.0]), CLOSING = -OPENING


@cython.final
cdef class Grip:
    """What every substep of one action has in common."""

    cdef object indexes  # of the actuators
    cdef object move  # of the fingers in a substep, or None where `format_action` is called

    def __cinit__(self, sim, gripper, str kind, action):
        self.indexes = list(map(sim.model.actuator_name2id, gripper.actuators))
        if kind in ("idle gripper", "three-finger gripper"):
            return
        if len(action) != (1 if kind in ("Rethink gripper", "Robotiq 85 gripper") else gripper.dof):
            return  # and `format_action` raises
        speed = gripper.speed
        if kind in ("Panda gripper", "Rethink gripper"):
            speed = (OPENING if kind == "Panda gripper" else CLOSING) * speed
        move = speed * np.sign(action)  # in the action's own precision
        self.move = -move if kind == "Jaco gripper" else move


cdef object move_fingers(gripper, move):
    """`format_action`."""
    cdef double[LONGEST] fingers, moves
    before = gripper.current_action
    cdef int i, n = length(before), given = length(move)
    if given in (1, n) and read(before, n, fingers) and read_widened(move, given, moves):
        for i in range(n):
            fingers[i] += moves[i % given]
            clip(&fingers[i], -1, 1)
        after = new_vector(fingers, n)
    else:
        after = np.clip(before + move, -1.0, 1.0)
    gripper.current_action = after
    return after


cdef int grip(Pipeline pipeline, robot, gripper, action) except -1:
    kind = kind_of(method_of(gripper, "format_action"))
    sim = robot.sim
    if not (
        (kind.endswith("gripper") or note_python(gripper, "format_action"))
        and has_method(robot, "grip_action")
        and has_property(gripper, "actuators")
        and (kind == "idle gripper" or has_property(gripper, "speed"))
        and pipeline.attach(sim)
        and pipeline.has_actuators
    ):
        pipeline.release()
        robot.grip_action(gripper=gripper, gripper_action=action)
        return 0
    cdef Grip plan = pipeline.kept.get(<size_t><void*>gripper)
    if plan is None:
        plan = pipeline.kept[<size_t><void*>gripper] = Grip(sim, gripper, kind, action)
    if plan.move is None:
        shares = gripper.format_action(action)
    else:
        shares = move_fingers(gripper, plan.move)

    cdef int[LONGEST] actuators
    cdef double[LONGEST] fingers
    cdef int i, n = read_indexes(plan.indexes, pipeline.m.nu, actuators), given = length(shares)
    cdef double low, high
    if n < 0 or given not in (1, n) or not read_widened(shares, given, fingers):
        lows, highs = sim.model.actuator_ctrlrange[plan.indexes].T
        sim.data.ctrl[plan.indexes] = 0.5 * (highs + lows) + 0.5 * (highs - lows) * shares
        return 0
    for i in range(n):
        low = pipeline.m.actuator_ctrlrange[2 * actuators[i]]
        high = pipeline.m.actuator_ctrlrange[2 * actuators[i] + 1]
        pipeline.d.ctrl[actuators[i]] = 0.5 * (high + low) + 0.5 * (high - low) * fingers[i % given]
    return 0
