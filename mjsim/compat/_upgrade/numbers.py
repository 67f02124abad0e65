"""Numbers with junk in them, which MuJoCo 2.1 read as far as it could."""

from __future__ import annotations

import re

from mjsim._mjcf.tree import COMMENT, Element
from mjsim.compat._upgrade.document import Document

# The lookaheads forbid a shorter match, as a C++ stream does not step back.
_REAL = r"[+-]?(?:[0-9]+(?:\.[0-9]*|(?!\.))|\.[0-9]+)(?![0-9])(?:[eE][+-]?[0-9]+|(?![eE]))"
_NEXT_REAL = re.compile(rf"\s*({_REAL})")
_CLEAN_REAL = re.compile(rf"{_REAL}|[+-]?inf", re.IGNORECASE)
_INTEGER = re.compile(r"\s*([+-]?[0-9]+)")

_INTEGERS = {
    "actdim", "conaffinity", "condim", "contype", "dim", "group", "iterations", "mpr_iterations",
    "nconmax", "ncol", "njmax", "nkey", "noslip_iterations", "nrow", "nstack", "nuser_actuator",
    "nuser_body", "nuser_cam", "nuser_geom", "nuser_jnt", "nuser_sensor", "nuser_site",
    "nuser_tendon", "nuserdata", "numquads", "numslices", "numstacks", "offheight", "offsamples",
    "offwidth", "priority", "shadowsize",
}  # fmt: skip
_SCALARS = {
    "area", "armature", "boundinertia", "boundmass", "coef", "cranklength", "cutoff", "damping",
    "density", "diameter", "divisor", "emission", "exponent", "extent", "fitscale", "fogend",
    "fogstart", "fovy", "frictionloss", "gap", "haze", "height", "impratio", "ipd", "kp", "kv",
    "margin", "mass", "meaninertia", "meanmass", "meansize", "mpr_tolerance", "noise",
    "noslip_tolerance", "o_margin", "random", "ref", "reflectance", "settotalmass", "shadowclip",
    "shadowscale", "shininess", "solmix", "springlength", "springref", "stiffness", "time",
    "timestep", "tolerance", "viscosity", "width", "zfar", "znear",
}  # fmt: skip
# Vectors that must be whole, with what an element has if nothing says otherwise.
_WHOLE = {
    **dict.fromkeys(("pos", "euler", "anchor", "diaginertia", "wind", "center"), "0 0 0"),
    **dict.fromkeys(("range", "ctrlrange", "forcerange", "lengthrange", "springdamper"), "0 0"),
    **dict.fromkeys(("fromto", "xyaxes", "fullinertia"), "0 0 0 0 0 0"),
    **dict.fromkeys(("axis", "zaxis"), "0 0 1"),
    **dict.fromkeys(("quat", "refquat"), "1 0 0 0"),
    "ambient": "0 0 0",
    "attenuation": "1 0 0",
    "axisangle": "0 0 0 0",
    "diffuse": "0.7 0.7 0.7",
    "dir": "0 0 -1",
    "gravity": "0 0 -9.81",
    "magnetic": "0 -0.5 0",
    "markrgb": "0 0 0",
    "refpos": "0 0 0",
    "relpose": "0 1 0 0 0 0 0",
    "rgb1": "0.8 0.8 0.8",
    "rgb2": "0.5 0.5 0.5",
    "rgba": "0.5 0.5 0.5 1",
    "scale": "1 1 1",
    "specular": "0.3 0.3 0.3",
    "texrepeat": "1 1",
}
# Vectors that may stop short, with their greatest length.
_PARTIAL = {
    **dict.fromkeys(("solref", "solreflimit", "solreffriction", "o_solref"), 2),
    **dict.fromkeys(("solimp", "solimplimit", "solimpfriction", "o_solimp", "polycoef"), 5),
    **dict.fromkeys(("dynprm", "gainprm", "biasprm"), 10),
    **dict.fromkeys(("friction", "size"), 3),
    "gear": 6,
    "user": 0,
}
# Where an attribute is not what the tables above say.
_EXCEPTIONS: dict[tuple[str, str], str | int] = {
    ("hfield", "size"): "0 0 0 0",
    ("material", "rgba"): "1 1 1 1",
    ("material", "specular"): 1,
    ("muscle", "scale"): 1,
    ("numeric", "size"): 1,
    ("pair", "friction"): 5,
    ("rgba", "haze"): "1 1 1 1",
}


def _reals(text: str) -> tuple[list[str], bool]:
    """Returns the numbers that a C++ stream reads from `text`, and whether junk stopped it."""
    words, position = [], 0
    while match := _NEXT_REAL.match(text, position):
        words.append(match[1])
        position = match.end()
    return words, bool(text[position:].strip())


def _old_reading(document: Document, element: Element, name: str, text: str) -> str:
    if name in _INTEGERS:
        match = _INTEGER.match(text)
        return match[1] if match and match[1] != text.strip() else text
    form = _EXCEPTIONS.get((element.tag, name), _WHOLE.get(name, _PARTIAL.get(name)))
    if form is None and name in _SCALARS:
        form = 1
    if form is None or all(map(_CLEAN_REAL.fullmatch, text.split())):
        return text
    if "nan" in text.lower():
        raise element.place.error(f"{name} of {element} holds NaN. Give it numbers.")
    words, failed = _reals(text)
    if not words:
        return text  # nothing to go by, so MuJoCo reports it
    # The read that failed stored a zero, and the later places kept their defaults.
    if isinstance(form, int):
        return " ".join([*words, "0"] if failed and len(words) < form else words)
    defaults = document.inherited(element).get(name, form).split()
    if failed and len(words) < len(defaults):
        words += ["0", *defaults[len(words) + 1 :]]
    return " ".join(words)


def repair_numbers(document: Document) -> None:
    """Rewrites each number that has junk in it as the value that 2.1 took."""
    sections = sorted(document.root.children, key=lambda section: section.tag != "default")
    for section in sections:
        for element in section.walk():
            if element.tag in (COMMENT, "flag"):
                continue
            for name, text in element.attrs.items():
                if (value := _old_reading(document, element, name, text)) != text:
                    element.attrs[name] = value
                    document.note(element, f'{name}="{text}" was read as "{value}"')
        if section.tag == "default":
            document.read_defaults()
