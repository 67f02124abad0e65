"""The compiled modules against their stubs, which are all that editors and type checkers see.

A stub declares nothing that its module lacks. For the public classes it also omits nothing, and
has each parameter's name, kind and default right.
"""

import ast
import importlib
import inspect
import re
from pathlib import Path

import pytest

import mjsim
import mjsim.compat
import mjsim.envs

PACKAGE = Path(mjsim.__file__).parent
STUBS = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path
    for path in sorted(PACKAGE.rglob("*.pyi"))
}
PROTOCOLS = {"__call__", "__enter__", "__exit__", "__getitem__", "__iter__", "__len__"}


def public_classes():
    exported = [
        getattr(top, name) for top in (mjsim, mjsim.envs, mjsim.compat) for name in top.__all__
    ]
    with mjsim.MjSimBatch(mjsim.load_model_from_xml("<mujoco/>"), 1) as batch:
        exported.append(type(batch.render_context))
    return {base for found in exported if inspect.isclass(found) for base in found.__mro__}


PUBLIC = public_classes()


def declarations(body):
    """Returns a stub's definitions by name. Of overloads and accessors, there are several."""
    found = {}
    for node in body:
        if isinstance(node, ast.AnnAssign):
            found.setdefault(node.target.id, []).append(node)
        elif isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            found.setdefault(node.name, []).append(node)
    return found


def parameters(arguments):
    """Returns the kind and the default of each of an `ast.arguments` but `self`, in order."""
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [None] * (len(positional) - len(arguments.defaults)) + arguments.defaults
    listed = [
        *((p, "positional", value) for p, value in zip(positional, defaults, strict=True)),
        *(
            (p, "keyword", v)
            for p, v in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
        ),
        *((p, kind, None) for p, kind in ((arguments.vararg, "*"), (arguments.kwarg, "**")) if p),
    ]
    return {p.arg: (kind, v and ast.unparse(v)) for p, kind, v in listed if p.arg != "self"}


def compiled_parameters(cls, name):
    if name == "__init__":  # Python cannot inspect it, but Cython heads the docstring with it
        text = cls.__doc__.splitlines()[0].removeprefix(cls.__name__)
        text = re.sub(r", \*(?=[,)])", "", text)
    else:
        text = str(inspect.signature(getattr(cls, name)))
    return parameters(ast.parse(f"def f{text}: ...").body[0].args)


def signature_faults(cls, name, nodes):
    real = compiled_parameters(cls, name)
    declared = [parameters(node.args) for node in nodes]
    if name == "__init__":  # that heading misplaces a bare *
        declared = [{key: ("positional", value) for key, (_, value) in declared[0].items()}]
    if ("**", None) in real.values() and ("**", None) not in declared[0].values():
        # The stub spells out the keywords.
        real = {key: form for key, form in real.items() if form[0] != "**"}
        declared = [{k: f for k, f in declared[0].items() if k in real or f[0] != "keyword"}]
    if len(declared) == 1:
        fits = list(declared[0].items()) == list(real.items())
    else:  # an overload may leave a parameter out, or insist on it
        fits = {key for overload in declared for key in overload} == set(real) and all(
            (kind, default or real[key][1]) == real[key]
            for overload in declared
            for key, (kind, default) in overload.items()
        )
    if not fits:
        yield f"{cls.__name__}.{name} takes {real}, and its stub says {declared}"


def inherited_names(cls):
    stubbed = [base for base in cls.__mro__[1:] if base.__module__ in STUBS]
    return {name for base in stubbed for name in vars(base)}


def class_faults(cls, node):
    declared = declarations(node.body)
    for name, nodes in declared.items():
        is_method = isinstance(nodes[0], ast.FunctionDef) and not any(
            ast.unparse(decorator) == "property" for decorator in nodes[0].decorator_list
        )
        if not hasattr(cls, name):
            if is_method or not cls.__dictoffset__:  # else instances may set it
                yield f"{cls.__name__}.{name} is only in the stub"
        elif is_method != callable(getattr(cls, name)):
            yield f"{cls.__name__}.{name} is a method in only one of the stub and the module"
        elif is_method and cls in PUBLIC and (name == "__init__" or not name.startswith("_")):
            yield from signature_faults(cls, name, nodes)
    if cls in PUBLIC:
        for name in vars(cls).keys() - declared.keys() - inherited_names(cls):
            if name in PROTOCOLS or not name.startswith("_"):
                yield f"{cls.__name__}.{name} is missing from the stub"


def faults(module, stub):
    declared = declarations(ast.parse(stub).body)
    for name, (node, *_) in declared.items():
        if not hasattr(module, name):
            if not name.startswith("_"):  # else a helper of the stub's own
                yield f"{name} is only in the stub"
        elif isinstance(node, ast.ClassDef):
            yield from class_faults(getattr(module, name), node)
    for cls in PUBLIC:
        if cls.__module__ == module.__name__ and cls.__name__ not in declared:
            yield f"{cls.__name__} is missing from the stub"


def test_every_extension_has_a_stub():
    sources = list(PACKAGE.rglob("*.pyx"))
    assert sources
    assert [path.name for path in sources if not path.with_suffix(".pyi").exists()] == []


@pytest.mark.parametrize("name", STUBS)
def test_a_stub_agrees_with_its_module(name):
    assert list(faults(importlib.import_module(name), STUBS[name].read_text())) == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("nsubsteps: int = 1", "nsubsteps: int = 2", "MjSim.__init__ takes"),
        ("camera_name:", "camera:", "MjSim.render takes"),
        ("def forward(", "def onward(", "MjSim.onward is only in the stub"),
        ("def forward(", "def onward(", "MjSim.forward is missing"),
        ("    @property\n", "", "is a method in only one"),
        ("class MjSim", "class Sim", "MjSim is missing"),
    ],
)
def test_a_wrong_stub_is_noticed(old, new, message):
    stub = STUBS["mjsim.cymj"].read_text().replace(old, new)
    assert message in "\n".join(faults(mjsim.cymj, stub))
