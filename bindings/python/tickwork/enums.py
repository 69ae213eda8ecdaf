"""Columns of enums, which hold a byte for each name."""

from typing import Any

import numpy as np

from ._arrays import frozen
from ._c import Array
from ._cells import Cells
from ._names import Names
from ._schema import Column
from ._texts import code_of, to_codes
from .errors import WrongTypeError


class _Name(str):
    """One value of an enum. A comparison with a misspelt name is refused, where a plain string would give False."""

    __slots__ = ("_column",)
    _column: Column

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str) and not isinstance(other, _Name):
            code_of(self._column, other)
        return str.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        equal = self.__eq__(other)
        return equal if equal is NotImplemented else not equal

    __hash__ = str.__hash__

    def __reduce__(self) -> Any:
        return str, (str(self),)


class Enums(Names):
    """A column of an enum, or a part of one. A string that is none of its `names` is refused, in a comparison too."""

    __slots__ = ()

    def __init__(self, column: Column, codes: Array) -> None:
        self._column, self._stored = column, codes

    @property
    def names(self) -> tuple[str, ...]:
        return self._column.names

    @property
    def codes(self) -> Array:
        """The place of each among `names`, as uint8: to count with np.bincount, or to index a table of rates."""
        why = f"the codes of {self._column.label} are a read-only copy; assign by name, such as np.take(names, codes)"
        return frozen(self._column, np.array(self._stored, order="C"), why)

    def _over(self, stored: Array) -> "Enums":
        return Enums(self._column, stored)

    def _wrapped(self, result: Any) -> Any:
        if not isinstance(result, np.generic):
            return super()._wrapped(result)
        name = _Name(self._column.names[int(result)])
        name._column = self._column
        return name

    def _texts_for(self, numbers: list[int]) -> list[str]:
        return [self._column.names[code] for code in numbers]

    def _to_store(self, value: Any) -> Array:
        return enum_codes(self._column, value)

    def _to_compare(self, value: Any) -> Any:
        return code_of(self._column, value) if isinstance(value, str) else enum_codes(self._column, value)

    def _cells(self) -> Cells:
        return Cells("", self._column.type, np.ascontiguousarray(self._stored), names=self.names)

    def _operate(self, ufunc: np.ufunc, method: str, inputs: Any, options: dict[str, Any]) -> Any:
        raise WrongTypeError(
            f"{self._column.label} is an enum, which has no `{ufunc.__name__}`; use ==, != or np.isin, or its .codes"
        )

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        if function is np.isin and len(arguments) > 1 and arguments[0] is not self:
            self._to_compare(arguments[0])  # refuses a wrong name
        if function is np.bincount and arguments[0] is self and len(arguments) < 3:
            return function(np.asarray(self._stored), *arguments[1:], **{"minlength": len(self.names), **options})
        return super().__array_function__(function, types, arguments, options)


def enum_codes(column: Column, value: Any) -> Array:
    """As the column stores them, in any shape."""
    if isinstance(value, Enums) and value.names == column.names:
        return np.asarray(value._stored)
    return to_codes(column, value)
