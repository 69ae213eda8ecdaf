"""One entity's list."""

import operator
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ._c import Array, CData, pointer
from ._native import ffi, lib
from ._reach import Reach
from ._schema import Column
from ._values import convert, first_of, from_column
from .errors import Error, InvalidError, NoElementError, WrongTypeError
from .lists import elements_of

if TYPE_CHECKING:
    from .entity import Entity

_LIST_END = -(2**63)  # TW_LIST_END


class List(Sequence[Any]):
    """The list of one entity, or of a resource. It holds no elements: each call reads or changes the world's."""

    __slots__ = ("_column", "_entity", "_reach")

    def __init__(self, reach: Reach, column: Column, entity: "Entity | None") -> None:
        self._reach, self._column, self._entity = reach, column, entity

    def _target(self) -> tuple[CData, tuple[int]]:
        return self._reach.ref(self._column.name), (0 if self._entity is None else self._entity._bits,)

    def __len__(self) -> int:
        component = self._column.component
        with self._reach.using(component):
            length = int(lib.tw_ref_length(*self._target()))
            if length < 0:
                if self._entity is not None:
                    self._entity._handle()
                self._reach.check(lib.TW_ERR_ABSENT, component)
            return length

    def _place(self, index: Any, *, past_the_end: bool = False) -> int:
        if isinstance(index, bool) or not hasattr(type(index), "__index__"):
            raise WrongTypeError(
                f"a place in {self._column.label} is an integer, not {type(index).__name__}; .index(value) finds one"
            )
        at, length = operator.index(index), len(self)
        if not -length <= at < length + past_the_end:
            raise NoElementError(f"this list of {self._column.label} has {length:,} elements, so it has no place {at}")
        return at + length if at < 0 else at

    def _elements(self, first: int = 0, count: int | None = None) -> Any:
        """A copy, as a column of their type."""
        column = self._column
        with self._reach.using(column.component):
            raw = np.empty(len(self) if count is None else count, column.dtype)
            status = lib.tw_ref_read_list(*self._target(), first, len(raw), pointer(raw), raw.itemsize)
            self._reach.check(status, column.component)
            return from_column(self._reach.core, column, raw)

    def _splice(self, at: int, removed: int, elements: Any) -> None:
        column, core = self._column, self._reach.core
        with self._reach.using(column.component, to_write=True):
            len(self)
            raw = elements_of(column.label, elements, lambda value: convert(core, column, value))
            status = lib.tw_ref_splice(*self._target(), at, removed, ffi.NULL, len(raw), pointer(raw), raw.itemsize)
            self._reach.check(status, column.component)

    def tolist(self) -> list[Any]:
        return list(self._elements().tolist())

    def __iter__(self) -> Iterator[Any]:
        """Over the elements that it has at the start."""
        return iter(self.tolist())

    def __getitem__(self, index: Any) -> Any:
        """A slice is a copy, as of a Python list."""
        if isinstance(index, slice):
            rows = range(len(self))[index]
            return self._elements(rows.start, len(rows)).tolist() if rows.step == 1 else self.tolist()[index]
        return first_of(self._elements(self._place(index), 1))

    def __setitem__(self, index: Any, value: Any) -> None:
        if not isinstance(index, slice):
            self._splice(self._place(index), 1, [value])
        elif index.step in (None, 1):
            rows = range(len(self))[index]
            self._splice(rows.start, len(rows), value)
        else:
            raise InvalidError(f"a slice of {self._column.label} with a step cannot be changed; assign the whole list")

    def __delitem__(self, index: Any) -> None:
        if isinstance(index, slice):
            self[index] = ()
        else:
            self._splice(self._place(index), 1, ())

    def push(self, value: Any) -> None:
        self.extend([value])

    def extend(self, values: Any) -> None:
        self._splice(_LIST_END, 0, values)

    def __iadd__(self, values: Any) -> "List":
        self.extend(values)
        return self

    def insert(self, index: int, value: Any) -> None:
        self._splice(self._place(index, past_the_end=True), 0, [value])

    def remove(self, index: int) -> Any:
        """Takes out the element at that place, as in C and Lua, and gives it."""
        with self._reach.using(self._column.component, to_write=True):
            value = self[self._place(index)]
            del self[index]
            return value

    def pop(self, index: int = -1) -> Any:
        return self.remove(index)

    def assign(self, values: Any) -> None:
        """Replaces all of its elements."""
        if not (isinstance(values, List) and values._is(self)):  # the end of `e.path.steps += ...`
            self._splice(0, _LIST_END, values)

    def _is(self, other: "List") -> bool:
        same_field = self._reach.core is other._reach.core and self._column.name == other._column.name
        return same_field and self._entity == other._entity

    def clear(self) -> None:
        self.assign(())

    def _matches(self, value: Any) -> Array:
        """An enum refuses a wrong name here too."""
        return np.flatnonzero(self._elements() == value)

    def __contains__(self, value: object) -> bool:
        return bool(len(self._matches(value)))

    def count(self, value: Any) -> int:
        return len(self._matches(value))

    def __eq__(self, other: object) -> bool:
        return self.tolist() == list(other) if isinstance(other, list | tuple | List) else NotImplemented

    __hash__ = None  # type: ignore[assignment]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        array = np.array(self._elements(), dtype)
        array.flags.writeable = bool(copy)
        return array

    def __repr__(self) -> str:
        try:
            return repr(self.tolist())
        except Error as error:
            return f"<List: {error}>"

    def __reduce__(self) -> Any:
        """A copy or a pickle is a plain list."""
        return list, (self.tolist(),)
