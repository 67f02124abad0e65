"""Runs robosuite's Lift, and loads the models named, in robosuite's environment. Prints JSON."""

import json
import sys
from pathlib import Path

import mujoco_py
import numpy as np
import robosuite
from robosuite.utils.mjmod import TextureModder

np.random.seed(0)
env = robosuite.make(
    "Lift",
    robots="Panda",
    controller_configs=robosuite.load_controller_config(default_controller="OSC_POSE"),
    has_renderer=False,
    has_offscreen_renderer=True,
    use_camera_obs=True,
    camera_heights=96,
    camera_widths=96,
    camera_depths=True,
    camera_segmentations="instance",
)
first = observation = env.reset()
cube = first["cube_pos"].copy()
for target, fingers, steps in [
    (cube + np.array([0, 0, 0.08]), -1, 20), (cube, -1, 20), (cube, 1, 10),
    (cube + np.array([0, 0, 0.15]), 1, 20),
]:  # fmt: skip
    for _ in range(steps):
        motion = np.clip(20 * (target - observation["robot0_eef_pos"]), -1, 1)
        observation, reward, *_ = env.step([*motion, 0, 0, 0, fingers])
report = {
    "numpy": np.__version__,
    "mjsim": str(Path(mujoco_py.__file__).resolve().parents[1]),
    "lift": observation["cube_pos"][2] - cube[2],
    "reward": reward,
}
frames = {name: first[f"agentview_{name}"] for name in ("image", "segmentation_instance")}
model = env.sim.model
near, far = model.stat.extent * np.array([model.vis.map.znear, model.vis.map.zfar])
frames["metres"] = near / (1 - first["agentview_depth"] * (1 - near / far))
frames["last"] = observation["agentview_image"]

# A demonstration is replayed from its XML and flat state.
xml, state = env.sim.model.get_xml(), env.sim.get_state().flatten()
env.sim.forward()
frames["recorded"] = env.sim.render(96, 96, camera_name="agentview")
masses = env.sim.model.body_mass.copy()
env.reset_from_xml_string(xml)
env.sim.set_state_from_flattened(state)
env.sim.forward()
frames["replayed"] = env.sim.render(96, 96, camera_name="agentview")
report["mass_error"] = np.abs(env.sim.model.body_mass - masses).max()

TextureModder(env.sim).set_rgb("table_visual", [0, 0, 255])
frames["blue_table"] = env.sim.render(96, 96, camera_name="agentview")
np.savez("frames.npz", **frames)

paths = [Path(robosuite.__file__).parent / name for name in sys.argv[1:]]
report["bodies"] = [mujoco_py.load_model_from_path(str(path)).nbody for path in paths]
print(json.dumps(report))
