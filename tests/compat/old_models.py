"""Small models for MuJoCo 2.1, each of which today's MuJoCo refuses or takes to mean otherwise.

Run this file where the real mujoco-py is installed, with the folders of gym 0.26.2,
Gymnasium-Robotics 1.4.2 and robosuite 1.3.2 as its arguments, to measure `old_results.json` again.
"""

import contextlib
import json
import sys
from pathlib import Path

import numpy as np

RESULTS = Path(__file__).with_name("old_results.json")

FLOOR = '<geom name="floor" type="plane" size="2 2 .1" {}/>'
BALL = '<body pos="{} 0 .11"><joint type="slide"/><geom name="ball{}" size=".1" {}/></body>'
ARM = '<body name="arm"><joint name="j" axis="0 1 0" {}/><geom size=".1" pos=".3 0 0" {}/></body>'
TETRAHEDRON = '<asset><mesh name="m" vertex="0 0 0 .3 0 0 0 .2 0 0 0 .1"/></asset>'


def model(world, before="", after=""):
    return f"<mujoco>{before}<worldbody>{world}</worldbody>{after}</mujoco>"


def ball(attributes="", x=0):
    return BALL.format(x, x, attributes)


def arm(joint="", geom=""):
    return ARM.format(joint, geom)


PAIR = '<contact><pair geom1="floor" geom2="ball0" {}/></contact>'
LIMB = '<body><joint axis="0 1 0"/>{}</body>'
CAPSULE = '<geom type="capsule" size=".1 .2" pos=".3 0 0" euler="10 20 30" {}/>'
SHAPES = "".join(
    f'<geom type="{shape}" size=".1 .15 .2" pos="{index / 5} .1 0" euler="0 {20 * index} 5"/>'
    for index, shape in enumerate(["capsule", "box", "sphere", "ellipsoid", "cylinder"])
)
GIVEN_INERTIA = '<inertial pos=".1 0 0" mass="3" diaginertia="1 1 1"/>'

MODELS = {
    "apirate": model(arm(), '<option apirate="200"/>'),
    "declaration after a comment": '<!-- a -->\n<?xml version="1.0"?>\n' + model(arm()),
    "unquoted attribute": model(arm("damping=2 ")),
    "named top default": model(
        arm('class="top"'), '<default class="top"><joint damping="3"/></default>'
    ),
    "division in a vector": model(LIMB.format('<geom size=".1" pos="0.13/2 0 0.1"/>')),
    "junk in an integer": model(FLOOR.format("") + ball('contype="0s" conaffinity="0s"')),
    "junk in user data": model(arm(geom='user="1236_2"'), '<size nuser_geom="1"/>'),
    "too much user data": model(arm(geom='user="1 2 3"'), '<size nuser_geom="1"/>'),
    "mpr settings": model(arm(), '<option mpr_iterations="20" mpr_tolerance="1e-5"/>'),
    "passive flag": model(arm('stiffness="90"'), '<option><flag passive="disable"/></option>'),
    "predefined collisions": model(
        FLOOR.format("") + ball() + ball(x=1), '<option collision="predefined"/>', PAIR.format("")
    ),
    "dynamic collisions": model(
        FLOOR.format('contype="0" conaffinity="0"') + ball(),
        '<option collision="dynamic"/>',
        PAIR.format(""),
    ),
    "quat and euler": model(LIMB.format(CAPSULE.format('quat="0 1 0 0"'))),
    "global coordinates": model(
        """<body pos="0 0 1" euler="20 30 40"><joint pos=".1 0 1" axis="0 1 0"/>
          <geom type="capsule" fromto="0 0 1 .4 0 1" size=".05"/><site pos=".2 .1 1"/>
          <body pos=".5 0 1" quat="1 1 0 1"><joint pos=".4 0 1" axis="1 1 0"/>
            <geom type="box" pos=".7 .1 1" size=".1 .05 .02" axisangle="0 0 1 30"/>
            <body><joint type="slide" axis="0 0 1" pos="0 0 0"/>
              <geom pos="1 .1 1" size=".05"/></body></body></body>""",
        '<compiler coordinate="global"/>',
    ),
    "capsule": model(LIMB.format(CAPSULE.format(""))),
    "capsule of given mass": model(LIMB.format(CAPSULE.format('mass="2"'))),
    "capsule from a default class": model(
        '<body childclass="c"><joint axis="0 1 0"/><geom fromto="0 0 0 .3 0 .1"/></body>',
        '<default><default class="c"><geom type="capsule" size=".05" density="300"/></default>'
        "</default>",
    ),
    "every shape in one body": model(LIMB.format(SHAPES)),
    "mesh": model(LIMB.format('<geom type="mesh" mesh="m"/>'), TETRAHEDRON),
    "total mass": model(LIMB.format(CAPSULE.format("") + arm()), '<compiler settotalmass="5"/>'),
    "inertia from geoms": model(
        LIMB.format(GIVEN_INERTIA + CAPSULE.format("") + arm().replace("<j", GIVEN_INERTIA + "<j")),
        '<compiler inertiafromgeom="true"/>',
    ),
    "inertia of some groups": model(
        LIMB.format(CAPSULE.format("") + '<geom size=".3" group="3"/>'),
        '<compiler inertiagrouprange="0 2"/>',
    ),
    "equal margins": model(FLOOR.format('margin=".02"') + ball('margin=".02"')),
    "unequal margins": model(FLOOR.format('margin=".01"') + ball('margin=".03"')),
    "gap": model(FLOOR.format("") + ball('margin=".03" gap=".02"')),
    "gap of a pair": model(FLOOR.format("") + ball(), after=PAIR.format('margin=".03" gap=".02"')),
    "joint range": model(arm('range="-1 1"')),
    "control and force ranges": model(
        arm(), after='<actuator><motor joint="j" ctrlrange="0 .1" forcerange="0 .05"/></actuator>'
    ),
    "tendon range": model(
        arm(),
        after='<tendon><fixed range="0 .01"><joint joint="j" coef="1"/></fixed></tendon>',
    ),
    "slider with armature": model(
        FLOOR.format("") + ball().replace("<joint", '<joint armature="5"')
    ),
    "weld": model(
        '<body name="hand" mocap="true"/>'
        '<body name="tool"><freejoint/><geom type="box" size=".1 .05 .05" pos=".1 0 0"/></body>',
        after='<equality><weld body1="hand" body2="tool"/></equality>',
    ),
}
# Each shows a difference that no upgrade removes.
BOX = '<geom type="box" size=".1 .1 .1" pos="0 0 {}"/>'
SLIDER = '<body pos="{} 0 .11"><joint type="slide"/>{}</body>'
INEXACT = {
    "box on a box": model(BOX.format(-0.1) + SLIDER.format(0, BOX.format(0))),
    "mixed margins": model(
        FLOOR.format("") + "".join(ball(f'margin="{x // 2 / 100}"', x) for x in range(4))
    ),
    "solmix": model(FLOOR.format("") + ball('solmix="1000" solref=".1 1"')),
}
ENDLESS_PLANE = model('<geom type="plane" size="0 0 1"/>' + ball())

