"""Checks what was read from the headers against the official bindings, which were compiled."""

from __future__ import annotations

import ctypes
import operator
import os
import sys
from typing import Any

import mujoco
import numpy as np

from mjsim._core.release.headers import POINTER_SIZE, Headers, Member, Unverified, is_number

# Some of most kinds of element, since an empty array has no address to compare.
_MODEL = """
<mujoco>
  <size memory="64K" nuserdata="3"/>
  <asset>
    <texture name="t" type="2d" builtin="flat" width="2" height="2"/>
    <material name="m" texture="t"/>
    <hfield name="h" nrow="2" ncol="3" size="1 1 1 1"/>
    <mesh name="v" vertex="0 0 0 1 0 0 0 1 0 0 0 1" face="0 2 1 0 1 3 0 3 2 1 2 3"/>
    <skin vertex="0 0 0 1 0 0 0 1 0" texcoord="0 0 1 0 0 1" face="0 1 2">
      <bone body="b" bindpos="0 0 0" bindquat="1 0 0 0" vertid="0 1 2" vertweight="1 1 1"/>
    </skin>
  </asset>
  <worldbody>
    <light/><camera/><camera/><site name="a"/><site/><site/><site/><site/><site/>
    <geom type="plane" size="1 1 1" material="m"/>
    <geom type="mesh" mesh="v" contype="0" conaffinity="0"/>
    <body mocap="true"/>
    <body name="b"><freejoint/><geom size="1"/><geom size="1"/><site name="b" pos="1 0 0"/></body>
  </worldbody>
  <equality><connect body1="b" anchor="0 0 0"/></equality>
  <tendon><spatial name="t"><site site="a"/><site site="b"/></spatial></tendon>
  <actuator><general tendon="t" dyntype="filter"/><motor tendon="t"/></actuator>
  <sensor><gyro site="b"/></sensor>
  <keyframe><key/></keyframe>
</mujoco>
"""
_PAGE = 4096  # what every pipe holds
_LARGEST = 1 << 24
_MARK = 37


def _peek(name: str, address: int, size: int) -> bytes:
    """Reads memory through a pipe, where a wrong address is an error and not a crash."""
    if size > _LARGEST:
        raise Unverified(f"{name} has {size} bytes, according to its header")
    reader, writer = os.pipe()
    try:
        chunks = []
        for start in range(address, address + size, _PAGE):
            chunk = (ctypes.c_char * min(_PAGE, address + size - start)).from_address(start)
            chunks.append(os.read(reader, os.write(writer, chunk)))
        return b"".join(chunks).ljust(size, b"\0")
    except OSError:
        raise Unverified(f"{name} is smaller than its header says") from None
    finally:
        os.close(reader)
        os.close(writer)


def _address(view: Any) -> int:
    return int(view.__array_interface__["data"][0])


def python_name(path: str) -> str:
    return path.replace("global.", "global_.")


def _official(instance: Any, path: str) -> Any:
    try:
        return operator.attrgetter(python_name(path))(instance)
    except (AttributeError, TypeError, UnicodeDecodeError):  # left out, or text not yet written
        return None


class _Sample:
    """An official object, whose struct is found at `address` or from the view of `anchor`."""

    def __init__(self, headers: Headers, name: str, instance: Any, anchor: str = "") -> None:
        struct = headers.struct(name)
        assert struct is not None
        self.name, self.instance, self.size, self.members = (
            name,
            instance,
            struct.size,
            struct.members,
        )
        if anchor:
            self.address = _address(getattr(instance, anchor)) - self.members[anchor].offset
        else:
            self.address = instance._address

    def refuse(self, path: str) -> Unverified:
        return Unverified(f"{self.name}.{path} is not where and as its header says")

    def check(self) -> _Sample:
        values = {path: _official(self.instance, path) for path in self.members}
        # Arrays inside the struct come first: to compare their addresses reads no memory.
        for path, member in self.members.items():
            if member.length and isinstance(values[path], np.ndarray):
                self.check_view(path, values[path], self.address + member.offset)

        # Most numbers are 0, so each that can be written is given a value of its own.
        numbers = {p: m for p, m in self.members.items() if not m.length and is_number(m.ctype)}
        numbers = {p: m for p, m in numbers.items() if isinstance(values[p], (int, float))}
        marked = [
            p for i, p in enumerate(numbers) if self.assign(p, type(values[p])(_MARK + i % 200))
        ]
        try:
            self.memory = _peek(self.name, self.address, self.size)
            for path, member in numbers.items():
                if self.number(member) != _official(self.instance, path):
                    raise self.refuse(path)
        finally:
            for path in marked:
                self.assign(path, values[path])

        for path, member in self.members.items():
            if (
                member.ctype[-1] == "*"
                and isinstance(values[path], np.ndarray)
                and values[path].size
            ):
                self.check_view(path, values[path], self.pointer(member))
        return self

    def assign(self, path: str, value: float) -> bool:
        group, _, name = python_name(path).rpartition(".")
        try:
            setattr(_official(self.instance, group) if group else self.instance, name, value)
        except (AttributeError, TypeError):
            return False
        return True

    def number(self, member: Member) -> Any:
        return np.frombuffer(self.memory, member.ctype, 1, member.offset).item()

    def pointer(self, member: Member) -> int:
        return int.from_bytes(
            self.memory[member.offset : member.offset + POINTER_SIZE], sys.byteorder
        )

    def check_view(self, path: str, view: Any, address: int) -> None:
        member = self.members[path]
        ctype = member.ctype.removesuffix("*")
        if view.flags.owndata or not is_number(ctype):
            return
        if (
            _address(view) != address
            or (view.itemsize, view.dtype.kind == "f") != (int(ctype[1]), ctype[0] == "f")
            or view.size != (member.length or view.size)
        ):
            raise self.refuse(path)
        if view.size > 1 and not view.strides[-1]:
            raise ImportError(
                f"MuJoCo {mujoco.mj_versionString()} was built for NumPy 1, and its arrays are "
                f"wrong with NumPy {np.__version__}. Run `pip install 'numpy<2'`."
            )

    def check_elements(self, headers: Headers, path: str, anchor: str) -> None:
        """Checks an array of structs: its place, its stride, and the members of an element."""
        member, elements = self.members[path], getattr(self.instance, path)
        name = member.ctype.removesuffix("*")
        first, second = (_Sample(headers, name, elements[i], anchor) for i in (0, 1))
        start = self.address + member.offset if member.length else self.pointer(member)
        if (first.address, second.address) != (start, start + first.size):
            raise self.refuse(path)
        first.check()


