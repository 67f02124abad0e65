"""Draws recorded scenes on request, with whichever mjsim this process imports or with a peer."""

import contextlib
import functools
import os
import pickle
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import mujoco
import numpy as np

import mjsim

_CORES = os.sched_getaffinity(0)
_RANDOM = np.random.default_rng(0)


class Request(NamedTuple):
    painter: str  # "opengl" (which is mjsim under `run`), "warp", or one of mjsim's sets of kernels
    path: Path
    camera: str | None
    size: tuple[int, int]
    frames: range
    pictures: bool = False  # whether to return them
    outputs: tuple[tuple[str, bool], ...] = ()  # keywords of `render`
    threads: int = 0  # if given, the time is the clock's and not the processor's
    shaken: tuple[str, ...] = ()  # of "cam", "light" and "geom": what moves in every frame
    sims: int = 0  # if given, a batch of so many is drawn, each with every geom in a new place
    warm: bool = True  # whether to forget earlier frames, and start with an untimed one


@functools.lru_cache(maxsize=1)
def load(path: Path) -> tuple[mujoco.MjModel, dict[str, Any], mujoco.MjvOption]:
    motion, option = pickle.loads(path.with_suffix(".pickle").read_bytes()), mujoco.MjvOption()
    option.geomgroup[motion.get("hidden_groups", [])] = 0
    return mujoco.MjModel.from_binary_path(str(path)), motion, option


class Simulation:
    def __init__(self, path: Path, simd: str, threads: int) -> None:
        model, _, self.option = load(path)
        self.sim, self.simd, self.threads = mjsim.MjSim(model), simd, threads
        self.renew()

    def renew(self) -> None:
        """The motion is replayed, and a used context would have kept some of its very frames."""
        os.environ["MJSIM_SIMD"] = self.simd
        context = mjsim.MjRenderContextOffscreen(self.sim, threads=self.threads)
        context.vopt.geomgroup[:] = self.option.geomgroup
        context.render(1, 1)  # while the old one still holds the prepared assets
        self.context = context


simulation = functools.lru_cache(maxsize=3)(Simulation)


# Given a state, a painter readies what should not be timed and returns the drawing.
Painter = Callable[[dict[str, Any]], Callable[[], Any]]


def shift(model: mujoco.MjModel, shape: tuple[int, ...]) -> Any:
    return 0.002 * min(model.stat.extent, 2) * _RANDOM.uniform(-1, 1, shape)


def restore(data: Any, state: dict[str, Any]) -> None:
    for name, value in state.items():
        getattr(data, name)[:] = value


def ours(request: Request, camera: int) -> Painter:
    own = simulation(request.path, request.painter, request.threads or 1)
    if request.warm:
        own.renew()
    sim, context = own.sim, own.context
    outputs: dict[str, Any] = dict(request.outputs)

    def ready(state: dict[str, Any]) -> Callable[[], Any]:
        restore(sim.data, state)
        return lambda: context.render(*request.size, camera_id=camera, **outputs)

    return ready


@functools.lru_cache(maxsize=1)
def batch_of(path: Path, simd: str, sims: int) -> mjsim.MjSimBatch:
    original, _, option = load(path)
    model = original.__copy__()
    model.geom_sameframe[:] = 0
    os.environ["MJSIM_SIMD"] = simd
    batch = mjsim.MjSimBatch(model, sims, threads=1)
    batch.render_context.vopt.geomgroup[:] = option.geomgroup
    return batch


def our_batch(request: Request, camera: int) -> Painter:
    batch = batch_of(request.path, request.painter, request.sims)
    model, places = load(request.path)[0], batch.expand("geom_pos")

    def ready(state: dict[str, Any]) -> Callable[[], Any]:
        places[:] = model.geom_pos + shift(model, places.shape)
        restore(batch, state)
        return lambda: batch.render(*request.size, camera_id=camera)

    return ready


