"""A frame has the bytes of a new renderer's, whatever was drawn before it."""

import mujoco
import numpy as np
import pytest
import scenes
from memory import resident_bytes
from scenes.features import FEATURES
from support import TABLETOP, quick_if, same, wander, world
from test_random_scenes import FIELDS, FLAGS, random_world

import mjsim

pytestmark = pytest.mark.filterwarnings("ignore::mjsim.MujocoWarning")

# Those that change one thing come up more often, since they leave the most to be kept.
LOCAL = ["geom_pos", "geom_quat", "geom_size", "geom_rgba", "body_pos", "site_pos", "site_size"]
OTHERS = ["mat_specular", "mat_emission", "light_specular", "light_ambient", "light_castshadow"]
OUTPUTS = [
    *({}, {}, {"depth": True, "segmentation": True}, {"normals": True, "depth": True}),
    {"rgb": False, "depth": True},
]


class History:
    """Each method that starts with `do_` changes something between two frames."""

    def __init__(self, sim, seed):
        self.sim, self.model, self.random = sim, sim.model, np.random.default_rng(seed)
        self.context = mjsim.MjRenderContextOffscreen(sim, threads=1 + seed % 2)
        self.context._apply_settings(sim.render_context._settings())
        self.views = [self.view() for _ in range(2)]
        self.seed, self.markers = seed, []

    def choice(self, values):
        return values[self.random.integers(len(values))]

    def view(self):
        size = self.random.integers(20, self.choice([100, 100, 300]), 2).tolist()
        camera = int(self.random.integers(-1, self.model.ncam))
        return size, {"camera_id": camera, **self.choice(OUTPUTS)}

    def edit(self, name):
        array = getattr(self.model, name)
        if not array.size:
            return
        row = self.random.integers(len(array))
        if array.dtype.kind != "f":
            array[row] = not array[row]
        else:
            scale = self.choice([1e-6, 0.02, 0.3])
            array[row] *= 1 + self.random.normal(0, scale, array[row].shape)
            if name.endswith(("pos", "quat")):
                array[row] += self.random.normal(0, scale / 3, array[row].shape)
        if name.endswith("quat"):
            array[row] /= np.linalg.norm(array[row])
        if name in ("geom_pos", "geom_quat"):
            self.model.geom_sameframe[row] = 0
        if name.startswith("mesh") or name == "hfield_data":
            self.upload("mesh" if name.startswith("mesh") else "hfield")

    def upload(self, kind):
        for index in range(getattr(self.model, {"texture": "ntex"}.get(kind, f"n{kind}"))):
            getattr(self.context, f"upload_{kind}")(index)

    def do_nothing(self):
        pass

    def do_move_a_joint(self):
        if self.model.nq:
            self.sim.data.qpos[self.random.integers(self.model.nq)] += self.random.normal(0, 0.1)

    def do_step(self):
        if self.model.nu:
            wander(self.sim, 3, self.random.integers(99))

    def do_edit_a_thing(self):
        for _ in range(self.random.integers(1, 4)):
            self.edit(self.choice(LOCAL))

    def do_edit_anything(self):
        self.edit(self.choice(FIELDS + OTHERS))

    def do_swap_a_material(self):
        geom = self.random.integers(self.model.ngeom)
        self.model.geom_matid[geom] = self.random.integers(-1, self.model.nmat)

    def do_fade_or_hide(self):
        self.model.geom_rgba[self.random.integers(self.model.ngeom), 3] = self.choice([0, 0.5, 1])

    def do_upload_a_texture(self):
        texels = self.model.tex_data
        if 0 < len(texels) < 1e6:
            texels[self.random.integers(len(texels)) :][:300] ^= 85
            self.upload("texture")

    def do_change_markers(self):
        self.markers = self.markers[: self.random.integers(3)]
        self.markers.append(
            {
                "type": self.choice(["sphere", "box", "arrow", "line", "capsule"]),
                "pos": self.model.stat.center + self.random.normal(0, 0.4, 3),
                "size": self.random.uniform(0.02, 0.3, 3),
                "rgba": (1, 0.5, 0, self.choice([1, 0.4])),
                "label": self.choice(["", "", "label"]),
            }
        )

    def do_switch_a_flag(self):
        self.context.flags[int(getattr(mujoco.mjtRndFlag, f"mjRND_{self.choice(FLAGS)}"))] ^= 1

    def do_change_a_view(self):
        self.views[self.random.integers(2)] = self.view()

    def do_change_a_background(self):
        (width, height), keywords = self.choice(self.views)
        if "background" in keywords:
            keywords["background"][self.random.integers(height)] ^= 85
        elif keywords.get("rgb", True):
            keywords["background"] = self.random.integers(0, 256, (height, width, 3), np.uint8)

    def do_dim_a_mirror(self):
        self.model.mat_reflectance[:] = self.choice([0.01, 0.02, 0.3])

    def do_reset(self):
        self.sim.reset()

    def draw(self, context, size, keywords):
        for marker in self.markers:
            context.add_marker(**marker)
        pictures = context.render(*size, **keywords)
        return pictures if isinstance(pictures, tuple) else (pictures,)

    def play(self, frames):
        steps = [name for name in dir(self) if name.startswith("do_")]
        steps += ["do_move_a_joint", "do_edit_a_thing", "do_edit_a_thing", "do_step"] * 2
        for frame in range(frames):
            step = self.choice(steps)
            getattr(self, step)()
            view = self.views[int(self.random.random() < 0.25)]
            with mjsim.MjRenderContextOffscreen(self.sim) as new:
                new._apply_settings(self.context._settings())
                assert same(self.draw(self.context, *view), self.draw(new, *view)), (
                    self.seed,
                    frame,
                )
        return self.context.info["counts"]


