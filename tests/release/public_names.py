"""The public names and their signatures.

`python tests/release/public_names.py > FILE` lists those of the mjsim that is installed.
"""

import ast
import importlib
import inspect
import re

import mjsim
import mjsim.envs

MODULES = [
    *("mjsim", "mjsim.batch", "mjsim.cymj", "mjsim.envs", "mjsim.compat", "mjsim.compat.builder"),
    *("mjsim.compat.cymj", "mjsim.compat.generated", "mjsim.compat.mjrenderpool"),
    *("mjsim.compat.mjviewer", "mjsim.compat.modder", "mjsim.compat.version"),
]
PROTOCOLS = {"__call__", "__enter__", "__exit__", "__getitem__", "__iter__", "__len__"}


def public_objects():
    """Returns what the public modules export, or else define, by dotted name."""
    found = {}
    for module in map(importlib.import_module, MODULES):
        defined = [
            name
            for name, value in vars(module).items()
            if getattr(value, "__module__", None) == module.__name__ and not name.startswith("_")
        ]
        for name in vars(module).get("__all__", defined):
            found[f"{module.__name__}.{name}"] = getattr(module, name)
    return found


def parse(signature):
    return ast.parse(f"def f{signature}: ...").body[0].args


def signature(function):
    """Returns the parameters as source, without annotations."""
    heading = (function.__doc__ or "").partition("\n")[0]
    if inspect.isclass(function) and not inspect.isfunction(function.__init__):
        # Python cannot inspect an extension's __init__, but Cython heads the docstring with it.
        if heading.startswith(f"{function.__name__}("):
            return re.sub(r", \*(?=[,)])", "", heading.removeprefix(function.__name__))
        if not issubclass(function, tuple):
            return "(*args)"
    found = inspect.signature(function)
    plain = [p.replace(annotation=p.empty) for p in found.parameters.values() if p.name != "self"]
    return re.sub(r"<[^>]*>+", "...", str(inspect.Signature(plain)))


def members(cls):
    """Yields the public members that mjsim gives a class."""
    own = [base for base in cls.__mro__ if base.__module__.startswith("mjsim")]
    for name in sorted({name for base in own for name in vars(base)}):
        if name in PROTOCOLS or not name.startswith("_"):
            yield name, inspect.getattr_static(cls, name)


def describe(objects):
    """Returns the signature of each object and of each member, or "" if it is not called."""
    found = {}
    for path, value in objects.items():
        found[path] = signature(value) if callable(value) else ""
        for name, member in members(value) if inspect.isclass(value) else ():
            is_method = callable(member) or isinstance(member, classmethod)
            is_plain = is_method and name not in PROTOCOLS
            found[f"{path}.{name}"] = signature(getattr(value, name)) if is_plain else ""
    return found


def listing():
    """Returns every public name, with its signature."""
    with mjsim.MjSimBatch(mjsim.load_model_from_xml("<mujoco/>"), 1) as batch:
        objects = {**public_objects(), "batch.render_context": type(batch.render_context)}
    found = describe(objects)
    found["batch.render_context"] = ""  # users never call its constructor
    return found | dict.fromkeys(mjsim.envs.NAMES, "")


if __name__ == "__main__":
    for name, parameters in listing().items():
        print(name + parameters)
