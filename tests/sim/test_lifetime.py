import gc
import hashlib
import threading

import pytest
from support import everything, run_python, same

import mjsim

START = """
import gc, hashlib, os, threading, mjsim, numpy as np
from memory import resident_bytes
from support import TABLETOP
model = mjsim.load_model_from_path(TABLETOP)
"""


def test_made_drawn_and_collected_on_three_threads(tabletop):
    box = {}
    for job in (
        lambda: box.update(sim=mjsim.MjSim(tabletop.model)),
        lambda: box.update(frame=everything(box["sim"])),
        lambda: (box.pop("sim"), gc.collect()),
    ):
        thread = threading.Thread(target=job)
        thread.start()
        thread.join()
    assert same(box["frame"], everything(tabletop))


def test_use_after_close_raises(tabletop):
    context = mjsim.MjRenderContextOffscreen(tabletop)
    for thing in (context, tabletop):
        thing.render(8, 8)
        thing.close()
        thing.close()
        with pytest.raises(RuntimeError, match="closed"):
            thing.render(8, 8)
    for use in (tabletop.step, tabletop.reset, tabletop.get_state):
        with pytest.raises(RuntimeError, match="closed"):
            use()


def test_a_context_keeps_its_simulation_alive(tabletop):
    context = mjsim.MjRenderContextOffscreen(mjsim.MjSim(tabletop.model))
    gc.collect()
    assert same(everything(context), everything(tabletop))


def test_a_forked_child_draws_the_same_bytes(tabletop):
    printed = run_python(
        START
        + """
context = mjsim.MjRenderContextOffscreen(mjsim.MjSim(model), threads=2)
context.render(300, 200)
if child := os.fork():
    assert os.wait()[1] == 0
print(hashlib.md5(context.render(300, 200)).hexdigest(), flush=True)
""",
        PYTHONWARNINGS="ignore::DeprecationWarning",
    )
    assert printed.split() == 2 * [hashlib.md5(tabletop.render(300, 200)).hexdigest()]


def test_exit_while_another_thread_draws():
    code = """
sim = mjsim.MjSim(model)
sim.itself, started = sim, threading.Event()
def forever():
    while True:
        sim.step(); sim.render(200, 200); started.set()
threading.Thread(target=forever, daemon=True).start()
print(started.wait())
"""
    assert run_python(START + code) == "True"


@pytest.mark.parametrize(
    "cycle",
    [
        pytest.param("mjsim.MjSim(model).render(84, 84, depth=True)", marks=pytest.mark.slow),
        "sim.reset(); sim.step(); sim.render_context.add_marker(label='x'); sim.render(84, 84)",
        "model.tex_data[:] += 1; sim.render_context.upload_texture(0); sim.render(84, 84)",
    ],
)
def test_memory_stays_flat(cycle):
    code = f"""
sim = mjsim.MjSim(model)
for i in range(2500):
    if i == 1500:  # by when the allocator has settled
        before = resident_bytes()
    {cycle}
print(resident_bytes() - before)
"""
    assert int(run_python(START + code)) < 500_000


def test_one_more_sim_costs_under_two_megabytes():
    code = "import memory, scenes; print(memory.added_memory(*scenes.load('dmc/humanoid')))"
    assert 0 < float(run_python(code)) < 2_000_000
