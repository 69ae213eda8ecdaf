"""Noticing that a model keeps state in Python's variables, which no save, hash or rollback has."""

import contextlib
import hashlib
import inspect
import pickle
import warnings
from collections.abc import Callable, Iterator, Mapping
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any


class _Digester(pickle.Pickler):
    """What belongs to the world is no part of a variable's value. Functions are listed, to be looked into in turn."""

    def __init__(self, functions: list[FunctionType]) -> None:
        self.hash, self.functions = hashlib.blake2b(), functions
        super().__init__(self)
        self.fast = True  # so that the bytes follow the values, and not which of them are one object

    def write(self, data: Any) -> None:
        self.hash.update(data)

    def persistent_id(self, value: object) -> int | None:
        if isinstance(value, FunctionType):
            self.functions.append(value)
        elif isinstance(value, MethodType) and isinstance(value.__func__, FunctionType):
            self.functions.append(value.__func__)
        is_code = isinstance(value, (FunctionType, BuiltinFunctionType, ModuleType, type))
        return 0 if is_code or type(value).__module__.partition(".")[0] == __package__ else None


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _variables_of(function: FunctionType, own_files: set[str]) -> Iterator[tuple[str, object]]:
    """Those that it closes over, its defaults, and the globals that it names, also through the model's modules."""
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # it has no value yet
            yield name, cell.cell_contents
    yield "a default argument", (function.__defaults__, function.__kwdefaults__)
    names = list(_names_in(function.__code__))
    for name in filter(function.__globals__.__contains__, names):
        value = function.__globals__[name]
        yield name, value
        if isinstance(value, ModuleType) and vars(value).get("__file__") in own_files:
            yield from ((f"{name}.{member}", vars(value)[member]) for member in names if member in vars(value))


def digests_of(systems: Mapping[str, object], own_files: set[str]) -> dict[str, bytes]:
    """Of each variable that the code in those files can reach from the systems' functions, under words that name it."""
    digests: dict[str, bytes] = {}
    functions: list[FunctionType] = []

    def add(label: str, value: object) -> None:
        digester = _Digester(functions)
        with contextlib.suppress(Exception):  # an open file, or a list that holds itself
            digester.dump(value)
            digests[label] = hashlib.blake2b(digests.get(label, b"") + digester.hash.digest()).digest()

    for name, behind in systems.items():
        add(f'the object behind system "{name}"', behind)
    seen: set[FunctionType] = set()
    for function in functions:  # which grows
        if function not in seen and function.__code__.co_filename in own_files:
            seen.add(function)
            for name, value in _variables_of(function, own_files):
                add(f"{name}, which {function.__name__} uses,", value)
    return digests


class RegionWatch:
    """Calls a system's function on one of several ranks, and warns once if it changes a variable for a region.

    That may be state, or only gather what is printed. It looks at the first call, the second, the fourth and so on.
    """

    def __init__(self, name: str, function: Callable[[Any], object]) -> None:
        self._name, self._function, self._calls, self._has_warned = name, function, 0, False
        code = getattr(inspect.unwrap(function), "__code__", None)
        self._files = {code.co_filename} if code else set()

    def _digests(self) -> dict[str, bytes]:
        return digests_of({self._name: self._function}, self._files)

    def __call__(self, call: Any) -> None:
        self._calls += 1
        before = None if self._has_warned or self._calls.bit_count() > 1 else self._digests()
        self._function(call)
        if before is None:
            return
        if changed := next((name for name, digest in self._digests().items() if before.get(name) != digest), None):
            self._has_warned = True
            warnings.warn(
                f'{changed} was changed by system "{self._name}" for a region, but each rank has its own; if the model '
                "depends on it, its results depend on the ranks, so add to a resource instead",
                RuntimeWarning,
                stacklevel=1,
            )
