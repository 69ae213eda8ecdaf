"""Finding rows by a condition that is given at run time."""

from typing import Any

import numpy as np

from ._c import Array, CData, descriptor, pointer
from ._core import Core, Part
from ._native import ffi, lib
from .errors import WrongTypeError
from .handles import Handles
from .table import Table, name_of


def _describe(where: str, members: dict[str, Any]) -> tuple[CData, Any]:
    if not isinstance(where, str):
        raise WrongTypeError(f'a condition is a string, such as "life.age > 2", and not {type(where).__name__}')
    if not isinstance(members["table"], str | None):
        raise WrongTypeError(f"a table is a Table or its name, and not {type(members['table']).__name__}")
    return descriptor("tw_condition_desc", where=where, **members)


def find_bits(core: Core, w: CData, room: int, where: str, **members: Any) -> Array:
    """`room` is at least the number found, and `members` are those of tw_condition_desc."""
    desc, _strings = _describe(where, members)
    bits, count = np.empty(room, np.uint64), ffi.new("int64_t *")
    core.check(lib.tw_find(w, desc, room, pointer(bits, "tw_entity *"), count))
    found: Array = bits[: count[0]].copy()
    return found


def match_rows(core: Core, w: CData, rows: range, where: str, **members: Any) -> Array:
    desc, _strings = _describe(where, members)
    mask, condition = np.empty(len(rows), bool), ffi.new("tw_condition **")
    try:
        core.check(lib.tw_condition_new(w, desc, condition))
        core.check(lib.tw_condition_test(condition[0], rows.start, len(rows), pointer(mask, "bool *")))
    finally:
        lib.tw_condition_free(condition[0])
    return mask


class WorldFind(Part):
    def find(self, where: str, table: Table | str | None = None) -> Handles:
        """The entities that meet a condition, such as "hungry and faction.id == 2 and wood in bag.items".

        Without a table, it searches each that lists any of the components that the condition asks of an entity.
        """
        with self._core.between_ticks() as w:
            room, index = 0, 0
            while info := lib.tw_table_at(w, index):
                room, index = room + (info.rows if info.policy == lib.TW_RECYCLE else 0), index + 1
            name = None if table is None else name_of(table)
            return Handles(self._core, find_bits(self._core, w, room, where, table=name))

    def matches(self, where: str, table: Table | str) -> Array:
        """Whether each row of a table or a log meets a condition: a mask for its columns."""
        with self._core.between_ticks() as w:
            schema = self._core.schema.table(name_of(table))
            info = lib.tw_table_about(w, schema.handle)
            return match_rows(self._core, w, range(info.first_row, info.rows), where, table=schema.name)
