"""Pixel observations and render()."""

import copy
import pickle

import gymnasium
import mujoco
import numpy as np
import pytest
import virtual_display
from gymnasium.utils.env_checker import check_env
from originals import assert_same, random_actions, suite_original
from PIL import Image
from support import quick_if, run_python

import mjsim
import mjsim.envs

SIZE = (37, 22)
BACKENDS = ["cpu", "egl"]


def lone_view(envs, i):
    sim = envs.batch.get_sim(i)
    sim.render_context.vopt.flags[mujoco.mjtVisFlag.mjVIS_RANGEFINDER] = False
    return sim


@pytest.mark.parametrize("backend", quick_if(lambda backend: backend == "cpu", BACKENDS))
@pytest.mark.parametrize("name", ["dmc/cheetah-run", "dmc/quadruped-escape", "dmc/reacher-hard"])
def test_pixels_show_each_environments_state_target_and_terrain(name, backend):
    options = {"pixels": SIZE, "threads": 2, "max_episode_steps": 2, "backend": backend}
    envs = mjsim.envs.make_vec(name, 3, **options)
    envs.reset(seed=0)
    for step, actions in enumerate(random_actions(envs.action_space, 4)):
        pixels = envs.step(actions)[0]
        assert (pixels.shape, pixels.dtype) == ((3, 22, 37, 3), np.uint8)
        if step % 2:  # the end of one episode, and within the next
            for i in range(3):
                with lone_view(envs, i) as sim:
                    assert np.array_equal(pixels[i], sim.render(*SIZE, camera_id=0))
    envs.close()


@pytest.mark.parametrize("name", ["dmc/finger-spin", "dmc/swimmer-swimmer6", "dmc/fish-upright"])
def test_pixels_are_those_of_the_originals_model_and_state(name):
    env, theirs = mjsim.envs.make(name, pixels=(64, 64)), suite_original(name, 5)
    theirs.reset()
    sim = mjsim.MjSim(theirs.physics.model.ptr, theirs.physics.data.ptr)
    assert np.array_equal(env.reset(seed=5)[0], sim.render(64, 64, camera_id=0))


def grey(rgb):
    return np.asarray(Image.fromarray(rgb).convert("L"))[..., None]


@pytest.mark.parametrize("backend", quick_if(lambda backend: backend == "cpu", BACKENDS))
@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
@pytest.mark.parametrize(
    ("cameras", "grayscale", "channels_first", "stack"),
    [
        ([1], False, False, 3),
        (["side", 1], True, True, 2),
        ([0, 1], False, True, 1),
        ([0], True, False, 4),
    ],
)
def test_layout_and_stacks_that_never_span_episodes(
    cameras, grayscale, channels_first, stack, mode, backend
):
    name, count = "dmc/walker-walk", 3
    options = {"grayscale": grayscale, "channels_first": channels_first, "frame_stack": stack}
    envs = mjsim.envs.make_vec(
        name, count, pixels=SIZE, cameras=cameras, depth=True, state=True, backend=backend,
        autoreset_mode=mode, max_episode_steps=3, **options,
    )  # fmt: skip
    model = mjsim.envs.make(name, max_episode_steps=3, backend=backend)
    history = []

    def expect(state, first):
        rgb, depth = model.batch.render_cameras(*SIZE, cameras, depth=True)
        frame = np.dstack([grey(x) if grayscale else x for x in rgb[0]]), np.dstack(depth[0])
        history[:] = [frame] * stack if first else [*history[1:], frame]
        stacks = [np.dstack(part) for part in zip(*history, strict=True)]
        stacks = [np.moveaxis(part, 2, 0) if channels_first else part for part in stacks]
        return {"state": state, "pixels": stacks[0], "depth": stacks[1]}

    def check(observations, expected):
        assert observations in envs.observation_space
        assert_same({key: rows[2] for key, rows in observations.items()}, expected)

    check(envs.reset(seed=0)[0], expect(model.reset(seed=2)[0], True))
    for actions in random_actions(envs.action_space, 7):
        observations, _, _, done, infos = envs.step(actions)
        expected = expect(model.step(actions[2])[0], False)
        if done[2] and mode == "SameStep":
            assert_same(infos["final_obs"][2], expected)
        else:
            check(observations, expected)
        if done[2] and mode == "NextStep":
            observations = envs.step(actions)[0]
        elif done[2] and mode == "Disabled":
            check(envs.reset(options={"reset_mask": np.array([True, True, False])})[0], expected)
            observations, _ = envs.reset(options={"reset_mask": np.array([False, False, True])})
        if done[2]:
            check(observations, expect(model.reset()[0], True))
    envs.close(), model.close()


