"""Seeded random scenes with degenerate values. scripts/sanitize runs these under ASan and UBSan."""

import warnings

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes.features import FEATURES
from support import everything, same, world

import mjsim

ODD = [0, -0.0, 1e-38, 1e-20, 1e-7, -1, 1e5, 1e11, 1e20, 3e38, np.inf, -np.inf, np.nan]
FIELDS = [
    *("geom_size", "geom_pos", "geom_quat", "geom_rgba", "site_size", "body_pos", "cam_pos"),
    *("cam_quat", "cam_fovy", "cam_intrinsic", "light_pos", "light_dir", "light_cutoff"),
    *("light_exponent", "light_attenuation", "light_diffuse", "mat_texrepeat", "mat_shininess"),
    *("mat_reflectance", "mat_rgba", "mesh_vert", "mesh_normal", "mesh_texcoord", "hfield_data"),
    *("hfield_size", "skin_vert", "skin_inflate", "flex_radius", "tendon_width"),
]
FLAGS = ["WIREFRAME", "FOG", "ADDITIVE", "CULL_FACE", "SHADOW", "REFLECTION", "SKYBOX", "HAZE"]
SIDES = st.integers(1, 140)
SEEDS = st.integers(0, 2**32 - 1)


def draw_soundly(sim, width, height, camera, has_odd_lens=False):
    """The picture repeats, on any thread count, and its ids and depths are possible ones."""
    threaded = mjsim.MjRenderContextOffscreen(sim, threads=2)
    threaded._apply_settings(sim.render_context._settings())
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", mjsim.MujocoWarning)
        try:
            first = everything(sim, width, height, camera)
        except mjsim.MujocoException as error:
            assert has_odd_lens and "The camera has no field of view" in str(error)
            return
        assert same(first, everything(threaded, width, height, camera))
    _, depth, ids = first
    model = sim.model
    near, far = (model.stat.extent * z for z in (model.vis.map.znear, model.vis.map.zfar))
    assert ((depth >= 0.99 * near) & (depth <= 1.01 * far)).all()
    geoms = ids[ids[..., 1] == int(mujoco.mjtObj.mjOBJ_GEOM), 0]
    assert ((geoms >= 0) & (geoms < model.ngeom)).all()


@settings(max_examples=250)
@given(st.sampled_from(sorted(FEATURES)), SEEDS, SIDES, SIDES)
def test_degenerate_values(simd, name, seed, width, height):
    random = np.random.default_rng(seed)
    sim = FEATURES[name].sim()
    lens = np.r_[sim.model.cam_fovy[0], sim.model.cam_intrinsic[0]]
    arrays = [sim.data.qpos, *(getattr(sim.model, field) for field in FIELDS)]
    for array in arrays:
        if array.size and random.random() < 0.2:
            count = random.integers(1, 2 + array.size // 4)
            array.flat[random.integers(array.size, size=count)] = random.choice(ODD, count)
    for flag in FLAGS:
        index = int(getattr(mujoco.mjtRndFlag, f"mjRND_{flag}"))
        sim.render_context.flags[index] ^= random.random() < 0.15
    camera = int(random.integers(-1, 1))
    is_kept = np.array_equal(lens, np.r_[sim.model.cam_fovy[0], sim.model.cam_intrinsic[0]])
    draw_soundly(sim, width, height, camera, has_odd_lens=camera == 0 and not is_kept)


def numbers(values):
    return " ".join(f"{value:.9g}" for value in np.ravel(values))


def random_world(random):
    def place(reach):
        pos, quat = numbers(random.normal(0, reach, 3)), numbers(random.normal(size=4))
        return f'pos="{pos}" quat="{quat}"'

    things = []
    for _ in range(random.integers(1, 25)):
        shape = random.choice(
            ["sphere", "capsule", "ellipsoid", "cylinder", "box", "plane", "mesh"]
        )
        size = (
            'mesh="shards"'
            if shape == "mesh"
            else f'size="{numbers(10 ** random.uniform(-4, 1, 3))}"'
        )
        alpha = random.choice([1, 1, 0.5])
        things.append(
            f'<geom type="{shape}" {size} {place(1)} material="{random.choice(list("abc"))}" '
            f'rgba="{numbers(random.random(3))} {alpha}" contype="0" conaffinity="0"/>'
        )
    for _ in range(random.integers(8)):  # twins, of another material and alpha
        twin = things[random.integers(len(things))].split("material=")[0]
        things.append(
            f'{twin} material="{random.choice(list("abc"))}" '
            f'rgba="1 1 1 {random.choice([1, 1, 0.5])}" contype="0" conaffinity="0"/>'
        )
    for _ in range(random.integers(4)):
        things.append(
            f'<light pos="{numbers(random.normal(0, 2, 3))}" '
            f'dir="{numbers(random.normal(size=3))}" '
            f'type="{random.choice(["spot", "directional"])}"/>'
        )
    settings = f"""
    <visual><quality numslices="{random.choice([3, 9, 28])}"/></visual>
    <asset>
      <texture name="flat" type="2d" builtin="checker" width="{random.integers(1, 40)}" height="7"/>
      <texture name="cube" type="{random.choice(["cube", "skybox"])}" builtin="gradient"
               width="{random.integers(1, 20)}"/>
      <material name="a" reflectance=".5"/><material name="b" texture="flat"/>
      <material name="c" texture="cube"/>
      <mesh name="shards" inertia="shell" vertex="{numbers(random.normal(size=(60, 3)))}"
            face="{numbers(np.arange(60))}"/>
    </asset>"""
    lens = random.choice(
        ['fovy="1"', 'fovy="60"', 'fovy="175"', 'projection="orthographic" fovy="3"']
    )
    sim = world("".join(things), settings, f"<camera {place(1)} {lens}/>")

    # Slivers: one corner moves onto, or next to, the opposite edge.
    corners = sim.model.mesh_vert.reshape(-1, 3, 3)
    gaps = random.choice([0, 1e-7, 1e-4, 1], (len(corners), 1))
    corners[:, 2] = corners[:, :2].mean(1) + gaps * corners[:, 2]
    return sim


@settings(max_examples=250)
@given(SEEDS, SIDES, SIDES)
def test_random_shapes_and_cameras(simd, seed, width, height):
    draw_soundly(random_world(np.random.default_rng(seed)), width, height, 0)


@pytest.mark.parametrize("seed", range(3))
def test_a_closed_mesh_has_no_cracks(simd, seed):
    sim = FEATURES["meshes"].sim()
    random = np.random.default_rng(seed)
    sim.render_context.flags[int(mujoco.mjtRndFlag.mjRND_CULL_FACE)] = False
    sim.model.cam_pos[0] = sim.data.geom_xpos[2] + random.normal(0, 0.02, 3)
    sim.model.cam_quat[0] = 0.5, 0.5, 0.5, 0.5
    for side in (7, 40, 300):
        assert (everything(sim, side, side)[2][..., 0] == 2).all()