def tabletop_sim():
    return mjsim.MjSim(mjsim.load_model_from_path(TABLETOP), nsubsteps=4)


@pytest.mark.parametrize("seeds", quick_if(lambda seeds: 0 in seeds, [range(16), range(16, 160)]))
def test_random_histories(simd, seeds):
    names = [*sorted(FEATURES), *["random"] * 20, *["tabletop"] * 8]
    for seed in seeds:
        random = np.random.default_rng(seed)
        name = random.choice(names)
        if name == "random":
            sim = random_world(random)
        else:
            sim = tabletop_sim() if name == "tabletop" else FEATURES[name].sim()
        History(sim, seed).play(16)


@pytest.mark.parametrize(
    "name", quick_if(lambda name: name == "robot/fetch", [*scenes.ROBOTS, "dmc/manipulator"])
)
def test_histories_of_robots(simd, name):
    counts = History(mjsim.MjSim(scenes.load(name)[0]), len(name)).play(40)
    assert counts["kept_frames"] > 10 and counts["drawn_blocks"] < 0.8 * counts["blocks"]


def drawn_share(context, draw):
    before = context.info["counts"]
    draw()
    after = context.info["counts"]
    return (after["drawn_blocks"] - before["drawn_blocks"]) / (after["blocks"] - before["blocks"])


def test_only_what_moved_is_drawn_again(tabletop):
    def draw():
        tabletop.render(320, 240, camera_name="front")

    context = tabletop.render_context
    assert drawn_share(context, draw) == 1 and drawn_share(context, draw) == 0
    wander(tabletop, 30)
    draw()
    wander(tabletop, 1, seed=1)
    assert 0 < drawn_share(context, draw) < 0.5
    tabletop.model.light_diffuse[0] *= 0.5
    assert drawn_share(context, draw) == 1


def test_a_background_is_kept_until_it_changes(tabletop):
    background = np.full((120, 160, 3), 90, np.uint8)

    def draw():
        return tabletop.render(160, 120, camera_name="front", background=background)

    context = tabletop.render_context
    assert drawn_share(context, draw) == 1 and drawn_share(context, draw) == 0
    background[0, 0] = 200
    assert drawn_share(context, draw) == 1


def test_a_moving_camera_keeps_the_casters_that_stay(tabletop):
    def kept_share():
        context.cam.azimuth += 1
        before = context.info["counts"]
        context.render(64, 48)
        after = context.info["counts"]
        kept, casters = (after[name] - before[name] for name in ("kept_casters", "casters"))
        return kept / casters

    context = tabletop.render_context
    assert kept_share() == 0 and kept_share() == 1
    wander(tabletop, 1)
    assert 0 < kept_share() < 1
    tabletop.model.light_pos[:] += 0.01
    assert kept_share() == 0