def opengl(request: Request, camera: int) -> Painter:
    model, _, option = load(request.path)
    model.vis.global_.offwidth, model.vis.global_.offheight = request.size
    data, renderer = mujoco.MjData(model), mujoco.Renderer(model, *request.size[::-1])

    def ready(state: dict[str, Any]) -> Callable[[], Any]:
        restore(data, state)
        mujoco.mj_fwdPosition(model, data)
        renderer.update_scene(data, camera, option)
        return renderer.render

    return ready


def warp(request: Request, camera: int) -> Painter:
    """Only its refit and its drawing are timed: not its kinematics, nor unpacking the pixels."""
    import mujoco_warp
    import warp as wp

    wp.config.log_level = wp.LOG_WARNING
    wp.set_device("cpu")
    original, _, option = load(request.path)
    source = original.__copy__()
    source.opt.noslip_iterations = 0  # which it refuses, and which no picture shows
    source.geom_margin[:] = 0  # likewise
    model, data = mujoco_warp.put_model(source), mujoco_warp.make_data(source)
    context = mujoco_warp.create_render_context(
        source,
        cam_res=request.size,
        render_rgb=True,
        render_depth=False,
        use_shadows=bool(source.light_castshadow.any()),
        cam_active=[index == camera for index in range(source.ncam)],
        enabled_geom_groups=option.geomgroup.nonzero()[0].tolist(),
    )

    def draw() -> None:
        mujoco_warp.refit_bvh(model, data, context)
        mujoco_warp.render(model, data, context)

    def ready(state: dict[str, Any]) -> Callable[[], Any]:
        for name, value in state.items():
            getattr(data, name).numpy()[0] = value
        mujoco_warp.fwd_kinematics(model, data)
        return draw

    return ready


@contextlib.contextmanager
def shake(model: mujoco.MjModel, kinds: tuple[str, ...]) -> Iterator[None]:
    """Moves and turns all objects of these kinds a little, and never to the same place twice."""
    places = [getattr(model, f"{kind}_pos") for kind in kinds]
    turns = [getattr(model, "light_dir" if kind == "light" else f"{kind}_quat") for kind in kinds]
    saved = [(array, array.copy()) for array in (*places, *turns, model.cam_mat0)]
    if "cam" in kinds:  # those that track a body take their direction from here
        model.cam_mat0[:] += 0.001 * _RANDOM.uniform(-1, 1, model.cam_mat0.shape)
    if "geom" in kinds:
        model.geom_sameframe[:] = 0
    for array in places:
        array += shift(model, array.shape)
    for array in turns:
        array += 0.001 * _RANDOM.uniform(-1, 1, array.shape)
        array /= np.linalg.norm(array, axis=1, keepdims=True)
    yield
    for array, values in saved:
        array[:] = values


def answer(request: Request) -> tuple[float, list[Any]]:
    """The seconds for a frame, and the pictures."""
    model, motion, _ = load(request.path)
    camera = model.camera(request.camera).id if request.camera else motion["camera"]
    # Two processes are compared best on one core.
    os.sched_setaffinity(0, _CORES if request.threads else {min(_CORES)})
    own = our_batch if request.sims else ours
    ready = {"opengl": opengl, "warp": warp}.get(request.painter, own)(request, camera)
    if request.warm:
        ready(motion["states"][-1])()
    clock = time.perf_counter if request.threads else time.process_time
    spent, pictures = 0.0, []
    for frame in request.frames:
        with shake(model, request.shaken):
            draw = ready(motion["states"][frame])
            start = clock()
            picture = draw()
            spent += clock() - start
        pictures += [picture] * request.pictures
    return spent / len(request.frames), pictures


def serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # MuJoCo prints its warnings
    requests = open(0, "rb")  # noqa: SIM115
    while requests.peek(1):
        pickle.dump(answer(Request(*pickle.load(requests))), answers)
        answers.flush()


if __name__ == "__main__":
    serve()
