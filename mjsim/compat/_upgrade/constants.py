"""Constants that the compiler now derives otherwise. These rules need the compiled model."""

import math

import mujoco
import numpy as np

from mjsim.compat._upgrade.compiler import Compiled
from mjsim.compat._upgrade.document import Document, format_numbers

_SLIDES_ONLY = 2  # in body_simple


def keep_slider_weights(document: Document, compiled: Compiled) -> None:
    """The softness of a body on slides alone now follows a short cut that ignores armature."""
    for index, body in compiled.elements(compiled.spec.bodies).items():
        if compiled.model.body_simple[index] == _SLIDES_ONLY and "simple" not in body.attrs:
            body.attrs["simple"] = "false"
            document.note(body, 'simple="false": the old softness of its contacts and limits')


def keep_weld_stiffness(document: Document, compiled: Compiled) -> None:
    """A weld's rotation used to be as stiff as its translation."""
    model = compiled.model
    for index, weld in compiled.elements(compiled.spec.equalities).items():
        if weld.tag == "weld" and "body1" in weld.attrs and "torquescale" not in weld.attrs:
            bodies = [model.eq_obj1id[index], model.eq_obj2id[index]]
            translation, turning = model.body_invweight0[bodies].sum(axis=0)
            if translation > 0 and turning > 0:
                scale = math.sqrt(turning / translation)
                weld.attrs["torquescale"] = format_numbers(scale)
                document.note(weld, f"torquescale={scale:.3g}: the old stiffness in rotation")


def keep_extent(document: Document, compiled: Compiled) -> None:
    """Endless planes and height fields used to count otherwise towards the model's size."""
    model = compiled.model
    planes = model.geom_type == int(mujoco.mjtGeom.mjGEOM_PLANE)
    fields = model.geom_type == int(mujoco.mjtGeom.mjGEOM_HFIELD)
    widths = model.geom_size[:, :2].max(axis=1)
    if document.setting("statistic", "extent") or not (fields | planes & (widths == 0)).any():
        return
    radii = np.where(planes, np.where(widths > 0, widths / 10, 1), model.geom_rbound)
    radii[fields] = model.hfield_size[model.geom_dataid[fields]].max(axis=1) / 10
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    corners = (data.geom_xpos + sign * radii[:, None] for sign in (-1, 1))
    points = np.vstack([data.xpos[1:], data.xipos[1:], data.xanchor, data.site_xpos, *corners])
    extent = max(np.ptp(points, axis=0).max(), 2 * model.stat.meansize)
    statistic = document.put_setting("statistic", "extent", format_numbers(extent))
    document.note(statistic, f"extent={extent:.4g}: the old clipping planes and camera distance")


RULES = (keep_slider_weights, keep_weld_stiffness, keep_extent)