def test_one_frame_is_drawn_for_each_camera_and_none_for_the_state():
    options = {"n_sub_steps": 25, "action_repeat": 2}
    seeing = mjsim.envs.make("dmc/humanoid-walk", pixels=SIZE, cameras=[0, 1, 2], **options)
    blind = mjsim.envs.make("dmc/humanoid-walk", **options)
    for env, frames in ((seeing, 3), (blind, 0)):
        env.reset(seed=0)
        env.step(np.zeros(21))
        assert env.batch.render_context._pictures_drawn == 2 * frames
    assert np.array_equal(seeing.batch.state, blind.batch.state)


@pytest.mark.parametrize("backend", BACKENDS)
def test_subsets_and_divergence(backend):
    options = {"pixels": SIZE, "frame_stack": 2, "backend": backend}
    envs, whole = (mjsim.envs.make_vec("dmc/hopper-hop", 4, **options) for _ in range(2))
    first, _ = envs.reset(seed=0)
    whole.reset(seed=0)
    actions = random_actions(envs.action_space, 1)[0]
    expected = whole.step(actions)[0]
    envs.batch.qpos[1] = np.nan
    pixels, *_, infos = envs.step(actions[[3, 1]], ids=[3, 1])
    assert np.array_equal(pixels, [expected[3], first[1]])
    assert infos["diverged"].tolist() == [False, True]
    assert np.array_equal(envs.step(actions[:1], ids=[0])[0], expected[:1])
    assert envs.step(actions[:0], ids=[])[0].shape == (0, 22, 37, 6)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("count", [None, 3])
@pytest.mark.parametrize(
    "name", ["dmc/cartpole-three_poles", "dmc/lqr-lqr_2_1", "dmc/quadruped-escape", "gym/Ant-v5"]
)
def test_a_copy_made_mid_episode_goes_on_alike(name, count, clone):
    options = {"pixels": SIZE, "frame_stack": 3, "state": True, "max_episode_steps": 5}
    env = mjsim.envs.make_vec(name, count, **options) if count else mjsim.envs.make(name, **options)
    env.reset(seed=1)
    env.batch.model.opt.gravity[2] = -3
    env.batch.expand("geom_rgba")[0, :, 0] = 1
    actions = random_actions(env.action_space, 12)
    for action in actions[:3]:
        env.step(action)
    other = clone(env)
    assert other.observation_space == env.observation_space
    for action in actions:
        assert_same(other.step(action), env.step(action))
    assert_same(other.reset(), env.reset())


@pytest.mark.filterwarnings("ignore:.*Box (observation|action) space")
@pytest.mark.parametrize("name", ["dmc/point_mass-hard", "gym/InvertedPendulum-v5"])
def test_gymnasiums_checker_with_pixels_and_every_render_mode(name, monkeypatch):
    virtual_display.use(monkeypatch)
    check_env(mjsim.envs.make(name, pixels=SIZE, render_mode="rgb_array", width=40, height=30))


def test_render_modes():
    size = {"width": 40, "height": 30, "camera_name": "back"}
    frames = {}
    for mode in ("rgb_array", "depth_array", "rgbd_tuple"):
        envs = mjsim.envs.make_vec("dmc/walker-run", 2, render_mode=mode, **size)
        envs.reset(seed=0)
        frames[mode] = envs.render()[1]
    expected = envs.batch.get_sim(1).render(40, 30, camera_name="back", depth=True)
    assert_same(frames["rgbd_tuple"], expected)
    assert_same((frames["rgb_array"], frames["depth_array"]), expected)


@pytest.mark.parametrize("make", [mjsim.envs.make, mjsim.envs.make_vec, gymnasium.make])
def test_render_without_a_mode_warns_and_returns_none(make):
    env = make("dmc/pendulum-swingup")
    env.reset()
    with pytest.warns(UserWarning, match="render_mode"):
        assert env.render() is None


