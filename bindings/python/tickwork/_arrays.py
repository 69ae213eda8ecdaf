"""The arrays that users get of a column, which refuse the writes that NumPy alone would get wrong without a word."""

import sys
from typing import Any

import numpy as np

from ._schema import Column
from ._values import cast
from .errors import Error, InvalidError, ReadOnlyError, WrongTypeError
from .handles import Handles


class Memory:
    """The base of every array over a loan. It has no buffer, so NumPy cannot make a read-only array writeable."""

    __slots__ = ("__array_interface__", "__weakref__", "column", "owner", "system")

    def __init__(self, system: str, column: Column, owner: object, address: int, rows: int, writeable: bool) -> None:
        self.system, self.column = system, column
        self.owner = owner  # of the bytes
        self.__array_interface__ = {
            "version": 3,
            "data": (address, not writeable),
            "shape": column.shape(rows),
            "typestr": column.type_string,
        }


def _memory_behind(array: object) -> Memory | None:
    while isinstance(array, np.ndarray):
        array = array.base
    return array if isinstance(array, Memory) else None


def read_only(system: str, column: Column) -> ReadOnlyError:
    return ReadOnlyError(
        f'system "{system}" wrote to {column.label}, which is read-only there. A slice is no copy: use .copy(), '
        f"or list {column.name} in `writes`"
    )


def _written(array: Any) -> Column | None:
    """The column that a write to this array reaches, if that is allowed."""
    memory = _memory_behind(array)
    if memory and not array.flags.writeable:
        raise read_only(memory.system, memory.column)
    return memory.column if memory else None


def _checked(array: Any, value: Any) -> Any:
    """What is about to be stored in the array."""
    column = _written(array)
    return cast(column.label, array.dtype, value) if column else value


# NumPy's functions that store into their first argument, and which argument they store.
_STORING: dict[object, int] = {np.copyto: 1, np.place: 2, np.putmask: 2}


def _plain(value: Any) -> Any:
    return value.view(np.ndarray) if isinstance(value, ColumnArray) else value


def _naming(column: Column, error: Exception) -> Error:
    return (WrongTypeError if isinstance(error, TypeError) else InvalidError)(f"{column.label}: {error}")


class ColumnArray(np.ndarray[Any, np.dtype[Any]]):
    """A column in a system. What is worked out from it is a plain array.

    NumPy alone would let `ufunc.at` write to a read-only array, and would cut off a value that does not fit.
    """

    __slots__ = ()

    def __setitem__(self, index: Any, value: Any) -> None:
        checked = _checked(self, value)
        try:
            super().__setitem__(index, checked)
        except ValueError as error:
            column = _written(self)
            raise _naming(column, error) if column else error from None

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        outputs = options.get("out", ())
        column = None
        for target in inputs[:1] if method == "at" else outputs:
            column = _written(target) or column
        operands = [_plain(each) for each in inputs]
        if "where" in options:
            options["where"] = _plain(options["where"])
        if outputs:
            options["out"] = tuple(map(_plain, outputs))
        try:
            if column and column.dtype.kind != "f" and _widens(method, operands, options):
                outputs[0][...] = ufunc(*operands)
                return outputs[0]
            if column and method == "at" and len(operands) == 3:
                operands[2] = cast(column.label, operands[0].dtype, operands[2])
            result = getattr(ufunc, method)(*operands, **options)
        except (TypeError, ValueError, OverflowError) as error:
            if not column or isinstance(error, Error):
                raise
            raise _naming(column, error) from None
        return outputs[0] if len(outputs) == 1 else result

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        at = _STORING.get(function)
        if at and len(arguments) > at:
            arguments = (*arguments[:at], _checked(arguments[0], arguments[at]), *arguments[at + 1 :])
        return super().__array_function__(function, types, arguments, options)

    def fill(self, value: Any) -> None:
        super().fill(_checked(self, value))

    def put(self, indices: Any, values: Any, *rest: Any, **options: Any) -> None:
        super().put(indices, _checked(self, values), *rest, **options)

    def sort(self, *arguments: Any, **options: Any) -> None:
        _written(self)
        super().sort(*arguments, **options)

    def __repr__(self) -> str:
        return repr(_plain(self))

    def __reduce_ex__(self, protocol: Any) -> Any:
        return np.array(self).__reduce_ex__(protocol)


def _widens(method: str, operands: list[Any], options: dict[str, Any]) -> bool:
    """Whether this is like `small += large`, whose result NumPy would wrap to fit."""
    if method != "__call__" or len(options) != 1 or len(options["out"]) != 1:
        return False
    dtype = options["out"][0].dtype
    return any(not np.can_cast(getattr(each, "dtype", dtype), dtype) or isinstance(each, list) for each in operands)


class Copy:
    """A column between ticks. Assigning into one that nothing holds, as in `sheep.pos.x[0] = 1`, would be lost."""

    name = ""  # not passed on to its slices
    unheld = 0  # the count of references in that case

    def __setitem__(self, index: Any, value: Any) -> None:
        references = sys.getrefcount(self)
        if index is _COUNTING:
            value.append(references)
        elif self.name and references <= self.unheld:
            raise InvalidError(
                f"between ticks {self.name} is a copy, so assigning into it would change nothing. Keep the copy, "
                "change it, and assign it back to the column"
            )
        else:
            super().__setitem__(index, value)  # type: ignore[misc]


class CopiedColumn(Copy, ColumnArray):
    pass


class CopiedHandles(Copy, Handles):
    pass


def copied(column: Column, values: Any) -> Any:
    """What users get of an array or of Handles. A single value is left as it is."""
    copy: Copy
    if isinstance(values, Handles):
        copy = CopiedHandles(values._core, values._bits, values._witness)
    elif isinstance(values, np.ndarray):
        copy = values.view(CopiedColumn)
    else:
        return values
    copy.name = column.label
    return copy


def _count_unheld() -> int:
    """Zero on an interpreter where a variable adds no reference."""
    counts: list[int] = []
    held = np.empty(0).view(CopiedColumn)
    np.empty(0).view(CopiedColumn)[_COUNTING] = counts
    held[_COUNTING] = counts
    return counts[0] if counts[0] < counts[1] else 0


_COUNTING = object()
Copy.unheld = _count_unheld()
