"""`Controller.update`: what a controller reads from the simulation.

The order of a matrix in memory chooses the BLAS routine that multiplies it, and so the rounding.
So each is laid out as robosuite's indexing leaves it.
"""

cimport numpy as cnp
from libc.string cimport memcpy

from mjsim._accelerate.robosuite.recognition cimport has_method, kind_of, note_python
from mjsim._accelerate.robosuite.vectors cimport (
    LONGEST, dot, gathered, new_matrix, new_rotation, new_vector, numbers, read_indexes, writable
)
from mjsim._core.capi cimport mj_jacSite

from mujoco import _functions

cnp.import_array()

cdef object mj_fullM = _functions.mj_fullM


cdef struct Joints:
    int nq, nv
    int qpos[LONGEST]
    int qvel[LONGEST]


cdef int site_id(Pipeline pipeline, name) except -1:
    found = pipeline.kept.get(name)
    if found is None:
        found = pipeline.kept[name] = pipeline.sim.model.site_name2id(name)
    cdef int site = found
    if not 0 <= site < pipeline.m.nsite:
        raise IndexError(f"The site {name} has the id {site}, which its model lacks.")
    return site


cdef tuple site_motion(Pipeline pipeline, int site):
    """Returns a site's linear and angular velocity, and the Jacobian of each."""
    linear, angular = new_matrix(3, pipeline.m.nv, False), new_matrix(3, pipeline.m.nv, False)
    mj_jacSite(pipeline.m, pipeline.d, numbers(linear), numbers(angular), site)
    qvel = pipeline.data.qvel
    return dot(linear, qvel), dot(angular, qvel), linear, angular


cdef void take_columns(
    double* out, int row_step, int column_step, jacobian, const Joints* joints
) noexcept:
    cdef int row, i, nv = cnp.PyArray_DIM(<cnp.ndarray>jacobian, 1)
    for row in range(3):
        for i in range(joints.nv):
            out[row * row_step + i * column_step] = numbers(jacobian)[row * nv + joints.qvel[i]]


cdef object mass_matrix(Pipeline pipeline, const Joints* joints):
    cdef int i, j, n = joints.nv, nv = pipeline.m.nv
    whole, part = new_matrix(nv, nv, False), new_matrix(n, n, True)
    mj_fullM(pipeline.model, whole, pipeline.data.qM)
    for i in range(n):
        for j in range(n):
            numbers(part)[i + j * n] = numbers(whole)[joints.qvel[i] * nv + joints.qvel[j]]
    return part


cdef int replace_hand(Pipeline pipeline, controller, const Joints* joints) except -1:
    """1.4 makes new arrays."""
    pipeline.forward(controller.sim)
    cdef int n = joints.nv, site = site_id(pipeline, controller.eef_name)
    controller.ee_pos = new_vector(&pipeline.d.site_xpos[3 * site], 3)
    controller.ee_ori_mat = new_rotation(&pipeline.d.site_xmat[9 * site])
    controller.ee_pos_vel, controller.ee_ori_vel, linear, angular = site_motion(pipeline, site)
    top, bottom, both = new_matrix(3, n, True), new_matrix(3, n, True), new_matrix(6, n, True)
    take_columns(numbers(top), 1, 3, linear, joints)
    take_columns(numbers(bottom), 1, 3, angular, joints)
    take_columns(numbers(both), 1, 6, linear, joints)
    take_columns(numbers(both) + 3, 1, 6, angular, joints)
    controller.J_pos, controller.J_ori, controller.J_full = top, bottom, both
    return 0


cdef bint overwrite_hand(
    Pipeline pipeline, controller, const Joints* joints, bint forward
) except -1:
    """1.5 writes into the arrays that it has. Returns false, with nothing done, for odd ones."""
    if not (
        controller.num_ref_sites == 1
        and has_method(controller, "update_reference_data")
        and has_method(controller, "_update_single_reference")
    ):
        return False
    cdef int n = joints.nv
    kept = (
        controller.ref_pos, controller.ref_ori_mat, controller.ref_pos_vel, controller.ref_ori_vel,
        controller.J_pos, controller.J_ori, controller.J_full,
    )
    cdef double* position = writable(kept[0], 0, 3)
    cdef double* rotation = writable(kept[1], 3, 3)
    cdef double* velocity = writable(kept[2], 0, 3)
    cdef double* spin = writable(kept[3], 0, 3)
    cdef double* top = writable(kept[4], 3, n)
    cdef double* bottom = writable(kept[5], 3, n)
    cdef double* both = writable(kept[6], 6, n)
    if not (position and rotation and velocity and spin and top and bottom and both):
        return False
    if forward:
        pipeline.forward(controller.sim)
    cdef int site = site_id(pipeline, controller.ref_name)
    new_velocity, new_spin, linear, angular = site_motion(pipeline, site)
    memcpy(position, &pipeline.d.site_xpos[3 * site], 3 * sizeof(double))
    memcpy(rotation, &pipeline.d.site_xmat[9 * site], 9 * sizeof(double))
    memcpy(velocity, numbers(new_velocity), 3 * sizeof(double))
    memcpy(spin, numbers(new_spin), 3 * sizeof(double))
    take_columns(top, n, 1, linear, joints)
    take_columns(bottom, n, 1, angular, joints)
    take_columns(both, n, 1, linear, joints)
    take_columns(both + 3 * n, n, 1, angular, joints)
    return True


cdef bint update_natively(Pipeline pipeline, controller, function, force) except -1:
    """Returns false, with nothing done, if it cannot."""
    if not pipeline.attach(controller.sim):
        return False
    cdef Joints joints
    joints.nq = read_indexes(controller.qpos_index, pipeline.m.nq, joints.qpos)
    joints.nv = read_indexes(controller.qvel_index, pipeline.m.nv, joints.qvel)
    if joints.nq < 0 or joints.nv < 0:
        return False
    kind = kind_of(function)
    cdef bint forward
    if kind != "update of joints":
        forward = kind == "update 1.4" or force or not controller.lite_physics
        if (forward and not pipeline.has_forward) or not pipeline.has_sites:
            return False
        if getattr(function.__globals__.get("mujoco"), "mj_fullM", None) is not mj_fullM:
            return False
        if kind == "update 1.4":
            replace_hand(pipeline, controller, &joints)
        elif controller.ref_name is not None:
            if not overwrite_hand(pipeline, controller, &joints, forward):
                return False
        elif forward:
            pipeline.forward(controller.sim)
        controller.mass_matrix = mass_matrix(pipeline, &joints)
    controller.joint_pos = gathered(pipeline.d.qpos, joints.qpos, joints.nq)
    controller.joint_vel = gathered(pipeline.d.qvel, joints.qvel, joints.nv)
    controller.new_update = False
    return True


cdef bint is_update(function) except -1:
    return kind_of(function) in ("update 1.4", "update 1.5", "update of joints")


cdef int update(Pipeline pipeline, controller, function, force) except -1:
    """`function(controller, force)`, for a function of which `is_update` holds."""
    if (controller.new_update or force) and not update_natively(
        pipeline, controller, function, force
    ):
        note_python(controller, "update, with its present helpers or values,")
        pipeline.release()
        function(controller, force)
    return 0


def run_update(function, controller, force=False):
    update(Pipeline(False), controller, function, force)
