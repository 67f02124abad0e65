"""Random sequences of public calls on a batch and on sims, against MuJoCo's own functions."""

import copy
import os
import pickle
import signal

import mujoco
import numpy as np
import pytest
import stateful_models
from support import quick_if

import mjsim

COUNT, SUBSTEPS, SIZE = 3, 4, (24, 16)
STATE = mujoco.mjtState.mjSTATE_INTEGRATION
FIELDS = ("geom_rgba", "dof_damping", "opt.gravity", "tex_data")


def field_of(model, name):
    return model.opt.gravity if name == "opt.gravity" else getattr(model, name)


class Plain:
    """One simulation without mjsim."""

    def __init__(self, model):
        self.model = copy.copy(model)
        self.data = mujoco.MjData(self.model)
        self.refresh()

    def state(self):
        vector = np.empty(mujoco.mj_stateSize(self.model, STATE))
        mujoco.mj_getState(self.model, self.data, vector, STATE)
        return vector

    def refresh(self):
        vector = self.state()
        mujoco.mj_forward(self.model, self.data)
        mujoco.mj_setState(self.model, self.data, vector, STATE)

    def picture(self):
        with mjsim.MjRenderContextOffscreen(self) as fresh:
            return fresh.render(*SIZE, camera_id=0)


class Interrupting:
    """A width that sends the process a signal when a call reads it."""

    def __index__(self):
        signal.raise_signal(signal.SIGUSR1)
        return SIZE[0]