def _check_warnings(headers: Headers, data: _Sample) -> None:
    member, struct = data.members["warning"], headers.struct("mjWarningStat")
    assert struct is not None
    for name, field in struct.members.items():
        setattr(data.instance.warning[1], name, _MARK)
        address = data.address + member.offset + struct.size + field.offset
        if _peek(data.name, address, field.size) != _MARK.to_bytes(field.size, sys.byteorder):
            raise data.refuse("warning")
        setattr(data.instance.warning[1], name, 0)


def _compile(xml: str) -> mujoco.MjModel:
    """Leaves no trace: the compiler takes a step, which must not reach the user's callbacks."""
    names = [name[4:] for name in dir(mujoco) if name.startswith("get_mjcb_")]
    callbacks = {name: getattr(mujoco, f"get_{name}")() for name in names if name != "mjcb_time"}
    callbacks = {name: callback for name, callback in callbacks.items() if callback is not None}
    for name in callbacks:
        getattr(mujoco, f"set_{name}")(None)
    try:
        # The other way replaces the model that `mj_saveLastXML` writes.
        if hasattr(mujoco, "MjSpec") and mujoco.mj_version() >= 330:
            return mujoco.MjSpec.from_string(xml).compile()
        return mujoco.MjModel.from_xml_string(xml)
    finally:
        for name, callback in callbacks.items():
            getattr(mujoco, f"set_{name}")(callback)


def check_structs(headers: Headers) -> None:
    """Checks the structs that all of mjsim uses."""
    model = _compile(_MODEL)
    _Sample(headers, "mjModel", model).check()
    data = mujoco.MjData(model)
    _check_warnings(headers, _Sample(headers, "mjData", data).check())
    scene = _Sample(headers, "mjvScene", mujoco.MjvScene(model, 3), "flags").check()
    for path in ("geoms", "lights", "camera"):
        scene.check_elements(headers, path, "pos")
    _Sample(headers, "mjvCamera", mujoco.MjvCamera(), "lookat").check()
    _Sample(headers, "mjvOption", mujoco.MjvOption(), "flags").check()


def check_render_context(headers: Headers) -> None:
    """Checks `mjrContext`, on an empty one, which needs no OpenGL."""
    if not hasattr(mujoco, "MjrContext"):
        raise Unverified("mujoco.MjrContext was not found")
    _Sample(headers, "mjrContext", mujoco.MjrContext(), "fogRGBA").check()


def check_constants(constants: dict[str, int]) -> None:
    official = dict(vars(mujoco))
    for name, enum in vars(mujoco).items():
        if name.startswith("mjt"):
            official.update(vars(enum))
    for name, value in constants.items():
        if int(official.get(name, value)) != value:
            raise Unverified(f"{name} is {int(official[name])}, and its header says {value}")


def check_error_hook(headers: Headers, library: ctypes.CDLL) -> None:
    """Sends a warning through the hook that mjsim's error trap will use."""
    heard = []
    message = headers.struct("mjLogMessage")
    if hasattr(library, "_mjPRIVATE_setTlsLogHandler"):
        if not message or not {"level", "subject"} <= message.members.keys():
            raise Unverified("mjLogMessage.level or mjLogMessage.subject was not found")
        level, subject = (message.members[name].offset for name in ("level", "subject"))
        swap = library["_mjPRIVATE_setTlsLogHandler"]
        swap.restype = ctypes.c_void_p
        hook = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(
            lambda address: heard.append(
                _peek("mjLogMessage", address + subject, 6) == b"probe\0"
                and int.from_bytes(_peek("mjLogMessage", address + level, 4), sys.byteorder)
                == headers.constant("mjLOG_WARNING")
            )
        )
        previous = swap(hook)
        library["mju_warning"](b"probe")
        swap(ctypes.c_void_p(previous))
        if heard != [True] or headers.constant("mjLOG_ERROR") is None:
            raise Unverified("mjLogMessage is not as its header says")
    elif not all(
        hasattr(library, f"_mjPRIVATE__{verb}_tls_{kind}_fn")
        for verb in ("get", "set")
        for kind in ("error", "warning")
    ):
        raise Unverified("the error hook _mjPRIVATE_setTlsLogHandler was not found")


def shapes(headers: Headers, data: mujoco.MjData) -> list[Any]:
    """Returns the shapes of the arrays that a data's model gives it."""
    return [np.shape(_official(data, name)) for name in headers.data_arrays()]
