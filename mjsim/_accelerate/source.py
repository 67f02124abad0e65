"""Tells what a function is by its syntax tree, which unlike bytecode is alike on any Python."""

from __future__ import annotations

import ast
import copy
import functools
import hashlib
import warnings
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

_WITHOUT_EFFECT = ("annotation", "ctx", "decorator_list", "kind", "returns", "type_comment")


def _codes(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _codes(constant)


def _definitions(scope: Any) -> Iterator[ast.FunctionDef]:
    for node in scope.body:
        if isinstance(node, ast.FunctionDef):
            yield node
        elif isinstance(node, ast.ClassDef):
            yield from _definitions(node)


def _first_line(node: ast.FunctionDef) -> int:
    return node.decorator_list[0].lineno if node.decorator_list else node.lineno


@functools.lru_cache(maxsize=32)
def _functions(path: str) -> dict[CodeType, ast.FunctionDef]:
    """Returns a file's functions and methods, under the code that they compile to."""
    try:
        with open(path, "rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the import has given them already
            text = file.read()
            tree, module = ast.parse(text), compile(text, path, "exec", dont_inherit=True)
    except (OSError, SyntaxError, ValueError):
        return {}
    nodes = {_first_line(node): node for node in _definitions(tree)}
    return {
        code: nodes[code.co_firstlineno] for code in _codes(module) if code.co_firstlineno in nodes
    }


def _spelled(node: Any) -> Any:
    if isinstance(node, list):
        return [_spelled(item) for item in node if not _is_docstring(item)]
    if not isinstance(node, ast.AST):
        return repr(node)
    name = type(node).__name__
    fields = dict(ast.iter_fields(node))
    if name == "Index":  # Python 3.8 has two more kinds of node in subscripts
        return _spelled(fields["value"])
    if name == "ExtSlice":
        name, fields = "Tuple", {"elts": fields["dims"]}
    return name, [
        (field, _spelled(value))
        for field, value in sorted(fields.items())
        if field not in _WITHOUT_EFFECT and value is not None and value != []
    ]


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def digest(code: CodeType) -> str | None:
    """Returns a hash of a function's statements, or None if its file does not compile to it."""
    node = _functions(code.co_filename).get(code)
    return hashlib.sha256(repr(_spelled(node)).encode()).hexdigest()[:16] if node else None


def with_loop_replaced(function: FunctionType, replacement: Any) -> FunctionType:
    """Returns a function that calls `replacement` with its arguments in place of its `for` loop."""
    node = copy.deepcopy(_functions(function.__code__.co_filename)[function.__code__])
    (loop,) = (statement for statement in node.body if isinstance(statement, ast.For))
    arguments: list[ast.expr] = [ast.Name(argument.arg, ast.Load()) for argument in node.args.args]
    call = ast.Expr(ast.Call(ast.Name("replacement", ast.Load()), arguments, []))
    node.body[node.body.index(loop)] = ast.copy_location(call, loop)
    node.args.kwonlyargs, node.args.kw_defaults = [ast.arg("replacement")], [None]
    module = ast.fix_missing_locations(ast.Module([node], []))
    code = next(_codes(compile(module, function.__code__.co_filename, "exec", dont_inherit=True)))
    changed = FunctionType(code, function.__globals__)
    changed.__kwdefaults__ = {"replacement": replacement}
    return changed
