"""`mjsim replay` on small made-up files."""

import json
import os
import sys
from pathlib import Path

import h5py
import imageio.v3 as iio
import made_up
import numpy as np
import pytest
from made_up import CAMERAS, contents, expected, text, write
from scenes.reference import psnr

import mjsim
from mjsim.__main__ import main
from mjsim._replay import drawing


@pytest.fixture(scope="module")
def assets(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    with pytest.MonkeyPatch.context() as patch:
        folder = made_up.install_assets(site)
        patch.syspath_prepend(site)
        yield folder


@pytest.fixture
def replay(assets, tmp_path, monkeypatch, capsys):
    """Runs the command from in.hdf5 to out.hdf5, and returns what it has said."""
    monkeypatch.chdir(tmp_path)
    write("in.hdf5")

    def run(*options, status=0, files=("in.hdf5", "out.hdf5")):
        monkeypatch.setattr(sys, "argv", ["mjsim", "replay", *files, *map(str, options)])
        ended, said = main(), "".join(capsys.readouterr())
        assert ended == status, said
        return said

    return run


def edit(path="in.hdf5"):
    return h5py.File(path, "r+")


def demo(index=0):
    return h5py.File("out.hdf5")[f"data/demo_{index}"]


@pytest.mark.parametrize("options", [(), ("--compress", "--workers", 3)])
def test_robomimics_names_and_units(replay, assets, options, monkeypatch):
    monkeypatch.setattr(drawing, "_BLOCK_BYTES", 1)
    replay("--size", 40, 30, "--depth", "--segmentation", *options)
    assert sorted(os.listdir()) == ["in.hdf5", "out.hdf5"]
    out = demo(1)
    rgb, depth, ids = expected(out, assets, (40, 30), depth=True, segmentation=True)
    for index, camera in enumerate(CAMERAS):
        kinds = {"image": rgb, "depth": depth[..., None], "segmentation_element": ids[..., :1]}
        for kind, values in kinds.items():
            stored = out[f"obs/{camera}_{kind}"]
            assert np.array_equal(stored, values[:, index]) and stored.dtype == values.dtype
            assert stored.compression == ("gzip" if options else None)
            assert np.array_equal(out[f"next_obs/{camera}_{kind}"], values[[1, 2, 3, 3], index])
    assert rgb.std() > 20 and out.attrs["num_samples"] == 4 and out.parent.attrs["total"] == 8
    keywords = json.loads(out.parent.attrs["env_args"])["env_kwargs"]
    assert (keywords["camera_names"], keywords["camera_widths"]) == (CAMERAS, 40)


def test_the_matrices_take_depth_to_the_floor(replay):
    replay("--depth", "--segmentation", "--size", 40, 30)
    out = demo()
    info = json.loads(out.attrs["camera_info"])
    for camera in CAMERAS:
        rows, columns = np.nonzero(out[f"obs/{camera}_segmentation_element"][2, ..., 0] == 0)
        pixels = np.stack([columns + 0.5, rows + 0.5, np.ones(len(rows))])
        points = np.linalg.solve(info[camera]["intrinsics"], pixels)
        points *= out[f"obs/{camera}_depth"][2][rows, columns, 0]
        pose = out[f"obs/{camera}_extrinsics"][2]
        assert len(rows) > 300 and np.abs(pose[2, :3] @ points + pose[2, 3]).max() < 1e-3
    assert np.allclose(info["agentview"]["extrinsics"], out["obs/agentview_extrinsics"][0])
    # robomimic multiplies a wrist camera's pose by the inverse of the hand's.
    wrist = out["obs/robot0_eye_in_hand_extrinsics"][0]
    hand = wrist @ [[1, 0, 0, 0], [0, -1, 0, 0], [0, 0, -1, 0.5], [0, 0, 0, 1]]
    assert np.allclose(info[CAMERAS[1]]["extrinsics"], wrist @ np.linalg.inv(hand))


def test_the_output_keeps_what_the_input_had(replay):
    with edit() as file:
        file.attrs["licence"] = np.bytes_("CC")
        file["mask/train"] = np.array(["demo_0"], "S")
        file["data/notes"] = ["a", "bé"]
        file["data/demo_0/last"] = h5py.SoftLink("/mask/train")
        file["data/demo_0"].attrs.update(init_state=np.ones(3, "f4"), camera_info='{"old": 1}')
        file.create_dataset("data/demo_0/obs/eef", data=np.ones((4, 3)), compression="lzf")
        file["data/demo_0/obs"].attrs["unit"] = "m"
        file["data/demo_0/obs/agentview_image"] = np.zeros((4, 2, 2, 3), np.uint8)
        file["data/demo_1/datagen_info/poses/cube"] = np.eye(4)
    before, raw = contents("in.hdf5"), Path("in.hdf5").read_bytes()
    assert "new data for: agentview_image." in replay()
    after = contents("out.hdf5")
    changed = {name for name, value in before.items() if after[name] != value}
    assert changed == {
        "data@env_args",
        "data/demo_0@camera_info",
        "data/demo_0/obs/agentview_image",
    }
    out = demo()
    assert json.loads(out.attrs["camera_info"])["old"] == 1
    assert json.loads(out.parent.attrs["mjsim_replay"])["input_env_args"] == made_up.ENVIRONMENT
    assert out.get("last", getlink=True).path == "/mask/train"
    assert "next_obs" not in out and out["obs/agentview_image"].compression == "gzip"
    assert Path("in.hdf5").read_bytes() == raw


def test_a_state_after_the_last_action_ends_next_obs(replay, assets):
    with edit() as file:
        del file["data/demo_0/actions"]
        file["data/demo_0/actions"] = np.zeros((3, 2))
    replay()
    images = expected(demo(), assets)[:, 0]
    assert np.array_equal(demo()["obs/agentview_image"], images[:3])
    assert np.array_equal(demo()["next_obs/agentview_image"], images[1:])


@pytest.mark.parametrize(("convention", "rows"), [("opengl", [1, 2, 3, 3]), ("opencv", range(4))])
def test_liberos_names_orientation_depth_and_timing(replay, assets, convention, rows):
    write("in.hdf5", macros_image_convention=convention)
    with edit() as file:
        for each in file["data"].values():
            each["obs/joint_states"] = each["states"][()][rows, 1:3]
    replay("--depth")
    rgb, depth = (each[rows, 1] for each in expected(demo(), assets, (128, 128), depth=True))
    upright = np.s_[:, :: -1 if convention == "opengl" else 1]
    assert np.array_equal(demo()["obs/eye_in_hand_rgb"][()][upright], rgb)
    info = json.loads(demo().attrs["camera_info"])[CAMERAS[1]]
    near, far, buffer = info["near"], info["far"], demo()["obs/eye_in_hand_depth"][..., 0][upright]
    assert np.allclose(near / (1 - buffer * (1 - near / far)), depth, rtol=1e-3)


def test_a_burner_shows_while_its_button_is_turned(replay, assets):
    with edit() as file:
        file["data/demo_0/states"][:, 2] = 0, 0.6, 0.7, 0.1
    replay("--segmentation")
    ids = expected(demo(), assets, rgb=False, segmentation=True)[:, 0, ..., :1]
    assert np.array_equal(demo()["obs/agentview_segmentation_element"], ids)
    red = (demo()["obs/agentview_image"][()].astype(int) @ [1, -1, -1] > 60).any((1, 2))
    assert red.tolist() == [False, True, True, False]


def test_geom_groups(replay):
    replay("--geom-groups", 0, "--segmentation")
    assert np.unique(demo()["obs/agentview_segmentation_element"]).tolist() == [-1, 1]


@pytest.mark.parametrize(
    ("changes", "compiles"),
    [
        ([{}, {"cube": ".03 .09 .06"}, {"stove": 9, "shine": 1}, {"cube": ".1 .02 .02"}, {}], 1),
        ([{}, {"wedge": 0.1}, {}, {"wedge": 0.1}], 2),
    ],
)
def test_models_that_differ_draw_as_their_own_compiles(replay, assets, changes, compiles):
    write("in.hdf5", [text(**change) for change in changes])
    assert f" {compiles} model(s) compiled" in replay("--depth")
    for index in range(len(changes)):
        rgb, depth = expected(demo(index), assets, depth=True)
        assert np.array_equal(demo(index)["obs/agentview_image"], rgb[:, 0])
        assert np.array_equal(demo(index)["obs/agentview_depth"][..., 0], depth[:, 0])


def test_saved_statistics_set_the_clipping_planes_of_each_model(replay):
    texts = [text().replace("<asset>", f'<statistic extent="{size}"/><asset>') for size in (2, 3)]
    write("in.hdf5", texts)
    assert " 1 model(s) compiled" in replay()
    fars = [json.loads(demo(index).attrs["camera_info"])["agentview"]["far"] for index in (0, 1)]
    assert fars == [100, 150]


def test_a_flat_mesh_and_an_old_models_file_load(replay, assets):
    Path("models").mkdir()
    Path("wedge.obj").write_text("v 0 0 0\nv .2 0 0\nv 0 .2 0\nv .2 .2 0\nf 1 2 3\nf 2 4 3\n")
    flat = text().replace(f"{made_up.AUTHORS}/wedge", "../wedge")
    Path("models/model_1.xml").write_text(
        flat.replace(' mesh="w', ' contype="0" conaffinity="0" mesh="w')
    )
    write("in.hdf5", ["model_1.xml"])
    replay("--segmentation")
    assert 2 in demo()["obs/agentview_segmentation_element"][()]


def test_assets_are_found_by_a_rule(replay, assets):
    write("in.hdf5", [text("C:\\data\\lab\\assets")])
    said = replay(status=1)
    assert "C:/data/lab/assets/wood.png" in said and "--assets C:/data/lab/assets=FOLDER" in said
    replay("--assets", f"C:/data/lab/assets={assets}")


def cameras_file(inside, settings=""):
    Path("cameras.xml").write_text(f"<mujoco>{settings}<worldbody>{inside}</worldbody></mujoco>")
    return "cameras.xml"


def test_new_cameras_take_their_files_degrees(replay, assets):
    side = '<camera name="agentview" pos="1 0 .5" euler="0 70 90"/>'
    wrist = '<camera name="robot0_eye_in_hand" pos="0 0 .9" euler="10 0 0" fovy="30"/>'
    replay("--cameras", cameras_file(f'{side}<body name="robot0_right_hand">{wrist}</body>'))
    model = text().replace('"radian"', '"degree"').replace('<camera name="', '<camera name="old_')
    model = model.replace("<light", f"{side}<light").replace("<site", f"{wrist}<site", 1)
    with h5py.File(write("own.hdf5", [model])) as file:
        images = expected(file["data/demo_0"], assets)
    for index, camera in enumerate(CAMERAS):
        assert np.array_equal(demo()[f"obs/{camera}_image"], images[:, index])


@pytest.mark.parametrize(
    ("optics", "projection"),
    [
        ('projection="fisheye" fovy="110" distortion=".05 -.01"', "fisheye"),
        (
            'distortion="-.2 .05 .01" resolution="64 48" sensorsize="4 3" focalpixel="50 55" '
            'principalpixel="3 -2"',
            "perspective",
        ),
        ('sensorsize="4 3" focal="3 3" principal=".2 .1"', "perspective"),
        ('projection="orthographic" fovy="2"', "orthographic"),
    ],
)
def test_a_new_cameras_lens_is_the_one_that_mujoco_reads(replay, assets, optics, projection):
    pose = 'name="agentview" pos="0 -1.2 .8" xyaxes="1 0 0 0 .6 1"'
    replay("--cameras", cameras_file(f"<camera {pose} {optics}/>"), "--size", 40, 30)
    model = text().replace(pose, f"{pose} {optics}")
    with h5py.File(write("own.hdf5", [model])) as file:
        images = expected(file["data/demo_0"], assets, (40, 30))[:, 0]
    assert psnr(demo()["obs/agentview_image"][()], images) > 60
    own = mjsim.MjSim(made_up.compiled(model, assets)).camera_matrices(40, 30, camera_id=0)
    info = json.loads(demo().attrs["camera_info"])["agentview"]
    own.intrinsic[:2, 2] += 0.5
    assert info["projection"] == projection
    assert np.allclose(info["intrinsics"], own.intrinsic, atol=1e-4)
    assert np.allclose(info["distortion"], own.distortion[: 4 if own.fisheye else 8])


def test_the_video_is_upright_with_the_cameras_side_by_side(replay):
    write("in.hdf5", macros_image_convention="opengl")
    replay("--size", 33, 25, "--video", "preview.gif")
    video = iio.imread("preview.gif")[..., :3]
    assert video.shape == (8, 26, 66, 3)
    assert (
        np.abs(video[5, :25, 33:] - demo(1)["obs/eye_in_hand_rgb"][1][::-1].astype(int)).mean() < 2
    )


def replace(name, values):
    def change(file):
        file["data/demo_1"].pop(name, None)
        if values is not None:
            file["data/demo_1"][name] = values

    return change


def set_model(model):
    return lambda file: file["data/demo_1"].attrs.create("model_file", model)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda file: file.pop("data"), "has no demonstrations"),
        (lambda file: file["data/demo_1"].attrs.pop("model_file"), "demo_1: It has no model"),
        (set_model("<mujoco"), "is not XML"),
        (set_model("<robot/>"), "is not MJCF"),
        (set_model("model_1.xml"), "which is missing"),
        (set_model(text().replace("agentview", "front")), "demo_1: There is no camera 'agentview'"),
        (set_model(text().replace("wedge.obj", "gone.obj")), "--assets"),
        (set_model(text().replace('type="plane"', 'type="torus"')), "does not compile"),
        (set_model(text().replace("<asset>", '<include file="a.xml"/><asset>')), "includes a.xml"),
        (replace("states", None), "It has no states"),
        (replace("states", np.zeros((4, 17))), "They have 17 numbers"),
        (replace("states", np.zeros((0, 18))), "one or more rows"),
        (replace("states", np.full((4, 18), np.nan)), "State 0 has a NaN"),
        (replace("obs", np.zeros(4)), "is not a group"),
    ],
)
def test_a_wrong_file_is_refused_before_the_work(replay, change, message):
    with edit() as file:
        change(file)
    said = replay(status=1)
    assert message in said and "Drawing" not in said and os.listdir() == ["in.hdf5"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--cameras", "side"], "The model has: 0: 'agentview'"),
        (["--cameras", "none.xml"], "no file of cameras"),
        (["--cameras", "a/b"], "cannot have a slash"),
        (["--size", 0, 84], "width must be between"),
        (["--workers", 0], "--workers must be between"),
        (["--look", "3"], "There is no look"),
        (["--assets", "/old"], "takes OLD=NEW"),
        (["--assets", "/old=none"], "is not a folder"),
        (["--assets", "armlab=."], "wood.png"),
        (["--video", "a.avi"], "must end in .mp4 or .gif"),
        (["--video", "in.hdf5", "--overwrite"], "is the input"),
    ],
)
def test_wrong_options_are_refused_before_the_work(replay, options, message):
    assert message in replay(*options, status=1) and os.listdir() == ["in.hdf5"]


