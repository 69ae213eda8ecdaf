"""Users' values into columns and out of them. Everything is checked before anything is stored."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np

from ._c import Array, string, text
from ._core import Core
from ._inputs import as_array, picked
from ._native import lib
from ._schema import Column, TableSchema
from .errors import Error, InvalidError, WrongTypeError
from .handles import Handles, to_bits

# By column, {"pos.x": ..., "hungry": ...}; or nested, {"pos": {"x": ...}}. Each is one value, or one for each row.
Values: TypeAlias = Mapping[str, Any]

_KINDS = {"b": "booleans", "i": "integers", "u": "integers", "f": "floats", "U": "strings", "c": "complex numbers"}


def _as_array(label: str, value: Any) -> Array:
    if isinstance(value, Handles):
        raise WrongTypeError(f"{label} cannot hold entities")
    array = as_array(label, value)
    # NumPy makes floats or objects of integers that no one type holds.
    if array.dtype.kind == "f" and isinstance(value, list | tuple) and all(type(item) is int for item in value):
        return np.array(value, object)
    return array


def shape_of(value: Any) -> tuple[int, ...] | None:
    """None for rows of unequal lengths."""
    try:
        return tuple(np.shape(value))
    except ValueError:
        return None


def _check_range(label: str, dtype: np.dtype[Any], array: Array) -> None:
    limits = np.iinfo(dtype)
    for extreme in (int(array.min()), int(array.max())):
        if not limits.min <= extreme <= limits.max:
            raise InvalidError(f"{label} is {dtype}, from {limits.min} to {limits.max}, so it cannot hold {extreme}")


def cast(label: str, dtype: np.dtype[Any], value: Any) -> Array:
    """Numbers or booleans of any shape as `dtype`. Floats may be rounded; nothing else may change."""
    array = _as_array(label, value)
    if array.dtype == bool and array.size and (raw := array.view(np.uint8)).max() > 1:
        array = np.asarray(raw != 0)  # Pillow, for one, stores True as 255
    if array.dtype == dtype or not array.size:
        return array.astype(dtype, copy=False)
    kind = array.dtype.kind
    if kind == "O" and all(type(item) is int for item in array.flat):
        kind = "i"
    if kind not in {"b": "b", "f": "biuf"}.get(dtype.kind, "biu"):
        given = _KINDS.get(kind) or (type(array.flat[0]).__name__ if kind == "O" else str(array.dtype))
        way_out = "; round them and use astype" if kind == "f" and dtype.kind != "b" else ""
        if kind == "f" and np.isnan(array).any():
            way_out = "; some are missing, so fill those first"
        raise WrongTypeError(f"{label} is {dtype}, so it cannot hold {given}{way_out}")
    if dtype.kind != "f":
        if not np.can_cast(array.dtype, dtype):
            _check_range(label, dtype, array)
        return array.astype(dtype)
    mode = lib.tw_float_mode_enter()  # a library built with -ffast-math changes how the whole process rounds
    try:
        with np.errstate(all="ignore", over="raise"):
            return array.astype(dtype)
    except (FloatingPointError, OverflowError):
        raise InvalidError(f"{label} is {dtype}, so it cannot hold a number above {np.finfo(dtype).max:g}") from None
    finally:
        lib.tw_float_mode_leave(mode)


def _check_shape(label: str, array: Array, shape: tuple[int, ...]) -> None:
    if array.shape in (shape, shape[1:], ()):
        return
    if array.ndim == len(shape) == 1:
        raise InvalidError(f"{label} needs {shape[0]:,} values, or one for all, but was given {len(array):,}")
    raise InvalidError(f"{label} needs the shape {shape}, or one value for all, but was given {array.shape}")


def _spread(array: Array, shape: tuple[int, ...]) -> Array:
    return np.ascontiguousarray(array) if array.shape == shape else np.full(shape, array, array.dtype)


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


def to_symbols(core: Core, label: str, value: Any) -> Array:
    words = as_array(label, value, object)
    for word in words.flat:
        if not isinstance(word, str):
            given = "missing values" if word is None or str(word) in ("nan", "<NA>") else type(word).__name__
            raise WrongTypeError(f"{label} holds strings, not {given}")
    ids = dict.fromkeys(words.flat, 0)
    with core as w:
        for word in ids:
            try:
                characters = text(word)
            except Error as error:
                raise InvalidError(f"{label}: {error}") from None
            symbol = (
                lib.tw_batch_intern(core.batch, characters) if core.batch else lib.tw_intern_while_used(w, characters)
            )
            ids[word] = symbol.id
            if word and not symbol.id:
                core.raise_error()
    return np.fromiter((ids[word] for word in words.flat), np.uint64, words.size).reshape(words.shape)


def convert(core: Core, column: Column, value: Any) -> Array:
    """As the column stores them, in any shape."""
    if column.type == lib.TW_ENTITY:
        return to_bits(core, value, column.label)
    if column.type == lib.TW_SYMBOL:
        return to_symbols(core, column.label, value)
    return cast(column.label, column.dtype, value)


def to_assignable(core: Core, column: Column, value: Any, count: int) -> Array:
    """What may be assigned to `count` rows of the column. One value for all is not spread."""
    array = convert(core, column, value)
    _check_shape(column.label, array, column.shape(count))
    return array


def to_column(core: Core, column: Column, value: Any, count: int) -> Array:
    """A contiguous array for `count` rows of the column."""
    return _spread(to_assignable(core, column, value, count), column.shape(count))


def texts_of(core: Core, symbols: Array) -> Array:
    ids, places = np.unique(symbols, return_inverse=True)
    with core as w:
        found = [lib.tw_symbol_text(w, (each,)) for each in ids.tolist()]
        words = [string(word) if word or not each else f"#{each:016x}" for each, word in zip(ids, found, strict=True)]
    return np.array(words, object)[places.reshape(symbols.shape)]


def from_column(core: Core, column: Column, raw: Array) -> Any:
    """What users see: Handles for entities, an array of strings for symbols, and otherwise the array itself."""
    if column.type == lib.TW_ENTITY:
        return Handles(core, raw)
    return texts_of(core, raw) if column.type == lib.TW_SYMBOL else raw


def first_of(column: Any) -> Any:
    """The one row of what from_column gave, as a plain Python value if it is a number."""
    value = column[0]
    return value.item() if isinstance(value, np.generic) else value


def flatten(table: TableSchema, values: Values | None) -> Iterator[tuple[Column, Any]]:
    if values is not None and not hasattr(values, "items"):
        raise WrongTypeError(f'the values for "{table.name}" must be a dict by column, not {type(values).__name__}')
    for name, value in () if values is None else values.items():
        if name in ("handle", "row") and name not in table.by_name and hasattr(values, "columns"):
            continue  # the first column of a data frame says where its rows came from
        if isinstance(value, Mapping):
            if not value and name in table.presences:
                yield table.presences[name], True
            yield from ((table.column(f"{name}.{field}"), each) for field, each in value.items())
        else:
            yield table.presences.get(name) or table.column(name), value


def to_columns(core: Core, table: TableSchema, values: Values | None, count: int) -> dict[Column, Array]:
    """For new rows. Presences come last; a field implies its component, unless that has a mask."""
    given: dict[Column, Any] = {}
    for column, value in flatten(table, values):
        if column in given:
            raise InvalidError(f"{column.label} is given twice")
        given[column] = value
    columns: dict[Column, Array] = {}
    for column, value in given.items():
        presence = table.presences[column.component] if column.optional and column.field else None
        if presence in given and shape_of(value) == column.shape(count):
            # An export has nulls in the rows that lack the component.
            rows = np.flatnonzero(to_column(core, presence, given[presence], count))
            columns[column] = np.zeros(column.shape(count), column.dtype)
            columns[column][rows] = to_column(core, column, picked(value, rows), len(rows))
        else:
            columns[column] = to_column(core, column, value, count)
    for column in list(columns):
        if column.optional:
            presence = table.presences[column.component]
            columns[presence] = columns.pop(presence) if presence in columns else np.ones(count, bool)
    return columns
