"""The arrays that users get of a column, which refuse what NumPy alone would get wrong without a word."""

import inspect
from functools import cache
from typing import Any

import numpy as np

from ._c import Array
from ._casts import cast
from ._inputs import as_array, names_no_row, pick_with_no_row, refuse_no_row, repeats_a_row
from ._overflow import MAY_WRAP, PRODUCTS, does_not_fit, would_wrap_at, wrapped, wrapped_in
from ._partial import Partial, with_gaps
from ._scalars import checked_type
from ._schema import Column
from .errors import Error, InvalidError, ReadOnlyError, WrongTypeError


def read_only(system: str, column: Column) -> ReadOnlyError:
    return ReadOnlyError(
        f'system "{system}" wrote to {column.label}, which is read-only there. A slice is no copy: use .copy(), '
        f"or list {column.name} in `writes`"
    )


class Memory:
    """The base of every array over a column. It has no buffer, so NumPy cannot make a read-only array writeable."""

    __slots__ = ("__array_interface__", "__weakref__", "column", "owner", "replaced", "system")

    def __init__(
        self, system: str | None, column: Column, owner: Any, address: int, shape: tuple[int, ...], writeable: bool
    ) -> None:
        self.system, self.column = system, column  # no system for a copy between ticks
        self.owner = owner  # of the bytes
        self.replaced = False  # the system has since assigned the column, so these are its old values
        self.__array_interface__: dict[str, Any] = {
            "version": 3,
            "data": (address, not writeable),
            "shape": shape,
            "typestr": column.type_string,
        }

    def refusal(self) -> Error:
        """Of a write."""
        label = self.column.label
        if self.system is None:
            return InvalidError(
                f"between ticks {label} is a read-only copy: a write into it would change nothing. Change a .copy() "
                "of it, and assign that to the column"
            )
        if self.replaced:
            return ReadOnlyError(
                f'system "{self.system}" wrote to an array that it took from {label} before it assigned that column, '
                "so the write would be lost; take the column again after assigning it"
            )
        return read_only(self.system, self.column)


class _Frozen(Memory):
    __slots__ = ("why",)

    def __init__(self, column: Column, values: Array, why: str) -> None:
        super().__init__(None, column, values, values.ctypes.data, values.shape, False)
        self.__array_interface__["typestr"] = values.dtype.str
        self.why = why

    def refusal(self) -> Error:
        return InvalidError(self.why)


def _memory_behind(array: object) -> Memory | None:
    while isinstance(array, np.ndarray):
        array = array.base
    return array if isinstance(array, Memory) else None


def is_lent(array: Array) -> bool:
    """Whether it is over memory that a system has borrowed."""
    memory = _memory_behind(array)
    return bool(memory and memory.system)


def _label_of(array: object) -> str:
    """Of the column that the array is, or was picked or copied from; empty for any other."""
    while isinstance(array, np.ndarray):
        if isinstance(array, ColumnArray) and array.picked_from:
            return array.picked_from
        array = array.base
    return array.column.label if isinstance(array, Memory) else ""


def _written(array: Any, index: Any = None) -> str:
    """As _label_of, but refuses a write that is not allowed."""
    memory = _memory_behind(array)
    if memory is None:
        return _label_of(array)
    if memory.replaced or not array.flags.writeable:
        raise memory.refusal()
    if index is not None and memory.system:
        refuse_no_row(memory.column.label, index)
    return memory.column.label


def _checked(array: Any, value: Any, index: Any = None) -> Any:
    """What is about to be stored in the array."""
    label = _written(array, index)
    return cast(label, array.dtype, value) if label else value


def _plain(value: Any) -> Any:
    return value.view(np.ndarray) if isinstance(value, ColumnArray) else value


def _naming(label: str, error: Exception) -> Exception:
    if not label or isinstance(error, Error):
        return error
    return (WrongTypeError if isinstance(error, TypeError) else InvalidError)(f"{label}: {error}")


def _is_integer(result: Any) -> bool:
    return isinstance(result, np.ndarray | np.generic) and result.dtype.kind in "iu"


def _compute(label: str, ufunc: np.ufunc, method: str, operands: list[Any], options: dict[str, Any]) -> Any:
    """A ufunc without `out`. Integers that wrapped become gaps."""
    result = getattr(ufunc, method)(*operands, **options)
    if not label or not _is_integer(result) or options.get("casting") == "unsafe":
        return result
    if ufunc.signature or (method == "outer" and ufunc in MAY_WRAP):
        gaps = wrapped_in(getattr(ufunc, method), operands, options, result)
    elif method == "__call__" and ufunc in MAY_WRAP:
        gaps = wrapped(ufunc, operands, result)
    else:
        return result
    gaps = gaps & np.asarray(options.get("where", True))
    return with_gaps(result, gaps, does_not_fit(label, ufunc.__name__, result.dtype)) if gaps.any() else result


