"""Reads the models of dm_control's suite from its package, and helps to edit them."""

import importlib.util
from pathlib import Path
from xml.etree.ElementTree import Element, parse, tostring

import mujoco

from mjsim._mjcf.loaders import load_model_from_xml
from mjsim.envs._builtin.spec import without_deprecations

WALLS = ("wall_px", "wall_py", "wall_nx", "wall_ny")


def _folder() -> Path:
    # Importing dm_control would look for a display.
    spec = importlib.util.find_spec("dm_control")
    if spec is None or not spec.submodule_search_locations:
        raise ModuleNotFoundError(
            "The dmc/ environments read their models from dm_control. Install it with "
            f"`pip install dm_control mujoco=={mujoco.__version__}`, which keeps your MuJoCo as "
            '`pip install ".[dmc]"` may not. On Python 3.13 and later, where its requirement '
            "labmaze has no wheel, use `pip install --no-deps dm_control`.",
            name="dm_control",
        )
    return Path(spec.submodule_search_locations[0]) / "suite"


def read(domain: str) -> Element:
    return parse(_folder() / f"{domain}.xml").getroot()


def compile_model(domain: str, root: Element) -> mujoco.MjModel:
    folder = _folder()
    assets = {f"./common/{file.name}": file.read_bytes() for file in folder.glob("common/*.xml")}
    assets.update({file.name: file.read_bytes() for file in folder.glob(f"{domain}_assets/*.*")})
    with without_deprecations():
        return load_model_from_xml(tostring(root, encoding="unicode"), assets)


def first(root: Element, path: str) -> Element:
    element = root.find(path)
    if element is None:
        raise ValueError(f"This dm_control's model has no {path}. Install dm_control 1.0.54.")
    return element


def remove(root: Element, tag: str, *names: str) -> None:
    """Removes the elements of this tag that have one of `names`, or all of them."""
    for parent in list(root.iter()):
        for child in parent.findall(tag):
            if not names or child.get("name") in names:
                parent.remove(child)
