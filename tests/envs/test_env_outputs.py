"""Segmentation, normals, backgrounds and effects as observations, and `out=`."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from arrays import LAYOUTS, Exported, Targets
from PIL import Image
from test_notebooks import picture
from test_own_tasks import Puck

import mjsim.envs

TASK, COUNT, SIZE = "dmc/cartpole-swingup", 3, (18, 13)
GEOMETRY = {"depth": True, "segmentation": True, "normals": True}
KEYS = ["pixels", "depth", "segmentation", "normals"]
SKIES = np.random.default_rng(0).integers(0, 256, (COUNT, 13, 18, 3), np.uint8)
STILL = np.zeros((COUNT, 1))


def make(task=TASK, **options):
    return mjsim.envs.make_vec(task, COUNT, **{"pixels": SIZE, "threads": 2, **options})


def assert_equal(first, second):
    assert list(first) == list(second)
    for key, part in first.items():
        np.testing.assert_array_equal(part, second[key], strict=True)


@pytest.mark.parametrize("channels_first", [False, True])
def test_each_output_is_stacked_by_time_then_camera(channels_first):
    envs = make(
        cameras=[0, 1], frame_stack=2, channels_first=channels_first, background=SKIES, **GEOMETRY
    )

    def frame():
        outputs = envs.batch.render_cameras(*SIZE, [0, 1], background=SKIES, **GEOMETRY)
        return [np.concatenate(a.reshape(COUNT, 2, 13, 18, -1).swapaxes(0, 1), -1) for a in outputs]

    observation, _ = envs.reset(seed=0)
    old = frame()
    for _ in range(3):
        new = frame()
        stacks = [np.concatenate(pair, -1) for pair in zip(old, new, strict=True)]
        stacks = [np.moveaxis(stack, -1, 1 if channels_first else -1) for stack in stacks]
        assert_equal(observation, dict(zip(KEYS, stacks, strict=True)))
        assert observation in envs.observation_space
        old, observation = new, envs.step(STILL + 1)[0]
    assert envs.single_observation_space.sample() in envs.single_observation_space


@pytest.mark.parametrize("key", KEYS[1:])
def test_a_lone_output_without_colour_comes_bare(key):
    options = {"pixels": SIZE, "rgb": False, key: True}
    env = mjsim.envs.make(TASK, **options)
    observation, _ = env.reset(seed=0)
    expected = env.batch.render(*SIZE, camera_id=0, rgb=False, **{key: True})
    assert np.array_equal(observation, expected.reshape(13, 18, -1))
    assert observation in env.observation_space
    timestep = mjsim.envs.make_dm_env(TASK, 0, flatten=True, **options).reset()
    assert_equal(timestep.observation, {key: observation})


def test_normals_stay_within_their_space():
    envs = make("dmc/walker-walk", pixels=(64, 64), rgb=False, normals=True)
    assert envs.reset(seed=0)[0] in envs.observation_space


@pytest.mark.parametrize("effect", ["shadows", "reflections"])
def test_effects_are_switched_off_in_observations_and_in_render(effect):
    options = {"pixels": (48, 48), "render_mode": "rgb_array", "width": 48, "height": 48}
    plain, full = (mjsim.envs.make("dmc/walker-walk", **options, **{effect: on}) for on in (0, 1))
    without, complete = (env.reset(seed=0)[0] for env in (plain, full))
    assert not np.array_equal(without, complete)
    setattr(full.batch.render_context, effect, False)
    assert np.array_equal(without, full.render()) and np.array_equal(without, plain.render())
    assert np.array_equal(pickle.loads(pickle.dumps(plain)).reset(seed=0)[0], without)


def enlarged(pictures, factor):
    return pictures.repeat(factor, -2).repeat(factor, -3)


@pytest.mark.parametrize(
    ("given", "camera", "shown"),
    [
        (SKIES[1], 0, SKIES[1]),
        (SKIES[:1], 0, SKIES[0]),
        (SKIES, 0, SKIES),
        (SKIES[:, None], 0, SKIES),
        (np.stack([SKIES, ~SKIES], 1), 0, ~SKIES),
        (np.stack([SKIES, ~SKIES], 1), -1, SKIES),
    ],
)
def test_render_shows_the_background_of_its_camera(given, camera, shown):
    display = {"render_mode": "rgbd_tuple", "width": 36, "height": 26, "camera_id": camera}
    envs = make(background=given, cameras=["lookatcart", "fixed"], **display)
    envs.reset(seed=0)
    frames = np.array([rgb for rgb, _ in envs.render()])
    expected = envs.batch.render(36, 26, camera_id=camera, background=enlarged(shown, 2))
    assert np.array_equal(frames, expected)
    assert not np.array_equal(frames, envs.batch.render(36, 26, camera_id=camera))


def test_videos_and_notebooks_show_the_latest_background(tmp_path):
    envs = make(pixels=(16, 12))
    envs.reset(seed=0)
    colours = np.array([[255, 0, 0], [0, 255, 0], [0, 0, 255]], np.uint8)
    with mjsim.VideoRecorder(envs, tmp_path / "grid.gif", 40, 20, ids=[2, 0]) as video:
        envs.background = np.broadcast_to(colours[:, None, None], (COUNT, 12, 16, 3))
        video.capture()
    frame = np.array(Image.open(tmp_path / "grid.gif").convert("RGB"))
    np.testing.assert_allclose(frame[0, [0, 40]], colours[[2, 0]], atol=8)
    expected = envs.batch.render(160, 120, camera_id=0, background=enlarged(envs.background, 10))
    assert np.array_equal(picture(envs)[:120], np.hstack(expected[:2]))


def test_backgrounds_follow_the_environment_and_can_be_changed():
    given = SKIES.copy()
    envs = make(background=given)
    given[...] = 0
    envs.reset(seed=0)

    def shows(skies):
        observation = envs.step(STILL[:2], ids=[2, 0])[0]
        expected = envs.batch.render(*SIZE, camera_id=0, background=skies)
        return np.array_equal(observation, expected[[2, 0]])

    assert shows(SKIES) and not shows(None)
    envs.background[2] = 9
    assert shows(np.stack([SKIES[0], SKIES[1], np.full_like(SKIES[0], 9)]))
    envs.background = SKIES[1]
    with pytest.raises(ValueError, match=r"\(3, 13, 18, 3\)"):
        envs.background = SKIES[:2]
    assert shows(SKIES[1])
    envs.step_async(STILL)
    with pytest.raises(RuntimeError, match="step_wait"):
        envs.background = None
    envs.step_wait()
    envs.background = None
    assert shows(None) and envs.background is None


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies_keep_the_stacks_and_the_latest_background(clone):
    envs = make(frame_stack=3, background=SKIES[0], **GEOMETRY)
    envs.reset(seed=0)
    envs.background = SKIES
    envs.step(STILL + 1)
    twin = clone(envs)
    assert_equal(twin.step(STILL)[0], envs.step(STILL)[0])
    twin.background[...] = 0
    assert np.array_equal(envs.background, SKIES)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"pixels": None, "normals": True}, "normals applies to pictures"),
        ({"pixels": None, "background": SKIES}, "background applies to pictures"),
        ({"rgb": False}, "nothing to draw"),
        ({"rgb": False, "depth": True, "grayscale": True}, "grayscale"),
        ({"rgb": False, "depth": True, "background": SKIES}, "only in the colour"),
        ({"background": SKIES[:, 1:]}, "background must be uint8 of shape"),
        ({"shadows": "no"}, "True or False"),
        ({"backend": "egl", "normals": True}, "egl back end cannot draw normals"),
        ({"backend": "egl", "background": SKIES}, "egl back end cannot draw a background"),
    ],
)
def test_wrong_options_are_refused_at_once(options, complaint):
    with pytest.raises((TypeError, ValueError), match=complaint):
        make(**options)


class Oriented(Puck):
    def observe(self, batch):
        return {"normals": batch.qpos}


def test_a_tasks_key_is_refused_only_where_a_picture_takes_it():
    options = {"state": True, "flatten": False}
    assert make(Oriented(), **options).reset()[0]["normals"].dtype == np.float64
    with pytest.raises(ValueError, match="key 'normals'"):
        make(Oriented(), normals=True, **options)


class Scanning(Puck):
    def observe(self, batch):
        return batch.cast_rays([[0, 0, 5], [0, 0, 7]], [0, 0, -1])[0]


def test_a_task_observes_rays_beside_its_pictures():
    envs, plain = make(Scanning(), state=True), make(Puck())
    observation = envs.reset(seed=0)[0]
    np.testing.assert_allclose(np.diff(observation["state"]), 2)
    assert np.array_equal(observation["pixels"], plain.reset(seed=0)[0])


def test_gymnasium_passes_the_options_on():
    options = {"pixels": SIZE, "background": SKIES[0], "normals": True, "shadows": False}
    ours = mjsim.envs.make(TASK, **options)
    for env in (gymnasium.make(TASK, **options), gymnasium.make(ours.spec)):
        assert_equal(env.reset(seed=0)[0], ours.reset(seed=0)[0])


def test_opengl_observes_the_same_ids_into_any_layout():
    cpu, egl = (make(segmentation=True, shadows=False, backend=name) for name in ("cpu", "egl"))
    targets = Targets("channels first", egl.reset(seed=0)[0].values())
    egl.reset(seed=0, out=dict(zip(["pixels", "segmentation"], targets.views, strict=True)))
    targets.check()
    assert np.mean(cpu.reset(seed=0)[0]["segmentation"] == targets.views[1]) > 0.99
    egl.close()


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_out_gets_the_observation_across_episodes(layout, mode):
    options = {"state": True, "frame_stack": 2, "max_episode_steps": 2, "autoreset_mode": mode}
    envs, twin = (make(**options, **GEOMETRY) for _ in range(2))

    def later(envs, **more):
        envs.step_async(STILL + 1, **more)
        return envs.step_wait()

    for call in [
        lambda envs, **more: envs.reset(seed=0, **more),
        lambda envs, **more: envs.step(STILL[:2], [2, 0], **more),
        later,
        lambda envs, **more: envs.step(STILL, **more),
        lambda envs, **more: envs.reset(ids=[1], **more),
        lambda envs, **more: envs.reset(options={"reset_mask": np.arange(3) == 2}, **more),
    ]:
        expected = call(twin)[0]
        targets = Targets(layout, expected.values())
        out = dict(zip(expected, targets.views, strict=True))
        observation = call(envs, out=out)[0]
        assert list(observation) == list(out) and all(observation[k] is out[k] for k in out)
        targets.check()


@pytest.mark.parametrize("options", [{}, {"pixels": SIZE, "channels_first": True}], ids=str)
@pytest.mark.parametrize("task", ["gym/Hopper-v5", Puck()], ids=["built in", "own"])
def test_one_environment_fills_a_bare_array(task, options):
    env, twin = (mjsim.envs.make(task, **options) for _ in range(2))
    action, space = np.full(env.action_space.shape, 0.5), env.observation_space
    rollout = np.zeros((*space.shape, 2), space.dtype)
    first, second = Exported(rollout[..., 0]), Exported(rollout[..., 1])
    assert env.reset(seed=0, out=first)[0] is first and env.step(action, out=second)[0] is second
    assert np.array_equal(rollout, np.stack([twin.reset(seed=0)[0], twin.step(action)[0]], -1))


def test_keys_that_out_lacks_get_new_arrays():
    envs, twin = (make(state=True, flatten=False) for _ in range(2))
    out = {"velocity": np.zeros((COUNT, 2))}
    assert_equal(envs.reset(seed=0, out=out)[0], twin.reset(seed=0)[0])
    assert out["velocity"].all()


@pytest.mark.parametrize(
    ("wrong", "complaint"),
    [
        ({"depth": np.zeros((COUNT, 13, 18), np.float32)}, r"out\['depth'\].*\(3, 13, 18, 1\)"),
        ({"state": np.zeros((COUNT, 5), np.float32)}, "must be float64"),
        ({"state": np.broadcast_to(0.0, (COUNT, 5))}, "read-only"),
        ({"normals": None}, "key 'normals'"),
        (None, "must be a dict"),
    ],
)
def test_a_wrong_out_is_refused_before_anything_is_stepped_seeded_or_written(wrong, complaint):
    envs = make(state=True, depth=True)
    envs.reset(seed=0)
    twin, pixels = copy.deepcopy(envs), np.zeros((COUNT, 13, 18, 3), np.uint8)
    out = pixels if wrong is None else {"pixels": pixels, **wrong}
    for call in (envs.step, envs.step_async, lambda _, out: envs.reset(seed=5, out=out)):
        with pytest.raises((TypeError, ValueError), match=complaint):
            call(STILL + 1, out=out)
    assert not pixels.any()
    assert_equal(envs.step(STILL)[0], twin.step(STILL)[0])
    assert_equal(envs.reset()[0], twin.reset()[0])


@pytest.mark.slow
def test_a_rollout_goes_straight_into_a_tensor():
    import torch

    envs, twin = (make(channels_first=True, frame_stack=2) for _ in range(2))
    rollout = torch.zeros((COUNT, 3, 6, 13, 18), dtype=torch.uint8)
    envs.reset(seed=0, out=rollout[:, 0])
    expected = [twin.reset(seed=0)[0]]
    for step in (1, 2):
        envs.step_async(STILL + 1, out=rollout[:, step])
        expected.append(twin.step(STILL + 1)[0])
        envs.step_wait()
    assert np.array_equal(rollout.numpy(), np.stack(expected, 1))


@pytest.mark.parametrize("task", [TASK, Puck()], ids=["built-in", "own"])
def test_a_closed_render_context_is_refused_before_the_physics_moves(task):
    envs = make(task)
    envs.reset(seed=0)
    before = envs.batch.get_state(0)
    envs.batch.render_context.close()
    with pytest.raises(RuntimeError, match="render context is closed"):
        envs.step(envs.action_space.sample())
    assert envs.batch.get_state(0) == before
