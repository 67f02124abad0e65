"""Many threads on the pool and the shared assets. scripts/sanitize runs these under TSan."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import playground
import pytest
from test_edited_ids import RICH

import mjsim


@pytest.mark.parametrize("threads", [2, 5])
def test_loops_of_any_length_with_rests_between_visit_each_simulation_once(threads):
    rng, steps = np.random.default_rng(0), np.zeros(24, int)
    with mjsim.MjSimBatch(playground.model(), 24, threads=threads) as batch:
        for _ in range(400):
            ids = rng.permutation(24)[: rng.choice([0, 1, 2, 3, 24])]
            batch.step(ids=ids)
            steps[ids] += 1
            if rng.random() < 0.1:
                time.sleep(rng.choice([2e-4, 2e-3]))  # around when the helpers go to sleep
        assert np.array_equal(np.round(batch.time / batch.model.opt.timestep), steps)


def test_a_batch_can_close_while_its_threads_are_starting():
    for _ in range(50):
        with mjsim.MjSimBatch(playground.model(), 4, threads=4) as batch:
            batch.step()
        assert batch.time.all()


def pictures(seed, threads):
    """Prepares, edits and drops assets that other threads have too."""
    model = mjsim.load_model_from_xml(RICH)
    with mjsim.MjSimBatch(model, 4, threads=threads) as batch:
        drawn = [batch.render(40, 30, camera_id=0)]
        batch.expand("hfield_data")[:] = np.random.default_rng(seed % 2).random((4, 1))
        model.tex_data[:], model.mesh_vert[:] = seed % 3 * 100, model.mesh_vert * (1 + seed % 2)
        batch.render_context.upload_texture(0), batch.render_context.upload_mesh(0)
        batch.step()
        drawn.append(batch.render(40, 30, camera_id=0))
        with mjsim.MjRenderContextOffscreen(batch.get_sim(0), threads=threads) as context:
            drawn.append(context.render(260, 140, camera_id=0))
    return b"".join(picture.tobytes() for picture in drawn)


def test_batches_on_several_threads_share_assets_and_draw_as_they_do_alone():
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(pictures, range(12), [3] * 12))
    assert together == [pictures(seed, 1) for seed in range(12)]
    assert len(set(together)) == 6
