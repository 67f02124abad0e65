"""Small scenes of our own, one for each thing that MuJoCo can draw."""

import io
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import mujoco
import numpy as np
from PIL import Image

import mjsim

_STAGE = """
<mujoco>
  <statistic center="0 0 0.3" extent="2"/>
  <visual><quality shadowsize="1024"/></visual>
  <asset>
    <texture name="sky" type="skybox" builtin="gradient" rgb1=".3 .5 .8" rgb2=".9 .9 .8" width="32"
             height="32"/>
    <texture name="tiles" type="2d" builtin="checker" rgb1=".5 .55 .6" rgb2=".3 .35 .4" width="64"
             height="64"/>
    <texture name="photo" type="2d" file="rgb.png"/>
    <texture name="cube" type="cube" file="rgb.png"/>
    <material name="floor" texture="tiles" texuniform="true" texrepeat="2 2"/>
    <material name="photo" texture="photo"/>
    <material name="tiled" texture="photo" texrepeat="3 2" texuniform="true"/>
    <material name="cube" texture="cube"/>
    <material name="cube_uniform" texture="cube" texuniform="true"/>
    <mesh name="lump" file="lump.obj" scale=".25 .25 .25"/>
    <mesh name="plain" file="plain.obj" scale=".25 .25 .25"/>
  </asset>
  {settings}
  <worldbody>
    <camera name="view" {camera}/>
    {lights} {floor} {things}
  </worldbody>
</mujoco>
"""
_CAMERA = 'pos=".5 -2.1 1.3" xyaxes="1 .24 0 -.1 .42 .9"'
_LIGHT = '<light pos="1 -1 3" dir="-.3 .3 -1" exponent="2"/>'
_FLOOR = '<geom name="floor" type="plane" size="3 3 .2" material="floor"/>'


def _png(channels: int) -> bytes:
    y, x = np.mgrid[:48, :48] / 47
    bands = [x, y, (x * 6).astype(int) % 2 * (y > 0.3), 0.3 + 0.7 * (x + y > 0.8)]
    file = io.BytesIO()
    Image.fromarray((np.stack(bands[:channels], -1) * 255).astype(np.uint8)).save(file, "png")
    return file.getvalue()


def lump(rings: int = 16, textured: bool = True) -> bytes:
    """An OBJ of a ball with dents, which shades itself. It has 4 * rings**2 triangles."""
    v, u = np.mgrid[: rings + 1, : 2 * rings + 1] / np.array([rings, 2 * rings])[:, None, None]
    tilt, turn = np.pi * (0.001 + 0.998 * v), 2 * np.pi * u
    radius = 1 + 0.25 * np.sin(3 * turn) * np.sin(2 * tilt) ** 2
    points = radius * [np.sin(tilt) * np.cos(turn), np.sin(tilt) * np.sin(turn), -np.cos(tilt)]
    lines = [f"v {x:.6f} {y:.6f} {z:.6f}" for x, y, z in points.reshape(3, -1).T.tolist()]
    if textured:
        lines += [f"vt {s:.6f} {t:.6f}" for s, t in zip(u.ravel(), v.ravel(), strict=True)]
    index = 1 + np.arange(u.size).reshape(u.shape)
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    for face in np.stack([a, b, c, a, c, d], -1).reshape(-1, 3).tolist():
        lines.append("f " + " ".join(f"{i}/{i}" if textured else str(i) for i in face))
    return "\n".join(lines).encode()


def shapes(style: str = "", tag: str = "geom") -> str:
    """One of each primitive."""
    return "".join(
        f"<{tag} {shape} {style or f'rgba={color!r}'}/>"
        for shape, color in (
            ('type="sphere" size=".22" pos="-.6 0 .3"', ".9 .2 .2 1"),
            ('type="capsule" size=".1 .2" pos="-.1 .3 .4" euler="30 40 0"', ".2 .8 .3 1"),
            ('type="ellipsoid" size=".25 .1 .15" pos=".5 .3 .5" euler="0 30 20"', ".2 .4 .9 1"),
            ('type="cylinder" size=".15 .12" pos=".55 -.35 .2" euler="20 0 0"', ".9 .8 .2 1"),
            ('type="box" size=".18 .12 .1" pos="-.1 -.4 .2" euler="0 10 30"', ".8 .3 .8 1"),
        )
    )


