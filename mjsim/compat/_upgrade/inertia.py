"""Masses and inertias by the rules of MuJoCo 2.1.

It took a capsule for a cylinder lengthened by one radius, and a mesh for the box of equal inertia.
"""

from __future__ import annotations

from typing import NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from mjsim._mjcf.tree import Element
from mjsim.compat._upgrade.compiler import DocumentXml
from mjsim.compat._upgrade.document import HUGE, Document, format_numbers, numbers

Array = NDArray[np.float64]
_G = mujoco.mjtGeom
_NEGLIGIBLE_MASS = 1e-14
_SAMPLE_MASS = 2.0**60  # far above any boundmass or boundinertia


class Inertial(NamedTuple):
    mass: float
    pos: Array
    quat: Array
    moments: Array


def rotation(quat: Array) -> Array:
    matrix = np.empty(9)
    mujoco.mju_quat2Mat(matrix, quat)
    return matrix.reshape(3, 3)


def _volume_and_moments(shape: int, size: Array) -> tuple[float, Array]:
    """Returns a shape's volume, and its principal moments for a unit mass."""
    if shape in (int(_G.mjGEOM_CAPSULE), int(_G.mjGEOM_CYLINDER)):
        radius = size[0]
        height = 2 * size[1] + (radius if shape == int(_G.mjGEOM_CAPSULE) else 0)
        across = (3 * radius**2 + height**2) / 12
        return np.pi * radius**2 * height, np.array([across, across, radius**2 / 2])
    if shape == int(_G.mjGEOM_SPHERE):
        size = np.full(3, size[0])
    spread = np.roll(size, 1) ** 2 + np.roll(size, 2) ** 2
    if shape in (int(_G.mjGEOM_SPHERE), int(_G.mjGEOM_ELLIPSOID)):
        return 4 / 3 * np.pi * float(size.prod()), spread / 5
    if shape in (int(_G.mjGEOM_BOX), int(_G.mjGEOM_MESH)):
        return 8 * float(size.prod()), spread / 3
    return 0.0, np.zeros(3)


def _combine(parts: list[Inertial]) -> Inertial:
    if len(parts) == 1:
        return parts[0]
    mass = sum(part.mass for part in parts)
    centre = np.sum([part.mass * part.pos for part in parts], axis=0) / mass
    tensor = np.zeros((3, 3))
    for part in parts:
        axes, arm = rotation(part.quat), part.pos - centre
        tensor += axes * part.moments @ axes.T
        tensor += part.mass * (arm @ arm * np.eye(3) - np.outer(arm, arm))
    moments, quat = np.empty(3), np.empty(4)
    mujoco.mju_eig3(moments, np.empty(9), quat, tensor.ravel())
    return Inertial(mass, centre, quat, moments)


def _weighed_geoms(document: Document, body: Element) -> list[Element]:
    """Returns the geoms from which a body's inertia is inferred."""
    mode = document.setting("compiler", "inertiafromgeom", "auto")
    if mode == "false" or (mode != "true" and body.find("inertial")):
        return []
    groups = document.setting("compiler", "inertiagrouprange", "0 5")
    low, high = numbers(document.root, "inertiagrouprange", groups, 2)
    geoms = [g for g in body.find("geom") if low <= document.numbers(g, "group", "0")[0] <= high]
    if document.setting("compiler", "discardvisual") == "true":
        return [geom for geom in geoms if document.masks(geom) != (0, 0)]
    return geoms


def _add_sample(spec: mujoco.MjSpec, mesh: str) -> mujoco.MjsBody:
    """Adds a body of one mesh alone, whose inertia is therefore the mesh's."""
    body = spec.worldbody.add_body()
    geom = body.add_geom(type=_G.mjGEOM_MESH, meshname=mesh, mass=_SAMPLE_MASS)
    geom.group, geom.material = spec.compiler.inertiagrouprange[0], ""
    geom.contype = geom.conaffinity = 0
    geom.fromto[0] = np.nan
    return body


