"""Threads, forks, signals and the end of a batch's life."""

import os
import sys
import textwrap
import threading

import numpy as np
import playground
import pytest
import virtual_display
from support import run_python

import mjsim
from mjsim._core import cpus

PRELUDE = """
import os, signal, sys, threading
from memory import resident_bytes
import numpy as np, mjsim, playground
def count_threads():
    return len(os.listdir("/proc/self/task"))
"""


def run(code):
    run_python(PRELUDE + textwrap.dedent(code), timeout=120)


def test_one_simulation_or_one_core_starts_no_thread():
    run("""
        before = count_threads()
        lone = mjsim.MjSimBatch(playground.model(), 1, threads=4)
        cores = os.sched_getaffinity(0)
        assert mjsim.MjSimBatch(lone.model, 5000).threads <= len(cores)
        os.sched_setaffinity(0, [min(cores)])
        pinned = mjsim.MjSimBatch(lone.model, 16)
        for batch in (lone, pinned):
            batch.step(), batch.render(8, 8)
            assert (batch.threads, count_threads()) == (1, before)
        with mjsim.MjSimBatch(lone.model, 16, threads=3) as batch:
            batch.step()
            assert count_threads() == before + 2
    """)


@pytest.fixture
def many_cores(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(64))
    monkeypatch.delenv("PYTHON_CPU_COUNT", raising=False)
    monkeypatch.delenv("SLURM_CPUS_PER_TASK", raising=False)


@pytest.mark.parametrize(
    ("python", "slurm", "option", "cores"),
    [
        ("3", "", None, 3),
        ("default", "5", None, 5),
        ("8", "5", "6", 5),
        ("8", "7", "6", 6),
        ("200", "0", "default", 64),
        ("-2", "4(x2)", True, 64),
    ],
)
@pytest.mark.usefixtures("many_cores")
def test_default_threads_follow_the_settings(python, slurm, option, cores, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHON_CPU_COUNT", python)
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", slurm)
    monkeypatch.setitem(sys._xoptions, "cpu_count", option)
    assert cpus.available(tmp_path) == cores


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({"cpu.max": "max 100000"}, 64),
        ({"jobs/one/cpu.max": "250000 100000"}, 3),
        ({"jobs/cpu.max": "400000 100000", "jobs/one/cpu.max": "800000 100000"}, 4),
        ({"cpu.max": "5000 100000"}, 1),
        ({"cpu,cpuacct/cpu.cfs_quota_us": "600000", "cpu,cpuacct/cpu.cfs_period_us": "100000"}, 6),
        ({"cpu,cpuacct/cpu.cfs_quota_us": "-1", "cpu,cpuacct/cpu.cfs_period_us": "100000"}, 64),
        ({"cpuacct,cpu/cpu.cfs_quota_us": "400000", "cpuacct,cpu/cpu.cfs_period_us": "100000"}, 4),
        ({"cpu/my job/cpu.cfs_quota_us": "200000", "cpu/my job/cpu.cfs_period_us": "100000"}, 2),
    ],
)
@pytest.mark.parametrize("controllers", ["cpu,cpuacct", "cpuacct,cpu"])
@pytest.mark.usefixtures("many_cores")
def test_default_threads_follow_the_cgroup_quota(files, cores, controllers, tmp_path):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    files["proc/self/cgroup"] = f"4:memory:/a\n3:{controllers}:/my job/abc\n0::/jobs/one\n"
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert cpus.available(tmp_path) == cores


def test_a_forked_child_steps_renders_and_exits():
    run("""
        import warnings; warnings.simplefilter("ignore", DeprecationWarning)
        batch, idle = (mjsim.MjSimBatch(playground.model(), 8, 20, threads=3) for _ in range(2))
        batch.step(), idle.step(), batch.render(16, 16)
        read, write = os.pipe()
        child = os.fork()
        batch.step(playground.actions(1, 8)[0])
        result = batch.state.tobytes() + batch.render(16, 16).tobytes()
        if not child:
            os.write(write, result)
            sys.exit()  # frees one pool that the fork left behind, and one that is new
        assert os.waitpid(child, 0)[1] == 0
        assert os.read(read, len(result)) == result
    """)


@pytest.mark.parametrize("backend", ["osmesa", "glfw"])
def test_the_other_opengl_platforms_draw_batches(backend, monkeypatch):
    virtual_display.use(monkeypatch)
    monkeypatch.delenv("MUJOCO_GL", raising=False)
    monkeypatch.delenv("PYOPENGL_PLATFORM", raising=False)
    run(f"""
        model = playground.model()
        model.vis.quality.shadowsize = 256
        batch = mjsim.MjSimBatch(model, 3, 20, backend={backend!r})
        batch.expand("geom_rgba")[1, :, 0] = 1
        batch.step(playground.actions(1, 3)[0])
        pictures = batch.render(31, 20)
        assert np.array_equal(pictures, [batch.get_sim(i).render(31, 20) for i in range(3)])
        assert len(np.unique(pictures, axis=0)) == 3
    """)


def test_ctrl_c_ends_a_long_call_early_and_leaves_the_batch_usable():
    run("""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        batch = mjsim.MjSimBatch(playground.model(), 20000, nsubsteps=500, threads=2)
        threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
        try:
            batch.step()
        except KeyboardInterrupt:
            pass
        assert 0 < np.count_nonzero(batch.time) < 5000
        assert len(np.unique(batch.time)) == 2
        batch.step(ids=[19999])
        assert batch.get_state(19999) == batch.get_state(0)
    """)


def test_a_second_thread_is_kept_out():
    batch = mjsim.MjSimBatch(playground.model(), 16, nsubsteps=2000, threads=2)
    stepper = threading.Thread(target=batch.step)
    stepper.start()
    with pytest.raises(RuntimeError, match="Another thread"):
        while stepper.is_alive():
            if batch.time.any():
                batch.forward([0])
    stepper.join()
    assert (batch.state == batch.state[0]).all()


def test_views_outlive_the_batch_and_calls_after_close_raise():
    batch = mjsim.MjSimBatch(playground.model(), 4, threads=2)
    batch.step()
    views = [batch.qpos, batch.xpos, batch.expand("geom_rgba"), batch.render(8, 8)]
    copies = [view.copy() for view in views]
    batch.close()
    batch.close()
    for call in (batch.step, batch.reset, lambda b=batch: b.render(8, 8), lambda b=batch: b.cvel):
        with pytest.raises(RuntimeError, match="closed"):
            call()
    del batch, call
    mjsim.MjSimBatch(playground.model(), 4).step()
    assert all(map(np.array_equal, views, copies))


@pytest.mark.slow
def test_making_and_dropping_batches_leaks_nothing():
    run("""
        model = playground.model()
        def cycle(times):
            for _ in range(times):
                batch = mjsim.MjSimBatch(model, 4, threads=2)
                batch.expand("geom_rgba"), batch.xpos, batch.step(), batch.render(16, 16)
            return resident_bytes()
        threads = count_threads()
        before = cycle(100)
        assert cycle(1000) - before < 4e6
        assert count_threads() <= threads + 2
    """)
