"""Columns between ticks. Each is a copy, and is read-only, since a write into it would never reach the world."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._arrays import ColumnArray, Memory
from ._c import Array
from ._names import Names
from ._schema import Column
from .handles import Handles

_OPERATORS = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor", "lshift", "rshift")


class CopiedColumn(ColumnArray):
    """The whole copy alone allows `+=`, since `sheep.pos.x += 1` changes it and then stores it."""

    writeable_twin: Array | None = None  # not passed on to its slices


def _in_place(name: str) -> Callable[[CopiedColumn, Any], Any]:
    operate = getattr(ColumnArray, name)

    def method(self: CopiedColumn, other: Any) -> Any:
        operate(self if self.writeable_twin is None else self.writeable_twin, other)
        return self

    return method


for _name in _OPERATORS:
    setattr(CopiedColumn, f"__i{_name}__", _in_place(f"__i{_name}__"))


def _over(column: Column, values: Array, *, writeable: bool) -> CopiedColumn:
    return np.asarray(Memory(None, column, values, values.ctypes.data, values.shape, writeable)).view(CopiedColumn)


def copied(column: Column, values: Any) -> Any:
    """What users get of a contiguous array, of Handles or of Names. A single value is left as it is."""
    if isinstance(values, Handles):
        return Handles(values._core, _over(column, values._bits, writeable=False), values._witness)
    if isinstance(values, Names):
        return values._over(copied(column, values._stored))
    if not isinstance(values, np.ndarray):
        return values
    copy = _over(column, values, writeable=False)
    copy.writeable_twin = _over(column, values, writeable=True)
    return copy