def test_the_free_camera_and_visual_options_are_gymnasiums_arguments():
    def frame(**options):
        env = mjsim.envs.make(
            "gym/Hopper-v5", render_mode="rgb_array", width=40, height=40, **options
        )
        env.reset(seed=0)
        return env.render().tobytes()

    assert frame() == frame(camera_name="track", max_geom=5)
    near, far = (frame(default_camera_config={"distance": x}) for x in (2, 6))
    joints = frame(visual_options={mujoco.mjtVisFlag.mjVIS_JOINT: True})
    assert len({frame(), near, far, joints}) == 4


def test_the_window_follows_the_episode(monkeypatch):
    virtual_display.use(monkeypatch)
    env = mjsim.envs.make("dmc/quadruped-escape", render_mode="human", width=64, height=48)
    for seed in (0, 1):
        env.reset(seed=seed)
        env.step(np.zeros(12))
        window = env._display._window
        assert np.array_equal(window.sim.data.qpos, env.batch.qpos[0])
        assert np.array_equal(window.sim.model.hfield_data, env.batch.expand("hfield_data")[0])
    assert window.viewer._frames > 0
    env.close()


def test_memory_stays_flat_over_steps_and_resets():
    code = """
import mjsim.envs
from memory import resident_bytes
envs = mjsim.envs.make_vec(
    "gym/Hopper-v5", 8, pixels=(16, 16), frame_stack=2, state=True, autoreset_mode="SameStep",
    max_episode_steps=5,
)
def resident(steps):
    for step in range(steps):
        envs.step(envs.action_space.sample()) if step % 10 else envs.reset(seed=step)
    return resident_bytes()
before = resident(300)
print(resident(3000) - before)
"""
    assert int(run_python(code)) < 500_000


@pytest.mark.slow
def test_4096_cheetahs_with_pixels_fit_in_300_mb():
    code = """
import mjsim.envs
from memory import resident_bytes
before = resident_bytes()
envs = mjsim.envs.make_vec("dmc/cheetah-run", 4096, pixels=(84, 84))
envs.reset(seed=0)
assert envs.observation_space.shape == (4096, 84, 84, 3)
pixels = envs.step(envs.action_space.sample())[0]
print(resident_bytes(peak=True) - before - pixels.nbytes)
"""
    assert int(run_python(code)) < 300e6


@pytest.mark.parametrize("pixels", [None, (16, 12)])
def test_gymnasiums_forked_workers_draw_with_opengl(pixels):
    code = f"""
        import gymnasium, numpy as np, mjsim.envs

        options = dict(render_mode="rgb_array", backend="egl", width=20, height=20, pixels={pixels})
        seen = []
        for mode in ("async", "vector_entry_point"):
            envs = gymnasium.make_vec("gym/Hopper-v5", 2, vectorization_mode=mode, **options)
            seen.append((envs.reset(seed=0)[0], envs.render()))
            envs.close()
        np.testing.assert_equal(*seen)
        assert np.std(seen[0][1]) > 10
    """
    run_python(code, timeout=120)


def test_a_child_forked_while_a_thread_builds_terrain_can_build_the_same():
    code = """
        import os, signal, threading, time, warnings, mjsim.envs

        warnings.simplefilter("ignore", DeprecationWarning)
        busy, idle = (mjsim.envs.make("dmc/quadruped-escape", pixels=(8, 8)) for _ in range(2))
        for seed in range(4):
            thread = threading.Thread(target=busy.reset, kwargs={"seed": seed})
            thread.start()
            time.sleep(0.005 * 2**seed)
            if not (child := os.fork()):
                signal.alarm(60)
                os._exit(0 if idle.reset(seed=seed)[0].any() else 1)
            thread.join()
            assert os.waitpid(child, 0)[1] == 0
    """
    run_python(code, timeout=300)


def test_a_signal_handler_may_close_a_window_in_mid_step(monkeypatch):
    virtual_display.use(monkeypatch)
    code = """
        import signal, mjsim.envs

        env = mjsim.envs.make("dmc/pendulum-swingup", render_mode="human", width=64, height=48)
        env.reset()
        signal.signal(signal.SIGALRM, lambda *_: env.close())
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        try:
            while True:
                env.step([0])
        except RuntimeError as error:
            print(error)
    """
    assert "closed" in run_python(code, timeout=120)
