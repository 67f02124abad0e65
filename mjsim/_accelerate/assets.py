"""Where a texture, mesh or height field lies in a model's arrays."""

from __future__ import annotations

import mujoco
import numpy as np
from numpy.typing import NDArray

KINDS = {
    "texture": int(mujoco.mjtObj.mjOBJ_TEXTURE),
    "mesh": int(mujoco.mjtObj.mjOBJ_MESH),
    "height field": int(mujoco.mjtObj.mjOBJ_HFIELD),
}

# Each array of a mesh, and the start of the names of its address and count.
_MESH = {
    "mesh_vert": "mesh_vert",
    "mesh_normal": "mesh_normal",
    "mesh_texcoord": "mesh_texcoord",
    "mesh_face": "mesh_face",
    "mesh_facenormal": "mesh_face",
    "mesh_facetexcoord": "mesh_face",
}


def _span(address: int, count: int) -> slice:
    return slice(int(address), int(address) + int(count)) if address >= 0 else slice(0, 0)


def _of_mesh(model: mujoco.MjModel, stem: str, ending: str) -> NDArray[np.int32]:
    """MuJoCo 2.3.2 has a normal and a texture coordinate for each vertex, and no count of them."""
    return getattr(model, stem + ending, getattr(model, f"mesh_vert{ending}"))


def spans(model: mujoco.MjModel, kind: str, index: int) -> dict[str, slice]:
    """Returns the rows of each array that hold this asset, and those that describe it."""
    row = slice(index, index + 1)
    if kind == "texture":
        count = int(model.tex_width[index]) * int(model.tex_height[index])
        count *= int(model.tex_nchannel[index]) if hasattr(model, "tex_nchannel") else 3
        data = "tex_data" if hasattr(model, "tex_data") else "tex_rgb"
        fields = ("tex_type", "tex_width", "tex_height", "tex_nchannel", "tex_colorspace")
        described = {name: row for name in fields if hasattr(model, name)}
        return {data: _span(model.tex_adr[index], count), **described}
    if kind == "height field":
        count = int(model.hfield_nrow[index]) * int(model.hfield_ncol[index])
        described = dict.fromkeys(("hfield_size", "hfield_nrow", "hfield_ncol"), row)
        return {"hfield_data": _span(model.hfield_adr[index], count), **described}
    found = {
        name: _span(_of_mesh(model, stem, "adr")[index], _of_mesh(model, stem, "num")[index])
        for name, stem in _MESH.items()
        if hasattr(model, name)
    }
    hull = int(model.mesh_graphadr[index])
    sizes = model.mesh_graph[_span(hull, 2)].tolist()
    found["mesh_graph"] = _span(hull, 2 + 3 * sizes[0] + 6 * sizes[1] if len(sizes) == 2 else 0)
    return found


def read(model: mujoco.MjModel, rows: dict[str, slice]) -> dict[str, NDArray[np.generic]]:
    return {name: getattr(model, name)[span].copy() for name, span in rows.items()}
