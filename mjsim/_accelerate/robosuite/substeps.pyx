"""The loop in `MujocoEnv.step`.

The first substep sets the goals and fills the robots' histories, in robosuite's own Python. The
others reach Python only where a sensor is due, or where code is not recognised. Every attribute is
read and written when robosuite would do so, and nothing is kept from one step to the next.
"""

from mjsim._accelerate.robosuite.pipeline cimport Pipeline
from mjsim._accelerate.robosuite.recognition cimport (
    has_method, kind_of, method_of, next_method, note_python
)
from mjsim._accelerate.robosuite.robots cimport control

from mjsim._accelerate import report


cdef int act(Pipeline pipeline, env, action, bint is_first) except -1:
    """`env._pre_action(action, is_first)`."""
    function = method_of(env, "_pre_action")
    while kind_of(function) == "_pre_action of the base class":
        function = next_method(function, env, "_pre_action")
    if (
        is_first
        or not (kind_of(function) == "_pre_action" or note_python(env, "_pre_action"))
        or len(action) != pipeline.action_dim(env)
    ):
        pipeline.release()
        env._pre_action(action, is_first)
        return 0
    start = 0
    for robot in env.robots:
        control(pipeline, robot, action[start : start + pipeline.action_dim(robot)])
        start += pipeline.action_dim(robot)
    return 0


cdef bint tick(observable, timestep) except -1:
    """Advances an observable's clock. Returns false, with nothing done, if its sensor is due."""
    if not observable._enabled:
        return True
    elapsed, period = observable._time_since_last_sample, observable._sampling_timestep
    if not isinstance(elapsed, (float, int)):  # an array would change in place
        return False
    elapsed = elapsed + timestep
    cdef bint is_over = elapsed >= period
    if not observable._sampled:
        if is_over or period - observable._current_delay >= elapsed:
            return False
    elif is_over:
        elapsed = elapsed % period
        observable._sampled = False
    observable._time_since_last_sample = elapsed
    return True


cdef int observe(Pipeline pipeline, env) except -1:
    """`env._update_observables()`."""
    if not has_method(env, "_update_observables"):
        pipeline.release()
        env._update_observables()
        return 0
    timestep = env.model_timestep
    for observable in env._observables.values():
        if kind_of(method_of(observable, "update")) != "update of an observable":
            note_python(observable, "update")
        elif tick(observable, timestep):
            continue
        pipeline.release()
        observable.update(timestep=env.model_timestep, obs_cache=env._obs_cache, force=False)
        timestep = env.model_timestep
    return 0


def run_substeps(bint may_be_lite, env, action):
    """`may_be_lite` is for 1.5, whose `lite_physics` splits `mj_step` around the controllers."""
    cdef Pipeline pipeline = Pipeline(True)
    cdef long i, count = int(env.control_timestep / env.model_timestep)
    cdef bint is_timed = bool(report.FOLDER)
    cdef double start = 0
    try:
        for i in range(count):
            if may_be_lite and env.lite_physics:
                pipeline.half_step(env.sim, "step1")
            else:
                pipeline.forward(env.sim)
            if is_timed:
                start = report.unspent()
            act(pipeline, env, action, i == 0)
            if is_timed:
                report.spend(report.CONTROLLERS, report.unspent() - start)
            if may_be_lite and env.lite_physics:
                pipeline.half_step(env.sim, "step2")
            else:
                pipeline.step(env.sim, i == count - 1)
            observe(pipeline, env)
    finally:
        pipeline.release()
