"""Files that robosuite and LIBERO record, against their own replay on Mesa, and their loaders."""

import json

import h5py
import numpy as np
import pytest
from libraries import call, package, replay
from library_programs import CAMERAS
from scenes.reference import psnr

pytestmark = pytest.mark.slow

SIZE = 96, 80
FISHEYE = """
<mujoco><worldbody><body name="robot0_right_hand">
  <camera name="wide" pos=".08 0 .02" euler="180 0 90" projection="fisheye" distortion="-.02 .01"
          resolution="640 480" sensorsize="4 3" focalpixel="200 200" principalpixel="8 -5"/>
</body></worldbody></mujoco>
"""
EVERYTHING = "--size", *SIZE, "--depth", "--segmentation"


def moments(path):
    """Yields a demonstration, a row, a camera, and the library's arrays for them."""
    saved = np.load(path)
    for name, row in sorted({tuple(key.split("/")[:2]) for key in saved}):
        for camera in CAMERAS:
            prefix = f"{name}/{row}/{camera}_"
            arrays = {key[len(prefix) :]: saved[key] for key in saved if key.startswith(prefix)}
            yield name, int(row), camera, arrays


def check_matrices(demo, row, camera, stem, expected):
    assert demo[f"obs/{stem}_extrinsics"][row] == pytest.approx(expected["extrinsics"], abs=1e-5)
    info = json.loads(demo.attrs["camera_info"])[camera]
    assert np.array(info["intrinsics"]) == pytest.approx(expected["intrinsics"], abs=1e-3)


@pytest.mark.parametrize(
    ("environment", "task", "look"),
    [("robosuite-1.4", "Lift", "2.3.7"), ("robosuite-1.5", "Door", "3.3.7")],
)
def test_robosuite(environment, task, look, tmp_path):
    call(environment, "record_robosuite", "in.hdf5", task, 2, 12, folder=tmp_path)
    call(environment, "replay_robosuite", "in.hdf5", *SIZE, "own.npz", folder=tmp_path)
    (tmp_path / "lens.xml").write_text(FISHEYE)  # in attributes that this MuJoCo lacks
    cameras = "--cameras", *CAMERAS, "lens.xml"
    said = replay(environment, "in.hdf5", "out.hdf5", *cameras, *EVERYTHING, folder=tmp_path)
    assert "1 model(s) compiled" in said
    # The newest MuJoCo, with another robosuite installed.
    rule = f"/home/author/robosuite/robosuite={package(environment, 'robosuite')}"
    options = *cameras, "--size", *SIZE, "--look", look, "--assets", rule
    replay(None, "in.hdf5", "newest.hdf5", *options, folder=tmp_path)

    with h5py.File(tmp_path / "out.hdf5") as out, h5py.File(tmp_path / "newest.hdf5") as newest:
        assert len({demo.attrs["model_file"] for demo in out["data"].values()}) == 2
        assert psnr(*(file["data/demo_2/obs/wide_image"][()] for file in (out, newest))) >= 40
        lens = json.loads(out["data/demo_2"].attrs["camera_info"])["wide"]
        assert lens["projection"] == "fisheye" and np.allclose(lens["distortion"][1], 0.01)
        for name, row, camera, expected in moments(tmp_path / "own.npz"):
            for file in (out, newest):
                image = file[f"data/{name}/obs/{camera}_image"][row]
                assert psnr(image, expected["image"][::-1]) >= 40
            demo = out["data"][name]
            depth = demo[f"obs/{camera}_depth"][row]
            assert np.median(np.abs(depth / expected["metres"][::-1] - 1)) < 0.01
            ids = demo[f"obs/{camera}_segmentation_element"][row]
            # robosuite's ids are blended at outlines.
            assert np.mean(ids == expected["segmentation_element"][::-1]) > 0.97
            check_matrices(demo, row, camera, camera, expected)


def test_robomimics_own_converter_stores_the_same_images_and_its_loader_reads_ours(tmp_path):
    """robosuite ships a file of its authors'. The converter needs the attributes that we add."""
    shipped = package("robomimic", "robosuite") / "models/assets/demonstrations/lift/demo.hdf5"
    with h5py.File(shipped) as source, h5py.File(tmp_path / "in.hdf5", "w") as file:
        file.create_group("data").attrs.update(source["data"].attrs)
        for key in ("states", "actions"):
            file[f"data/demo_1/{key}"] = source[f"data/demo_1/{key}"][::100]
        file["data/demo_1"].attrs.update(source["data/demo_1"].attrs)
    replay("robomimic", "in.hdf5", "out.hdf5", "--depth", folder=tmp_path)
    call("robomimic", "convert_with_robomimic", "out.hdf5", "own.hdf5", 84, 1, folder=tmp_path)
    with h5py.File(tmp_path / "out.hdf5") as out, h5py.File(tmp_path / "own.hdf5") as own:
        for camera in CAMERAS:
            # The converter steps the environment for the last of next_obs.
            for group, count in (("obs", 5), ("next_obs", 4)):
                key = f"data/demo_1/{group}/{camera}_image"
                assert (out[key].shape, out[key].dtype) == (own[key].shape, own[key].dtype)
                assert min(psnr(out[key][row], own[key][row]) for row in range(count)) >= 40

    loaded = json.loads(call("robomimic", "load_with_robomimic", "out.hdf5", folder=tmp_path))
    assert loaded.pop("length") == 5
    for group in ("obs", "next_obs"):
        assert loaded[f"{group}/agentview_image"] == [2, 84, 84, 3]
        assert loaded[f"{group}/agentview_depth"] == [2, 84, 84, 1]
        assert loaded[f"{group}/robot0_eye_in_hand_extrinsics"] == [2, 4, 4]


def test_libero(tmp_path):
    environment = "libero-3.11"
    call(environment, "record_libero", "in.hdf5", *SIZE, "own.npz", folder=tmp_path)
    said = replay(environment, "in.hdf5", "out.hdf5", *EVERYTHING, folder=tmp_path)
    assert "1 model(s) compiled" in said
    with h5py.File(tmp_path / "in.hdf5") as old, h5py.File(tmp_path / "out.hdf5") as out:
        for name, row, camera, expected in moments(tmp_path / "own.npz"):
            demo, stem = out["data"][name], camera.removeprefix("robot0_")
            assert psnr(demo[f"obs/{stem}_rgb"][row], expected["image"]) >= 40
            depth = demo[f"obs/{stem}_depth"][row]
            assert np.median(np.abs((1 - depth) / (1 - expected["depth"]) - 1)) < 0.01
            check_matrices(demo, row, camera, stem, expected)
            assert "next_obs" not in demo
        # What LIBERO saw while it stepped, which is a substep older than the next state.
        ours, theirs = (file["data/demo_1/obs/eye_in_hand_rgb"][()] for file in (out, old))
        assert [np.argmax([psnr(a, b) for b in theirs]) for a in ours] == [0, 1, 2, 3, 3]
        for images in (ours, theirs):
            red = (images.astype(int) @ [1, -1, -1] > 100).sum((1, 2))
            assert (red > red[0] + 10).tolist() == [False, False, True, True, True]

    folder = package(environment, "libero")
    loaded = json.loads(call("robomimic", "load_with_libero", "out.hdf5", folder, folder=tmp_path))
    assert loaded["length"] == 10
    assert loaded["obs/eye_in_hand_rgb"] == [2, SIZE[1], SIZE[0], 3]
