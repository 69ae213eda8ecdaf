"""Users' values into columns and out of them. Everything is checked before anything is stored."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np

from ._arrays import frozen
from ._c import Array
from ._casts import cast
from ._core import Core
from ._inputs import picked
from ._native import lib
from ._schema import Column, TableSchema
from .enums import Enums, enum_codes
from .errors import InvalidError, WrongTypeError
from .handles import Handles, refuse_miss, to_bits
from .lists import Lists, Packed, pack, why_read_only
from .symbols import symbols_for, symbols_with_texts

# By column, {"pos.x": ..., "hungry": ...}; or nested, {"pos": {"x": ...}}. Each is one value, or one for each row.
Values: TypeAlias = Mapping[str, Any]

NO_DEFAULT: Any = object()


def shape_of(value: Any) -> tuple[int, ...] | None:
    """None for rows of unequal lengths."""
    try:
        return value.shape if type(value) is np.ndarray else tuple(np.shape(value))
    except ValueError:
        return None


def _check_shape(label: str, array: Array, shape: tuple[int, ...]) -> None:
    if array.shape in (shape, shape[1:], ()):
        return
    if array.ndim == len(shape) == 1:
        raise InvalidError(f"{label} needs {shape[0]:,} values, or one for all, but was given {len(array):,}")
    raise InvalidError(f"{label} needs the shape {shape}, or one value for all, but was given {array.shape}")


def _spread(array: Array, shape: tuple[int, ...]) -> Array:
    if array.shape == shape:
        return np.ascontiguousarray(array)
    spread = np.empty(shape, array.dtype)
    spread[...] = array
    return spread


def to_numbers(label: str, dtype: Any, value: Any, count: int) -> Array:
    """A contiguous array of `count`, from that many values or from one."""
    array = cast(label, np.dtype(dtype), value)
    _check_shape(label, array, (count,))
    return _spread(array, (count,))


def to_mask(label: str, value: Any, count: int) -> Array:
    """A single boolean is refused: it is what `is`, `not` and `in` give for a whole array."""
    if np.ndim(value) == 0:
        raise WrongTypeError(f"{label} must be an array with a boolean for each row, not {value!r}")
    mask = cast(label, np.dtype(bool), value)
    if mask.shape != (count,):
        given = f"{len(mask):,}" if mask.ndim == 1 else f"the shape {mask.shape}"
        raise InvalidError(f"{label} needs {count:,} values, one for each row, but was given {given}")
    return np.ascontiguousarray(mask)


def convert(core: Core, column: Column, value: Any) -> Array:
    """As the column stores them, in any shape."""
    if column.is_number:
        return cast(column.label, column.dtype, value)
    if column.type == lib.TW_ENTITY:
        return to_bits(core, value, column.label)
    if column.type == lib.TW_SYMBOL:
        return symbols_for(core, column.label, value)
    return enum_codes(column, value)


def to_assignable(core: Core, column: Column, value: Any, count: int) -> Array:
    """What may be assigned to `count` rows of the column. One value for all is not spread."""
    array = convert(core, column, value)
    _check_shape(column.label, array, column.shape(count))
    return array


def to_column(core: Core, column: Column, value: Any, count: int) -> Array:
    """A contiguous array for `count` rows of the column."""
    return _spread(to_assignable(core, column, value, count), column.shape(count))


def to_lists(core: Core, column: Column, value: Any, count: int, used: Any = slice(None)) -> Packed:
    """For `count` rows of a list column. Those outside the index `used` may be null."""
    return pack(column.label, value, count, lambda elements: convert(core, column, elements), used)


def to_cells(core: Core, column: Column, value: Any, count: int) -> Any:
    """What to_column or to_lists gives, as the column needs."""
    return (to_lists if column.is_list else to_column)(core, column, value, count)


def structs_of(fields: Mapping[Column, Array], count: int) -> Array:
    """As a C compiler lays them out."""
    members = [(column.name, column.dtype, column.shape(1)[1:]) for column in fields]
    structs: Array = np.empty(count, np.dtype(members or "u1", align=True))
    for column, values in fields.items():
        structs[column.name] = values
    return structs


def from_column(core: Core, column: Column, raw: Array) -> Any:
    """What users see: Handles, Enums or Symbols, and for numbers the array itself."""
    if column.type == lib.TW_ENTITY:
        return Handles(core, raw)
    if column.type == lib.TW_SYMBOL:
        return symbols_with_texts(core, column, raw)
    return Enums(column, raw) if column.names else raw


def from_lists(core: Core, column: Column, packed: Packed) -> Lists:
    values = from_column(core, column, frozen(column, packed.elements, why_read_only(column)))
    return Lists(column, packed.offsets, values)


def fill_misses(core: Core, column: Column, bits: Array, raw: Array, found: Array, default: Any) -> Any:
    """The end of a gather."""
    if default is NO_DEFAULT:
        refuse_miss(core, column.label, bits, found)
    else:
        raw[~found] = to_column(core, column, default, len(bits))[~found]
    return from_column(core, column, raw)


def first_of(column: Any) -> Any:
    """The one row of what from_column gave, as a plain Python value if it is a number."""
    value = column[0]
    return value.item() if isinstance(value, np.generic) else value


def flatten(table: TableSchema, values: Values | None) -> Iterator[tuple[Column, Any]]:
    if values is None:
        return
    if not hasattr(values, "items"):
        advice = "; give a frame to spawn_frame" if hasattr(values, "columns") else ""
        raise WrongTypeError(
            f'the values for "{table.name}" must be a dict by column, not {type(values).__name__}{advice}'
        )
    for name, value in values.items():
        if name in ("handle", "row") and name not in table.by_name and hasattr(values, "columns"):
            continue  # the first column of a pandas frame says where its rows came from
        if isinstance(value, Mapping):
            if not value and name in table.presences:
                yield table.presences[name], True
            yield from ((table.column(f"{name}.{field}"), each) for field, each in value.items())
        else:
            yield table.presences.get(name) or table.column(name), value


def _is_by_row(column: Column, value: Any, count: int) -> bool:
    """Whether it has a value for each row, where that of an array of numbers or names may be None."""
    if column.length > 1 and column.type != lib.TW_ENTITY and isinstance(value, list) and len(value) == count:
        shapes = {shape_of(row) for row in value if row is not None}
        return shapes <= {(column.length,)}
    return shape_of(value) == column.shape(count)


def to_columns(core: Core, table: TableSchema, values: Values | None, count: int) -> dict[Column, Any]:
    """For new rows. Presences come last; a field implies its component, unless that has a mask."""
    given: dict[Column, Any] = {}
    for column, value in flatten(table, values):
        if column in given:
            raise InvalidError(f"{column.label} is given twice")
        given[column] = value
    columns: dict[Column, Any] = {}
    for column, value in given.items():
        presence = table.presences[column.component] if column.optional and column.field else None
        if column.is_list:
            used = to_column(core, presence, given[presence], count) if presence in given else slice(None)
            columns[column] = to_lists(core, column, value, count, used)
        elif presence in given and _is_by_row(column, value, count):
            # An export has nulls in the rows that lack the component.
            rows = np.flatnonzero(to_column(core, presence, given[presence], count))
            columns[column] = np.zeros(column.shape(count), column.dtype)
            if len(rows):
                columns[column][rows] = to_column(core, column, picked(value, rows), len(rows))
        else:
            columns[column] = to_column(core, column, value, count)
    for column in list(columns):
        if column.optional:
            presence = table.presences[column.component]
            columns[presence] = columns.pop(presence) if presence in columns else np.ones(count, bool)
    return columns
