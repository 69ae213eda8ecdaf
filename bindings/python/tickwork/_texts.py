"""Between strings and the numbers that enums and symbols are stored as. Each different string is looked at once."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np

from ._c import Array, CData, pointer, string, text
from ._core import Core
from ._inputs import as_array
from ._native import ffi, lib
from ._schema import Column
from .errors import Error, InvalidError, OutOfMemoryError, WrongTypeError


def distinct(array: Array, numbers: Array | None = None) -> list[Any]:
    """The different items, where objects differ by identity. `numbers` gets the place of each item among them."""
    flat = np.ascontiguousarray(array).reshape(-1)
    firsts = np.empty(len(flat), np.int64)
    items, out = ffi.cast("void *", flat.ctypes.data), ffi.NULL if numbers is None else pointer(numbers, "int64_t *")
    count = lib.tw_py_distinct(len(flat), flat.itemsize, items, pointer(firsts, "int64_t *"), out)
    if count < 0:
        raise OutOfMemoryError("out of memory finding the different texts of an array")
    return list(flat[firsts[:count]].tolist())


def factorised(array: Array) -> tuple[list[Any], Array]:
    """The different items, and the place of each item among them."""
    places = np.empty(array.shape, np.int64)
    return distinct(array, places), places


def words_in(label: str, value: Any) -> tuple[list[str], Array]:
    """As `factorised`, for strings in any form and shape."""
    if isinstance(value, str):
        return [value], np.zeros((), np.int64)
    array = value if type(value) is np.ndarray and value.dtype.kind == "U" else as_array(label, value, object)
    if array.ndim == 1 and len(array) and isinstance(array[0], np.ndarray):  # an array field of a data frame
        array = as_array(label, array.tolist(), object)
    words, places = factorised(array)
    for word in words:
        if not isinstance(word, str):
            given = "missing values" if word is None or str(word) in ("nan", "<NA>") else type(word).__name__
            raise WrongTypeError(f"{label} holds strings, not {given}")
    return words, places


def code_of(column: Column, name: str) -> np.uint8:
    name = str(name)
    if name not in column.codes:
        raise InvalidError(f'{column.label} has no name "{name}"; its names are {", ".join(column.names)}')
    return column.codes[name]


@lru_cache(maxsize=256)
def _padded(names: tuple[str, ...], width: int) -> CData:
    """As NumPy holds strings of that width. A longer name becomes a character that no string has."""
    rows = [list(map(ord, name.ljust(width, "\0"))) if len(name) <= width else [2**32 - 1] * width for name in names]
    return ffi.new("uint32_t[]", list(chain.from_iterable(rows)))


def _match(column: Column, strings: Array) -> Array:
    flat, codes = np.ascontiguousarray(strings).reshape(-1), np.empty(strings.shape, np.uint8)
    width, given, out = flat.itemsize // 4, ffi.from_buffer("uint32_t[]", flat), ffi.from_buffer("uint8_t[]", codes)
    matched = lib.tw_py_match_names(width, len(flat), given, len(column.names), _padded(column.names, width), out)
    if matched < len(flat):
        code_of(column, flat[matched])
    return codes


def to_codes(column: Column, value: Any) -> Array:
    """The names of an enum as their numbers."""
    if isinstance(value, str):
        return np.asarray(code_of(column, value))
    if type(value) is np.ndarray and value.dtype.kind == "U" and value.dtype.isnative:
        return _match(column, value)
    try:
        words, places = words_in(column.label, value)
    except WrongTypeError as error:
        raise WrongTypeError(f"{error}; its names are {', '.join(column.names)}") from None
    return np.asarray(np.array([code_of(column, word) for word in words], np.uint8)[places])


def _characters(label: str, word: str) -> bytes:
    try:
        return text(word)
    except Error as error:
        raise InvalidError(f"{label}: {error}") from None


def symbol_ids(label: str, words: Iterable[str]) -> list[int]:
    """Without telling any world of the texts."""
    return [lib.tw_symbol_of(_characters(label, word)).id for word in words]


def intern(core: Core, label: str, words: Iterable[str]) -> list[int]:
    """The ids of symbols that are about to be stored."""
    ids = []
    with core as w:
        for word in words:
            characters = _characters(label, word)
            if core.batch:
                ids.append(lib.tw_batch_intern(core.batch, characters).id)
                core.check_batch()
            else:
                ids.append(lib.tw_intern_while_used(w, characters).id)
                if word and not ids[-1]:
                    core.raise_error()
    return ids


def to_symbols(core: Core, label: str, value: Any) -> Array:
    words, places = words_in(label, value)
    return np.asarray(np.array(intern(core, label, words), np.uint64)[places])


def symbol_texts(w: CData, ids: Iterable[int]) -> list[str]:
    """A symbol whose text the world was never told is shown by its number."""
    return [string(lib.tw_symbol_text(w, (each,))) or (f"#{each:016x}" if each else "") for each in ids]


def texts_of(w: CData, symbols: Array) -> Array:
    """An array of `str` objects."""
    ids, places = factorised(symbols)
    return np.asarray(np.array(symbol_texts(w, ids), object)[places], object)