class Feature(NamedTuple):
    things: str = shapes()
    settings: str = ""
    lights: str = _LIGHT
    floor: str = _FLOOR
    camera: str = _CAMERA
    show: Sequence[str] = ()  # of mjtVisFlag
    toggle: Sequence[str] = ()  # of mjtRndFlag
    options: Sequence[tuple[str, Any]] = ()  # of MjvOption
    markers: Sequence[tuple[Any, ...]] = ()
    rings: int = 16  # of the mesh "lump"

    def xml(self) -> str:
        return _STAGE.format(**self._asdict())

    def assets(self) -> dict[str, bytes]:
        images = {"rgb.png": _png(3), "rgba.png": _png(4)}
        return images | {"lump.obj": lump(self.rings), "plain.obj": lump(textured=False)}

    def sim(self) -> mjsim.MjSim:
        sim = mjsim.MjSim(mjsim.load_model_from_xml(self.xml(), self.assets()))
        context = sim.render_context
        for name in self.show:
            context.vopt.flags[getattr(mujoco.mjtVisFlag, f"mjVIS_{name}")] = True
        for name in self.toggle:
            context.flags[int(getattr(mujoco.mjtRndFlag, f"mjRND_{name}"))] ^= 1
        for name, value in self.options:
            setattr(context.vopt, name, value)
        return sim


def _material(attributes: str) -> str:
    return f'<asset><material name="own" {attributes}/></asset>'


def _marker(shape: str, size: Sequence[float], x: float, z: float) -> tuple[Any, ...]:
    tilted = np.array([[1, 0, 0], [0, 0.8, -0.6], [0, 0.6, 0.8]])
    kind = int(getattr(mujoco.mjtGeom, f"mjGEOM_{shape}"))
    color = np.array([0.5 + x / 2, z, 0.5 - x / 2, 1], np.float32)
    return kind, np.array(size, float), np.array([x, 0, z], float), tilted, color


_MESHES = """
<geom type="mesh" mesh="lump" pos="-.45 0 .4" {0}/>
<geom type="mesh" mesh="plain" pos=".4 0 .4" euler="40 0 20" {0}/>"""
_TOPS = _MESHES.format('rgba=".9 .6 .3 1"')
_MIRROR = '<geom name="floor" type="plane" size="1.2 1.2 .2" material="own"/>'
_HILLS = " ".join(f"{h:.3f}" for h in np.outer(*[1.2 + np.sin(np.arange(12) * 0.9)] * 2).ravel())
_ARM = """
<body name="upper" pos="-.5 0 .6"><joint name="a" axis="0 1 0" damping="1"/>
  <geom type="capsule" size=".05" fromto="0 0 0 .5 0 0"/><site name="s0" pos=".1 0 .2"/>
  <geom name="wheel" type="cylinder" size=".14 .04" pos=".5 0 0" zaxis="0 1 0" contype="0"/>
  <site name="over" pos=".5 0 .3"/>
  <body name="lower" pos=".5 0 0"><joint name="b" axis="0 1 0" damping="1"/>
    <geom type="capsule" size=".05" fromto="0 0 0 .5 0 0"/><site name="s1" pos=".4 0 -.1"/>
  </body>
</body>
<body name="crate" pos=".6 -.4 .099"><freejoint/><geom type="box" size=".1 .1 .1"/></body>"""
_SKIN = """
<deformable><skin {} inflate=".01" face="0 1 3 0 3 2 2 3 5 2 5 4"
  vertex="-.5 -.3 .7 -.5 .3 .7 0 -.3 .85 0 .3 .85 .5 -.3 .7 .5 .3 .7"
  texcoord="0 0 0 1 .5 0 .5 1 1 0 1 1">
  <bone body="upper" bindpos="-.5 0 .6" bindquat="1 0 0 0" vertid="0 1 2 3" vertweight="1 1 .5 .5"/>
  <bone body="lower" bindpos="0 0 .6" bindquat="1 0 0 0" vertid="2 3 4 5" vertweight=".5 .5 1 1"/>
</skin></deformable>""".replace("0 1 3 0 3 2 2 3 5 2 5 4", "0 3 1 0 2 3 2 5 3 2 4 5")
_FLEXES = """
<flexcomp name="cloth" type="grid" dim="2" count="6 6 1" spacing=".12 .12 .12" pos="-.45 0 .6"
          radius=".015" material="photo"><edge equality="true"/><pin id="0 5 35"/></flexcomp>
<flexcomp name="jelly" type="grid" dim="3" count="3 3 3" spacing=".15 .15 .15" pos=".4 0 .3"
          radius=".02" rgba=".2 .8 .4 1"><edge equality="true"/></flexcomp>
<flexcomp name="rope" type="grid" dim="1" count="8 1 1" spacing=".12 .1 .1" pos="0 -.6 .4"
          radius=".025" rgba=".9 .3 .2 1"><edge equality="true"/><pin id="0"/></flexcomp>"""

