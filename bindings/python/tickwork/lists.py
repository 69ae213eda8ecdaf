"""Columns of lists, and reading them from the forms in which users give them."""

import operator
from collections.abc import Callable, Iterator, Mapping, Set
from itertools import chain, pairwise
from typing import Any, NoReturn

import numpy as np

from ._arrays import frozen
from ._arrow import array_capsules
from ._c import Array, CData, pointer
from ._casts import cast
from ._cells import Cells
from ._inputs import names_no_row
from ._names import Names
from ._native import ffi
from ._schema import Column
from .errors import InvalidError, NoElementError, WrongTypeError
from .handles import Handles


def offsets_for(lengths: Any) -> Array:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def _picked(offsets: Array, rows: Any) -> tuple[Array, Array]:
    """The offsets of those rows' lists when they are put together, and where their elements come from."""
    starts = offsets[:-1][rows]
    lengths = offsets[1:][rows] - starts
    picked = offsets_for(lengths)
    return picked, np.repeat(starts - picked[:-1], lengths) + np.arange(picked[-1])


class Packed:
    """Lists as the engine takes and gives them. Both arrays are contiguous, and the offsets start at 0."""

    def __init__(self, offsets: Array, elements: Array) -> None:
        self.offsets, self.elements = np.ascontiguousarray(offsets), np.ascontiguousarray(elements)
        self.lists: CData = ffi.new("tw_lists *", (pointer(self.offsets, "int64_t *"), pointer(self.elements)))

    def take(self, rows: Any) -> "Packed":
        offsets, places = _picked(self.offsets, rows)
        return Packed(offsets, self.elements[places])


def why_read_only(column: Column) -> str:
    return (
        f"the lists of {column.label} are a read-only copy: a write into them would change nothing. Assign the whole "
        f"column, or change one entity's list: e.{column.name} between ticks, or in a system "
        f'c.ref("{column.name}").get(e)'
    )


class Lists:
    """A read-only copy of a column of lists. The list of row i is `values[offsets[i]:offsets[i + 1]]`, as in Arrow."""

    __slots__ = ("_column", "_offsets", "_values")
    __array_ufunc__ = None

    def __init__(self, column: Column, offsets: Array, values: Any) -> None:
        self._column, self._offsets, self._values = column, offsets, values

    @property
    def offsets(self) -> Array:
        return frozen(self._column, self._offsets, why_read_only(self._column))

    @property
    def lengths(self) -> Array:
        return frozen(self._column, np.diff(self._offsets), why_read_only(self._column))

    @property
    def values(self) -> Any:
        """The elements of all of the lists, as a column of their type."""
        return self._values

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, index: Any) -> Any:
        """The elements of one row; or for a slice, a mask or rows, their Lists."""
        label = self._column.label
        if names_no_row(index):
            raise InvalidError(f"{label} was read at row -1, which is no row; pick the others with `rows[rows >= 0]`")
        if isinstance(index, tuple):
            raise WrongTypeError(f"{label} holds lists, which differ in length; take a row, and then index its list")
        if isinstance(index, slice) or np.ndim(index):
            offsets, places = _picked(self._offsets, index)
            return Lists(self._column, offsets, self._read_only(self._values[places]))
        if not -len(self) <= operator.index(index) < len(self):
            raise NoElementError(f"{label} has {len(self):,} lists, so it has no row {index}")
        row = operator.index(index) % len(self)
        return self._values[self._offsets[row] : self._offsets[row + 1]]

    def _read_only(self, values: Any) -> Any:
        column, why = self._column, why_read_only(self._column)
        if isinstance(values, Handles):
            return Handles(values._core, frozen(column, values._bits, why), values._witness)
        if isinstance(values, Names):
            return values._over(frozen(column, values._stored, why))
        return values if values.dtype == object else frozen(column, values, why)  # a file's symbols are objects

    def __setitem__(self, index: Any, value: Any) -> NoReturn:
        raise InvalidError(why_read_only(self._column))

    def __iter__(self) -> Iterator[Any]:
        return (self._values[start:end] for start, end in pairwise(self._offsets.tolist()))

    def tolist(self) -> list[list[Any]]:
        """As plain lists, to change and assign."""
        items = self._values.tolist()
        return [items[start:end] for start, end in pairwise(self._offsets.tolist())]

    def __eq__(self, other: object) -> NoReturn:
        raise WrongTypeError(f"{self._column.label} holds lists; compare its .lengths, .values or .tolist()")

    __hash__ = None  # type: ignore[assignment]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        """An array in each cell, as pandas holds lists."""
        cells = np.fromiter(map(np.asarray, self), object, len(self))
        cells.flags.writeable = bool(copy)
        return cells

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        values = self._values
        cells = values._cells() if isinstance(values, Names) else Cells("", self._column.type, np.asarray(values))
        cells.offsets = self._offsets
        return array_capsules(cells)

    def __repr__(self) -> str:
        shown = [
            str(self[row][:4].tolist())[:-1] + (", ...]" if len(self[row]) > 4 else "]") for row in range(len(self))[:4]
        ]
        return f"Lists([{', '.join(shown)}{', ...' if len(self) > 4 else ''}])"