@pytest.mark.parametrize(
    ("inside", "message"),
    [
        ("", "no <camera>"),
        ("<camera", "is not a valid file of cameras"),
        ("<camera/>", "needs a name"),
        ('<geom size="1"/>', "not <geom>"),
        ('<camera name="a" projection="wide"/>', "projection must be"),
        ('<camera name="a" distortion="k1"/>', "distortion must be some numbers"),
        ('<camera name="a" focalpixel="9 9"/>', "need the resolution"),
        ('<camera name="a" focal="9 9"/>', "needs sensorsize"),
        ('<camera name="a" sensorsize="4 3"/>', "needs focal"),
        ('<camera name="a" fov="3"/>', "fov"),
        ('<body name="hand" pos="0 0 1"><camera name="a"/></body>', "takes only the name"),
        ('<body name="right_hand"><camera name="a"/></body>', "are: robot0_right_hand"),
    ],
)
def test_a_wrong_file_of_cameras_is_refused(replay, inside, message):
    assert message in replay("--cameras", cameras_file(inside), status=1)


def test_no_file_is_replaced_unasked_and_never_the_input(replay):
    Path("out.hdf5").write_text("mine")
    os.link("in.hdf5", "same.hdf5")
    os.mkfifo("pipe")
    assert "add --overwrite" in replay(status=1)
    assert "is the input" in replay("--overwrite", status=1, files=("in.hdf5", "same.hdf5"))
    assert "not a regular file" in replay("--overwrite", status=1, files=("in.hdf5", "pipe"))
    assert "not a whole HDF5 file" in replay(status=1, files=("out.hdf5", "new.hdf5"))
    assert "does not exist" in replay(status=1, files=("in.hdf5", "none/new.hdf5"))
    assert Path("out.hdf5").read_text() == "mine"
    replay("--overwrite")
    assert "obs" in demo()


def test_a_missing_extra_is_named(replay, monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    assert "pip install h5py" in replay(status=1)


def test_the_look_is_the_one_asked_for(replay, assets):
    replay("--look", "2.3.7")
    old = expected(demo(), assets, look="2.3.7")[:, 0]
    assert np.array_equal(demo()["obs/agentview_image"], old)
    assert not np.array_equal(old, expected(demo(), assets, look=mjsim._core.looks.INSTALLED)[:, 0])
