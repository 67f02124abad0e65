"""Scenes in a form that any release of MuJoCo can load, and a program that draws them there.

A scene is a dict of plain values, with enums by name. This file imports nothing of the tests, since
it also runs where only `mujoco` and mjsim are installed:

    python portable.py mujoco|mjsim SCENES.pickle RESULTS.pickle
"""

from __future__ import annotations

import inspect
import pickle
import sys
from pathlib import Path
from typing import Any, Dict

import mujoco
import numpy as np

Portable = Dict[str, Any]
STATE = ("qpos", "qvel", "act", "ctrl", "mocap_pos", "mocap_quat")


def load(scene: Portable) -> mujoco.MjModel:
    if "path" in scene:
        return mujoco.MjModel.from_xml_path(scene["path"])
    return mujoco.MjModel.from_xml_string(scene["xml"], scene["assets"])


def texture_bytes(model: mujoco.MjModel) -> Any:
    return model.tex_data if hasattr(model, "tex_data") else model.tex_rgb


def _pose(model: mujoco.MjModel, data: mujoco.MjData, state: Portable) -> None:
    for name in STATE:
        field = getattr(data, name)
        field[...] = np.reshape(state[name], field.shape)
    mujoco.mj_forward(model, data)


def _configure(scene: Portable, camera: Any, option: Any, flags: Any) -> None:
    for struct, fields in ((camera, scene["camera"]), (option, scene["options"])):
        for name, value in fields.items():
            setattr(struct, name, value)
    if hasattr(option, "flexgroup"):  # their defaults were others at first
        for name, shown in (("VERT", False), ("FACE", False), ("SKIN", True)):
            option.flags[int(getattr(mujoco.mjtVisFlag, f"mjVIS_FLEX{name}"))] = shown
    for name in scene["show"]:
        option.flags[int(getattr(mujoco.mjtVisFlag, f"mjVIS_{name}"))] = True
    for name in scene["toggle"]:
        flags[int(getattr(mujoco.mjtRndFlag, f"mjRND_{name}"))] ^= 1


def _markers(scene: Portable) -> list[tuple[Any, ...]]:
    """Those of the shapes that this release has."""
    shapes = mujoco.mjtGeom.__members__
    return [
        (int(shapes[shape]), *(np.ravel(array) for array in arrays))
        for shape, *arrays in scene["markers"]
        if shape in shapes
    ]


def draw_with_mjsim(scene: Portable, model: mujoco.MjModel, **options: Any) -> list[Any]:
    """Colours, depth and ids for each pose."""
    import mjsim

    sim = mjsim.MjSim(model, **options)
    context = sim.render_context
    _configure(scene, context.cam, context.vopt, context.flags)
    pictures = []
    for state in scene["poses"]:
        _pose(sim.model, sim.data, state)
        for shape, size, pos, mat, rgba in _markers(scene):
            context.add_marker(type=shape, size=size, pos=pos, mat=mat, rgba=rgba)
        pictures.append(context.render(scene["size"], scene["size"], depth=True, segmentation=True))
    return pictures


def keep_one_gl_context() -> None:
    """Gives each new `mujoco.Renderer` the same OpenGL context, in the state of a new one.

    Mesa compiles shaders for every context, which takes several times as long as a small scene.
    """
    from OpenGL import GL

    context = mujoco.GLContext(1, 1)  # a renderer draws into a framebuffer of its own
    context.make_current()
    context.free = lambda: None
    GL.glPushAttrib(GL.GL_ALL_ATTRIB_BITS)

    def renew(width: int, height: int) -> Any:
        GL.glGetError()  # old releases leave one behind, for which PyOpenGL would raise
        GL.glPopAttrib()
        GL.glPushAttrib(GL.GL_ALL_ATTRIB_BITS)
        return context

    sys.modules[mujoco.Renderer.__module__].gl_context.GLContext = renew


