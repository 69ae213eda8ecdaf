"""Groups: the rows of a table that share the value of one field."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._c import Array, CData, pointer, string, text
from ._inputs import as_array
from ._native import ffi, lib
from ._schema import dtype_of
from ._values import convert, from_column, to_column, to_numbers
from .entity import Entity
from .errors import AccessError, InvalidError, NotFoundError, OutOfMemoryError, WrongTypeError
from .handles import Entities, Handles, bits_of
from .randomness import WorldRandomness
from .table import Table, name_of

_TYPES = {dtype_of(each): each for each in range(lib.TW_I8, lib.TW_BOOL + 1)}


class Groups:
    """A module of groups. It serves between ticks, and in the systems that name it in `reads` or `writes`.

    A group is named by its value of the field. Given an array of them, such as the field's own column, a call gives an
    array. `values` has a number or bool for each row of the table.
    """

    __slots__ = ("_by", "_core", "_for_host", "_world", "_writer", "name")

    def __init__(self, world: WorldRandomness, name: str, for_host: CData) -> None:
        self._world, self._core, self.name, self._for_host = world, world._core, name, for_host
        self._writer: tuple[CData, CData] = None, None  # a call's batch, and the groups that it was lent
        with self._module() as groups:
            self._by = self._core.schema.field(string(lib.tw_groups_about(groups).by))

    def __repr__(self) -> str:
        return f'<Groups "{self.name}" by {self._by.name}>'

    def list(self) -> Any:
        """The groups that have members, in the order of their first members."""
        with self._module() as groups:
            keys = np.empty(lib.tw_groups_list(groups, 0, ffi.NULL), self._by.dtype)
            lib.tw_groups_list(groups, len(keys), pointer(keys))
        return from_column(self._core, self._by, keys)

    def members(self, group: Any, other_than: Entity | None = None) -> Handles:
        """Those of one group other than that entity, in row order."""
        keys, single = self._keys(group)
        if not single:
            raise WrongTypeError("members takes one group, not several")
        with self._module() as groups:
            key = int(keys[0]) % 2**64
            members = np.empty(lib.tw_groups_count(groups, key), np.uint64)
            lib.tw_groups_members(groups, key, len(members), pointer(members, "tw_entity *"))
        return Handles(self._core, members if other_than is None else members[members != other_than._bits])

    def count(self, group: Any, where: ArrayLike | None = None) -> Any:
        """How many members there are; or with a bool for each row of the table, for how many that is true."""
        if where is not None:
            if as_array("`where`", where).dtype != bool:
                raise WrongTypeError("count takes an array of bools; for numbers, use sum")
            return self.sum(group, where)
        keys, single = self._keys(group)
        counts = self._counts(keys)
        return counts.item() if single else counts

    def sum(self, group: Any, values: ArrayLike) -> Any:
        """Of the members' values: exact for integers, and as float64 for floats."""
        return self._reduce(lib.tw_groups_sum_many, group, values, 0)

    def min(self, group: Any, values: ArrayLike, default: float | None = None) -> Any:
        """An empty group gives `default`. Without that, one group gives None, and an array is refused."""
        return self._reduce(lib.tw_groups_min_many, group, values, default)

    def max(self, group: Any, values: ArrayLike, default: float | None = None) -> Any:
        """As `min`."""
        return self._reduce(lib.tw_groups_max_many, group, values, default)

    def pick(self, group: Any, other_than: Entity | Handles | None = None) -> Any:
        """A random member other than that entity, or None; in an array, a null. Each call draws anew."""
        keys, single = self._keys(group)
        others = None if other_than is None else bits_of(self._core, other_than, "`other_than`")
        if others is not None and len(others) != len(keys):
            raise InvalidError(f"`other_than` has {len(others)} entities for {len(keys)} groups; give one for each")
        picked = np.empty(len(keys), np.uint64)
        with self._module() as groups:
            bits = (self._randoms(len(keys), other_than, single) * 2.0**64).astype(np.uint64)
            left_out = ffi.NULL if others is None else pointer(others, "tw_entity *")
            out = pointer(picked, "tw_entity *")
            lib.tw_groups_pick_many(groups, len(keys), pointer(keys), left_out, pointer(bits, "uint64_t *"), out)
        found = Handles(self._core, picked)
        return found[0] if single else found

    def move(self, entities: Entities, group: Any) -> None:
        """Sets their field, to one group or to one for each. The next call sees that."""
        core, movers = self._core, bits_of(self._core, entities)
        keys = to_column(core, self._by, group, len(movers)).copy()  # it may be the very column that changes
        with core:
            groups = self._for_host
            if core.batch is not None:
                if self._writer[0] is not core.batch:
                    self._writer = core.batch, lib.tw_write_groups(core.batch, text(self.name))
                groups = self._writer[1]
            status = lib.tw_groups_move_many(groups, len(movers), pointer(movers, "tw_entity *"), pointer(keys))
            if core.batch is None:
                core.check(status)
            else:
                core.check_batch()

    @contextmanager
    def _module(self) -> Iterator[CData]:
        """The tw_groups* for this moment: the host's, or the running system's under its declaration."""
        core = self._core
        with core:
            if core.batch is None:
                if not lib.tw_groups_about(self._for_host):
                    core.raise_error()
                yield self._for_host
            else:
                groups = lib.tw_read_groups(core.batch, text(self.name))
                core.check_batch()
                yield groups

    def _keys(self, group: Any) -> tuple[Array, bool]:
        """As the field stores them, and whether there was just one."""
        keys = convert(self._core, self._by, group)
        if keys.ndim > 1:
            raise InvalidError(f"the groups have one dimension, not the shape {keys.shape}")
        return np.ascontiguousarray(keys), keys.ndim == 0

    def _counts(self, keys: Array) -> Array:
        counts = np.empty(len(keys), np.int64)
        with self._module() as groups:
            lib.tw_groups_count_many(groups, len(keys), pointer(keys), pointer(counts, "int64_t *"))
        return counts

    def _reduce(self, function: Any, group: Any, values: ArrayLike, default: float | None) -> Any:
        (keys, single), array = self._keys(group), as_array("the values", values)
        if array.dtype not in _TYPES:
            raise WrongTypeError(f"the values must be an array of numbers or bools, not {array.dtype}")
        dtype = np.dtype(np.float64 if array.dtype.kind == "f" else np.int64)
        out = to_numbers("`default`", dtype, default or 0, len(keys)).copy()
        with self._module() as groups:
            rows = lib.tw_groups_about(groups).rows
            if array.shape != (rows,):
                raise InvalidError(f"the values have the shape {array.shape}; give one for each of the {rows} rows")
            if default is None and not (counts := self._counts(keys)).all():
                if single:
                    return None
                raise InvalidError(f"the group at index {counts.argmin()} has no members; give a `default`")
            array = np.require(array, None, ["C", "A"])
            status = function(groups, len(keys), pointer(keys), _TYPES[array.dtype], pointer(array), pointer(out))
        if status == lib.TW_ERR_LIMIT:
            raise InvalidError(f'groups "{self.name}": a result does not fit an int64; use floats')
        if status:
            raise OutOfMemoryError(f'groups "{self.name}": out of memory')
        return out.item() if single else out

    def _randoms(self, count: int, who: Entity | Handles | None, single: bool) -> Array:
        call = self._core.call
        if call is None:
            return self._world.randoms(count)
        if single and not isinstance(who, Handles):
            drawing = call._single_drawing(0 if who is None else who, None)
            return np.array([lib.tw_random_f64(drawing.stream, drawing.address()[0], drawing.draw)])
        return call.randoms(keys=np.arange(1, count + 1) if who is None else who)


class WorldGroups(WorldRandomness):
    def groups(self, name: str, *, table: Table | str | None = None, by: str | None = None) -> Groups:
        """Defines the groups of the rows of `table` that share the field `by`; or without those, finds them."""
        with self._core.between_ticks() as w:
            if table is not None or by is not None:
                rows = None if table is None else name_of(table)
                self._core.define(lib.tw_define_groups, "tw_groups_desc", name=name, table=rows, by=by)
            groups = lib.tw_find_groups(w, text(name))
            if not groups:
                error = self._core.take_error()
                if isinstance(error, AccessError):
                    raise NotFoundError(f'there are no groups "{name}"; give a `table` and `by` to define them')
                raise error
            return Groups(self, name, groups)
