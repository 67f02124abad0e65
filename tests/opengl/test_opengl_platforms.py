"""Choosing a platform and a device, and what is said when that fails."""

import json

import pytest
from opengl_support import PLATFORMS, digest, run, scene
from support import python

import mjsim
from mjsim import _info
from mjsim.gl._opengl.platforms import base, devices, egl
from mjsim.gl._opengl.platforms.devices import Device


def error_of(statement, **variables):
    return run(f"try:\n  {statement}\nexcept RuntimeError as error:\n  print(error)", **variables)


def test_info_names_the_device(sim, platform):
    info = sim.render_context.info
    assert info["backend"] == platform
    assert info["platform"] in (PLATFORMS if platform == "gpu" else [platform])
    assert info["hardware"] != ("llvmpipe" in info["device"] or "softpipe" in info["device"])
    assert info["version"][0].isdigit() and info["max_size"] >= 4096


def test_gpu_refuses_software(monkeypatch):
    software = [device for device in egl.list_devices() if device.software]
    monkeypatch.setattr(egl, "list_devices", lambda: software)
    with pytest.raises(RuntimeError, match=r'no hardware OpenGL.*llvmpipe.*backend="cpu"'):
        mjsim.MjRenderContextOffscreen(scene(), "gpu")


def test_a_real_gpu_is_used(gpu):
    info = mjsim.MjRenderContextOffscreen(scene(), "gpu", device_id=0).info
    assert info["hardware"] and info["device_id"] == 0


@pytest.mark.parametrize(
    ("backend", "device_id", "error", "message"),
    [
        ("egl", 500, ValueError, "count from 0"),
        ("gpu", 500, ValueError, "count from 0"),
        ("egl", -1, ValueError, "counts from 0"),
        ("egl", "0", TypeError, "whole number"),
        ("egl", True, TypeError, "whole number"),
        ("osmesa", 0, ValueError, "cannot choose"),
        ("glfw", 0, ValueError, "cannot choose"),
        ("vulkan", None, ValueError, "egl, osmesa, glfw"),
    ],
)
def test_bad_choices(backend, device_id, error, message):
    with pytest.raises(error, match=message):
        mjsim.MjRenderContextOffscreen(scene(), backend, device_id)


A, B, C = (Device(handle, uuid=bytes([handle]) * 16) for handle in (0xA1, 0xB2, 0xC3))


@pytest.mark.parametrize(
    ("visible", "cuda", "expected"),
    [
        (None, None, [A, B, C]),
        ("2,0", None, [C, A]),
        ("1,7,0", None, [B]),
        ("-1", None, []),
        ("", None, []),
        ("GPU-c3c3c3c3-c3,GPU-a1", None, [C, A]),
        ("0,1", [C.uuid, A.uuid], [C, A]),  # CUDA's own order decides where it runs
        (None, [b"compute only....", B.uuid], [None, B]),
    ],
)
def test_gpus_count_as_in_cuda(monkeypatch, visible, cuda, expected):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    monkeypatch.setattr(devices, "cuda_uuids", lambda: cuda)
    choice = devices.choose([A, Device(1, software=True), B, C], None)
    assert list(choice.candidates) == list(enumerate(expected))


OTHER = Device(0xD4, uuid=b"another vendor's", nvidia=False)


@pytest.fixture
def cuda(monkeypatch):
    """A machine with NVIDIA's CUDA library, where starting it is an error of the test."""
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(devices, "_cuda", object)
    monkeypatch.setattr(devices, "cuda_uuids", lambda: pytest.fail("CUDA was started"))


