"""One call of a Python system: its clock, and the columns that it borrows."""

import itertools
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ._arrays import read_only
from ._c import CData, copy_of, text
from ._core import Core
from ._fields import Dotted
from ._loans import Borrower, Grant, Loan, Seal, array_at
from ._native import lib
from ._reach import Reach
from ._schema import Column, TableSchema, c_name
from ._values import first_of, from_lists, to_assignable, to_lists
from .errors import AccessError, InvalidError, NotFoundError, StateError, UnsupportedError, error_for
from .lists import Lists, Packed
from .live_list import List, assign_field, assigning

_LISTS = {
    lib.TW_READS: "reads",
    lib.TW_LOOKS_UP: "looks_up",
    lib.TW_ADDS: "adds",
    lib.TW_CLAIMS: "claims",
    lib.TW_EMITS: "emits",
    lib.TW_SPAWNS: "spawns",
}


class Call(Dotted):
    def __init__(self, core: Core, system: Borrower, batch: CData) -> None:
        vars(self).update(
            _core=core,
            _system=system,
            _batch=batch,
            _thread=threading.get_ident(),
            _count=batch.count,
            _table_id=batch.table.id,
            _loans={},
            _lists={},
            _held_lists={},
            _refs={},
            _seals=[],
            _draws=itertools.count(),
            _draws_of_key={},
            _generator=None,
        )

    _system: Borrower
    _batch: CData | None
    _thread: int
    _count: int
    _table_id: int
    _loans: dict[tuple[int, str], Loan]
    _lists: dict[tuple[int, str], Lists]  # copies that are up to date
    _held_lists: dict[str, Any]
    _refs: dict[str, CData]
    _seals: list[Seal]  # over the old values of columns that it has assigned
    _draws: Iterator[int]  # numbers the calls of `randoms` without a `draw`
    _draws_of_key: dict[int, int]  # how many single values each key has had without one
    _generator: "np.random.Generator | None"  # behind `rng`, once that is used

    def _open(self) -> CData:
        if self._batch is None:
            raise StateError(f'the argument of system "{self._system.name}" was kept past its call')
        if self._thread != threading.get_ident():
            raise StateError(f'the argument of system "{self._system.name}" works only on the thread that called it')
        return self._batch

    def _check(self) -> None:
        self._core.check_batch()

    def _own_table(self, what: str) -> TableSchema:
        table = self._open().table.id
        if not table:
            raise InvalidError(f'system "{self._system.name}" runs on no table, so {what}; give it `tables`')
        return self._core.schema.table(table)

    def _declared(self, name: str, access: int) -> tuple[CData, CData]:
        """The tw_name, and its text."""
        named = c_name(name)
        if not lib.tw_batch_may(self._open(), named[0], access):
            raise AccessError(f'system "{self._system.name}" uses {name}, which is not in its `{_LISTS[access]}`')
        return named

    @property
    def count(self) -> int:
        """The rows of its table; of a log, those that it has not yet seen."""
        return self._count

    @property
    def table(self) -> str | None:
        """The name of the table that this call is for."""
        table = self._open().table.id
        return self._core.schema.table(table).name if table else None

    @property
    def tick(self) -> int:
        return int(self._open().tick)

    @property
    def time(self) -> float:
        """When this tick starts, in seconds."""
        return float(self._open().time)

    @property
    def dt(self) -> float:
        """Seconds from one call to the next."""
        return float(self._open().dt64)

    def _table_behind(self, prefix: str, column: Column) -> TableSchema:
        """As the engine chooses: the one that is named, or the call's own, or the only one with the component."""
        schema = self._core.schema
        if prefix:
            return schema.table(prefix)
        having = [table for table in schema.tables() if schema.lists(table, column.component)]
        own = [table for table in having if table.id == self._open().table.id]
        if len(own or having) == 1:
            return (own or having)[0]
        if having:
            raise InvalidError(
                f'several tables have {column.name}; declare and use it as "{having[0].name}:{column.name}"'
            )
        raise NotFoundError(f"no table has {column.name}")

    def _resolve(self, name: str) -> Grant:
        text(name)
        prefix, _, rest = name.rpartition(":")
        column = self._core.schema.field(rest)
        table = self._table_behind(prefix, column)
        column = table.by_name.get(column.name, column)
        spellings = [f"{prefix}:{column.name}"] if prefix else [column.name, f"{table.name}:{column.name}"]
        if prefix and table.id == self._open().table.id:
            spellings.append(column.name)
        granted = [
            Grant(table, column, access, named)
            for access in (lib.TW_WRITES, lib.TW_READS, lib.TW_LOOKS_UP)
            for named in map(c_name, spellings)
            if lib.tw_batch_may(self._batch, named[0], access)
        ]
        if not granted:
            raise AccessError(f'system "{self._system.name}" uses {name}, which is not in its `reads` or `writes`')
        first, last = granted[0], granted[-1]
        if prefix and table.id == self._table_id and last.looked_up and not first.looked_up:
            last.overlaps = not self._system.is_inspector and self._is_split(table)
        return last if last.overlaps else first

    def _is_split(self, table: TableSchema) -> bool:
        """Whether no call sees all of it."""
        return not self._system.is_query and bool(lib.tw_table_about(self._core.world, table.handle).split)

    def _grant(self, name: str) -> Grant:
        self._open()
        key = (self._table_id, name)
        grants = self._system.grants
        return grants.get(key) or grants.setdefault(key, self._resolve(name))

    def _rows_behind(self, grant: Grant) -> int:
        own = grant.table.id == self._table_id and not grant.looked_up
        return self._count if own else int(lib.tw_lookup_count(self._batch, text(grant.table.name)))

    def _lend(self, grant: Grant) -> None:
        if lib.tw_py_lend(self._batch, grant.terms):
            self._check()

    def _borrow(self, grant: Grant) -> Loan:
        self._lend(grant)
        loan = self._loans[grant.key] = Loan(self._core, self._system, grant, self._rows_behind(grant))
        return loan

    def __getitem__(self, name: str) -> Any:
        """A column by its declared name, such as "food:pos.x" or "has(shield)". Of a resource, its one value."""
        grant = self._grant(name)
        if grant.column.is_list:
            return self._read_lists(grant)
        if grant.overlaps:
            self._flush()
            self._lend(grant)
            return Loan(self._core, self._system, grant, self._rows_behind(grant)).value
        value = (self._loans.get(grant.key) or self._borrow(grant)).value
        return first_of(value) if grant.of_resource else value

    def __setitem__(self, name: str, value: Any) -> None:
        grant = self._grant(name)
        if not grant.writeable:
            raise read_only(self._system.name, grant.column)
        if grant.column.is_list:
            self._write_lists(grant, value)
            return
        loan = self._loans.get(grant.key)
        if loan and value is loan.value:  # the end of `c.pos.x += ...`
            return
        count = self._rows_behind(grant)
        checked = to_assignable(self._core, grant.column, value, count)
        if loan:
            if seal := loan.end_before_assignment():
                self._seals.append(seal)
            del self._loans[grant.key]
        self._lend(grant)
        array_at(grant.terms.values, grant.column, count)[...] = checked

    def _check_lists(self, grant: Grant) -> None:
        if grant.table.id != self._table_id and self._is_split(grant.table):
            raise UnsupportedError(
                f'system "{self._system.name}" uses all the lists of {grant.column.label}, which is split into '
                "regions; run on those rows instead"
            )

    def _read_lists(self, grant: Grant) -> List | Lists:
        column = grant.column
        if grant.of_resource:
            return List(CallReach(self), column, None)
        if grant.key not in self._lists:
            self._check_lists(grant)
            lists = lib.tw_batch_lists(self._batch, grant.terms.name.text, grant.terms.access)
            self._check()
            offsets = copy_of(lists.offsets, np.int64, self._rows_behind(grant) + 1)
            packed = Packed(offsets, copy_of(lists.elements, column.dtype, int(offsets[-1])))
            self._lists[grant.key] = from_lists(self._core, column, packed)
        return self._lists[grant.key]

    def _write_lists(self, grant: Grant, value: Any) -> None:
        if grant.of_resource:
            assign_field(CallReach(self), grant.column, None, value)
            return
        self._check_lists(grant)
        packed = to_lists(self._core, grant.column, value, self._rows_behind(grant))
        reach = CallReach(self)
        with reach.using(grant.column.component, to_write=True), assigning(reach, grant.column, grant.table):
            lib.tw_batch_set_lists(self._batch, grant.terms.name.text, packed.lists)
            self._check()

    def _flush(self) -> None:
        """Before the engine reads a column that this call may have written."""
        for loan in self._loans.values():
            loan.flush()

    __iter__ = None