def _metres(depth: Any, camera: Any) -> Any:
    """Some releases read an orthographic depth buffer as a perspective one. This undoes that."""
    knows = "orthographic" in inspect.getsource(mujoco.Renderer.render).lower()
    if knows or not getattr(camera, "orthographic", False):
        return depth
    near, far = camera.frustum_near, camera.frustum_far
    return (near + far * (1 - near / depth.astype(np.float64))).astype(np.float32)


def draw_with_mujoco(scene: Portable, model: mujoco.MjModel) -> list[Any]:
    """The same from `mujoco.Renderer`. It edits the model."""
    model.vis.global_.offwidth = model.vis.global_.offheight = size = scene["size"]
    data, camera, option = mujoco.MjData(model), mujoco.MjvCamera(), mujoco.MjvOption()

    def frames(*modes: Any) -> list[list[Any]]:
        renderer = mujoco.Renderer(model, size, size)
        listed = renderer.scene
        _configure(scene, camera, option, listed.flags)
        pictures: list[list[Any]] = [[] for _ in modes]
        for state in scene["poses"]:
            _pose(model, data, state)
            for _ in range(2):  # old releases centre infinite planes on the previous camera
                renderer.update_scene(data, camera, option)
            for marker in _markers(scene):
                geom = listed.geoms[listed.ngeom]
                mujoco.mjv_initGeom(geom, *marker[:4], marker[4].astype(np.float32))
                geom.category, geom.segid = mujoco.mjtCatBit.mjCAT_DECOR, listed.ngeom
                geom.objtype, geom.objid = mujoco.mjtObj.mjOBJ_UNKNOWN, -1
                listed.ngeom += 1
            for mode, column in zip(modes, pictures):
                mode(renderer)
                picture = renderer.render().copy()  # 2.3.2 uses the array again
                column.append(_metres(picture, listed.camera[0]) if mode is depth else picture)
        renderer._mjr_context.free()  # while it is current; 2.3.7 has no close()
        return pictures

    def depth(renderer: mujoco.Renderer) -> None:
        renderer.enable_depth_rendering()
        # Later releases set this themselves. Without it, transparent geoms have no depth.
        renderer.scene.flags[int(mujoco.mjtRndFlag.mjRND_SEGMENT)] = True

    kind = mujoco.Renderer
    (colors,) = frames(kind.disable_depth_rendering)
    # Multisampling would blend the ids, and move the depth off the centre of the pixel.
    model.vis.quality.offsamples = model.vis.quality.shadowsize = 0
    depths, ids = frames(depth, kind.enable_segmentation_rendering)
    return list(zip(colors, depths, ids))


def _plain(array: Any) -> tuple[Any, ...]:
    """NumPy's own pickles do not go from version 2 to version 1."""
    return array.tobytes(), array.dtype.str, array.shape


def _result(scene: Portable, renderer: str) -> Portable | None:
    """None if this release cannot load the scene, or lacks one of its options."""
    try:
        model = load(scene)
        _configure(scene, mujoco.MjvCamera(), mujoco.MjvOption(), [0] * 32)
    except (ValueError, AttributeError):
        return None
    draw = draw_with_mujoco if renderer == "mujoco" else draw_with_mjsim
    return {
        "pictures": [[_plain(array) for array in pose] for pose in draw(scene, model)],
        "textures": _plain(texture_bytes(model)),
        "bare_flexes": [i for i, at in enumerate(getattr(model, "flex_texcoordadr", ())) if at < 0],
        "shapes": list(mujoco.mjtGeom.__members__),
    }


if __name__ == "__main__":
    renderer, source, target = sys.argv[1:]
    if renderer == "mujoco":
        keep_one_gl_context()
    scenes = pickle.loads(Path(source).read_bytes())
    results = {name: _result(scene, renderer) for name, scene in scenes.items()}
    Path(target).write_bytes(pickle.dumps(results))