@pytest.mark.parametrize(
    ("listed", "variables", "expected"),
    [
        ([A], {}, [A]),
        ([OTHER, A], {"CUDA_VISIBLE_DEVICES": "0"}, [A, OTHER]),
        ([A, B], {"CUDA_VISIBLE_DEVICES": ""}, []),
        ([A, B], {"CUDA_VISIBLE_DEVICES": "GPU-b2"}, [B]),
        ([A, B], {"MUJOCO_EGL_DEVICE_ID": "1", "CUDA_VISIBLE_DEVICES": "1"}, [B]),
        ([OTHER], {}, [OTHER]),  # beside a driver that only computes
        ([OTHER], {"CUDA_VISIBLE_DEVICES": "3"}, [OTHER]),
    ],
)
def test_cuda_is_not_started_without_a_choice(cuda, monkeypatch, listed, variables, expected):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    choice = devices.choose(listed, None)
    assert [device for _, device in choice.candidates] == expected and not choice.caveat


def test_other_vendors_count_after_cudas_gpus(cuda, monkeypatch):
    monkeypatch.setattr(devices, "cuda_uuids", lambda: [A.uuid])
    assert devices.choose([OTHER], 0).candidates == [(0, None)]
    assert devices.choose([OTHER], 1).candidates == [(1, OTHER)]


@pytest.fixture
def two_gpus(monkeypatch):
    """A GPU that cannot start, and Mesa's software device in the place of a second."""
    software = next(device for device in egl.list_devices() if device.software)
    listed = [Device(0), software._replace(software=False, nvidia=True), software]
    monkeypatch.setattr(egl, "list_devices", lambda: listed)
    monkeypatch.setattr(devices, "cuda_uuids", lambda: None)


def test_mujocos_variable_is_followed(two_gpus, monkeypatch):
    monkeypatch.setenv("MUJOCO_EGL_DEVICE_ID", "1")
    assert mjsim.MjRenderContextOffscreen(scene(), "egl").info["device_id"] == 1
    monkeypatch.setenv("MUJOCO_EGL_DEVICE_ID", "0")
    with pytest.raises(RuntimeError, match="GPU 0 could not start"):
        mjsim.MjRenderContextOffscreen(scene(), "egl")
    for wrong in ("3", "-1", "first"):
        monkeypatch.setenv("MUJOCO_EGL_DEVICE_ID", wrong)
        with pytest.raises(ValueError, match=r"MUJOCO_EGL_DEVICE_ID.*3 device"):
            mjsim.MjRenderContextOffscreen(scene(), "egl")