class Driver:
    """Each public method makes one call on the batch, the sims and the plain simulations."""

    def __init__(self, models, rng):
        self.rng, self.expanded, self.saved = rng, set(), None
        self.batch = mjsim.MjSimBatch(models, COUNT, SUBSTEPS, threads=2)
        self.plain, self.sims, self.variant = [None] * COUNT, [None] * COUNT, [None] * COUNT
        self.own_texture = set()
        for i in range(COUNT):
            self._renew(i, i % len(models))

    def _renew(self, i, variant):
        model, self.variant[i] = self.batch.models[variant], variant
        self.plain[i], self.sims[i] = (
            Plain(model),
            mjsim.MjSim(copy.copy(model), nsubsteps=SUBSTEPS),
        )
        self.own_texture.discard(i)

    def _alike(self, ids, variant):
        return [i for i in ids if self.variant[i] == variant]

    def _write(self, ids, name, values):
        for i in ids:
            field_of(self.sims[i].model, name)[:] = field_of(self.plain[i].model, name)[:] = values
            self.sims[i].render_context.upload_texture(0)

    def _some(self):
        return self.rng.permutation(COUNT)[: self.rng.integers(1, COUNT + 1)].tolist()

    def _check(self):
        assert self.batch.variant.tolist() == self.variant
        expected = [plain.state() for plain in self.plain]
        np.testing.assert_array_equal(self.batch.state, expected)
        np.testing.assert_array_equal([sim.get_state().flatten() for sim in self.sims], expected)

    def step(self):
        ids = self._some()
        for _ in range(self.rng.integers(1, 6)):
            actions = self.rng.uniform(-1, 1, (len(ids), self.batch.model.nu))
            self.batch.step(actions, ids=ids)
            for i, action in zip(ids, actions, strict=True):
                self.sims[i].step(action)
                self.plain[i].data.ctrl[:] = action
                mujoco.mj_step(self.plain[i].model, self.plain[i].data, SUBSTEPS)

    def reset(self):
        self.batch.reset([i := self._some()[0]])
        self.sims[i].reset()
        mujoco.mj_resetData(self.plain[i].model, self.plain[i].data)
        self.plain[i].refresh()

    def push(self):
        i = self._some()[0]
        for name in ("qvel", "mocap_pos"):
            change = self.rng.normal(0, 0.02, getattr(self.plain[i].data, name).shape)
            getattr(self.batch, name)[i] += change
            for owner in (self.sims[i], self.plain[i]):
                getattr(owner.data, name)[:] += change

    def render(self, width=SIZE[0]):
        ids = self._some()
        pictures = self.batch.render(width, SIZE[1], camera_id=0, ids=ids)
        for i, picture in zip(ids, pictures, strict=True):
            np.testing.assert_array_equal(picture, self.plain[i].picture())
            np.testing.assert_array_equal(picture, self.sims[i].render(*SIZE, camera_id=0))

    def expand(self):
        self.batch.expand(name := FIELDS[self.rng.integers(len(FIELDS))])
        self.expanded.add(name)

    def edit(self):
        name = FIELDS[self.rng.integers(len(FIELDS))]
        ids = self._some()
        values = field_of(self.plain[ids[0]].model, name) * self.rng.uniform(0.7, 1)
        if name in self.expanded:
            self.batch.expand(name)[ids] = values
        else:
            field_of(self.batch.models[self.variant[ids[0]]], name)[:] = values
            ids = self._alike(range(COUNT), self.variant[ids[0]])
            ids = [i for i in ids if name != "tex_data" or i not in self.own_texture]
        self._write(ids, name, values)
        self.batch.render_context.upload_texture(0, ids)

    def set_texture(self):
        ids = self._some()
        pixels = self.rng.integers(0, 256, self.batch.model.tex(0).data.shape, np.uint8)
        self.batch.set_texture(0, pixels, ids)
        self._write(ids, "tex_data", pixels.ravel())
        self.own_texture.update(ids)

    def set_variant(self):
        ids = self._some()[:2]
        chosen = self.rng.integers(len(self.batch.models), size=len(ids)).tolist()
        self.batch.set_variant(chosen, ids)
        for i, variant in zip(ids, chosen, strict=True):
            self._renew(i, variant)

    def save(self):
        i = self._some()[0]
        self.saved = self.batch.get_state(i), copy.copy(self.plain[i].data), self.variant[i]

    def restore(self):
        if self.saved is not None:
            state, data, variant = self.saved
            ids = self._alike(self._some(), variant)
            self.batch.set_state(pickle.loads(pickle.dumps(state)), ids)
            for i in ids:
                self.sims[i].set_state(state)
                mujoco.mj_copyData(self.plain[i].data, self.plain[i].model, data)
                self.plain[i].refresh()

    def replace_by_copies(self):
        old = [self.batch, *self.sims]
        if self.rng.integers(2):
            self.batch, *self.sims = pickle.loads(pickle.dumps(old))
        else:
            self.batch, *self.sims = copy.deepcopy(old)
        for thing in old:
            thing.close()

    def fork(self):
        if child := os.fork():
            assert os.waitpid(child, 0)[1] == 0
            return
        try:
            self.step(), self._check(), self.render()
        except BaseException:
            os._exit(1)
        os._exit(0)

    def call_from_a_handler(self):
        batch, refused = self.batch, []
        calls = [batch.step, batch.reset, batch.set_const, lambda: batch.expand("geom_size")]
        calls += [lambda: batch.render(8, 8), lambda: batch.get_state(0), lambda: copy.copy(batch)]
        calls += [lambda: batch.set_variant(0), lambda: batch.set_texture(0, None)]

        def handler(*_):
            with pytest.raises(RuntimeError, match="busy"):
                calls[self.rng.integers(len(calls))]()
            refused.append(True)

        previous = signal.signal(signal.SIGUSR1, handler)
        try:
            self.render(Interrupting())
        finally:
            signal.signal(signal.SIGUSR1, previous)
        assert refused


CALLS = [name for name in vars(Driver) if not name.startswith("_")] + 5 * ["step"]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning", "ignore:flag .ipc. is")
@pytest.mark.parametrize("seed", quick_if(lambda seed: seed < 2, range(8)))
@pytest.mark.parametrize("name", stateful_models.TEXTS)
def test_any_sequence_of_calls_equals_plain_simulations(name, seed):
    rng = np.random.default_rng(seed)
    others = [stateful_models.variant_of(name)] if seed % 2 else []
    driver = Driver([stateful_models.load(name), *others], rng)
    for call in [*rng.permutation(CALLS * 3), "step", "render"]:
        print(call)  # a failure shows the way to it
        getattr(driver, call)()
        driver._check()
    assert len(np.unique(driver.batch.state, axis=0)) > 1
