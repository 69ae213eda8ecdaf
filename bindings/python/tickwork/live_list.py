"""One entity's list."""

import operator
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from ._c import Array, CData, pointer
from ._native import ffi, lib
from ._reach import Reach
from ._schema import Column, TableSchema
from ._values import convert, first_of, from_column
from .errors import Error, InvalidError, NoElementError, NotFoundError, StaleError, WrongTypeError
from .lists import elements_of, is_sequence

if TYPE_CHECKING:
    from .entity import Entity

_LIST_END = -(2**63)  # TW_LIST_END


_NO_VALUE: Any = object()


class _Source:
    """What all Lists of one field of one entity share, until that field is assigned."""

    __slots__ = ("__weakref__", "entity", "old", "reach")

    def __init__(self, reach: Reach, entity: "Entity | None") -> None:
        self.reach, self.entity = reach, entity
        self.old: Any = None  # the elements from before the assignment


class List(Sequence[Any]):
    """The list of one entity, or of a resource. Each call reads or changes the world's.

    Once its field is assigned, it keeps the old elements, as both sides of a swap must, and is read-only.
    """

    __slots__ = ("_column", "_entity", "_reach", "_source")

    def __init__(self, reach: Reach, column: Column, entity: "Entity | None") -> None:
        self._reach, self._column, self._entity = reach, column, entity
        held, key = reach.held_lists(), 0 if entity is None else entity._born_as
        if column.name not in held:
            held[column.name] = weakref.WeakValueDictionary()
        source = held[column.name].get(key)
        if source is None or source.entity != entity:  # after a rollback, another entity may have the same bits
            source = held[column.name][key] = _Source(reach, entity)
        self._source: _Source = source

    def _target(self) -> tuple[CData, tuple[int]]:
        return self._reach.ref(self._column.name), (0 if self._entity is None else self._entity._bits,)

    def __len__(self) -> int:
        if self._source.old is not None:
            return len(self._source.old)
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
        if self._source.old is not None:
            return self._source.old[first : None if count is None else first + count]
        with self._reach.using(column.component):
            raw = np.empty(len(self) if count is None else count, column.dtype)
            status = lib.tw_ref_read_list(*self._target(), first, len(raw), pointer(raw), raw.itemsize)
            self._reach.check(status, column.component)
            return from_column(self._reach.core, column, raw)

    def _splice(self, at: int, removed: int, elements: Any) -> None:
        column, core = self._column, self._reach.core
        if self._source.old is not None:
            raise InvalidError(
                f"this list was taken from {column.label} before that was assigned, so a change to it would be lost; "
                "take the list again, or change its .tolist()"
            )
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

    append = push

    def extend(self, values: Any) -> None:
        self._splice(_LIST_END, 0, values)

    def __iadd__(self, values: Any) -> "List":
        self.extend(values)
        return self

    def insert(self, index: int, value: Any) -> None:
        self._splice(self._place(index, past_the_end=True), 0, [value])

    def remove(self, value: Any = _NO_VALUE, /, *, index: int | None = None) -> Any:
        """Takes out the first element equal to `value`, as Python does. With `index=`, it is `pop`, as in C and Lua."""
        if (value is _NO_VALUE) == (index is None):
            raise WrongTypeError(f"remove on {self._column.label} takes either a value or index=")
        if index is not None:
            return self.pop(index)
        with self._reach.using(self._column.component, to_write=True):
            places = [] if is_sequence(value) else self._matches(value).tolist()
            if not places:
                raise InvalidError(f"this list of {self._column.label} has no {value!r}; for a place, use index=")
            del self[places[0]]
            return None

    def pop(self, index: int = -1) -> Any:
        with self._reach.using(self._column.component, to_write=True):
            value = self[self._place(index)]
            del self[index]
            return value

    def assign(self, values: Any) -> None:
        """Replaces all of its elements, and stays live."""
        self._splice(0, _LIST_END, values)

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


@contextmanager
def assigning(reach: Reach, column: Column, where: Iterable[int] | TableSchema) -> Iterator[None]:
    """Goes around an assignment to the lists of some handles, or of a table. Lists that are held keep what they had."""
    held, kept = reach.held_lists().get(column.name, {}), []
    for key in list(held) if isinstance(where, TableSchema) or not held else map(int, where):
        source = held.get(key)
        if source is None:
            continue
        try:
            if not isinstance(where, TableSchema) or source.entity._table.id == where.id:
                kept.append((key, source, List(source.reach, column, source.entity)._elements()))
        except (NotFoundError, StaleError):  # it has no list to keep
            continue
    yield
    for key, source, elements in kept:
        source.old = elements
        held.pop(key, None)


def assign_field(reach: Reach, column: Column, entity: "Entity | None", values: Any) -> None:
    """`e.path.steps = values`, or the same for a resource."""
    key = 0 if entity is None else entity._born_as
    source = reach.held_lists().get(column.name, {}).get(key)
    if isinstance(values, List) and values._source is source and values._entity == entity:
        return  # the end of `e.path.steps += ...`
    with assigning(reach, column, [key]):
        List(reach, column, entity).assign(values)
