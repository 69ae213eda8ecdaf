"""The syntax tree of a live function."""

import ast
import dis
import linecache
import warnings
from collections.abc import Container, Iterator
from functools import lru_cache
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR
from types import CodeType, FunctionType
from typing import TypeAlias

from ..errors import UnsupportedError

Definition: TypeAlias = ast.FunctionDef | ast.Lambda

_WITH_OPERANDS = {*dis.hasconst, *dis.hasname, *dis.haslocal, *dis.hasfree, *dis.hascompare}
_OPERATORS = ("BINARY", "UNARY", "INPLACE", "IS_OP", "CONTAINS", "LOAD_SMALL_INT")
_JUMPS = {*dis.hasjrel, *dis.hasjabs}


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)


def _gist(code: CodeType, skipped: Container[int | None] = ()) -> list[object]:
    """Its names, constants, operators and jumps in order. The bytes themselves depend on what else the file imports.

    A jump is a pair of its name and where it goes. The lines that are `skipped` give nothing.
    """
    lines = {offset: line for start, end, line in code.co_lines() for offset in range(start, end)}
    gist: list[object] = []
    places, jumps = {}, []
    for step in dis.get_instructions(code):
        places[step.offset] = len(gist)
        if lines.get(step.offset) in skipped:
            continue
        if isinstance(step.argval, CodeType):
            gist += _gist(step.argval, skipped)
        elif step.opcode in _JUMPS:
            jumps.append((len(gist), step))
            gist.append(None)
        elif step.opcode in _WITH_OPERANDS:
            parts = step.argval if isinstance(step.argval, tuple | frozenset) else [step.argval]
            gist += sorted(map(repr, parts)) if isinstance(parts, frozenset) else map(repr, parts)
        elif step.opname.startswith(_OPERATORS):
            gist.append(f"{step.opname} {step.arg}")
    for place, step in jumps:
        gist[place] = step.opname, places.get(step.argval)
    return gist


def _first_line(node: Definition) -> int:
    decorators = node.decorator_list if isinstance(node, ast.FunctionDef) else []
    return decorators[0].lineno if decorators else node.lineno


def _is_compiled_from(live: CodeType, fresh: CodeType, node: Definition) -> bool:
    asserts = [each for each in ast.walk(node) if isinstance(each, ast.Assert)]
    if not asserts:
        return _gist(live) == _gist(fresh)
    # Test runners rewrite asserts, which moves the jumps around them too.
    skipped = {line for each in asserts for line in range(each.lineno, (each.end_lineno or each.lineno) + 1)}
    return {each for each in _gist(fresh, skipped) if isinstance(each, str)} <= {*_gist(live), "None"}


@lru_cache(maxsize=16)
def _parsed(text: str, file: str) -> tuple[ast.Module, CodeType]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # they were given when it was imported
        tree = ast.parse(text, file)
        return tree, compile(tree, file, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)


def _find(code: CodeType, text: str) -> Definition | None:
    try:
        tree, module = _parsed(text, code.co_filename)
    except SyntaxError:
        return None
    nodes = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef | ast.Lambda)
        and (_first_line(node), getattr(node, "name", "<lambda>")) == (code.co_firstlineno, code.co_name)
    ]
    if len(nodes) > 1:
        raise UnsupportedError(f"line {code.co_firstlineno} has several lambdas; give each a line, or use def")
    fresh = [
        each for each in _nested(module) if (each.co_firstlineno, each.co_name) == (code.co_firstlineno, code.co_name)
    ]
    return nodes[0] if nodes and fresh and _is_compiled_from(code, fresh[0], nodes[0]) else None


# Code objects are equal whatever their files, so the file is part of the key.
_FOUND: dict[tuple[CodeType, str], Definition] = {}


def definition_of(function: FunctionType) -> Definition:
    """Refuses a function whose file has been edited since, which would otherwise run as text that it never had."""
    code, file = function.__code__, function.__code__.co_filename
    if code.co_flags & (CO_COROUTINE | CO_GENERATOR | CO_ASYNC_GENERATOR):
        raise UnsupportedError(f"{code.co_name} has `async` or `yield`; make it a plain function, or return a list")
    if (code, file) not in _FOUND:
        found = _find(code, "".join(linecache.getlines(file, function.__globals__)))
        if not found:
            linecache.checkcache(file)
            text = "".join(linecache.getlines(file, function.__globals__))
            if not text:
                raise UnsupportedError(
                    f"Python has not kept the source of {code.co_name}; define it in a file, a notebook or IPython"
                )
            found = _find(code, text)
        if not found:
            raise UnsupportedError(f"{file} has changed since {code.co_name} was defined; run or import it again")
        _FOUND[code, file] = found
    return _FOUND[code, file]


def names_bound_in(node: ast.AST) -> set[str]:
    """Those that its statements assign, without the ones of the functions and comprehensions inside."""
    names = set()
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef):
            names.add(child.name)
        elif isinstance(child, ast.Name) and isinstance(child.ctx, ast.Store):
            names.add(child.id)
        elif not isinstance(child, ast.Lambda) and not (isinstance(node, ast.comprehension) and child is node.target):
            names |= names_bound_in(child)
    return names
