"""A real window on a virtual display, used through real key and mouse events."""

import contextlib
import os
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import glfw
import mujoco
import numpy as np
import pytest
from opengl_support import digest, run, scene
from PIL import Image, ImageGrab

import mjsim
from mjsim.gl._viewer import window as window_module

WIDTH, HEIGHT = 480, 360
PATIENCE = 30


class Viewer(mjsim.MjViewer):
    """Notes its keys, so that a test knows when its events have arrived."""

    def __init__(self, sim, **options):
        super().__init__(sim, **{"width": WIDTH, "height": HEIGHT, **options})
        self.sim, self.keys = sim, []

    def key_callback(self, window, key, scancode, action, mods):
        self.keys.append((key, action))
        super().key_callback(window, key, scancode, action, mods)


@pytest.fixture
def viewer():
    with Viewer(scene()) as viewer:
        yield viewer


def xdotool(viewer, commands):
    """Without a window manager, the keys go to the window under the pointer."""
    x, y = glfw.get_window_pos(viewer._surface.window)
    subprocess.run(f"xdotool mousemove {x + 100} {y + 100} {commands}".split(), check=True)


def until(condition, meanwhile=lambda: time.sleep(0.01)):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        meanwhile()


def use(viewer, commands, meanwhile=None):
    """Sends the events, then a key that means nothing, and waits for that."""
    viewer.keys.clear()
    xdotool(viewer, f"{commands} key F9")
    until(lambda: (glfw.KEY_F9, glfw.RELEASE) in viewer.keys, meanwhile or viewer.render)


def screen(viewer):
    window = viewer._surface.window
    (x, y), (width, height) = glfw.get_window_pos(window), glfw.get_window_size(window)
    grabbed = ImageGrab.grab((x, y, x + width, y + height), xdisplay=os.environ["DISPLAY"])
    return np.asarray(grabbed.convert("RGB"))


def offscreen(viewer):
    context = mjsim.MjRenderContextOffscreen(viewer.sim, "glfw")
    context._apply_settings(viewer._settings())
    return context


def expect_on_screen(viewer, picture, meanwhile=None):
    until(lambda: np.array_equal(screen(viewer), picture), meanwhile or viewer.render)


def pose(viewer):
    cam = viewer.cam
    return {
        "azimuth": cam.azimuth,
        "elevation": cam.elevation,
        "distance": cam.distance,
        **dict(zip("xyz", cam.lookat, strict=True)),
    }


@pytest.mark.parametrize("go_fast", [False, True])
@pytest.mark.parametrize("kind", [mjsim.MjRenderContextWindow, mjsim.MjViewer])
def test_the_screen_shows_the_offscreen_picture(kind, go_fast):
    sim = scene("glfw")
    with kind(sim, go_fast=go_fast, width=301, height=203) as window:
        window.show_overlay = False
        for _ in range(2):
            picture = sim.render(301, 203)
            expect_on_screen(window, picture)
            np.testing.assert_array_equal(window.screenshot(), picture)
            sim.data.qpos[0] += 0.3  # with no forward()
        assert window.info["platform"] == "glfw"


def test_the_picture_follows_the_size_of_the_window(viewer):
    viewer.show_overlay = False
    window = glfw.get_x11_window(viewer._surface.window)
    for size in [(900, 700), (130, 250)]:
        xdotool(viewer, f"windowsize {window} {size[0]} {size[1]}")
        expect_on_screen(viewer, offscreen(viewer).render(*size))


@pytest.mark.parametrize(
    ("commands", "signs"),
    [
        ("mousedown 1 mousemove_relative 40 0 mouseup 1", {"azimuth": -1}),
        ("mousedown 1 mousemove_relative 0 40 mouseup 1", {"elevation": -1}),
        ("mousedown 3 mousemove_relative 40 0 mouseup 3", {"x": -1}),
        ("mousedown 3 mousemove_relative 0 40 mouseup 3", {"z": 1}),
        ("keydown shift mousedown 3 mousemove_relative 0 40 mouseup 3 keyup shift", {"y": 1}),
        ("mousedown 2 mousemove_relative 0 40 mouseup 2", {"distance": -1}),
        ("click 4", {"distance": -1}),
        ("click 5", {"distance": 1}),
        ("click 1 mousemove_relative 40 40", {}),
    ],
)
def test_the_mouse_orbits_pans_and_zooms(viewer, commands, signs):
    viewer.show_overlay = False
    before = pose(viewer)
    use(viewer, commands)
    changes = {name: value - before[name] for name, value in pose(viewer).items()}
    assert {name: np.sign(by) for name, by in changes.items() if abs(by) > 1e-6} == signs
    expect_on_screen(viewer, offscreen(viewer).render(WIDTH, HEIGHT))
    use(viewer, "key BackSpace")
    assert pose(viewer) == before


