"""mujoco-py's PID controllers, and its callback for errors."""

import mujoco
import numpy as np
import pytest

from mjsim import compat
from mjsim.compat import cymj, functions

DT = 0.002
XML = """
<mujoco>
  <size {size}/>
  <default><general gaintype="user" biastype="user" ctrllimited="true" ctrlrange="-1 1"/></default>
  <worldbody>
    <body><joint name="a" axis="0 1 0" damping=".3"/><geom size=".05" pos=".2 0 0"/></body>
    <body pos="0 1 0">
      <joint name="b" axis="0 1 0" damping=".3"/><geom size=".05" pos=".2 0 0"/>
    </body>
  </worldbody>
  <actuator><general joint="a" gainprm="20"/><general joint="b" {actuator}/></actuator>
</mujoco>
"""


@pytest.fixture(autouse=True)
def _no_callbacks_remain():
    yield
    mujoco.set_mjcb_act_gain(None)
    mujoco.set_mjcb_act_bias(None)
    cymj.set_error_callback(None)


def make(actuator="", size='nuserdata="10" nuser_actuator="1"'):
    return compat.MjSim(compat.load_model_from_xml(XML.format(size=size, actuator=actuator)))


def pid_series(errors, gain, integral_time, integral_limit, derivative_time=0, weight=0):
    """The standard form, over a whole history."""
    integral, slope, outputs = 0, 0, []
    for error, change in zip(errors, np.diff(errors, prepend=0), strict=True):
        integral = np.clip(integral + error * DT, -integral_limit, integral_limit)
        slope += weight * (change / DT - slope)
        outputs.append(gain * (error + integral / integral_time + derivative_time * slope))
    return np.array(outputs)


def history(sim, controls):
    cymj.set_pid_control(sim.model, sim.data)
    rows, data = [], sim.data
    for data.ctrl[:] in controls:
        sim.step()
        fields = data.actuator_length, data.actuator_velocity, data.qfrc_bias, data.actuator_force
        rows.append([each[1] for each in fields])
    return np.transpose(rows)


CONTROLS = np.repeat([0.4, 3, -0.5], [200, 200, 1600])  # the second is out of range
TARGETS = CONTROLS.clip(-1, 1)


def test_the_plain_controller():
    sim = make('gainprm="8 .2 .1 .05 .3 .01" forcerange="-4 3"')
    position, _, _, force = history(sim, CONTROLS)
    errors = np.where(abs(TARGETS - position) < 0.01, 0, TARGETS - position)
    np.testing.assert_allclose(force, pid_series(errors, 8, 0.2, 0.1, 0.05, 0.3).clip(-4, 3))
    assert (force.min(), force.max(), errors[-1]) == (-4, 3, 0)


@pytest.mark.parametrize("gain", [6, 0])
def test_the_cascaded_controller(gain):
    sim = make(f'gainprm="{gain} 9 .02 .05 .3 2 .1 .5 .9 3" user="1"')
    position, speed, gravity, force = history(sim, CONTROLS)
    smooth = [TARGETS[0]]
    for target in TARGETS[1:]:
        smooth.append(0.9 * smooth[-1] + 0.1 * target)
    wanted = pid_series(smooth - position, gain, 9, 0.02, 0.05, 0.3) if gain else TARGETS
    expected = pid_series(wanted.clip(-3, 3) - speed, 2, 0.1, 0.5) + gravity
    np.testing.assert_allclose(force, expected, atol=1e-9)
    assert (position if gain else speed)[-1] == pytest.approx(-0.5, abs=0.005)
    assert sim.data.userdata[9] == pytest.approx(smooth[-1])


def test_a_model_without_room_is_refused_and_left_alone():
    for size, remedy in (('nuserdata="9"', 'nuserdata="10"'), ('nuserdata="10"', "nuser_actuator")):
        sim = make(size=size)
        with pytest.raises(compat.MujocoException, match=remedy):
            cymj.set_pid_control(sim.model, sim.data)
    history(make(), [0])
    sim = make(size="")
    sim.data.ctrl[:] = 0.5
    sim.forward()
    assert sim.data.actuator_force.tolist() == [0.5, 0.5]


def test_the_error_callback_hears_of_each_error():
    sim, heard = make(), []
    sim.model.opt.integrator = 99
    cymj.set_error_callback(heard.append)
    assert cymj.get_error_callback() == heard.append
    functions.mju_error("mine")
    for fail in (sim.step, lambda: functions.mj_stateSize(sim.model, -1)):
        with pytest.raises(compat.MujocoException):
            fail()
    assert heard[0] == b"mine" and b"integrator" in heard[1] and len(heard) == 3

    def interrupt(message):
        raise LookupError(message.decode())

    cymj.set_error_callback(interrupt)
    with pytest.raises(LookupError, match="integrator"), cymj.wrap_mujoco_warning():
        sim.step()
    cymj.set_error_callback(None)
    with pytest.raises(compat.MujocoException, match="mine"):
        functions.mju_error("mine")