def test_device_id_follows_cuda_visible_devices(two_gpus, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1,0")
    monkeypatch.setenv("MUJOCO_EGL_DEVICE_ID", "0")  # which the argument overrides
    with pytest.warns(RuntimeWarning, match="CUDA does not start.*EGL's order"):
        context = mjsim.MjRenderContextOffscreen(scene(), "egl", device_id=0)
    assert context.info["device_id"] == 0 and context.render(16, 16).any()
    with pytest.raises(RuntimeError, match="GPU 1 could not start"):
        mjsim.MjRenderContextOffscreen(scene(), "egl", device_id=1)
    with pytest.raises(ValueError, match=r"2 GPU.*CUDA_VISIBLE_DEVICES='1,0'"):
        mjsim.MjRenderContextOffscreen(scene(), "egl", device_id=2)


def test_falling_to_software_is_not_silent(two_gpus, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    with pytest.warns(RuntimeWarning, match="GPU 0 could not start.*software"):
        assert not mjsim.MjRenderContextOffscreen(scene(), "egl").info["hardware"]


@pytest.mark.parametrize("display", [None, "not a display"])
@pytest.mark.parametrize("statement", ["mjsim.MjViewer(scene())", "scene('glfw').render(8, 8)"])
def test_no_display_points_offscreen(statement, display):
    assert "render offscreen" in error_of(statement, DISPLAY=display)


@pytest.mark.parametrize(("backend", "package"), [("egl", "libegl1"), ("osmesa", "libosmesa6")])
def test_a_missing_library_names_its_package(backend, package):
    hide = "from mjsim.gl._opengl.platforms import base as b; b._VERSIONS[%r] = ['.gone']"
    hide %= {"egl": "EGL", "osmesa": "OSMesa"}[backend]
    assert f"apt install {package}" in error_of(f"{hide}; scene({backend!r}).render(8, 8)")


def test_egl_without_a_driver_names_its_package():
    error = error_of("scene('egl').render(8, 8)", __EGL_VENDOR_LIBRARY_FILENAMES="/nonexistent")
    assert "libegl-mesa0" in error


def test_an_osmesa_that_mujocos_calls_do_not_reach_hands_over_to_egl():
    """As in Mesa 25. Here OSMesa's own functions are replaced by one that does nothing."""
    code = """
        import ctypes
        from mjsim.gl._opengl.platforms import osmesa
        first = digest(scene("egl"))
        nothing = ctypes.CFUNCTYPE(ctypes.c_size_t)(lambda: 0)
        osmesa._osmesa().address = lambda name: ctypes.cast(nothing, ctypes.c_void_p).value
        sim = scene("osmesa")
        print(digest(sim) == first, sim.render_context.info["platform"])
    """
    assert run(code) == "True egl"


def test_platforms_that_cannot_mix_say_so():
    statement = "digest(scene('glfw')); digest(scene('osmesa'))"
    error = error_of(statement, __EGL_VENDOR_LIBRARY_FILENAMES="/nonexistent")
    assert "one platform in each process" in error


@pytest.mark.parametrize("name", PLATFORMS)
def test_other_libraries_variables_do_not_matter(name):
    code = f"print(digest(scene({name!r})))"
    assert run(code, MUJOCO_GL="disable", PYOPENGL_PLATFORM="osmesa") == digest(scene(name))


@pytest.mark.parametrize("name", ["egl", "osmesa"])
def test_other_libraries_choose_their_platform_after_a_frame(name):
    code = f"""
        import os
        digest(scene({name!r}))
        os.environ["MUJOCO_GL"] = {name!r}
        from dm_control import mujoco as dm
        print(dm.Physics.from_xml_string(XML).render(8, 8, "front").any())
    """
    assert run(code, MUJOCO_GL="disable", PYOPENGL_PLATFORM=None) == "True"


def test_info_reports_devices_and_remedies():
    found = json.loads(python("-m", "mjsim", "info", "--json", DISPLAY=None).stdout)["backends"]
    assert list(found) == ["cpu", "gpu", "egl", "osmesa", "glfw"]
    assert found["osmesa"]["device"] == scene("osmesa").render_context.info["device"]
    assert found["egl"]["works"] and found["egl"]["frame_ms"] > 0
    assert not found["glfw"]["works"] and "DISPLAY" in found["glfw"]["reason"]


@pytest.mark.parametrize(
    ("driver", "reason"),
    [("kill -SEGV $$", "crashed (Segmentation fault)"), ("exec sleep 9", "no answer")],
)
def test_info_survives_a_broken_driver(monkeypatch, tmp_path, capsys, driver, reason):
    broken = tmp_path / "python"
    broken.write_text(f"#!/bin/sh\nulimit -c 0\n{driver}\n")
    broken.chmod(0o755)
    monkeypatch.setattr("sys.executable", str(broken))
    monkeypatch.setattr(_info, "_TIMEOUT", 0.5 if "sleep" in driver else 60)
    monkeypatch.setattr(_info, "BACKENDS", ["egl"])
    assert _info.report(as_json=False) == 1
    assert reason in capsys.readouterr().out


@pytest.mark.parametrize(
    ("device", "version", "faulty"),
    [
        ("zink (llvmpipe (LLVM 15.0.6))", "4.6 (Compatibility Profile) Mesa 22.3.6", True),
        ("zink Vulkan 1.4(AMD Radeon Graphics)", "4.6 (Compatibility Profile) Mesa 25.0.7", False),
        ("llvmpipe (LLVM 15.0.6, 256 bits)", "4.5 (Compatibility Profile) Mesa 22.3.6", False),
    ],
)
def test_only_the_zink_of_mesa_22_is_called_faulty(device, version, faulty):
    assert bool(base.driver_fault({"device": device, "version": version})) == faulty