def is_sequence(value: Any) -> bool:
    """Whether it could be one list."""
    if isinstance(value, str | bytes | Mapping | Set):
        return False
    return value.ndim > 0 if isinstance(value, np.ndarray) else hasattr(type(value), "__len__")


def elements_of(label: str, value: Any, convert: Callable[[Any], Array]) -> Array:
    """One list, as the column stores it."""
    if not is_sequence(value):
        raise WrongTypeError(f"{label} holds lists, so it needs a sequence, not {type(value).__name__}")
    elements = convert(value if len(value) else [])
    if elements.ndim != 1:
        raise InvalidError(f"a list of {label} cannot hold lists")
    return np.ascontiguousarray(elements)


def _from_offsets(label: str, count: int, given: Any, elements: Array) -> Packed:
    offsets = cast(f"an offset of {label}", np.dtype(np.int64), given)
    if (
        offsets.shape != (count + 1,)
        or offsets[0]
        or offsets[-1] != len(elements)
        or (offsets[1:] < offsets[:-1]).any()
    ):
        raise InvalidError(
            f"{label} takes a pair as (offsets, values), and needs {count + 1:,} offsets that rise from 0 to "
            f"{len(elements):,}. To give each row its list, use a list of them"
        )
    if count == 2 and isinstance(given, list | tuple):
        raise InvalidError(f"{label} was given either two lists or (offsets, values); use a list, or NumPy offsets")
    return Packed(offsets, elements)


def _from_rows(label: str, rows: list[Any], convert: Callable[[Any], Array]) -> tuple[Packed, Array]:
    """With a mask of the rows that are null."""
    nulls = np.array([not is_sequence(row) for row in rows], bool)
    for at in np.flatnonzero(nulls).tolist():
        if str(rows[at]) not in ("None", "nan", "<NA>"):
            raise WrongTypeError(f"{label} holds lists, but row {at} was given {type(rows[at]).__name__}")
        rows[at] = ()
    filled = [row for row in rows if len(row)]
    if all(type(row) in (list, tuple) for row in filled):
        elements = elements_of(label, list(chain.from_iterable(filled)), convert)
    elif all(type(row) is np.ndarray and row.ndim == 1 and row.dtype == filled[0].dtype for row in filled):
        elements = convert(np.concatenate(filled))
    else:
        elements = np.concatenate([elements_of(label, row, convert) for row in filled])
    return Packed(offsets_for(list(map(len, rows))), elements), nulls


def pack(label: str, value: Any, count: int, convert: Callable[[Any], Array], used: Any = slice(None)) -> Packed:
    """A list for each of `count` rows, from that many or from one. Those outside the index `used` may be null."""
    nulls = np.zeros(count, bool)
    if hasattr(type(value), "combine_chunks"):
        value = value.combine_chunks()
    if isinstance(value, Lists):
        packed = Packed(value._offsets, convert(value._values))
    elif hasattr(type(value), "value_lengths"):  # pyarrow
        packed = Packed(offsets_for(np.asarray(value.value_lengths().fill_null(0))), convert(value.flatten()))
        nulls = np.asarray(value.is_null())
    elif type(value) is tuple and len(value) == 2 and is_sequence(value[0]):
        packed = _from_offsets(label, count, value[0], elements_of(label, value[1], convert))
    elif isinstance(value, np.ndarray | Handles | Names) and len(value.shape) == 2:
        packed = Packed(np.arange(len(value) + 1) * value.shape[1], convert(value).reshape(-1))
    else:
        rows = value.to_list() if hasattr(type(value), "to_list") else value  # pandas and Polars
        all_null = rows is not value and len(rows) == count and all(row is None for row in rows)
        if all_null or (is_sequence(rows) and not isinstance(rows, Handles | Names) and any(map(is_sequence, rows))):
            packed, nulls = _from_rows(label, list(rows), convert)
        else:
            one = elements_of(label, value, convert)
            packed = Packed(np.arange(count + 1) * len(one), np.tile(one, count))
    if len(packed.offsets) != count + 1:
        raise InvalidError(f"{label} needs {count:,} lists, or one for all, but was given {len(packed.offsets) - 1:,}")
    if nulls[used].any():
        raise InvalidError(f"{label} cannot hold missing lists; give an empty one")
    return packed
