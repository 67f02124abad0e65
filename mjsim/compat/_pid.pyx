"""mujoco-py's controllers for actuators of gaintype and biastype "user".

They are MuJoCo's gain and bias callbacks. Their constants are the actuator's `gainprm`, and their
memory is five values of `userdata` for each actuator, which programs read and save.
"""

from libc.math cimport fabs, fmax, fmin
from libc.stdint cimport uintptr_t

from mjsim._core cimport capi
from mjsim._core.capi cimport mjData, mjModel
from mjsim._core.engine cimport data_pointer, model_pointer

import ctypes

import mujoco

from mjsim._core.errors import MujocoException

cdef enum:
    MEMORY_SIZE = 5
    CASCADED = 1  # the first of an actuator's `user` values

cdef struct Gains:  # in the order of `gainprm`
    double proportional
    double integral_time  # 0 switches the term off
    double integral_limit
    double derivative_time
    double derivative_weight  # of the newest slope in its running mean

cdef struct PlainGains:
    Gains position
    double deadband

cdef struct PlainMemory:
    double integral
    double error
    double slope

cdef struct CascadedGains:
    Gains position
    double speed_proportional
    double speed_integral_time
    double speed_integral_limit
    double target_inertia  # the weight of the past in the smoothed target
    double speed_limit

cdef struct CascadedMemory:
    double error
    double integral
    double slope
    double speed_integral
    double target


cdef inline double clamp(double value, double low, double high) noexcept nogil:
    return fmax(low, fmin(high, value))


cdef double integral_term(
    double* integral, double error, double dt, double time, double limit
) noexcept nogil:
    integral[0] = clamp(integral[0] + error * dt, -limit, limit)
    return integral[0] / time if time else 0


cdef double pid(
    const Gains* gains, double error, double dt, double* integral, double* last_error, double* slope
) noexcept nogil:
    cdef double weight = gains.derivative_weight
    slope[0] = (1 - weight) * slope[0] + weight * ((error - last_error[0]) / dt)
    last_error[0] = error
    cdef double past = integral_term(integral, error, dt, gains.integral_time, gains.integral_limit)
    return gains.proportional * (error + past + slope[0] * gains.derivative_time)


cdef double plain(
    const PlainGains* gains, PlainMemory* memory, double error, double dt
) noexcept nogil:
    if fabs(error) < gains.deadband:
        error = 0
    return pid(&gains.position, error, dt, &memory.integral, &memory.error, &memory.slope)


cdef double cascaded(
    const CascadedGains* gains, CascadedMemory* memory, const mjData* d, int actuator,
    double control, double dt,
) noexcept nogil:
    """A loop on the position sets the speed for a second loop, or else the control does."""
    cdef double inertia = gains.target_inertia, speed = control
    memory.target = inertia * memory.target + (1 - inertia) * control if d.time > 0 else control
    if gains.position.proportional:
        speed = pid(
            &gains.position, memory.target - d.actuator_length[actuator], dt, &memory.integral,
            &memory.error, &memory.slope,
        )
    speed = clamp(speed, -gains.speed_limit, gains.speed_limit)
    cdef double error = speed - d.actuator_velocity[actuator]
    cdef double past = integral_term(
        &memory.speed_integral, error, dt, gains.speed_integral_time, gains.speed_integral_limit
    )
    return gains.speed_proportional * (error + past)


cdef bint is_controlled(const mjModel* m, int actuator) noexcept nogil:
    """The callbacks serve the whole process, so they leave alone a model that has no room."""
    return actuator < m.nu and m.nuserdata >= MEMORY_SIZE * m.nu


cdef double gain(const mjModel* m, const mjData* d, int actuator) noexcept nogil:
    return 0 if is_controlled(m, actuator) else 1


cdef double bias(const mjModel* m, const mjData* d, int actuator) noexcept nogil:
    if not is_controlled(m, actuator):
        return 0
    cdef const double* gains = m.actuator_gainprm + <int>capi.mjNGAIN * actuator
    cdef double* memory = d.userdata + MEMORY_SIZE * actuator
    cdef const double* limits = m.actuator_ctrlrange + 2 * actuator
    cdef double control = d.ctrl[actuator], dt = m.opt.timestep, force
    # MuJoCo 2.1 had clamped `ctrl` itself by now.
    if m.actuator_ctrllimited[actuator] and not m.opt.disableflags & <int>capi.mjDSBL_CLAMPCTRL:
        control = clamp(control, limits[0], limits[1])

    if m.nuser_actuator and <int>m.actuator_user[m.nuser_actuator * actuator] == CASCADED:
        force = cascaded(<CascadedGains*>gains, <CascadedMemory*>memory, d, actuator, control, dt)
        # As in mujoco-py, gravity is made up for at the degree of freedom of the same number.
        if actuator < m.nv:
            force += d.qfrc_bias[actuator]
    else:
        control -= d.actuator_length[actuator]
        force = plain(<PlainGains*>gains, <PlainMemory*>memory, control, dt)

    limits = m.actuator_forcerange + 2 * actuator
    return clamp(force, limits[0], limits[1]) if limits[0] or limits[1] else force


cdef object Callback = ctypes.CFUNCTYPE(
    ctypes.c_double, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int
)


def set_pid_control(m, d):
    """Has PID controllers drive the "user" actuators of every model, and clears `d.userdata`."""
    cdef const mjModel* model = model_pointer(m)
    data_pointer(d, m)
    if model.nuserdata < MEMORY_SIZE * model.nu:
        raise MujocoException(
            "nuserdata is too small for the controllers' memory. Add "
            f'<size nuserdata="{MEMORY_SIZE * m.nu}"/> to the model.'
        )
    if model.nu and not model.nuser_actuator:
        raise MujocoException(
            'nuser_actuator leaves no room for the kind of each controller. Add <size '
            'nuser_actuator="1"/> to the model.'
        )
    if model.nuserdata:
        d.userdata[:] = 0
    mujoco.set_mjcb_act_gain(Callback(<uintptr_t><void*>gain))
    mujoco.set_mjcb_act_bias(Callback(<uintptr_t><void*>bias))