def test_tab_cycles_the_cameras(viewer):
    viewer.show_overlay = False
    context = offscreen(viewer)
    for key, camera in zip(["Tab"] * 4 + ["shift+Tab"], [0, 1, 2, -1, 2], strict=True):
        use(viewer, f"key {key}")
        expect_on_screen(viewer, context.render(WIDTH, HEIGHT, camera_id=camera))


def test_a_window_warns_that_it_shows_a_lens_as_a_pinhole(viewer):
    viewer.lenses = {-1: mjsim.Lens("fisheye")}
    with pytest.warns(mjsim.MujocoWarning, match="shows a pinhole"):
        viewer.screenshot()


def test_keys_switch_go_fast_and_contacts(viewer):
    for expected in (True, False):
        use(viewer, "key f key c")
        assert viewer.go_fast == expected
        assert viewer.vopt.flags[mujoco.mjtVisFlag.mjVIS_CONTACTPOINT] == expected


@contextlib.contextmanager
def looping(viewer):
    """Runs the user's loop on a thread, and yields the list of its steps."""
    steps, stop = [], threading.Event()

    def loop():
        while viewer.render() and not stop.is_set():
            viewer.sim.step()
            steps.append(viewer.data.time)

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(loop)
        try:
            yield steps
        finally:
            stop.set()
            viewer.paused = False
        future.result()


def rest():
    time.sleep(0.01)


@pytest.mark.parametrize("go_fast", [False, True])
def test_pause_single_step_and_resume(viewer, go_fast):
    viewer.go_fast, viewer.show_overlay = go_fast, False
    with looping(viewer) as steps:
        until(lambda: len(steps) > 3)
        use(viewer, "key space", rest)
        paused_at = len(steps)
        still = mjsim.MjSim(viewer.model, backend="glfw")
        for presses in (1, 2):
            use(viewer, "key Right", rest)
            until(lambda: len(steps) == paused_at + presses)  # noqa: B023
        use(viewer, "key Tab", rest)  # the camera answers while paused
        still.data.qpos[:] = viewer.data.qpos
        expect_on_screen(viewer, still.render(WIDTH, HEIGHT, camera_id=0), rest)
        assert viewer.paused and len(steps) == paused_at + 2
        use(viewer, "key space", rest)
        until(lambda: len(steps) > paused_at + 20)


def test_the_overlay_shows_the_rate_and_h_hides_it(viewer):
    def step():
        viewer.sim.step()
        viewer.render()

    def status():
        _, names, values = viewer._captions()[0]
        return dict(zip(names.splitlines(), values.splitlines(), strict=True))

    until(lambda: status()["Steps/s"] != "0", step)
    shown = status()
    speed = float(shown["Speed"].removesuffix(" x real time"))
    assert speed == pytest.approx(float(shown["Steps/s"]) * viewer.model.opt.timestep, abs=0.01)
    plain = offscreen(viewer).render(WIDTH, HEIGHT)

    def text_on_screen():
        white = (screen(viewer) > 220).all(axis=-1) & ~(plain > 220).all(axis=-1)
        return white[:100].sum() > 300

    until(text_on_screen, viewer.render)
    use(viewer, "key h")
    expect_on_screen(viewer, plain)


