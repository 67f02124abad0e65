"""Programs that call mjr_* themselves, and know nothing of mjsim. Each yields named pictures.

`python direct_calls.py OUTPUT` runs them all.
"""

import gc
import pickle
import sys

import mujoco
import numpy as np
from mujoco import MjrContext, MjrRect, mjr_readPixels, mjr_render
from mujoco import mjtRndFlag as Flag

XML = """
<mujoco>
  <visual><quality shadowsize="1024"/><global offwidth="160" offheight="120"/></visual>
  <statistic extent="2" center="0 0 .2"/>
  <asset>
    <texture type="skybox" builtin="gradient" rgb1=".3 .5 .8" rgb2="1 1 1" width="32" height="32"/>
    <texture type="2d" name="t" builtin="checker" rgb1=".3 .4 .5" rgb2=".5 .5 .4"
             width="32" height="32"/>
    <material name="floor" texture="t" texuniform="true" reflectance=".2"/>
    <mesh name="m" vertex="0 0 0  .4 0 0  0 .4 0  0 0 .5"/>
    <hfield name="h" nrow="4" ncol="4" size=".3 .3 .3 .05"/>
  </asset>
  <worldbody>
    <light pos="1 -1 3" dir="-.3 .3 -1"/>
    <camera pos="0 -2 1" xyaxes="1 0 0 0 .3 1"/>
    <geom type="plane" size="0 0 .1" material="floor"/>
    <geom type="mesh" mesh="m" pos="-.8 0 0" rgba=".9 .6 .1 1"/>
    <geom type="hfield" hfield="h" pos=".7 0 .06" rgba=".2 .7 .3 1"/>
    <geom type="box" size=".2 .02 .2" pos=".1 -.5 .3" rgba="1 0 0 .4"/>
    <body pos="0 0 .3"><freejoint/><geom type="box" size=".15 .15 .25" rgba=".3 .3 .9 1"/></body>
    {}
  </worldbody>
</mujoco>"""
CLOTH = """<flexcomp name="c" type="grid" count="3 3 1" spacing=".3 .3 .3" pos="0 0 .8" dim="2"
    euler="60 0 0" rgba="1 1 0 1"><edge equality="true"/></flexcomp>"""
WHOLE = 0, 0, 160, 120


class Program:
    def __init__(self, more="", offscreen=True):
        self.model = mujoco.MjModel.from_xml_string(XML.format(more))
        self.data = mujoco.MjData(self.model)
        self.scene = mujoco.MjvScene(self.model, 100)
        self.surface = mujoco.GLContext(160, 120)
        self.surface.make_current()
        self.con = MjrContext(self.model, mujoco.mjtFontScale.mjFONTSCALE_150)
        if offscreen:
            mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self.con)
        self.update()

    def update(self):
        camera = mujoco.MjvCamera()
        camera.type, camera.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, 0
        mujoco.mj_forward(self.model, self.data)
        mujoco.mjv_updateScene(
            self.model, self.data, mujoco.MjvOption(), None, camera, 7, self.scene
        )

    def render(self, rect=WHOLE):
        self.surface.make_current()
        mjr_render(MjrRect(*rect), self.scene, self.con)
        return self

    def rgb(self, rect=WHOLE):
        out = np.zeros((rect[3], rect[2], 3), np.uint8)
        mjr_readPixels(out, None, MjrRect(*rect), self.con)
        return out

    def depth(self, rect=WHOLE):
        """As it is in the buffer, but zero at the far plane, where relative errors show."""
        out = np.zeros(rect[2] * rect[3], np.float32)
        mjr_readPixels(rgb=None, depth=out, viewport=MjrRect(*rect), con=self.con)
        return (out if getattr(self.con, "readDepthMap", 0) else 1 - out).reshape(rect[3], -1)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.surface.make_current()
        self.con.free()
        self.surface.free()


def planes(p):
    yield "rgb", p.render().rgb()
    yield "depth", p.depth()
    yield "part rgb", p.rgb((30, 10, 70, 50))
    if hasattr(p.con, "readDepthMap"):
        p.con.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR
        yield "reversed depth", p.depth()
    p.con.readPixelFormat = 0x80E0
    yield "blue first rgb", p.rgb()


def segmentation(p):
    p.scene.flags[Flag.mjRND_SEGMENT] = True
    yield "random colours", p.render().rgb()
    p.scene.flags[Flag.mjRND_IDCOLOR] = True
    p.scene.geoms[1].segid, p.scene.geoms[4].segid = -1, 70000
    p.render()
    p.scene.flags[Flag.mjRND_SEGMENT] = p.scene.flags[Flag.mjRND_IDCOLOR] = False
    yield "id colours", p.rgb()
    yield "depth", p.depth()


def flags(p):
    for name in ("SHADOW", "REFLECTION", "SKYBOX", "FOG", "ADDITIVE"):
        flag = getattr(Flag, f"mjRND_{name}")
        p.scene.flags[flag] ^= 1
        yield f"{name} rgb", p.render().rgb()
        p.scene.flags[flag] ^= 1