class CallReach(Reach):
    """How refs get at the world from one call. `prefix` is "table:", or empty."""

    __slots__ = ("_call", "_prefix")

    def __init__(self, call: Call, prefix: str = "") -> None:
        super().__init__(call._core)
        self._call, self._prefix = call, prefix

    @contextmanager
    def using(self, component: str, *, to_write: bool = False) -> Iterator[None]:
        """A column that is lent as a copy is kept in step with what the ref reads and writes."""
        call = self._call
        call._open()
        shared = [(key, loan) for key, loan in call._loans.items() if loan.column.component == component]
        for key, loan in shared:
            if loan.give_way():
                del call._loans[key]
        try:
            yield
        finally:
            if to_write:
                call._lists.clear()
                for _, loan in shared:
                    loan.refresh()

    def held_lists(self) -> dict[str, Any]:
        return self._call._held_lists

    def ref(self, fields: str) -> CData:
        name, refs = self._prefix + fields, self._call._refs
        if name not in refs:
            ref = lib.tw_batch_ref(self._call._open(), text(name))
            self._call._check()
            refs[name] = ref
        return refs[name]

    def check(self, status: int, component: str) -> None:
        self._call._check()
        if status:  # the engine leaves no message for what does not fail the tick
            cause = f"is dead, has no {component}, or has no row until the commit"
            raise error_for(status, f'system "{self._call._system.name}" used an entity that {cause}; ask `has` first')
