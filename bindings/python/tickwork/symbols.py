"""Columns of symbols, which hold the hash of each text."""

from typing import Any

import numpy as np

from ._arrays import is_lent
from ._c import Array
from ._cells import Cells
from ._core import Core
from ._inputs import as_array
from ._names import Names, as_strings
from ._schema import Column
from ._texts import distinct, intern, symbol_ids, symbol_texts, to_symbols, words_in
from .errors import Error

# With no more texts than this, interning them all costs less than finding which are in use.
_FEW_TEXTS = 64


class Symbols(Names):
    """A column of symbols, or a part of one.

    The world frees the texts that it no longer holds. So only what is lent to a system asks the world for them, and
    any other array has its own.
    """

    __slots__ = ("_lender", "_texts")

    def __init__(self, column: Column, ids: Array, texts: dict[int, str], lender: Core | None = None) -> None:
        self._column, self._stored, self._texts, self._lender = column, ids, texts, lender

    def _over(self, stored: Array) -> "Symbols":
        if self._lender is None or is_lent(stored):
            return Symbols(self._column, stored, self._texts, self._lender)
        return symbols_with_texts(self._lender, self._column, stored)

    def _texts_for(self, numbers: list[int]) -> list[str]:
        if self._lender is None:
            return [self._texts[each] for each in numbers]
        with self._lender as w:
            return symbol_texts(w, numbers)

    def _to_store(self, value: Any) -> Array:
        if self._lender is not None:
            return symbols_for(self._lender, self._column.label, value)
        if isinstance(value, Symbols) and value._texts is self._texts:
            return np.asarray(value._stored)
        words, places = words_in(self._column.label, value)
        ids = symbol_ids(self._column.label, words)
        self._texts.update(zip(ids, map(str, words), strict=True))
        return np.asarray(np.array(ids, np.uint64)[places])

    def _to_compare(self, value: Any) -> Any:
        if isinstance(value, Symbols):
            return np.asarray(value._stored)
        try:
            words, places = words_in(self._column.label, value)
            return np.array(symbol_ids(self._column.label, words), np.uint64)[places]
        except Error:
            return None

    def _cells(self) -> Cells:
        return Cells("", self._column.type, np.asarray(self))

    def _where(self, condition: Any, *choices: Any) -> Any:
        if any(self._to_compare(each) is None for each in choices):
            return np.where(condition, *as_strings(choices))
        return super()._where(condition, *choices)

    def __iadd__(self, other: Any) -> "Symbols":
        suffixes = as_array(self._column.label, other, object)
        twin = getattr(self._stored, "writeable_twin", None)
        (self._stored if twin is None else twin)[...] = self._to_store(self + suffixes)
        return self

    def _operate(self, ufunc: np.ufunc, method: str, inputs: Any, options: dict[str, Any]) -> Any:
        target = inputs[0] if method == "at" else options.get("out", (None,))[0]
        operands = as_strings(inputs)
        if not isinstance(target, Names):
            return getattr(ufunc, method)(*operands, **options)
        strings = np.array(target)
        if method == "at":
            ufunc.at(strings, *operands[1:])
        else:
            getattr(ufunc, method)(*operands, **{**options, "out": strings})
        target[...] = strings
        return target


def symbols_with_texts(core: Core, column: Column, ids: Array) -> Symbols:
    """Over ids that the world has just given."""
    different = distinct(ids)
    with core as w:
        return Symbols(column, ids, dict(zip(different, symbol_texts(w, different), strict=True)))


def symbols_for(core: Core, label: str, value: Any) -> Array:
    """As a column of that world stores them, in any shape."""
    if not isinstance(value, Symbols):
        return to_symbols(core, label, value)
    if value._lender is not core:
        few = value._lender is None and len(value._texts) <= _FEW_TEXTS
        intern(core, label, value._texts.values() if few else value._texts_for(distinct(value._stored)))
    return np.asarray(value._stored)