def scene_edits(p):
    geom = p.scene.geoms[p.scene.ngeom]
    shape = mujoco.mjtGeom.mjGEOM_BOX, [0.2] * 3, [-0.4, -0.3, 0.7], np.eye(3).ravel()
    mujoco.mjv_initGeom(geom, *shape, np.float32([0, 1, 1, 1]))
    p.scene.ngeom += 1
    p.scene.geoms[1].pos[2] += 0.3
    p.scene.framewidth, p.scene.framergb = 3, [1, 0, 1]
    yield "rgb", p.render().rgb()
    p.scene.framewidth, p.scene.stereo = 0, mujoco.mjtStereo.mjSTEREO_SIDEBYSIDE
    yield "stereo rgb", p.render().rgb()


def _edit_assets(model):
    pixels = model.tex_data if hasattr(model, "tex_data") else model.tex_rgb
    pixels[model.tex_adr[1] :] = np.roll(pixels[model.tex_adr[1] :] // 2, 1)
    model.mesh_vert[:] *= 1.6
    model.hfield_data[:] = np.arange(16) % 3 / 2


def uploads(p):
    _edit_assets(p.model)
    yield "not yet rgb", p.render().rgb()
    for name, index in (("Texture", 1), ("Mesh", 0), ("HField", 0)):
        getattr(mujoco, f"mjr_upload{name}")(p.model, p.con, index)
        yield f"last frame after {name} rgb", p.rgb()
        yield f"{name} rgb", p.render().rgb()
    p.model.mesh_vert[:] *= 0.5
    mujoco.mjr_uploadMesh(p.model, p.con, 0)
    p.model.mesh_vert[:] = 0
    yield "old and new rgb", p.render((0, 0, 80, 60)).rgb()


def upload_from_another_model(p):
    other = mujoco.MjModel.from_xml_string(XML.format("").replace("0 0 .5", "0 0 .5 .5 .5 .5"))
    p.render()
    mujoco.mjr_uploadMesh(other, p.con, 0)
    yield "rgb", p.render().rgb()


def fields_of_the_context(p):
    p.con.shadowScale *= 0.1
    if not hasattr(mujoco.MjvGeom, "texid"):
        p.con.mat_texrepeat[:2] = 3
    yield "rgb", p.render().rgb()


def fog_of_the_context(p):
    p.scene.flags[Flag.mjRND_FOG] = True
    p.con.fogRGBA[:], p.con.fogStart, p.con.fogEnd = (1, 0, 0, 1), 1, 6
    p.render()  # OpenGL takes the colour partway through a frame, and never the distances
    yield "rgb", p.render().rgb()


def sizes_of_fonts(p):
    for scale in range(50, 301, 50):
        mujoco.mjr_changeFont(scale, p.con)
        con = p.con
        sizes = [[con.charHeight, con.charHeightBig, *con.charWidth, *con.charWidthBig]]
        yield f"{scale} exactly", np.array(sizes)
    rounded = [MjrContext(p.model, scale).fontScale for scale in (0, 124, 126, 999)]
    yield "rounded exactly", np.array(rounded)


def loose_arguments(p):
    whole, out = MjrRect(*WHOLE), bytearray(160 * 120 * 3)
    p.render()
    mujoco.mjr_overlay(0, 0, whole, "text", None, p.con)
    mujoco.mjr_label(MjrRect(0, 0, 90, 40), 0, None, 1, 0, 0, 1, 1, 1, 1, p.con)
    mujoco.mjr_text(np.int64(0), b"bytes", p.con, np.float32(0.1), 0, 1, 1, 0)
    mujoco.mjr_drawPixels([0, 255, 0] * 400, None, MjrRect(100, 5, 20, 20), p.con)
    mjr_readPixels(memoryview(out), None, whole, p.con)
    yield "rgb", np.frombuffer(out, np.uint8).reshape(120, 160, 3)
    _edit_assets(p.model)
    # NumPy 1 takes an array of one number for that number.
    index = np.array([1]) if np.__version__ < "2" else np.array(1)
    mujoco.mjr_uploadTexture(p.model, p.con, index)
    yield "uploaded rgb", p.render().rgb()


def pickled_function(p):
    try:
        render = pickle.loads(pickle.dumps(mjr_render))
    except TypeError:  # early bindings cannot
        render = mjr_render
    render(MjrRect(*WHOLE), p.scene, p.con)
    yield "rgb", p.rgb()


def labels(p):
    for geom, words in zip(p.scene.geoms[1:4], ("mesh", "Height field", "pane"), strict=False):
        geom.label = words
    for scale in (100, 200):
        mujoco.mjr_changeFont(scale, p.con)
        yield f"{scale} rgb", p.render().rgb()


def scene_of_another_model(p):
    more = '<body><geom size=".1" pos="0 0 1"/></body>' * 9 + "</worldbody>"
    floor = '<geom type="plane" size="0 0 .1" material="floor"/>'
    xml = XML.format("").replace(floor, "").replace("</worldbody>", more)
    p.model = mujoco.MjModel.from_xml_string(xml.replace("</worldbody>", floor + "</worldbody>"))
    p.data = mujoco.MjData(p.model)
    p.update()
    yield "rgb", p.render().rgb()


def plane_as_built(p):
    p.model.geom_size[0, :2] = 1
    p.update()
    yield "rgb", p.render().rgb()


def appended_geom_with_a_material(p):
    geom = p.scene.geoms[p.scene.ngeom]
    shape = mujoco.mjtGeom.mjGEOM_BOX, [0.3] * 3, [-0.4, -0.6, 0.7], np.eye(3).ravel()
    mujoco.mjv_initGeom(geom, *shape, np.ones(4, np.float32))
    p.scene.ngeom += 1
    for material in (0, 5) if hasattr(geom, "matid") else ():
        geom.matid = material
        yield f"{material} rgb", p.render().rgb()
    yield "rgb", p.render().rgb()


def upload_of_a_resized_texture(p):
    xml = XML.format("").replace('   width="32" height="32"', ' width="8" height="16"')
    other = mujoco.MjModel.from_xml_string(xml)
    other.mesh_vert[:] *= 2
    mujoco.mjr_uploadTexture(other, p.con, 1)
    yield "rgb", p.render().rgb()


def depth_under_wireframe(p):
    p.scene.flags[Flag.mjRND_WIREFRAME], p.scene.flags[Flag.mjRND_SKYBOX] = True, False
    p.scene.geoms[0].type = mujoco.mjtGeom.mjGEOM_NONE
    covered = (p.render().depth() > 0).mean()
    yield "share exactly", np.array([0.005 < covered < 0.09])


def model_freed(p):
    _edit_assets(p.model)
    p.model.vis.quality.shadowsize = p.model.vis.quality.offsamples = 0
    del p.model, p.data
    gc.collect()
    yield "rgb", p.render().rgb()


def scene_changed_before_reading(p):
    with Program(CLOTH if hasattr(p.model, "nflex") else "") as q:
        q.render()
        q.data.qpos += 0.3
        q.update()
        del q.scene
        gc.collect()
        yield "rgb", q.rgb()
        yield "depth", q.depth()


def viewports(p):
    p.render()
    for rect in ((0, 60, 80, 60), (80, 0, 80, 60), (50, 40, 61, 37), (-20, -10, 60, 40)):
        p.data.qpos[0] += 0.2
        p.update()
        p.render(rect)
    yield "rgb", p.rgb()
    yield "depth", p.depth()
    yield "one rgb", p.rgb((80, 0, 80, 60))
    for step in range(300):
        mujoco.mjr_rectangle(MjrRect(step % 150, step // 3, 4, 4), 1, 0.5, 0, 0.5)
    yield "many layers rgb", p.rgb()
    yield "many layers depth", p.depth()


def drawing_in_two_dimensions(p):
    p.render()
    mujoco.mjr_rectangle(MjrRect(10, 70, 50, 40), 0, 1, 0, 0.4)
    ramp = np.arange(20 * 30 * 3).astype(np.uint8)
    mujoco.mjr_drawPixels(ramp, None, MjrRect(100, 5, 30, 20), p.con)
    yield "rgb", p.rgb()


def default_buffer(p):
    with Program(offscreen=False) as q:
        size = mujoco.mjr_maxViewport(q.con)
        yield "rgb", q.render((0, 0, size.width, size.height)).rgb()
        if hasattr(Flag, "mjRND_DEPTH"):  # which OpenGL draws only without multisampling
            q.scene.flags[Flag.mjRND_DEPTH] = True
            for eye in q.scene.camera:
                eye.frustum_near, eye.frustum_bottom, eye.frustum_top = 1, -0.4, 0.4
            yield "grey rgb", q.render().rgb()


def two_models(p):
    with Program('<geom size=".3" pos="-.3 0 .9"/>') as q:
        p.render(), q.render()
        yield "second rgb", q.rgb()
        p.surface.make_current()
        yield "first rgb", p.rgb()


def official_renderer(p):
    renderer = mujoco.Renderer(p.model, 90, 120)
    renderer.update_scene(p.data, 0)
    yield "rgb", renderer.render()
    renderer.enable_depth_rendering()
    yield "depth", renderer.render()
    renderer.enable_segmentation_rendering()
    yield "colours", renderer.render()


PROGRAMS = [
    *(planes, segmentation, flags, scene_edits, uploads, upload_from_another_model),
    *(fields_of_the_context, model_freed, scene_changed_before_reading, viewports),
    *(fog_of_the_context, sizes_of_fonts, loose_arguments, pickled_function, labels),
    *(scene_of_another_model, plane_as_built, appended_geom_with_a_material),
    *(upload_of_a_resized_texture, depth_under_wireframe),
    *(drawing_in_two_dimensions, default_buffer, two_models, official_renderer),
]


def main(output):
    results = {}
    for program in PROGRAMS:
        with Program() as p:
            pictures = {name: (a.tobytes(), a.dtype.str, a.shape) for name, a in program(p)}
        results[program.__name__] = pictures
    with open(output, "wb") as file:
        pickle.dump(results, file)


if __name__ == "__main__":
    main(sys.argv[1])
