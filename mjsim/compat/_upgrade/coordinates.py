"""Converts a model in coordinate="global" to the frames of its bodies."""

from __future__ import annotations

from typing import NamedTuple

import mujoco
import numpy as np

from mjsim._mjcf.tree import Element
from mjsim.compat._upgrade.compiler import DocumentXml
from mjsim.compat._upgrade.document import ORIENTATIONS, Document, format_numbers
from mjsim.compat._upgrade.inertia import Array, GeomInertias, rotation

_UNROTATED = np.array([1.0, 0, 0, 0])


class _Frame(NamedTuple):
    pos: Array
    quat: Array

    @property
    def turned(self) -> bool:
        return bool(self.quat[1:].any())

    def direction(self, vector: Array) -> Array:
        return vector @ rotation(self.quat)

    def point(self, point: Array) -> Array:
        return self.direction(point - self.pos)

    def orientation(self, quat: Array) -> Array:
        local = np.empty(4)
        mujoco.mju_mulQuat(local, self.quat * [1, -1, -1, -1], quat)
        return local


_WORLD = _Frame(np.zeros(3), _UNROTATED)


def _unit(element: Element, quat: Array) -> Array:
    if not np.linalg.norm(quat) > 0:
        raise element.place.error(f"The orientation of {element} has length zero.")
    return quat / np.linalg.norm(quat)


class _Converter:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.compiler = DocumentXml(document).parse().compiler

    def quat(self, element: Element) -> Array:
        """Returns an element's orientation, however it is written."""
        document = self.document
        for source in (element.attrs, document.inherited(element)):
            for name, size in zip(ORIENTATIONS, (4, 6, 3, 3)):
                if name in source:
                    return self.resolve(element, name, document.numbers(element, name, "0 " * size))
        return _unit(element, document.numbers(element, "quat", "1 0 0 0"))

    def resolve(self, element: Element, name: str, values: Array) -> Array:
        scratch = mujoco.MjSpec()
        orientation = scratch.worldbody.add_site(**{name: values}).alt
        try:
            quat = scratch.resolve_orientation(
                self.compiler.degree, self.compiler.eulerseq, orientation
            )
        except ValueError as error:
            raise element.place.error(f"{name} of {element}: {error}") from None
        return np.array(quat)

    def set_pose(self, element: Element, frame: _Frame, pose: _Frame) -> None:
        element.attrs["pos"] = format_numbers(frame.point(pose.pos))
        if frame.turned:
            self.set_quat(element, frame.orientation(pose.quat))

    def set_quat(self, element: Element, quat: Array) -> None:
        for name in ORIENTATIONS:
            element.attrs.pop(name, None)
        element.attrs["quat"] = format_numbers(quat)

    def pose(self, element: Element) -> _Frame:
        return _Frame(self.document.numbers(element, "pos", "0 0 0"), self.quat(element))

    def body_frames(self) -> dict[Element, _Frame]:
        bodies = self.document.in_world("body")
        frames = {body: self.pose(body) for body in bodies if "pos" in body.attrs}
        if unplaced := [body for body in bodies if body not in frames]:
            # Such a body took its inertial frame. The geoms are still in the world's coordinates.
            probe = GeomInertias(self.document)
            for body in unplaced:
                inertial = probe.inertial(body)
                if not inertial.mass:
                    raise body.place.error(f"In global coordinates {body} needs a pos or a mass.")
                frames[body] = _Frame(inertial.pos, inertial.quat)
                self.set_quat(body, inertial.quat)
        return frames

    def convert(self, element: Element, frame: _Frame) -> None:
        document, attrs = self.document, element.attrs
        if element.tag in ("geom", "site") and document.value(element, "fromto"):
            self.convert_fromto(element, frame)
        elif element.tag == "inertial" and "fullinertia" in attrs:
            xx, yy, zz, xy, xz, yz = document.numbers(element, "fullinertia", "0 " * 6)
            axes = rotation(frame.quat)
            local = axes.T @ [[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]] @ axes
            attrs["fullinertia"] = format_numbers(local[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]])
            attrs["pos"] = format_numbers(frame.point(document.numbers(element, "pos", "0 0 0")))
        elif element.tag in ("geom", "site", "camera", "inertial"):
            self.set_pose(element, frame, self.pose(element))
        elif element.tag in ("joint", "light") and document.value(element, "type") != "free":
            attrs["pos"] = format_numbers(frame.point(document.numbers(element, "pos", "0 0 0")))
            name, fallback = ("axis", "0 0 1") if element.tag == "joint" else ("dir", "0 0 -1")
            if frame.turned and document.value(element, "type") != "ball":
                attrs[name] = format_numbers(
                    frame.direction(document.numbers(element, name, fallback))
                )

    def convert_fromto(self, element: Element, frame: _Frame) -> None:
        document = self.document
        start, end = document.numbers(element, "fromto", "0 " * 6).reshape(2, 3)
        if not frame.turned or document.inherited(element).get("fromto"):
            element.attrs["fromto"] = format_numbers([frame.point(start), frame.point(end)])
            return
        # fromto leaves the twist about its axis to the frame, so in a turned one it will not do.
        quat = np.empty(4)
        mujoco.mju_quatZ2Vec(quat, start - end)
        radius = (document.value(element, "size").split() or ["0.005"])[0]
        round_shape = document.value(element, "type") in ("capsule", "cylinder")
        half_length = format_numbers(np.linalg.norm(end - start) / 2)
        del element.attrs["fromto"]
        element.attrs["size"] = " ".join([radius] * (1 if round_shape else 2) + [half_length])
        self.set_pose(element, frame, _Frame((start + end) / 2, quat))


def make_local(document: Document) -> None:
    if document.setting("compiler", "coordinate") != "global":
        return
    compiler = document.take_setting("compiler", "coordinate")
    assert compiler
    converter = _Converter(document)
    frames = converter.body_frames()
    for body, frame in frames.items():
        assert body.parent
        converter.set_pose(body, frames.get(body.parent, _WORLD), frame)
        for child in body.children:
            converter.convert(child, frame)
    named = {body.attrs.get("name"): frame for body, frame in frames.items()}
    for connect in document.root.find("equality", "connect"):
        frame = named.get(connect.attrs.get("body1", ""), _WORLD)
        connect.attrs["anchor"] = format_numbers(
            frame.point(document.numbers(connect, "anchor", "0 0 0"))
        )
    document.note(compiler, f"converted {len(frames)} bodies from global to local coordinates")
