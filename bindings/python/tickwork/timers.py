"""Timers, which wake entities at later ticks."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._c import CData, pointer, text
from ._core import Core, Part
from ._native import lib
from ._values import to_numbers
from .entity import Entity
from .errors import AccessError, NotFoundError, StateError
from .handles import Entities, Handles, bits_of
from .table import Table, name_of

_DUE_AT_ONCE = 4096


class Timers:
    """A module of timers, with at most one for each entity.

    It serves between ticks and in systems. One table system has it in `writes`, and takes those that are due. Any other
    has it in `emits` to set and cancel, which then takes effect when the tick ends; or in `reads` to look.
    """

    __slots__ = ("_core", "_for_host", "name")

    def __init__(self, core: Core, name: str, for_host: CData) -> None:
        self._core, self.name, self._for_host = core, name, for_host

    def __repr__(self) -> str:
        return f'<Timers "{self.name}">'

    def set(self, entities: Entities, tick: ArrayLike) -> None:
        """Sets or replaces their timers, for one tick that has not begun or one for each."""
        bits = bits_of(self._core, entities)
        ticks = to_numbers("the tick", np.int64, tick, len(bits))
        arguments = len(bits), pointer(bits, "tw_entity *"), pointer(ticks, "int64_t *")
        self._change(lib.tw_timers_set_many, lib.tw_batch_set_timer_many, arguments)

    def cancel(self, entities: Entities) -> None:
        """An entity with no timer is ignored."""
        bits = bits_of(self._core, entities)
        arguments = len(bits), pointer(bits, "tw_entity *")
        self._change(lib.tw_timers_cancel_many, lib.tw_batch_cancel_timer_many, arguments)

    def due(self) -> Handles:
        """Takes out the timers whose tick has come, and gives their entities: by tick, and then as they were set."""
        core, parts = self._core, []
        with core:
            if core.batch is None:
                raise StateError(f'only a system that writes the timers "{self.name}" can take those that are due')
            timers, count = lib.tw_write_timers(core.batch, text(self.name)), _DUE_AT_ONCE
            while count == _DUE_AT_ONCE:
                part = np.empty(_DUE_AT_ONCE, np.uint64)
                count = lib.tw_timers_due_many(timers, len(part), pointer(part, "tw_entity *"))
                parts.append(part[:count])
            core.check_batch()
        return Handles(core, np.concatenate(parts))

    def when(self, entities: Entities) -> Any:
        """The tick of an entity's timer, or None; in an array, -1."""
        bits = bits_of(self._core, entities)
        ticks = np.empty(len(bits), np.int64)
        with self._core:
            lib.tw_timers_when_many(
                self._to_read(), len(bits), pointer(bits, "tw_entity *"), pointer(ticks, "int64_t *")
            )
        if isinstance(entities, Entity):
            return None if ticks[0] < 0 else ticks.item()
        return ticks

    def count(self) -> int:
        """How many timers are set."""
        with self._core:
            return int(lib.tw_timers_count(self._to_read()))

    def _to_read(self) -> CData:
        if self._core.batch is None:
            return self._for_host
        timers = lib.tw_read_timers(self._core.batch, text(self.name))
        self._core.check_batch()
        return timers

    def _change(self, at_once: Any, by_request: Any, arguments: tuple[Any, ...]) -> None:
        core, name = self._core, text(self.name)
        with core:
            b = core.batch
            if b is None:
                core.check(at_once(self._for_host, *arguments))
                return
            if lib.tw_batch_may(b, lib.tw_name_of(name), lib.TW_WRITES):
                at_once(lib.tw_write_timers(b, name), *arguments)
            elif lib.tw_batch_may(b, lib.tw_name_of(name), lib.TW_EMITS):
                by_request(b, name, *arguments)
            else:
                raise AccessError(f'to change the timers "{self.name}", list them in the system\'s `writes` or `emits`')
            core.check_batch()


class WorldTimers(Part):
    def timers(self, name: str, *, table: Table | str | None = None) -> Timers:
        """Defines a module of timers for the entities of `table`; or without that, finds one."""
        with self._core.between_ticks() as w:
            if table is not None:
                self._core.define(lib.tw_define_timers, "tw_timers_desc", name=name, table=name_of(table))
            timers = lib.tw_find_timers(w, text(name))
            if not timers:
                error = self._core.take_error()
                if isinstance(error, AccessError):
                    raise NotFoundError(f'there are no timers "{name}"; give a `table` to define them')
                raise error
        return Timers(self._core, name, timers)
