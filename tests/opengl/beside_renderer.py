"""Prints each scene's mean colour error against `mujoco.Renderer`, under the MUJOCO_GL given."""

import json
import sys

import mujoco
import numpy as np
import scenes
from scenes import features

import mjsim

WIDTH, HEIGHT = 97, 61


def error(sim, camera):
    with mjsim.MjRenderContextOffscreen(sim, sys.argv[1]) as context:
        context._apply_settings(sim.render_context._settings())
        ours = context.render(WIDTH, HEIGHT, camera_id=camera)
    with mujoco.Renderer(sim.model, HEIGHT, WIDTH) as renderer:
        renderer.update_scene(sim.data, camera, sim.render_context.vopt)
        renderer.scene.flags[:] = sim.render_context.flags
        return np.abs(renderer.render() - ours.astype(float)).mean()


errors = {name: error(feature.sim(), 0) for name, feature in features.FEATURES.items()}
for name in ("dmc/cheetah", "dmc/humanoid", "gym/ant", "robot/fetch"):
    model, camera = scenes.load(name)
    moving = mjsim.MjSim(model)
    errors[name] = max(error(moving, camera) for _ in scenes.motion(moving, 1, steps=30))
print(json.dumps(errors))
