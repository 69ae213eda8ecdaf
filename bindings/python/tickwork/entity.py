"""One entity, between ticks."""

from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np

from ._c import pointer
from ._core import Core
from ._fields import Dotted
from ._native import ffi, lib
from ._reach import Reach
from ._schema import TableSchema
from ._values import to_column
from .errors import StaleError, WrongTypeError
from .handles import Weak, cause_of_death, describe
from .live_list import assign_field
from .refs import Ref

_WITHOUT_TABLE = 2**52 - 1  # the bits of a handle that a reload keeps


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
        core.has_entities = True

    def _belong_to(self, core: Core, bits: int) -> None:
        """After a reload, in which its table may have got another number. Zero is for one that is gone for good."""
        born_as = self._born_as
        Entity.__init__(self, core, bits)
        object.__setattr__(self, "_born_as", bits or born_as)

    @property
    def _bits(self) -> int:
        return self._weak.handle()

    @property
    def _table(self) -> TableSchema:
        with self._core as w:
            table = lib.tw_current_table(w, (self._bits,), ffi.NULL).id
            # One that a system has just spawned has no row until the commit.
            return self._core.schema.table(table or lib.tw_table_of(self._handle()).id)

    @property
    def table(self) -> str:
        """The name of the table that it lives in now."""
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
            raise StaleError(
                f"the entity {describe(self._core, self._born_as)} {why}{cause_of_death(self._core, self._bits)}"
            )
        return (self._bits,)

    def __getitem__(self, name: str) -> Any:
        core = self._core
        with core.between_ticks() as w:
            handle, column = self._handle(), core.schema.field(name)
            if column.field is None:
                return bool(lib.tw_has(w, handle, core.schema.layout(column.component)))
            return Ref(Reach(core), column.component)._get(column, self, np.array(handle, np.uint64))

    def __setitem__(self, name: str, value: Any) -> None:
        core = self._core
        with core.between_ticks() as w:
            handle, column = self._handle(), self._table.column(name)
            if column.is_list:
                assign_field(Reach(core), column, self, value)
                return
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
            Ref(Reach(self._core), name).attach(self, value)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Entity):
            return NotImplemented
        return self is other or (self._core is other._core and self._bits == other._bits != 0)

    def __hash__(self) -> int:
        return hash(self._born_as & _WITHOUT_TABLE)

    def __repr__(self) -> str:
        dead = self._core.world is None or not self.alive()
        return f"<Entity {describe(self._core, self._born_as)}{', dead' if dead else ''}>"

    def __reduce__(self) -> NoReturn:
        raise WrongTypeError("an entity belongs to one world and cannot be pickled; pickle a snapshot")
