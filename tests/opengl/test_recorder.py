"""Videos from every back end, read back from their files."""

import sys

import gymnasium
import imageio.v3 as iio
import numpy as np
import pytest
from opengl_support import run, scene
from PIL import Image, ImageSequence
from support import TABLETOP

import mjsim
import mjsim.envs


def read(path):
    """Returns the frames, and how many seconds they play."""
    if path.suffix == ".mp4":
        frames = list(iio.imiter(path, plugin="FFMPEG"))
        return np.array(frames), len(frames) / iio.immeta(path, plugin="FFMPEG")["fps"]
    with Image.open(path) as gif:
        each = ImageSequence.Iterator(gif)
        shown = [(np.array(frame.convert("RGB")), frame.info["duration"]) for frame in each]
    return np.array([frame for frame, _ in shown]), sum(time for _, time in shown) / 1000


@pytest.mark.parametrize("name", ["clip.mp4", "clip.gif"])
@pytest.mark.parametrize("platform", ["cpu", "egl", "osmesa", "glfw", "gpu"], indirect=True)
def test_a_video_plays_the_run_in_real_time(sim, tmp_path, name):
    expected = []
    sim.data.qvel[0] = 1.5
    with mjsim.VideoRecorder(sim, tmp_path / name, 162, 122, fps=30, camera_name="front") as video:
        for _ in range(200):
            video.capture()
            if video.frame_count > len(expected):
                expected.append(sim.render(162, 122, camera_name="front"))
            sim.step()
    frames, seconds = read(tmp_path / name)
    assert frames.shape == (12, 122, 162, 3) and seconds == pytest.approx(0.4)
    errors = np.abs(frames[:, None] - np.array(expected, float)).mean(axis=(2, 3, 4))
    assert errors.argmin(axis=1).tolist() == list(range(12)) and errors.diagonal().max() < 4


def batch_of(count, **options):
    return mjsim.MjSimBatch(mjsim.load_model_from_path(TABLETOP), count, **options)


def cell_errors(frame, pictures, columns):
    """The mean difference of each cell of a grid from each picture."""
    _, height, width, _ = pictures.shape
    cells = (
        frame.reshape(-1, height, columns, width, 3).swapaxes(1, 2).reshape(-1, height, width, 3)
    )
    return np.abs(cells[:, None] - pictures.astype(float)).mean(axis=(2, 3, 4))


@pytest.mark.parametrize(("name", "backend"), [("grid.mp4", "cpu"), ("grid.gif", "osmesa")])
def test_a_batch_is_a_grid_in_the_order_of_ids(tmp_path, name, backend):
    batch, ids = batch_of(6, nsubsteps=5, backend=backend), [5, 0, 3, 2, 1]
    batch.expand("light_diffuse")[:, 0] = np.linspace(0, 1, 6)[:, None]
    batch.qvel[:, 0] = 2
    with mjsim.VideoRecorder(
        batch, tmp_path / name, 48, 32, fps=10, camera_name="front", ids=ids
    ) as video:
        while video.frame_count < 3:
            batch.step()
            video.capture()
    frames, seconds = read(tmp_path / name)
    assert frames.shape == (3, 64, 144, 3) and seconds == pytest.approx(0.3)
    assert batch.time[0] == pytest.approx(0.2 + 5 * batch.model.opt.timestep)
    errors = cell_errors(frames[-1], batch.render(48, 32, camera_name="front", ids=ids), 3)
    assert errors[:5].argmin(axis=1).tolist() == list(range(5)) and errors.diagonal().max() < 6
    assert frames[-1, 32:, 96:].mean() < 3


def test_a_grid_keeps_time_when_some_simulations_reset_or_jump(tmp_path):
    batch, counts = batch_of(4), []
    with mjsim.VideoRecorder(batch, tmp_path / "grid.gif", 8, 8, fps=10) as video:
        for batch.time in (0, 0.2, [0, 0.4, 0.4, 50], [0.05, 0.4, 0.4, 50], 0):
            video.capture()
            counts.append(video.frame_count)
    assert counts == [1, 3, 5, 5, 6]