class GeomInertias:
    """The model compiled as it stands, for the sizes and frames that only the compiler knows."""

    def __init__(self, document: Document) -> None:
        self.document = document
        source = DocumentXml(document, skip=("texture", "material", "skin", "equality", "keyframe"))
        spec = source.parse()
        compiler = spec.compiler
        compiler.fusestatic = compiler.discardvisual = False
        compiler.settotalmass = -1
        compiler.LRopt.mode = mujoco.mjtLRMode.mjLRMODE_NONE
        for part in (*spec.geoms, *spec.sites, *spec.tendons):
            part.material = ""
        self.geoms = {source.element(geom.info): geom for geom in spec.geoms}
        self.bodies = {source.element(body.info): body for body in spec.bodies}

        meshes = {geom.meshname for geom in spec.geoms if geom.type == _G.mjGEOM_MESH}
        self.samples = {name: _add_sample(spec, name) for name in sorted(meshes) if name}
        self.model, self._spec = source.compile(spec), spec

    def _of_geom(self, element: Element) -> Inertial:
        geom, model = self.geoms[element], self.model
        size = model.geom_size[geom.id]
        if geom.type == _G.mjGEOM_MESH:
            moments = model.body_inertia[self.samples[geom.meshname].id] / _SAMPLE_MASS
            size = np.sqrt(np.maximum(1.5 * (moments.sum() - 2 * moments), 0))
        volume, moments = _volume_and_moments(int(geom.type), size)
        mass = geom.density * volume if np.isnan(geom.mass) else geom.mass * (volume > 0)
        return Inertial(mass, model.geom_pos[geom.id], model.geom_quat[geom.id], mass * moments)

    @np.errstate(over="ignore", invalid="ignore")
    def inertial(self, body: Element) -> Inertial:
        """Returns what 2.1 gave a body, before bounds and scaling."""
        parts = [self._of_geom(geom) for geom in _weighed_geoms(self.document, body)]
        if parts := [part for part in parts if not part.mass <= _NEGLIGIBLE_MASS]:
            whole = _combine(parts)
            if not (abs(np.hstack([whole.mass, *whole[1:]])) < HUGE).all():
                raise body.place.error(
                    f"The inertia of {body} overflows. Check its sizes and densities."
                )
            return whole
        model, index = self.model, self.bodies[body].id
        return Inertial(
            model.body_mass[index],
            model.body_ipos[index],
            model.body_iquat[index],
            model.body_inertia[index],
        )


def _has_changed(document: Document, body: Element) -> bool:
    """Whether today's compiler would infer another inertia for a body."""
    for geom in _weighed_geoms(document, body):
        shape = document.value(geom, "type")
        given_mass = document.value(geom, "mass")
        amount = document.numbers(geom, "mass" if given_mass else "density", "1000")[0]
        if amount and (shape == "capsule" or (shape == "mesh" and not given_mass)):
            return True
    return False


def _write(body: Element, inertial: Inertial) -> None:
    for given in body.find("inertial"):
        given.remove()
    values = inertial.pos, inertial.quat, np.array(inertial.mass), inertial.moments
    attrs = dict(zip(("pos", "quat", "mass", "diaginertia"), map(format_numbers, values)))
    body.add(Element("inertial", attrs, body.place), 0)


def _bound(document: Document, name: str) -> float:
    return numbers(document.root, name, document.setting("compiler", name, "0"), 1)[0]


def keep_inertias(document: Document) -> None:
    """Writes an <inertial> for each body whose mass or inertia would otherwise change."""
    bodies = document.in_world("body")
    total = _bound(document, "settotalmass")
    chosen = bodies if total > 0 else [body for body in bodies if _has_changed(document, body)]
    if not chosen:
        document.take_setting("compiler", "settotalmass")
        return
    # Under "true" an <inertial> loses to the geoms, so those that lost must not win afterwards.
    overruled = document.setting("compiler", "inertiafromgeom") == "true"
    if overruled:
        chosen = list(dict.fromkeys(chosen + [body for body in bodies if body.find("inertial")]))
    probe = GeomInertias(document)
    inertials = [probe.inertial(body) for body in chosen]

    holder = document.take_setting("compiler", "settotalmass")
    if holder and total > 0:
        least_mass, least_moment = _bound(document, "boundmass"), _bound(document, "boundinertia")
        masses = [max(each.mass, least_mass) for each in inertials]
        scale = total / max(sum(masses), mujoco.mjMINVAL)
        inertials = [
            each._replace(mass=scale * mass, moments=scale * np.maximum(each.moments, least_moment))
            for each, mass in zip(inertials, masses)
        ]
        for name in ("boundmass", "boundinertia"):
            document.take_setting("compiler", name)
        document.note(holder, f"settotalmass is deprecated, so the masses now add up to {total:g}")
    if overruled:
        compiler = document.put_setting("compiler", "inertiafromgeom", "auto")
        document.note(compiler, 'inertiafromgeom is now "auto", so that <inertial> counts')
    for body, inertial in zip(chosen, inertials):
        if inertial.mass > 0:
            _write(body, inertial)
            document.note(body, f"wrote out the old inertia, with mass {inertial.mass:.6g}")