def _product(label: str, function: Any, arguments: Any, options: dict[str, Any]) -> Any:
    """One of PRODUCTS. Integers that wrapped become gaps."""
    arguments, options = list(map(_plain, arguments)), {name: _plain(each) for name, each in options.items()}
    result = function(*arguments, **options)
    if not _is_integer(result) or options.get("casting") == "unsafe":
        return result
    gaps = wrapped_in(function, arguments, options, result)
    return with_gaps(result, gaps, does_not_fit(label, function.__name__, result.dtype))


def _apply_at(ufunc: np.ufunc, array: Any, index: Any, *values: Any) -> None:
    label, target, index = _written(array, index), _plain(array), _plain(index)
    parts = [_plain(_checked(array, each)) for each in values]
    if label and target.dtype.kind in "iu" and ufunc in MAY_WRAP and would_wrap_at(ufunc, target, index, *parts):
        raise InvalidError(does_not_fit(label, ufunc.__name__, target.dtype))
    ufunc.at(target, index, *parts)


def _apply_into(outputs: Any, ufunc: np.ufunc, method: str, operands: list[Any], options: dict[str, Any]) -> Any:
    """A ufunc with `out`. What goes into a column of integers is worked out apart, and stored only if it fits."""
    exact = ""
    for each in outputs:
        label = _written(each)
        if label and each.dtype.kind in "iu":
            exact = label
    if not exact or options.get("casting") == "unsafe":
        return getattr(ufunc, method)(*operands, out=tuple(map(_plain, outputs)), **options)
    if len(outputs) > 1:
        return getattr(ufunc, method)(*operands, out=tuple(map(_plain, outputs)), **{**options, "casting": "safe"})
    (out,) = outputs
    if method == "__call__" and "where" in options:
        mask = np.broadcast_to(options.pop("where"), out.shape)
        operands = [np.broadcast_to(each, out.shape)[mask] if np.ndim(each) else each for each in operands]
        out[mask] = _compute(exact, ufunc, method, operands, options)
    else:
        out[...] = _compute(exact, ufunc, method, operands, options)
    return out


# NumPy's functions that store into an argument: the place and name of that one, and of what they store.
_STORING: dict[object, tuple[tuple[int, str], tuple[int, str]]] = {
    np.copyto: ((0, "dst"), (1, "src")),
    np.place: ((0, "arr"), (2, "vals")),
    np.putmask: ((0, "a"), (2, "values")),
}


