"""Contexts among other contexts, threads and processes, from creation to exit."""

import copy
import gc
import multiprocessing
import pickle
import textwrap
import threading
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from memory import resident_bytes
from opengl_support import PLATFORMS, assert_same, digest, pictures, run, scene, world
from support import python

import mjsim

BALL = '<camera name="front" pos="0 0 2"/><geom size=".5" rgba="0 1 0 1"/>'
# Mesa's usual driver compiles shaders for each context, so a thousand would take minutes.
INTERPRETER = {"GALLIUM_DRIVER": "softpipe", "DRAW_USE_LLVM": "0"}


def on_a_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


@pytest.mark.slow
@pytest.mark.parametrize("renderer_first", [False, True])
@pytest.mark.parametrize("mujoco_gl", PLATFORMS)
def test_platforms_and_models_mix_beside_a_renderer(mujoco_gl, renderer_first):
    for start in range(len(PLATFORMS)):
        order = PLATFORMS[start:] + PLATFORMS[:start]
        alone = [digest(sim) for name in order for sim in (scene(name), world(BALL, name))]
        code = f"""
            other = scene()
            def official():
                renderer = mujoco.Renderer(other.model, 36, 48)
                renderer.update_scene(other.data, "side")
                return renderer, renderer.render()
            if {renderer_first}:
                renderer, frame = official()
            sims = [sim for name in {order} for sim in (scene(name), world({BALL!r}, name))]
            digest(sims[0])
            if not {renderer_first}:
                renderer, frame = official()
            for sim in sims * 2:
                print(digest(sim))
                assert frame.any() and (renderer.render() == frame).all()
            renderer.close()
        """
        assert run(code, MUJOCO_GL=mujoco_gl).split() == alone * 2


