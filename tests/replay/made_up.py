"""Small files of demonstrations, whose assets are in a package that is called as robosuite's is."""

import json

import h5py
import mujoco
import numpy as np

import mjsim
from mjsim.gl._video.images import png

AUTHORS = "/home/author/src/armlab/armlab/models/assets"
CAMERAS = ["agentview", "robot0_eye_in_hand"]
ENVIRONMENT = {"env_name": "Poke", "type": 1, "env_kwargs": {"robots": "Arm"}}
MODEL = """
<mujoco model="poke">
  <compiler angle="radian" meshdir="meshes/"/>
  <size njmax="500" nconmax="500"/>
  <option mpr_iterations="50"/>
  <asset>
    <texture name="wood" type="2d" file="{folder}/arenas/../wood.png"/>
    <material name="wood" texture="wood" specular="{shine}"/>
    <mesh name="wedge" file="{folder}/wedge.obj"/>
  </asset>
  <worldbody>
    <light pos="1 1 3" dir="-.3 -.3 -1"/>
    <camera name="agentview" pos="0 -1.2 .8" xyaxes="1 0 0 0 .6 1"/>
    <geom name="floor" type="plane" size="9 9 .1" group="1" material="wood"/>
    <body name="robot0_right_hand" pos="0 0 .3">
      <joint name="slide" type="slide" axis="1 0 0"/><joint name="stove_1_button"/>
      <geom name="shell" size=".25" rgba="0 1 0 1"/>
      <geom name="hand" type="mesh" mesh="wedge" pos="{wedge} 0 0" group="1" rgba=".2 .2 1 1"/>
      <site name="gripper0_grip_site" pos="0 0 .1" size=".3" rgba="0 1 0 1"/>
      <camera name="robot0_eye_in_hand" pos="0 0 .6" fovy="75"/>
    </body>
    <body name="stove" pos="{stove} .3 0">
      <geom name="stove" type="mesh" mesh="wedge" group="1"/>
      <site name="stove_1_burner" pos="0 0 .2" size=".1" rgba="1 0 0 -1"/>
    </body>
    <body name="cube">
      <joint type="free"/><geom name="cube" type="box" size="{cube}" group="1" rgba="1 1 0 1"/>
    </body>
  </worldbody>
</mujoco>
"""
WEDGE = "v 0 0 0\nv .2 0 0\nv 0 .15 0\nv 0 0 .1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


def install_assets(site):
    folder = site / "armlab/models/assets"
    folder.mkdir(parents=True)
    (site / "armlab/__init__.py").write_text("raise SystemExit('mjsim must not import this')")
    (folder / "wedge.obj").write_text(WEDGE)
    texels = np.random.default_rng(0).integers(60, 160, (8, 8, 1), np.uint8).repeat(3, 2)
    (folder / "wood.png").write_bytes(png(texels))
    return folder


def text(folder=AUTHORS, cube=".05 .05 .05", stove=-0.4, wedge=0, shine=0.5):
    return MODEL.format(folder=folder, cube=cube, stove=stove, wedge=wedge, shine=shine)


def states(rows, seed=0):
    """The time, nine of qpos and eight of qvel. The button stays below the burner's 0.5."""
    values = np.random.default_rng(seed).uniform(-0.3, 0.3, (rows, 18))
    values[:, 0], values[:, 5] = np.arange(rows) / 20, 0.1
    return values


def write(path, texts=None, rows=4, **attributes):
    with h5py.File(path, "w") as file:
        data = file.create_group("data")
        data.attrs.update({"env_args": json.dumps(ENVIRONMENT), **attributes})
        for index, model in enumerate(texts or [text()] * 2):
            demo = data.create_group(f"demo_{index}")
            demo.attrs["model_file"] = model
            demo["states"], demo["actions"] = states(rows, index), np.zeros((rows, 2))
    return path


def compiled(model, assets):
    """The plain compile of a text, with only what this MuJoCo refuses taken out."""
    model = model.replace(f"{AUTHORS}/arenas/..", str(assets)).replace(AUTHORS, str(assets))
    return mjsim.load_model_from_xml(model.replace('mpr_iterations="50"', ""))


def expected(demo, assets, size=(84, 84), **outputs):
    """What robosuite would show: no collision geoms and no sites."""
    vopt = mujoco.MjvOption()
    vopt.geomgroup[0] = vopt.sitegroup[:] = 0
    model = compiled(demo.attrs["model_file"], assets)
    return mjsim.render_states(model, demo["states"][:, 1:10], *size, CAMERAS, vopt=vopt, **outputs)


def contents(path):
    """Everything in a file, in a form that can be compared."""
    found = {}

    def note(name, item):
        for key, value in item.attrs.items():
            found[f"{name}@{key}"] = item.attrs.get_id(key).dtype, np.asarray(value).tolist()
        if isinstance(item, h5py.Dataset):
            values = np.asarray(item[()])
            stored = values.tolist() if item.dtype.hasobject else values.tobytes()
            found[name] = item.dtype, item.shape, item.compression, stored

    with h5py.File(path) as file:
        note("", file)
        file.visititems(note)
    return found
