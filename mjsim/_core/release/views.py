"""Checks what was read from the headers against the official bindings, which were compiled."""

from __future__ import annotations

import ctypes
import os
import sys
from typing import Any

import mujoco
import numpy as np

from mjsim._core.release.headers import Headers, Member, Unverified, is_number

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
_SCALARS: dict[str, Any] = {
    "u1": ctypes.c_uint8,
    "i4": ctypes.c_int32,
    "u4": ctypes.c_uint32,
    "i8": ctypes.c_int64,
    "u8": ctypes.c_uint64,
    "f4": ctypes.c_float,
    "f8": ctypes.c_double,
}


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
        for name in python_name(path).split("."):
            instance = getattr(instance, name)
        return instance
    except (AttributeError, TypeError, UnicodeDecodeError):  # left out, or bytes that are no text
        return None


class _Sample:
    """An official object, whose struct is found at `_address` or from the view of `anchor`."""

    def __init__(self, headers: Headers, name: str, instance: Any, anchor: str = "") -> None:
        struct = headers.struct(name)
        assert struct is not None
        self.name, self.instance = name, instance
        self.size, self.members = struct.size, struct.members
        if anchor:
            self.address = _address(getattr(instance, anchor)) - self.members[anchor].offset
        else:
            self.address = instance._address

    def refuse(self, path: str) -> Unverified:
        return Unverified(f"{self.name}.{path} is not where and as its header says")

    def check(self) -> _Sample:
        """Each step relies on those before: it compares addresses, then reads, then writes."""
        # Text that is not yet written has no end, and reading it would run past the struct.
        values: dict[str, Any] = {
            path: None if member.ctype == "i1" and member.length else _official(self.instance, path)
            for path, member in self.members.items()
        }
        arrays = [path for path, value in values.items() if isinstance(value, np.ndarray)]
        for path in arrays:
            if self.members[path].length:
                self.check_view(path, values[path], self.address + self.members[path].offset)

        memory = _peek(self.name, self.address, self.size)
        for path in arrays:
            if self.members[path].points_to_numbers and values[path].size:
                pointer = ctypes.c_size_t.from_buffer_copy(memory, self.members[path].offset)
                self.check_view(path, values[path], pointer.value)

        numbers = {
            path: member
            for path, member in self.members.items()
            if isinstance(values[path], (int, float)) and member.ctype in _SCALARS
        }
        for path, member in numbers.items():
            found = _SCALARS[member.ctype].from_buffer_copy(memory, member.offset).value
            # A new scene's geoms hold anything, even NaN.
            if found != values[path] and found == found:
                raise self.refuse(path)
        for path, member in numbers.items():
            self.check_mark(path, member)
        return self

    def check_mark(self, path: str, member: Member) -> None:
        """Many numbers are equal, so this changes one for a moment, and has Python read it."""
        address = self.address + member.offset
        number, saved = (
            _SCALARS[member.ctype].from_address(address),
            ctypes.string_at(address, member.size),
        )
        number.value = mark = int(number.value != 1)
        seen = _official(self.instance, path)
        ctypes.memmove(address, saved, member.size)
        if seen != mark:
            raise self.refuse(path)

    def check_view(self, path: str, view: Any, address: int) -> None:
        member = self.members[path]
        ctype = member.element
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
        name = member.element
        first, second = (_Sample(headers, name, elements[i], anchor) for i in (0, 1))
        start = self.address + member.offset
        if not member.length:
            start = ctypes.c_size_t.from_address(start).value
        if (first.address, second.address) != (start, start + first.size):
            raise self.refuse(path)
        first.check()


def _check_warnings(headers: Headers, data: _Sample) -> None:
    member, struct = data.members["warning"], headers.struct("mjWarningStat")
    assert struct is not None
    for name in ("lastinfo", "number"):
        field = struct.members[name]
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