def test_a_fresh_process_draws_the_same_bytes(sim, platform, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    unset = {} if platform in ("glfw", "gpu") else {"DISPLAY": None}
    assert run(f"print(digest(scene({platform!r})))", **unset) == digest(sim)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("name", PLATFORMS)
@pytest.mark.parametrize("torch_first", [False, True])
def test_torch_is_imported_before_or_after_a_frame(name, torch_first):
    code = f"""
        {"import torch" * torch_first}
        from opengl_support import digest, scene
        sim = scene({name!r})
        print(digest(sim))
        import torch
        torch.ones(9, 9, requires_grad=True).square().sum().backward()
        print(digest(sim), digest(scene({name!r})))
    """
    assert python("-c", textwrap.dedent(code)).stdout.split() == [digest(scene(name))] * 3


@pytest.mark.slow
def test_rebinding_and_collecting_at_odd_moments(platform):
    first = pictures(scene(platform))
    for turn in range(50):
        sim = scene(platform)
        sim.cycle = sim if turn % 2 else None  # left to the collector
        if turn % 7 == 0:
            gc.collect(1)
        frame = pictures(sim)
        if turn % 5 == 0:
            gc.collect(0)
        assert_same(frame, first)
        assert_same(pictures(sim), first)


def test_created_rendered_and_collected_on_three_threads(sim, platform):
    gc.collect()
    expected, threads = digest(sim), set(threading.enumerate())
    held = [on_a_thread(lambda: mjsim.MjRenderContextOffscreen(sim, platform))]
    assert on_a_thread(lambda: digest(held[0])) == expected == digest(held[0])
    on_a_thread(held.clear)
    assert set(threading.enumerate()) <= threads
    assert digest(sim) == expected


def test_threads_create_draw_and_close_at_once(sim, platform):
    def work(_):
        with scene(platform) as own:
            return {digest(own) for _ in range(5)}

    with ThreadPoolExecutor(4) as pool:
        assert set.union(*pool.map(work, range(8))) == {digest(sim)}


def test_copies_keep_their_platform_and_pixels(sim, platform):
    sim.model.geom("floor").size[0] = 0.6
    sim.step()
    expected = digest(sim)
    for twin in (copy.deepcopy(sim), pickle.loads(pickle.dumps(sim))):
        assert digest(twin) == expected
        assert twin.render_context.info["backend"] == platform


def test_frames_into_out_allocate_nothing(platform):
    sim = world(BALL, platform)
    out = pictures(sim, 64, 64)
    before, threads = sim.render_context.info["counts"], set(threading.enumerate())
    tracemalloc.start()
    try:
        for _ in range(1000):
            result = sim.render(64, 64, camera_id=0, depth=True, segmentation=True, out=out)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    after = sim.render_context.info["counts"]
    assert all(a is b for a, b in zip(result, out, strict=True))
    assert peak < out[0].nbytes
    assert [after[name] - before[name] for name in ("framebuffers", "uploads")] == [0, 0]
    assert set(threading.enumerate()) <= threads


@pytest.mark.parametrize(
    ("cycles", "driver"),
    [(50, {}), pytest.param(1000, INTERPRETER, marks=pytest.mark.slow)],
    ids=["50", "1000"],
)
def test_memory_stays_flat_over_contexts(platform, cycles, driver):
    code = f"""
        import os
        from memory import resident_bytes
        from test_opengl_lifetime import BALL
        def after(cycles):
            for _ in range(cycles):
                world(BALL, {platform!r}).render(16, 16)
            return resident_bytes() / 2**20, len(os.listdir("/proc/self/task"))
        (memory, threads), (more_memory, more_threads) = after(20), after({cycles})
        print(more_memory - memory, more_threads - threads)
    """
    # Trimming leaves the tops of other threads' arenas alone.
    megabytes, threads = map(float, run(code, MALLOC_ARENA_MAX="1", **driver).split())
    assert megabytes < 10 + 0.01 * cycles and threads <= 1  # one may still be ending


def test_memory_stays_flat_over_resets_markers_and_edits(sim):
    def after(frames):
        for frame in range(frames):
            sim.reset()
            sim.model.geom("floor").size[0] = 1 + frame / 1000
            sim.render_context.add_marker(pos=(0, 0, frame / 100))
            sim.render(16 + frame % 7, 16)
        return resident_bytes() / 2**20

    start = after(40)
    assert after(200) - start < 10


def test_close_twice_then_use(sim, platform):
    context = mjsim.MjRenderContextOffscreen(sim, platform)
    expected = digest(context)
    context.close()
    context.close()
    for use in (lambda: context.render(8, 8), lambda: context.upload_mesh(0), lambda: context.info):
        with pytest.raises(RuntimeError, match="closed"):
            use()
    assert digest(sim) == expected


def test_exit_with_live_objects(platform):
    code = f"""
        import atexit, threading
        kept, cycle, busy = (scene({platform!r}) for _ in range(3))
        cycle.itself = cycle
        print(len({{digest(sim) for sim in (kept, cycle, busy)}}))
        renderer = mujoco.Renderer(kept.model)  # whose exit terminates EGL's display
        def forever():
            try:
                while True:
                    digest(busy)
            except RuntimeError:
                pass
        threading.Thread(target=forever, daemon=True).start()
        atexit.register(renderer.close)
    """
    assert run(code, MUJOCO_GL="egl") == "1"


FORK = """
    import os, signal, sys, warnings
    warnings.simplefilter("ignore", DeprecationWarning)
    def in_a_child(function, leave=sys.exit):
        sys.stdout.flush()
        if pid := os.fork():
            assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 7
            return
        signal.alarm(30)
        try:
            print(function())
        except RuntimeError as error:
            print(error)
        sys.stdout.flush()
        leave(7)
"""


def test_fork_after_rendering_advises_spawn(platform):
    code = f"""{FORK}
    sim = scene({platform!r})
    print(digest(sim))
    in_a_child(lambda: digest(sim))
    in_a_child(lambda: digest(scene({platform!r})))
    in_a_child(lambda: (sim.step(), sim.close()))
    in_a_child(lambda: digest(scene("cpu")))
    print(digest(sim))
    """
    before, old, new, closed, cpu, after = run(code).splitlines()
    assert "spawn" in old and "spawn" in new
    assert closed == "(None, None)" and before == after and cpu == digest(scene("cpu"))


def test_fork_after_a_batch_has_drawn(platform):
    code = f"""{FORK}
    batch = mjsim.MjSimBatch(scene().model, 4, threads=2, backend={platform!r})
    batch.step()
    before = batch.render(16, 16)
    in_a_child(lambda: (batch.step(), print("stepped"), batch.render(16, 16)))
    print((batch.render(16, 16) == before).all())
    """
    stepped, drawn, parent = run(code).splitlines()
    assert stepped == "stepped" and "spawn" in drawn and parent == "True"


def test_a_spawned_worker_draws_the_same_bytes(sim):
    expected = digest(sim)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(digest, sim).result() == expected


def test_fork_before_rendering_works(sim, platform):
    code = f"""{FORK}
    sim = scene({platform!r})
    in_a_child(lambda: digest(sim))
    print(digest(sim))
    """
    assert run(code).split() == [digest(sim)] * 2


@pytest.mark.parametrize("name", PLATFORMS)
def test_fork_after_a_renderer_never_hangs(name):
    code = f"""{FORK}
    with mujoco.Renderer(scene().model) as renderer:
        renderer.render()
        in_a_child(lambda: digest(scene({name!r})), os._exit)  # the renderer's own exit hangs
    """
    answer = run(code, MUJOCO_GL=name)
    assert "spawn" in answer or answer == digest(scene(name))


def test_fork_beside_a_window_advises_spawn():
    code = f"""{FORK}
    viewer = mjsim.MjViewer(scene(), width=64, height=64)
    viewer.render()
    in_a_child(viewer.render)
    in_a_child(viewer.screenshot)
    print(viewer.render())
    """
    render, screenshot, parent = run(code).splitlines()
    assert "spawn" in render and "spawn" in screenshot and parent == "True"


def test_glfw_terminated_by_other_code():
    code = """
        import glfw
        sim = scene("glfw")
        print(digest(sim))
        glfw.terminate()
        try:
            digest(sim)
        except RuntimeError as error:
            print(error)
        fresh = scene("glfw")
        digest(fresh)
        sim.close()
        print(digest(fresh))
    """
    before, error, after = run(code).splitlines()
    assert "glfw.terminate" in error and before == after
