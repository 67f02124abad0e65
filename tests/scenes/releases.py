"""The fidelity scenes beside the pictures that other releases of MuJoCo draw of them."""

import pickle
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import installs
import mujoco
import numpy as np
from support import run

import scenes
from scenes import fidelity, portable
from scenes.features import QUIRKS, Feature
from scenes.portable import Portable
from scenes.reference import Array, Pictures

# Those that other projects pin.
PINNED = ("2.3.7", "3.1.6", "3.3.0", "3.3.7", "3.8.1", "3.11.0", "4.0.1")
SUITE = [*fidelity.SUITE, *(f"quirk/{name}" for name in QUIRKS)]
# Between them, these show every switch.
TELLING = [
    *(f"quirk/{name}" for name in QUIRKS),
    *(f"feature/{name}" for name in ("texture_srgb", "flex", "markers", "intrinsics")),
]


def _source(name: str) -> Portable:
    if feature := fidelity.feature_of(name):
        return {"xml": feature.xml(), "assets": feature.assets()}
    if name == "robot/panda":
        return {"xml": scenes.panda_xml(), "assets": {}}
    if name in ("dmc/lqr", "dmc/swimmer"):
        from dm_control.suite import lqr, swimmer

        xml, assets = (
            lqr.get_model_and_assets(6, 2, np.random.RandomState(0))
            if name == "dmc/lqr"
            else swimmer.get_model_and_assets(6)
        )
        return {"xml": xml.decode(), "assets": assets}
    return {"path": str(scenes.path_of(name))}


def _camera(name: str, shown: fidelity.Subject) -> Portable:
    """A free camera is given whole, since its default follows the compiler's `stat.center`."""
    free = shown.sim.render_context.cam
    view = scenes.VIEWS.get(name.removeprefix("robot/"))
    if not view and shown.camera >= 0:
        return {"type": int(mujoco.mjtCamera.mjCAMERA_FIXED), "fixedcamid": shown.camera}
    view = view or (free.distance, free.azimuth, free.elevation, free.lookat.tolist())
    return dict(zip(("distance", "azimuth", "elevation", "lookat"), view, strict=True))


def export(name: str, size: int = 224, frames: int = 2) -> Portable:
    """One of `SUITE`, in the poses that it takes on the installed release."""
    shown = fidelity.subject(name)
    feature = fidelity.feature_of(name) or Feature()
    return _source(name) | {
        "size": size,
        "camera": _camera(name, shown),
        "show": feature.show,
        "toggle": feature.toggle,
        "options": dict(feature.options),
        "markers": [
            (mujoco.mjtGeom(shape).name, *(array.tolist() for array in arrays))
            for shape, *arrays in feature.markers
        ],
        "poses": [
            {field: getattr(shown.sim.data, field).tolist() for field in portable.STATE}
            for _ in fidelity.poses(shown, frames)
        ],
    }


def draw(release: str, renderer: str, exported: Mapping[str, Portable]) -> dict[str, Portable]:
    """What "mujoco" or "mjsim" draws beside another release, of the scenes that load there."""
    numpy = "numpy<2" if release.startswith(("2.", "3.0.", "3.1.")) else "numpy"
    python = installs.environment(f"pictures-{release}", [f"mujoco=={release}", numpy])
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "scenes"), Path(folder, "results")
        source.write_bytes(pickle.dumps(dict(exported)))
        variables = dict.fromkeys(("MUJOCO_GL", "PYOPENGL_PLATFORM"), "osmesa")
        run(
            python,
            portable.__file__,
            renderer,
            source,
            target,
            cwd=folder,
            timeout=3000,
            **variables,
        )
        results = pickle.loads(target.read_bytes())
    return {name: result for name, result in results.items() if result}


def _array(data: bytes, dtype: str, shape: tuple[int, ...]) -> Array:
    return np.frombuffer(data, dtype).reshape(shape)


def pictures(result: Portable) -> list[Pictures]:
    return [Pictures(*(_array(*array) for array in pose)) for pose in result["pictures"]]


def with_look(scene: Portable, theirs: Portable, look: str) -> list[Pictures]:
    """The installed release's picture with `look`, and the textures that the other compiled."""
    model = portable.load(scene)
    portable.texture_bytes(model)[:] = _array(*theirs["textures"])
    for flex in theirs["bare_flexes"]:  # early compilers give a grid no texture coordinates
        model.flex_texcoordadr[flex] = -1
    scene = scene | {"markers": [each for each in scene["markers"] if each[0] in theirs["shapes"]]}
    return [Pictures(*pose) for pose in portable.draw_with_mjsim(scene, model, look=look)]


def compare(scene: Portable, ours: list[Pictures], theirs: Portable) -> fidelity.Likeness:
    return fidelity.likeness(portable.load(scene), list(zip(ours, pictures(theirs), strict=True)))


class Measured(NamedTuple):
    """For each scene that a release loads, the likeness of mjsim's picture to that release's."""

    installed: dict[str, fidelity.Likeness]  # with mjsim beside that release
    asked: dict[str, fidelity.Likeness]  # with `look`, beside the one of this process


def measure(
    release: str, exported: Mapping[str, Portable], theirs: Mapping[str, Portable]
) -> Measured:
    """`theirs` is what `draw` gave for "mujoco"."""
    ours = draw(release, "mjsim", exported)
    measured = Measured({}, {})
    for name, result in theirs.items():
        scene = exported[name]
        measured.installed[name] = compare(scene, pictures(ours[name]), result)
        measured.asked[name] = compare(scene, with_look(scene, result, release), result)
    return measured
