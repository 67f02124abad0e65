"""Uses a viewer as robosuite and safety-gym do, on a display. Prints JSON."""

import json
import os
import subprocess
import time

import glfw
import mujoco_py
import numpy as np
from mujoco_py import const
from PIL import ImageGrab

XML = """<mujoco><option timestep=".05"/><worldbody><camera pos="0 0 3"/>
<site size=".3" pos="9 0 0" rgba="1 0 0 1"/><body pos="0 9 0"><joint/><geom size=".1"/></body>
</worldbody></mujoco>"""
report = {"keys": []}


class Viewer(mujoco_py.MjViewer):
    def key_callback(self, window, key, scancode, action, mods):
        report["keys"].append([key, action])
        super().key_callback(window, key, scancode, action, mods)


def pixel_on_screen(viewer, right, up):
    for _ in range(3):
        viewer.render()
    (x, y), (_, height) = glfw.get_window_pos(viewer.window), glfw.get_window_size(viewer.window)
    return ImageGrab.grab(xdisplay=os.environ["DISPLAY"]).getpixel((x + right, y + height - up))


def seconds_for(viewer, steps):
    viewer.render()
    start = time.perf_counter()
    for _ in range(steps):
        viewer.sim.step()
        viewer.render()
    return time.perf_counter() - start


def press(viewer, key):
    x, y = glfw.get_window_pos(viewer.window)
    subprocess.run(["xdotool", "mousemove", str(x + 99), str(y + 99), "key", key], check=True)
    count, deadline = len(report["keys"]), time.monotonic() + 20
    while len(report["keys"]) < count + 2 and time.monotonic() < deadline:
        viewer.render()


sim = mujoco_py.MjSim(mujoco_py.load_model_from_xml(XML))
viewer = Viewer(sim)
viewer.cam.type, viewer.cam.fixedcamid = const.CAMERA_FIXED, 0
viewer._render_every_frame = viewer._hide_overlay = True
report["registered"] = sim._render_context_window is viewer and sim.render(mode="window") is None

sim.data.site_xpos[0] = 0
report["site"] = pixel_on_screen(viewer, 480, 360)
pixels, depth = viewer.read_pixels(40, 30)
report["read"] = [pixels[15, 20].tolist(), depth[0, 0].item()]
report["handle"] = viewer.opengl_context.window is viewer.window
viewer.add_marker(pos=[0, 0, 1], rgba=[0, 1, 0, 1])
report["marker"] = viewer._read_pixels_as_in_window()[360, 480].tolist()
report["small marker"] = viewer._read_pixels_as_in_window((80, 60))[30, 40].tolist()
viewer.render()
report["markers left"] = len(viewer._markers)
patch = np.zeros((21, 21, 3), np.uint8)
patch[:10] = 10, 20, 250
viewer.render_swap_callback = lambda: viewer.draw_pixels(patch, 30, 40)
report["patch"] = [pixel_on_screen(viewer, 35, up) for up in (45, 55)]

viewer._render_every_frame, viewer._run_speed = False, 0.5
report["half speed"] = seconds_for(viewer, 10)
press(viewer, "h")
report["hidden after H"] = viewer._hide_overlay
try:
    press(viewer, "Escape")
except SystemExit as stop:
    report["exit"] = stop.code

second = mujoco_py.MjViewer(sim)
second.render()
glfw.destroy_window(second.window)
report["offscreen"] = sim.render(8, 6).shape
print(json.dumps(report))