@cache
def _place_of_out(function: Any) -> int | None:
    """Among a function's positional arguments."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # older NumPy describes none of the functions that are written in C
        return 2 if function in (np.concatenate, np.dot) else None
    return next((at for at, each in enumerate(parameters) if each.name == "out" and each.kind <= 1), None)


class ColumnArray(np.ndarray[Any, np.dtype[Any]]):
    """A column, a part of one, or a copy of one of integers. What is worked out from it is a plain array.

    NumPy alone would let `ufunc.at` write to a read-only array, would wrap a number that does not fit, would take
    row -1 for the last, and would drop all but one of the parts that `column[rows] += ...` has for one row.
    """

    # For the copy that `column[rows] += 1` takes, changes and stores.
    picked_from = ""  # the column
    picked_by: object = None  # the index
    added_to = False

    def __getitem__(self, index: Any) -> Any:
        if type(index) is int or type(index) is slice:
            picked = super().__getitem__(index)
            return self._one(picked) if isinstance(picked, np.integer) else picked
        memory = _memory_behind(self)
        if memory and memory.system and names_no_row(index):
            why = (
                f"{memory.column.label} was read at row -1, which is no row; pick the others with `rows[rows >= 0]`, "
                "or give those a value with np.where"
            )
            return with_gaps(*pick_with_no_row(_plain(self), index), why)
        picked = super().__getitem__(index)
        if isinstance(picked, ColumnArray):
            picked.picked_from = _label_of(self)
            if _memory_behind(picked) is None:
                picked.picked_by = index if memory else None
        return self._one(picked) if isinstance(picked, np.integer) else picked

    def _one(self, number: Any) -> Any:
        label = _label_of(self)
        return checked_type(number.dtype, label)(number) if label else number

    def __iter__(self) -> Any:
        if self.ndim != 1:
            return super().__iter__()
        label = self.dtype.kind in "iu" and _label_of(self)
        return map(checked_type(self.dtype, label), _plain(self)) if label else iter(_plain(self))

    def _guarding(self, copy: Any) -> Any:
        """A copy of integers keeps the column's rules, since it is how a part of a column is changed between ticks."""
        if self.dtype.kind in "iu" and (label := _label_of(self)):
            copy = copy if isinstance(copy, ColumnArray) else copy.view(ColumnArray)
            copy.picked_from = label
        return copy

    def copy(self, order: Any = "C") -> Any:
        return self._guarding(super().copy(order))

    def __copy__(self) -> Any:
        return self.copy("K")

    def __deepcopy__(self, memo: Any) -> Any:
        return self._guarding(super().__deepcopy__(memo))

    def flatten(self, order: Any = "C") -> Any:
        return self._guarding(super().flatten(order))

    def dot(self, other: Any, out: Any = None) -> Any:
        return np.dot(self, other, out=out)

    def __setitem__(self, index: Any, value: Any) -> None:
        checked = _checked(self, value, index)
        if (
            isinstance(value, ColumnArray)
            and value.added_to
            and value.picked_by is index
            and repeats_a_row(self, index)
        ):
            raise InvalidError(
                f"{value.picked_from}: a row comes twice in `column[rows] += ...`, and NumPy would count it once. Use "
                "np.add.at(column, rows, ...) to count each, or np.unique(rows)"
            )
        try:
            super().__setitem__(index, checked)
        except ValueError as error:
            raise _naming(_label_of(self), error) from None

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        outputs = options.pop("out", ())
        if Partial in map(type, inputs + outputs):
            return NotImplemented
        operands = [each.view(np.ndarray) if isinstance(each, ColumnArray) else each for each in inputs]
        if "where" in options:
            options["where"] = _plain(options["where"])
        if not outputs and method != "at":
            if self.dtype.kind == "f":
                return getattr(ufunc, method)(*operands, **options)
            return _compute(next(filter(None, map(_label_of, inputs)), ""), ufunc, method, operands, options)
        try:
            if method == "at":
                return _apply_at(ufunc, *inputs)
            for each in operands:
                if type(each) is not np.ndarray and not isinstance(each, int | float):
                    as_array(_label_of(outputs[0]) or "an array", each)
            result = _apply_into(outputs, ufunc, method, operands, options)
            if self.picked_by is not None and self is outputs[0] and ufunc in (np.add, np.subtract):
                self.added_to = True
        except (TypeError, ValueError, OverflowError) as error:
            raise _naming(_label_of((outputs or inputs)[0]), error) from None
        return outputs[0] if len(outputs) == 1 else result

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        if function in _STORING:
            given = {**dict(enumerate(arguments)), **options}
            target, source = (at if at in given else name for at, name in _STORING[function])
            checked = _checked(given[target], given[source])
            if isinstance(source, str):
                options = {**options, source: checked}
            else:
                arguments = (*arguments[:source], checked, *arguments[source + 1 :])
        elif not {"where", "casting"} & options.keys():
            at = _place_of_out(function)
            by_place = at is not None and at < len(arguments)
            out = arguments[at] if by_place else options.get("out")
            if _written(out) and out.dtype.kind != "f":
                if by_place:
                    arguments = [None if place == at else each for place, each in enumerate(arguments)]
                out[...] = function(*arguments, **{name: each for name, each in options.items() if name != "out"})
                return out
        if function in PRODUCTS and self.dtype.kind != "f":
            label = next(filter(None, map(_label_of, (*arguments, *options.values()))), "")
            if label:
                return _product(label, function, arguments, options)
        result = super().__array_function__(function, types, arguments, options)
        return self._guarding(result) if function is np.copy else result

    def fill(self, value: Any) -> None:
        super().fill(_checked(self, value))

    def put(self, indices: Any, values: Any, *rest: Any, **options: Any) -> None:
        super().put(indices, _checked(self, values, indices), *rest, **options)

    def take(self, indices: Any, axis: Any = None, out: Any = None, mode: Any = "raise") -> Any:
        if mode == "raise" and (axis == 0 or self.ndim == 1) and names_no_row(indices):
            return self[indices] if out is None else np.positive(self[indices], out=out)
        return super().take(indices, axis, out, mode)

    def sort(self, *arguments: Any, **options: Any) -> None:
        _written(self)
        super().sort(*arguments, **options)

    def __repr__(self) -> str:
        return repr(_plain(self))

    def __str__(self) -> str:
        return str(_plain(self))

    def __reduce_ex__(self, protocol: Any) -> Any:
        return np.array(self).__reduce_ex__(protocol)


def over(memory: Memory) -> Array:
    return np.asarray(memory).view(ColumnArray)


def frozen(column: Column, values: Array, why: str) -> Array:
    """Over a contiguous array of numbers that was worked out from the column. A write is refused with `why`."""
    return over(_Frozen(column, values, why))