GYM = [
    "ant", "half_cheetah", "hopper", "humanoid", "humanoidstandup", "inverted_double_pendulum",
    "inverted_pendulum", "pusher", "reacher", "swimmer", "walker2d",
]  # fmt: skip
ROBOTICS = ["fetch/pick_and_place", *(f"hand/manipulate_{x}" for x in ("block", "egg", "pen"))]


def drive(model, data, step):
    """Returns qpos after 100 steps under fixed, varied controls."""
    for k in range(100):
        if model.nu:
            data.ctrl[:] = 0.4 * np.sin(0.1 * k + np.arange(model.nu))
        step()
    return data.qpos.copy()


def measure(mujoco_py, model):
    sim = mujoco_py.MjSim(model)
    return {
        "body_mass": model.body_mass.tolist(),
        "moments": np.sort(model.body_inertia).tolist(),
        "qpos": drive(model, sim.data, sim.step).tolist(),
    }


def client_models(gym, robotics):
    return {
        **{name: Path(gym, "envs/mujoco/assets", f"{name}.xml") for name in GYM},
        **{name: Path(robotics, "envs/assets", f"{name}.xml") for name in ROBOTICS},
    }


def loadable(mujoco_py, folder):
    names = []
    for path in sorted(Path(folder).rglob("*.xml")):
        with contextlib.suppress(Exception):
            mujoco_py.load_model_from_path(str(path))
            names.append(str(path.relative_to(folder)))
    return names


if __name__ == "__main__":
    import mujoco_py

    texts = {**MODELS, **INEXACT}
    models = {name: mujoco_py.load_model_from_xml(text) for name, text in texts.items()}
    for name, path in client_models(*sys.argv[1:3]).items():
        models[name] = mujoco_py.load_model_from_path(str(path))
    rows = {"about": "Measured by old_models.py with mujoco-py on MuJoCo 2.1.0, x86-64 Linux."}
    rows.update({name: measure(mujoco_py, model) for name, model in models.items()})
    rows["extent with an endless plane"] = mujoco_py.load_model_from_xml(ENDLESS_PLANE).stat.extent
    rows["loadable"] = {Path(folder).name: loadable(mujoco_py, folder) for folder in sys.argv[1:]}
    text = ",\n".join(f"{json.dumps(name)}: {json.dumps(row)}" for name, row in rows.items())
    RESULTS.write_text(f"{{\n{text}\n}}\n")