@pytest.mark.parametrize("wireframe", [False, True])
def test_cameras_share_a_flex_and_a_still_one_is_kept(wireframe):
    sim = world(
        """<light pos="0 0 3"/><camera pos="0 .1 2"/><geom type="plane" size="1 1 1"/>
        <flexcomp name="cloth" type="grid" count="4 4 1" spacing=".1 .1 .1" dim="2" pos="0 0 .5">
          <edge equality="true"/></flexcomp>"""
    )
    context = sim.render_context
    context.flags[mujoco.mjtRndFlag.mjRND_WIREFRAME] = wireframe  # which makes a mesh of the plane

    def built(camera):
        before = context.info["counts"]
        sim.render(96, 96, camera_id=camera)
        after = context.info["counts"]
        meshes, kept = (after[name] - before[name] for name in ("meshes", "kept_meshes"))
        return meshes - kept

    assert [built(0), built(1)] == [1 + wireframe, 0]
    assert drawn_share(context, lambda: built(0)) == 0
    sim.data.qpos[2] += 0.05
    assert 0 < drawn_share(context, lambda: built(0)) < 0.5
    sim.data.qpos[2] += 0.05
    assert [built(1), built(0)] == [1, 0]


def test_the_simulations_of_a_batch_share_their_background():
    batch = mjsim.MjSimBatch(mjsim.load_model_from_path(TABLETOP), 8, threads=1)
    batch.step(np.random.default_rng(0).uniform(-1, 1, (8, batch.model.nu)))
    frames = batch.render(160, 120, camera_name="front")
    counts = batch.render_context.info["counts"]
    assert counts["drawn_blocks"] < 0.6 * counts["blocks"]
    sim = tabletop_sim()
    for qpos, frame in zip(batch.qpos, frames, strict=True):
        sim.data.qpos[:] = qpos
        with mjsim.MjRenderContextOffscreen(sim) as new:
            assert np.array_equal(new.render(160, 120, camera_name="front"), frame)


@pytest.mark.parametrize(("size", "threads"), [((61, 47), 1), ((203, 150), 2)])
@pytest.mark.parametrize("mark", ['mark="random" random=".3" markrgb="1 1 1"', ""])
def test_a_camera_that_moves_without_turning_keeps_its_sky(simd, size, threads, mark):
    model = mjsim.load_model_from_xml(f"""
    <mujoco><asset>
        <texture type="skybox" builtin="gradient" rgb1=".2 .5 .9" width="128" {mark}/>
        <material name="floor" reflectance=".3"/></asset>
      <worldbody><light pos="1 -1 4"/><camera pos="0 -3 1" xyaxes="1 0 0 0 .1 1"/>
        <geom type="plane" size="0 0 1" material="floor"/><geom size=".4" pos="0 0 1.2"/>
        <geom type="box" size=".2 .2 .8" pos=".8 0 1" rgba="1 0 0 .5"/>
      </worldbody></mujoco>""")
    sim = mjsim.MjSim(model)

    def walk(context, frames):
        before = context.info["counts"]["kept_skies"]
        for _ in range(frames):
            model.cam_pos[0, 0] += 0.01
            with mjsim.MjRenderContextOffscreen(sim) as new:
                new._apply_settings(context._settings())
                assert same(*([each.render(*size, camera_id=0)] for each in (context, new)))
        return context.info["counts"]["kept_skies"] - before

    edits = [
        (model.cam_quat, slice(None), [0.8, 0.6, 0, 0]),
        (model.cam_fovy, 0, 60),
        (model.tex_data, slice(None, None, 3), 200),
        (model.vis.rgba.fog, 0, 0.5),
    ]
    for array, index, value in edits:
        context = mjsim.MjRenderContextOffscreen(sim, threads=threads)
        context.flags[mujoco.mjtRndFlag.mjRND_FOG] = array is edits[-1][0]
        assert walk(context, 8) >= 2
        array[index] = value
        context.upload_texture(0)
        assert walk(context, 1) == 0 and walk(context, 4) == 1


def test_a_hundred_cameras_stay_within_the_limit(tabletop):
    def tour():
        for tabletop.render_context.cam.azimuth in range(100):
            tabletop.render(400, 300)

    tabletop.render(400, 300)
    before = resident_bytes()
    for _ in range(3):
        tour()
    assert resident_bytes() - before < 12 * 6 * 400 * 300 + 2e6
    assert drawn_share(tabletop.render_context, tour) < 0.95
