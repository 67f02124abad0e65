"""A small model for each feature of MuJoCo that has state."""

import re

import playground

import mjsim

FRAME = """
<mujoco>{settings}
  <asset>
    <texture name="tiles" type="2d" builtin="checker" width="8" height="8" rgb1=".2 .3 .4"/>
    <material name="tiles" texture="tiles"/>
  </asset>
  <worldbody>
    <light pos="0 -1 3"/><camera pos="0 -.6 .4" xyaxes="1 0 0 0 .5 1"/>
    <geom type="plane" size="1 1 .1" material="tiles"/>
    <body pos=".25 0 .2"><joint name="arm" axis="0 1 0" damping=".05"/>
      <geom type="capsule" fromto="0 0 0 .1 0 0" size=".02"/></body>
    {things}
  </worldbody>
  {more}
</mujoco>
"""
MOTOR = '<actuator><motor joint="arm" gear=".1"/></actuator>'
CLOTH = """<geom size=".06"/>
<flexcomp name="c" type="grid" count="{n} {n} 1" spacing=".05 .05 .05" pos="0 0 .08" dim="2"
          radius=".002" mass=".1">{inside}</flexcomp>"""
ELASTIC = '<elasticity young="1e4" poisson="0.2" thickness="1e-3" elastic2d="both"/>'
DISCRETE = '<option integrator="discrete" timestep=".005">{}</option>'


def text(settings="", things="", more=MOTOR):
    return FRAME.format(settings=settings, things=things, more=more)


TEXTS = {
    "mocap and activations": playground.XML.format(flags=""),
    "plugin": text(
        '<extension><plugin plugin="mujoco.pid"><instance name="pid"><config key="kp" value="1"/>'
        '<config key="ki" value="4"/><config key="slewmax" value="3"/></instance></plugin>'
        "</extension>",
        more='<actuator><plugin joint="arm" plugin="mujoco.pid" instance="pid" actdim="2"/>'
        "</actuator>",
    ),
    "sleep": text(
        '<option sleep_tolerance="1"><flag sleep="enable"/></option>',
        '<body pos="0 0 .05"><freejoint/><geom type="box" size=".05 .05 .05"/></body>',
    ),
    "flex": text(things=CLOTH.format(n=3, inside='<edge equality="true"/>')),
    "ipc on a flex": text(
        DISCRETE.format(""), CLOTH.format(n=5, inside='<contact ipc="true"/>' + ELASTIC)
    ),
    "ipc flag": text(DISCRETE.format('<flag ipc="enable"/>'), CLOTH.format(n=3, inside=ELASTIC)),
    "history": text(
        things='<site name="eye" pos=".3 0 .4" zaxis="0 0 -1"/>',
        more='<actuator><motor joint="arm" gear=".1" delay=".006" nsample="4"/></actuator><sensor>'
        '<jointpos joint="arm" delay=".01" nsample="6"/>'
        '<rangefinder site="eye" interval=".008" nsample="2"/></sensor>',
    ),
}


def load(name):
    return mjsim.load_model_from_xml(TEXTS[name])


def variant_of(name):
    """The same scene with a mesh for its arm, another texture and a smaller arena."""
    text = re.sub(r'type="capsule"[^/]*', 'type="mesh" mesh="wedge" density="3000"', TEXTS[name])
    wedge = '<mesh name="wedge" vertex="0 -.03 0  0 .03 0  0 0 .04  .15 0 0"/>'
    text = text.replace("<asset>", f'<size memory="5M"/><asset>{wedge}')
    return mjsim.load_model_from_xml(text.replace('rgb1=".2 .3 .4"', 'rgb1=".7 .3 .1"'))