def test_markers_and_text_last_one_call(viewer):
    viewer.show_overlay = False
    context = offscreen(viewer)

    def annotate(target):
        target.add_marker(pos=(0, -1, 1), size=0.2, rgba=(1, 1, 0, 1), label="goal")
        target.add_overlay("topright", "Return", "12.5")
        return target

    marked, plain = annotate(context).render(WIDTH, HEIGHT), context.render(WIDTH, HEIGHT)
    assert not np.array_equal(marked, plain)
    expect_on_screen(viewer, marked, lambda: annotate(viewer).render())
    expect_on_screen(viewer, plain)
    viewer.go_fast = True
    for _ in range(1000):  # most are never drawn, and must not pile up
        annotate(viewer).render()
    np.testing.assert_array_equal(viewer.screenshot(), plain)


def test_screenshots(viewer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    use(viewer, "key t key Tab key t")
    viewer.screenshot("own.png")
    first, second, own = (
        np.asarray(Image.open(name))
        for name in ("screenshot-001.png", "screenshot-002.png", "own.png")
    )
    np.testing.assert_array_equal(first, scene("glfw").render(WIDTH, HEIGHT))
    np.testing.assert_array_equal(second, scene("glfw").render(WIDTH, HEIGHT, camera_id=0))
    np.testing.assert_array_equal(own, second)
    with pytest.raises(FileNotFoundError, match="Create it"):
        viewer.screenshot("missing/own.png")
    for name in ("own", "own.xyz"):
        with pytest.raises(ValueError, match=r"\.png"):
            viewer.screenshot(name)


def test_a_failed_screenshot_does_not_end_the_run(viewer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tmp_path.rmdir()
    with pytest.warns(RuntimeWarning, match="not saved"):
        use(viewer, "key t")
    assert viewer.render()


@pytest.mark.parametrize("paused", [False, True])
@pytest.mark.parametrize("way", ["Esc", "button"])
def test_the_user_closes_the_window(viewer, way, paused):
    viewer.paused = paused
    with looping(viewer):
        until(lambda: screen(viewer).any())
        if way == "Esc":
            xdotool(viewer, "key Escape")
        else:
            glfw.set_window_should_close(viewer._surface.window, True)
        until(lambda: not viewer.is_running)
    assert viewer.render() is False
    until(lambda: not glfw.get_window_attrib(viewer._surface.window, glfw.VISIBLE))
    viewer.close()
    viewer.close()
    with pytest.raises(RuntimeError, match="closed"):
        viewer.render()


def test_two_windows_and_an_offscreen_context_keep_apart(viewer, platform):
    sim = scene(platform)
    expected = digest(sim)
    with Viewer(sim) as other:
        glfw.set_window_pos(other._surface.window, 600, 500)
        viewer.show_overlay = other.show_overlay = False
        use(other, "key Tab", lambda: (viewer.render(), other.render()))
        expect_on_screen(other, offscreen(other).render(WIDTH, HEIGHT, camera_id=0))
        assert digest(sim) == expected
    expect_on_screen(viewer, scene("glfw").render(WIDTH, HEIGHT))
    assert not viewer.keys


def test_watching_does_not_touch_the_physics(viewer):
    unseen, viewer.go_fast = scene(), True
    viewer.vopt.flags[mujoco.mjtVisFlag.mjVIS_CONTACTFORCE] = True
    while viewer._frames < 5 or viewer.data.time < 1:
        viewer.sim.step()
        unseen.step()
        viewer.render()
    for field in ("qpos", "qvel", "qacc_warmstart"):
        np.testing.assert_array_equal(getattr(viewer.data, field), getattr(unseen.data, field))


class Clock:
    """Stands in for the wall clock, so that pacing does not depend on the machine's load."""

    def __init__(self, monkeypatch):
        self.now = self.slept = 0.0
        monkeypatch.setattr(window_module, "perf_counter", lambda: self.now)
        monkeypatch.setattr(window_module, "sleep", self.sleep)

    def sleep(self, seconds):
        self.now += seconds + 1e-4  # as late as a real one
        self.slept += seconds


@pytest.mark.parametrize("timestep", [0.0005, 0.01, 0.1])
def test_without_go_fast_the_run_keeps_to_real_time(viewer, monkeypatch, timestep):
    viewer.render()
    viewer.screenshot()  # waits for that frame, which some drivers take seconds over
    clock = Clock(monkeypatch)
    clock.now, swaps = time.perf_counter(), []
    viewer.render()  # the pace counts from here
    viewer.screenshot()
    start = clock.now
    monkeypatch.setattr(viewer._surface, "swap", swaps.append)
    for _ in range(round(3 / timestep)):
        viewer.data.time += timestep
        clock.now += timestep / 3  # the step's own work
        viewer.render()
    assert clock.now - start == pytest.approx(3, rel=0.05)
    viewer.screenshot()
    assert set(swaps) == {True}  # vsync


def test_go_fast_never_waits_and_presents_at_most_at_the_displays_rate(viewer, monkeypatch):
    viewer.go_fast, clock = True, Clock(monkeypatch)
    swaps, blocked = [], threading.Event()
    monkeypatch.setattr(
        viewer._surface, "swap", lambda vsync: (swaps.append(vsync), blocked.wait())
    )
    try:
        for _ in range(1000):  # while the display takes no frame at all
            viewer.data.time += 0.01
            clock.now += 0.001
            assert viewer.render()
    finally:
        blocked.set()
    assert viewer._frames == 1
    assert viewer.window  # from here each frame ends within its call, in no time on this clock
    clock.now += 1
    for _ in range(500):
        viewer.data.time += 0.01
        clock.now += 0.001
        viewer.render()
    rate = viewer._surface.refresh_rate
    assert 0.4 * rate <= viewer._frames - 1 <= 0.5 * rate + 1
    assert clock.slept == 0 and set(swaps) == {False}


def test_resets_and_jumps_in_time_do_not_stall_the_run(viewer, monkeypatch):
    clock = Clock(monkeypatch)
    for sim_time in (0, 0.01, 500, 500.01, 0, 0.01, 0.02, np.inf, np.nan, 0, 0.01):
        viewer.screenshot()  # waits for the last frame, which this clock cannot
        viewer.data.time = sim_time
        viewer.render()
    assert clock.now < 2.5


def test_the_real_clock_paces_too(viewer):
    start = time.perf_counter()  # the pace counts from the first call, however long that takes
    viewer.render()
    while viewer.data.time < 0.5:
        viewer.sim.step()
        viewer.render()
    assert time.perf_counter() - start > 0.45


def test_ctrl_c_ends_a_pause_and_exit_is_clean():
    code = """
        import os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
        busy = mjsim.MjViewer(scene(), go_fast=True)
        viewer = mjsim.MjViewer(scene(), width=64, height=64)
        viewer.paused = True
        try:
            threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
            viewer.render()
        except KeyboardInterrupt:
            viewer.paused = False
            print(viewer.render(), busy.render())
    """
    assert run(code) == "True True"


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"width": 0}, ValueError, "between 1 and"),
        ({"height": 1.5}, TypeError, "whole number"),
        ({"title": None}, TypeError, "title"),
        ({"sim": None}, TypeError, "MjSim"),
    ],
)
def test_bad_arguments(options, error, message):
    with pytest.raises(error, match=message):
        mjsim.MjViewer(**{"sim": scene(), **options})


@pytest.mark.slow
def test_a_minimised_window_closes_on_wayland(tmp_path):
    code = """
        import glfw
        sim = scene()
        with mjsim.MjViewer(sim, width=200, height=150) as viewer:
            assert glfw.get_platform() == glfw.PLATFORM_WAYLAND
            while viewer._frames < 30:
                sim.step(), viewer.render()
            glfw.iconify_window(viewer._surface.window)
            for _ in range(1000):
                sim.step(), viewer.render()
        print("closed")
    """
    # Weston runs in a window, since GLFW crashes without the seat that this gives it.
    command = "weston --backend=x11-backend.so --use-pixman --no-config --socket=test"
    tmp_path.chmod(0o700)
    place = {"XDG_RUNTIME_DIR": str(tmp_path)}
    with subprocess.Popen(command.split(), env=os.environ | place) as weston:
        try:
            until((tmp_path / "test").exists)
            wayland = {"WAYLAND_DISPLAY": "test", "XDG_SESSION_TYPE": "wayland", "DISPLAY": None}
            assert run(code, timeout=60, **place, **wayland) == "closed"
        finally:
            weston.terminate()
