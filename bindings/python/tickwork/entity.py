"""One entity, between ticks."""

from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np

from ._c import pointer
from ._copies import copied
from ._core import Core
from ._fields import Dotted
from ._native import ffi, lib
from ._schema import Column, TableSchema
from ._values import first_of, from_column, to_column
from .errors import StaleError, WrongTypeError
from .handles import Weak, describe


class Entity(Dotted):
    """A weak reference: it follows its entity from row to row, and raises StaleError once that is dead.

    `e.pos.x` reads and writes a field. `e.hungry = True`, `e.shield = {"hp": 3}` and `e.shield = None` attach and
    detach optional components, and `e["has(shield)"]` asks.
    """

    __slots__ = ("_born_as", "_core", "_weak")
    _born_as: int
    _weak: Weak

    def __init__(self, core: Core, bits: int) -> None:
        object.__setattr__(self, "_core", core)
        object.__setattr__(self, "_born_as", bits)
        object.__setattr__(self, "_weak", Weak(core, bits))

    @property
    def _bits(self) -> int:
        return self._weak.handle()

    @property
    def _table(self) -> TableSchema:
        return self._core.schema.table(lib.tw_table_of((self._born_as,)).id)

    @property
    def table(self) -> str:
        """The name of its table."""
        return self._table.name

    @property
    def bits(self) -> int:
        """Its handle as a number, as in `Handles.bits`. It raises if the entity is dead."""
        return self._handle()[0]

    def alive(self) -> bool:
        with self._core as w:
            batch = self._core.batch
            return bool(lib.tw_batch_alive(batch, (self._bits,)) if batch else lib.tw_alive(w, (self._bits,)))

    def destroy(self) -> None:
        with self._core.between_ticks() as w:
            self._core.check(lib.tw_destroy(w, self._handle()))

    def _handle(self) -> tuple[int]:
        if not self.alive():
            why = "is dead" if self._bits else "is from a future that the world has abandoned"
            raise StaleError(f"the entity {describe(self._core, self._born_as)} {why}")
        return (self._bits,)

    def __getitem__(self, name: str) -> Any:
        core = self._core
        with core.between_ticks() as w:
            handle, column = self._handle(), core.schema.field(name)
            if column.field is None:
                return bool(lib.tw_has(w, handle, core.schema.layout(column.component)))
            raw = np.empty(column.shape(1), column.dtype)
            core.check(lib.tw_get(w, handle, core.schema.layout(name), pointer(raw)))
        return copied(column, first_of(from_column(core, column, raw)))

    def __setitem__(self, name: str, value: Any) -> None:
        core = self._core
        with core.between_ticks() as w:
            handle, column = self._handle(), self._table.column(name)
            raw = to_column(core, column, value, 1)
            if column.field is not None:
                core.check(lib.tw_set(w, handle, core.schema.layout(name), pointer(raw)))
            elif raw[0]:
                core.check(lib.tw_attach(w, handle, core.schema.layout(column.component), ffi.NULL))
            else:
                core.check(lib.tw_detach(w, handle, core.schema.layout(column.component)))

    def _assign_component(self, name: str, field: str, value: Any) -> None:
        if value is None or isinstance(value, bool):
            self[f"has({name})"] = bool(value)
            return
        if not isinstance(value, Mapping):
            raise WrongTypeError(f'{name} is a component; assign to {name}.{field}, or give {{"{field}": ...}}')
        with self._core.between_ticks():
            self._handle()
            columns: dict[Column, Any] = {self._table.column(f"{name}.{key}"): each for key, each in value.items()}
            for column, each in columns.items():
                to_column(self._core, column, each, 1)
            if name in self._table.presences:
                self[f"has({name})"] = True
            for column, each in columns.items():
                self[column.name] = each

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Entity):
            return NotImplemented
        return self is other or (self._core is other._core and self._bits == other._bits != 0)

    def __hash__(self) -> int:
        return hash(self._born_as)

    def __repr__(self) -> str:
        dead = self._core.world is None or not self.alive()
        return f"<Entity {describe(self._core, self._born_as)}{', dead' if dead else ''}>"

    def __reduce__(self) -> NoReturn:
        raise WrongTypeError("an entity belongs to one world and cannot be pickled; pickle a snapshot")