FEATURES = {
    "primitives": Feature(),
    "sites": Feature(shapes(tag="site")),
    "coarse": Feature(
        settings='<visual><quality numslices="7" numstacks="4" numquads="1"/></visual>'
    ),
    "aliased": Feature(settings='<visual><quality offsamples="0"/></visual>'),
    "texture_2d": Feature(shapes('material="photo"')),
    "texture_repeat": Feature(shapes('material="tiled"')),
    "texture_cube": Feature(shapes('material="cube"')),
    "texture_cube_uniform": Feature(shapes('material="cube_uniform"')),
    "texture_srgb": Feature(
        shapes('material="own"'),
        '<asset><texture name="own" type="2d" file="rgb.png" colorspace="sRGB"/></asset>'
        + _material('texture="own"'),
    ),
    "texture_rgba": Feature(
        shapes('material="own"') + '<geom type="box" size=".4 .01 .3" pos="0 .8 .5" material="own" '
        'rgba="1 1 1 .9"/>',
        '<asset><texture name="own" type="2d" file="rgba.png" nchannel="4"/>'
        '<material name="own" texture="own"/></asset>',
    ),
    "material": Feature(
        shapes('material="own"'),
        _material('rgba=".3 .5 .7 1" emission=".3" specular="1" shininess=".17"'),
    ),
    "meshes": Feature(_TOPS),
    "meshes_2d": Feature(_MESHES.format('material="photo"')),
    "meshes_cube": Feature(_MESHES.format('material="cube"').replace("lump", "plain")),
    "convex_hull": Feature(_TOPS, show=["CONVEXHULL"]),
    "sdf": Feature('<geom type="sdf" mesh="plain" pos="0 0 .4" rgba=".3 .7 .9 1"/>'),
    "height_field": Feature(
        '<geom type="hfield" hfield="hills" pos="0 0 .1" material="photo"/>',
        '<asset><hfield name="hills" nrow="12" ncol="12" size=".8 .7 .3 .08" '
        f'elevation="{_HILLS}"/></asset>',
    ),
    "skin": Feature(_ARM, _SKIN.format('material="photo"')),
    "flex": Feature(_FLEXES, show=["FLEXEDGE"]),
    "flex_edges": Feature(_FLEXES, show=["FLEXVERT", "FLEXEDGE", "FLEXFACE"]),
    "tendon": Feature(
        _ARM,
        '<tendon><spatial width=".02" limited="true" range="0 .8"><site site="s0"/>'
        '<geom geom="wheel" sidesite="over"/><site site="s1"/></spatial></tendon>',
    ),
    "decorations": Feature(
        _ARM,
        '<actuator><motor joint="a"/></actuator><visual><scale contactwidth=".6" forcewidth=".15" '
        'jointlength="3" jointwidth=".3"/></visual>',
        show=["JOINT", "CONTACTPOINT", "CONTACTFORCE", "COM", "ACTUATOR", "LIGHT"],
    ),
    "frames": Feature(
        _ARM, show=["INERTIA"], options=[("frame", int(mujoco.mjtFrame.mjFRAME_BODY))]
    ),
    "lines": Feature(_ARM, show=["BODYBVH"], options=[("bvh_depth", 0)]),
    "markers": Feature(
        "",
        markers=[
            _marker("ARROW", (0.04, 0.04, 0.8), -0.7, 0.2),
            _marker("ARROW1", (0.04, 0.04, 0.8), -0.4, 0.2),
            _marker("ARROW2", (0.04, 0.04, 0.8), -0.1, 0.4),
            _marker("LINE", (3, 3, 0.6), 0.1, 0.2),
            _marker("LINEBOX", (0.1, 0.1, 0.1), 0.4, 0.7),
            _marker("TRIANGLE", (0.3, 0.3, 0), 0.3, 0.1),
            _marker("DISC", (0.2, 0.1, 0), 0.85, 0.4),
            _marker("BOX", (0.08, 0.1, 0.05), -0.5, 0.9),
        ],
    ),
    "groups": Feature(
        shapes() + _MESHES.format('group="4"').replace('0 .4"', '.9 .4"'),
        options=[("geomgroup", [1, 0, 0, 0, 1, 0])],
    ),
    "transparency": Feature(
        shapes('rgba=".9 .4 .2 .4"') + '<geom type="mesh" mesh="plain" pos="0 .7 .4" '
        'rgba=".2 .4 .9 .5"/>'
    ),
    "additive": Feature(shapes('rgba=".9 .4 .2 .4"'), toggle=["ADDITIVE"]),
    "below_plane": Feature(camera='pos="0 -2 -1" xyaxes="1 0 0 0 -.5 .87"'),
    "no_lights": Feature(lights="", settings='<visual><headlight active="0"/></visual>'),
    "directional": Feature(
        shapes() + _TOPS.replace('0 .4"', '.9 .4"'),
        lights='<light directional="true" pos="2 -1 3" dir="-.6 .3 -1" ambient=".1 .1 .1"/>',
    ),
    "many_lights": Feature(
        lights="".join(
            f'<light pos="{np.cos(i):.2f} {np.sin(i):.2f} 2" dir="{-np.cos(i):.2f} '
            f'{-np.sin(i):.2f} -2" diffuse="{i % 2 / 5} .12 {i % 3 / 8}" specular=".1 .1 .1" '
            f'attenuation="1 .1 .05" cutoff="50" castshadow="{str(i % 3 > 0).lower()}"/>'
            for i in range(10)
        )
    ),
    "mirror": Feature(
        shapes() + _TOPS.replace('0 .4"', '.9 .4"'),
        _material('reflectance=".6" rgba=".2 .2 .3 1"'),
        floor=_MIRROR,
    ),
    "mirror_box": Feature(
        shapes('rgba=".9 .4 .2 .7"'),
        _material('reflectance=".7" rgba=".2 .3 .2 1"'),
        floor='<geom type="box" size="1 .8 .1" pos="0 0 -.1" material="own"/>',
    ),
    "haze": Feature(
        settings='<visual><rgba haze=".9 .5 .3 1"/><map zfar="8"/></visual>',
        floor='<geom type="plane" size="0 0 .2" material="floor"/>',
        camera='pos="0 -2.5 1" xyaxes="1 0 0 0 .15 1"',
    ),
    "fog": Feature(
        settings='<visual><rgba fog=".5 .4 .3 1"/><map fogstart=".8" fogend="2.5"/></visual>'
        + _material('reflectance=".3" rgba=".2 .2 .3 1"'),
        floor=_MIRROR,
        toggle=["FOG"],
    ),
    "wireframe": Feature(
        '<geom type="box" size=".5 .4 .3" pos="0 0 .4" euler="0 0 25"/>',
        floor="",
        toggle=["WIREFRAME", "SHADOW"],
    ),
    "both_sides": Feature(
        camera='pos="-.6 -.1 .3" xyaxes="1 0 0 0 0 1"', toggle=["CULL_FACE", "SHADOW"]
    ),
    "inside_geom": Feature(
        shapes() + '<geom size=".3" pos=".5 -2.1 1.3"/><geom type="box" size=".4 .4 .4" '
        'pos=".5 -2.1 1.3"/><geom type="mesh" mesh="plain" pos=".5 -2.1 1.3"/>'
    ),
    "huge_ball": Feature(floor='<geom size="30" pos="0 0 -30" rgba=".5 .6 .4 1"/>'),
    "near_plane": Feature(
        shapes() + '<geom type="mesh" mesh="plain" pos="-.3 -.8 .3"/>',
        '<visual><map znear=".12"/></visual>',
        camera='pos="0 -1 .3" xyaxes="1 0 0 0 0 1" fovy="100"',
    ),
    "orthographic": Feature(
        shapes('material="cube"') + _TOPS.replace('0 .4"', '.9 .4"'),
        _material('reflectance=".4" texture="tiles"'),
        floor=_MIRROR,
        camera=_CAMERA + ' projection="orthographic" fovy="2.2"',
    ),
    "intrinsics": Feature(
        camera=_CAMERA + ' resolution="640 480" sensorsize=".0064 .0048" focal=".007 .005" '
        'principal=".0008 -.0005"'
    ),
}


class _WithoutMaterials(Feature):
    def xml(self) -> str:
        return re.sub("<material [^>]*>", "", super().xml())


# What only some releases of MuJoCo draw in another way.
QUIRKS = {
    "bare_sky": _WithoutMaterials(floor=""),
    "part_repeats": Feature(
        shapes('material="own"') + _MESHES.format('material="own"').replace('0 .4"', '.9 .4"'),
        _material('texture="photo" texrepeat="2.5 1.5"'),
    ),
    "plane_from_behind": Feature(
        floor=_FLOOR + '<geom type="plane" size=".3 .3 .1" pos="-.4 0 1"/>'
        '<geom type="plane" size=".3 .3 .1" pos=".6 -.3 1" zaxis="0 0 -1"/>'
    ),
    "line_widths": Feature(
        "", markers=[_marker("LINE", (wide, 0, 0.9), wide / 2 - 1, 0.1) for wide in (1, 2, 3)]
    ),
    "taut_tendon": Feature(
        _ARM,
        '<tendon><spatial width=".06" limited="true" range="0 .1"><site site="s0"/>'
        '<site site="s1"/></spatial></tendon>',
    ),
}