def test_environments_are_filmed_by_their_own_camera(tmp_path):
    options = {"render_mode": "rgb_array", "width": 40, "height": 30, "camera_name": "lookatcart"}
    envs = mjsim.envs.make_vec("dmc/cartpole-swingup", 2, action_repeat=10, **options)
    envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(envs)
    envs.reset(seed=0)
    with mjsim.VideoRecorder(envs, tmp_path / "grid.gif", 40, 30, fps=10) as video:
        for _ in range(4):
            envs.step([[1], [-1]])
            video.capture()
    frames, _ = read(tmp_path / "grid.gif")
    errors = cell_errors(frames[-1], np.array(envs.render()), 2)
    assert len(frames) == 4 and errors.diagonal().max() < 3 < errors[0, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, r"6400x4800.*ids=range"),
        ({"ids": []}, "at least one"),
        ({"ids": [100]}, "between 0 and 99"),
        ({"ids": [0], "camera_name": "back"}, "front"),
        ({"ids": [0], "camera_name": "front", "camera_id": 0}, "not both"),
        ({"width": 0}, "between 1 and"),
    ],
)
def test_bad_grids_leave_no_file(tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        mjsim.VideoRecorder(batch_of(100), tmp_path / "grid.mp4", **options)
    assert not list(tmp_path.iterdir())


def test_an_mp4_says_what_its_colours_mean(tmp_path):
    path = tmp_path / "green.mp4"
    with mjsim.VideoRecorder(scene(), path, 32, 32) as video:
        video.add_frame(np.full((32, 32, 3), (0, 200, 0), np.uint8))
    assert "bt709" in iio.immeta(path, plugin="FFMPEG")["pix_fmt"]
    for options in ([], ["-vf", "scale=in_color_matrix=bt709"]):
        frame = iio.imread(path, index=0, plugin="FFMPEG", output_params=options)
        np.testing.assert_allclose(frame[16, 16], (0, 200, 0), atol=2)


def test_only_the_frames_that_are_due_are_drawn(tmp_path):
    sim = scene()
    context = mjsim.MjRenderContextOffscreen(sim, "egl")
    with mjsim.VideoRecorder(context, tmp_path / "clip.gif", 32, 32, fps=10) as video:
        for _ in range(101):
            context.add_overlay("topleft", "x" * 400)  # two would not fit
            video.capture()
            sim.step()
        assert video.frame_count == context.info["counts"]["passes"] == 3


def test_long_steps_resets_and_jumps(tmp_path):
    sim, counts = scene(), []
    with mjsim.VideoRecorder(sim, tmp_path / "clip.mp4", 32, 32, fps=10) as video:
        for sim.data.time in (0, 0.3, 0, 0, 1000):
            video.capture()
            counts.append(video.frame_count)
    assert counts == [1, 4, 5, 6, 16]
    assert len(read(tmp_path / "clip.mp4")[0]) == 16


@pytest.mark.parametrize("name", ["vid\u00e9o 1.mp4", "-vid\u00e9o 1.gif"])
def test_frames_of_your_own(tmp_path, name):
    video = mjsim.VideoRecorder(scene(), tmp_path / name, 32, 16)
    frame = np.zeros((32, 16, 3), np.uint8).transpose(1, 0, 2)
    for frame[:] in (0, 100, 200):
        video.add_frame(frame)
    for wrong in (frame[1:], frame.astype(float), None):
        with pytest.raises(ValueError, match=r"uint8 of shape \(16, 32, 3\)"):
            video.add_frame(wrong)
    video.close()
    video.close()
    np.testing.assert_allclose(read(tmp_path / name)[0].mean(axis=(1, 2, 3)), [0, 100, 200], atol=2)
    with pytest.raises(RuntimeError, match="closed"):
        video.capture()


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"path": "clip.avi"}, ValueError, ".mp4 or .gif"),
        ({"path": "missing/clip.mp4"}, FileNotFoundError, "does not exist"),
        ({"path": "."}, IsADirectoryError, "folder"),
        ({"width": 85}, ValueError, "even"),
        ({"height": 0}, ValueError, "between 1 and"),
        ({"fps": 0}, ValueError, "between 1 and"),
        ({"fps": float("nan")}, ValueError, "between 1 and"),
        ({"fps": "30"}, TypeError, "number"),
        ({"path": "clip.gif", "fps": 60}, ValueError, "between 1 and 50"),
        ({"camera_name": "back"}, ValueError, "front"),
        ({"source": None}, TypeError, "MjSim"),
        ({"ids": [0]}, ValueError, "of a batch"),
    ],
)
def test_bad_arguments_leave_no_file(tmp_path, monkeypatch, options, error, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(error, match=message):
        mjsim.VideoRecorder(**{"source": scene(), "path": "clip.mp4", **options})
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("name", "module"), [("a.mp4", "imageio_ffmpeg"), ("a.gif", "imageio.v3")])
def test_the_missing_extra_is_named(tmp_path, monkeypatch, name, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match="video extra"):
        mjsim.VideoRecorder(scene(), tmp_path / name)


@pytest.mark.parametrize("name", ["clip.mp4", "clip.gif"])
def test_a_full_disk_is_an_error(tmp_path, name):
    code = f"""
        import resource
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        try:
            with mjsim.VideoRecorder(scene(), {str(tmp_path / name)!r}, 32, 32) as video:
                video.capture()
        except OSError as error:
            print("refused", error)
    """
    assert run(code).startswith("refused")


@pytest.mark.parametrize("name", ["clip.mp4", "clip.gif"])
def test_a_still_run_of_any_length(tmp_path, name):
    for frames in (0, 1, 3):
        with mjsim.VideoRecorder(scene(), tmp_path / name, 32, 32, fps=10) as video:
            for _ in range(frames):
                video.capture()
        assert (tmp_path / name).exists() == (frames > 0)
        assert not frames or read(tmp_path / name)[1] == pytest.approx(frames / 10)


@pytest.mark.parametrize("closes", [False, True])
@pytest.mark.parametrize("name", ["clip.mp4", "clip.gif"])
def test_exit_completes_the_file_beside_a_forked_worker(tmp_path, name, closes):
    code = f"""
        import multiprocessing, os, sys, time
        sim = scene()
        video = mjsim.VideoRecorder(sim, {str(tmp_path / name)!r}, 32, 32)
        for frame in range(4):
            video.add_frame(np.full((32, 32, 3), 50 * frame, np.uint8))
            if frame == 1 and not os.fork():
                sys.exit()
        os.wait()
        fork = multiprocessing.get_context("fork")
        fork.Process(target=time.sleep, args=(60,), daemon=True).start()
        if {closes}:
            video.close()  # the worker has a copy of every descriptor
    """
    run(code, timeout=40)
    assert len(read(tmp_path / name)[0]) == 4
