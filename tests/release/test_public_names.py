"""Every name and every call that an earlier release accepted is still accepted."""

import ast
from pathlib import Path

import pytest
from public_names import listing, parse

LISTS = sorted(Path(__file__).parent.glob("stored/*/names.txt"))
# What CHANGELOG.md gives a replacement for.
REMOVED = {"batch.render_context.is_native"}


def parameters(signature):
    """Returns the positional names, the default of every name, and what collects the rest."""
    found = parse(signature)
    positional = [p.arg for p in (*found.posonlyargs, *found.args)]
    defaults = [None] * (len(positional) - len(found.defaults)) + found.defaults + found.kw_defaults
    names = positional + [p.arg for p in found.kwonlyargs]
    values = {n: v and ast.unparse(v) for n, v in zip(names, defaults, strict=True)}
    return positional, values, bool(found.vararg), bool(found.kwarg)


def accepts(new, old):
    """Whether every call that fits `old` fits `new`, and means the same."""
    if not new or not old:
        return new == old
    positional, defaults, args, kwargs = parameters(new)
    old_positional, old_defaults, old_args, old_kwargs = parameters(old)
    return (
        positional[: len(old_positional)] == old_positional
        and all(name in defaults for name in old_defaults)
        and all(value in (None, defaults[name]) for name, value in old_defaults.items())
        and all(value is not None for name, value in defaults.items() if name not in old_defaults)
        and args >= old_args
        and kwargs >= old_kwargs
    )


@pytest.mark.parametrize("file", LISTS, ids=lambda file: file.parent.name)
def test_old_names_and_calls_are_kept(file):
    today, broken = listing(), []
    for line in file.read_text().splitlines():
        name, bracket, rest = line.partition("(")
        if name in REMOVED:
            assert name not in today
        elif name not in today:
            broken.append(f"{name} is gone")
        elif not accepts(today[name], bracket + rest):
            broken.append(f"{line} is now {today[name]}")
    assert not broken, "\n".join(broken)


@pytest.mark.parametrize(
    ("new", "fits"),
    [
        ("(a, b=1, d=3, *, c=2, e=4)", True),
        ("(a=0, b=1, c=2)", True),
        ("(a, d=3, b=1, *, c=2)", False),
        ("(a, b=2, *, c=2)", False),
        ("(a, b=1, *, c=2, d)", False),
        ("(a, *, b=1, c=2)", False),
        ("(a, b=1)", False),
        ("", False),
    ],
)
def test_a_change_that_breaks_a_call_is_noticed(new, fits):
    assert accepts(new, "(a, b=1, *, c=2)") == fits
