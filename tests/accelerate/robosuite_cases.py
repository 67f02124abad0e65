"""Episodes for robosuite_digests.py, and their comparison between two processes.

Each task, robot, gripper and controller is in at least one.
"""

import json
from pathlib import Path

import stacks

PROGRAM = Path(__file__).with_name("robosuite_digests.py")
SUITES = {"spatial": 10, "object": 10, "goal": 10, "10": 10, "90": 90}  # LIBERO's, with their tasks


def _case(task, robots, controller="OSC_POSE", gripper="default", **more):
    return {
        "task": task,
        "robots": robots.split(),
        "controller": controller,
        "gripper_types": gripper,
        **more,
    }


_BOTH = [
    _case("Lift", "Panda", steps=20, dtype="float32"),
    _case("Stack", "Sawyer", "OSC_POSITION", dtype="list"),
    _case("Door", "UR5e", "JOINT_POSITION", episodes=2, hard_reset=True),
    _case("Wipe", "IIWA", "JOINT_TORQUE", "WipingGripper"),
    _case("NutAssemblySquare", "Jaco", settings={"impedance_mode": "variable"}),
    _case("PickPlaceCan", "Kinova3", "OSC_POSE", "Robotiq140Gripper", control_freq=50),
    _case("Lift", "Panda", "OSC_POSE", "RobotiqThreeFingerGripper"),
    _case("TwoArmLift", "Panda Sawyer", settings={"uncouple_pos_ori": False}),
    _case("TwoArmPegInHole", "UR5e Panda", "JOINT_POSITION", None),
    _case("TwoArmHandover", "Panda Jaco", "OSC_POSE", "JacoThreeFingerDexterousGripper"),
    _case("Lift", "Panda", "OSC_POSE", "RobotiqThreeFingerDexterousGripper"),
]
ROBOSUITE_14 = [
    *_BOTH,
    _case("TwoArmLift", "Baxter", "JOINT_VELOCITY", env_configuration="bimanual"),
    _case("Lift", "Panda", "OSC_POSE", "Robotiq85Gripper", settings={"control_delta": False}),
]
_SINCE_141 = [_case("ToolHang", "Panda"), _case("TwoArmTransport", "Panda Panda")]
ROBOSUITE_141 = [*ROBOSUITE_14, *_SINCE_141]
ROBOSUITE_15 = [
    *_BOTH,
    *_SINCE_141,
    _case("TwoArmLift", "Baxter", None, env_configuration="single-robot"),
    _case("Lift", "Panda", settings={"input_type": "absolute", "input_ref_frame": "world"}),
    _case("Lift", "PandaOmron", None),
    _case("Lift", "SpotWithArm", None),
    _case("TwoArmLift", "Panda Panda", lite_physics=False),
]
INTERPOLATED = _case("Lift", "Panda", settings={"interpolation": "linear"})
TAMPERED = _case("Lift", "Panda", tamper=True, steps=2)


def libero(suite, number, **more):
    return {"task": f"libero_{suite}/{number}", "steps": 20, **more}


def differences(environment, cases):
    """Returns each case that differs under mjsim, with the first such step and what differs."""
    program = PROGRAM, json.dumps(cases)
    plain, fast = (stacks.results_of(program, environment, on) for on in (False, True))
    found = []
    for case, expected, seen in zip(cases, plain, fast, strict=True):
        assert expected and expected.keys() == seen.keys()
        for moment, digest in expected.items():
            names = {*digest, *seen[moment]}
            if wrong := sorted(n for n in names if digest.get(n) != seen[moment].get(n)):
                found.append((case, moment, wrong))
                break
    return found
