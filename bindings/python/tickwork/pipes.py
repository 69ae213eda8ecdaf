"""Pipe networks. Amounts are integers, of which `Pipes.unit` make 1."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import Bits, one, pairs
from ._c import copy_of, pointer, string, text
from ._core import Core, Part
from ._native import ffi, lib
from ._texts import texts_of, to_symbols
from ._values import to_numbers
from .entity import Entity
from .errors import AccessError, FailedError, InvalidError, NotFoundError, StateError, WrongTypeError, error_for
from .handles import Handles, bits_of
from .table import Table, name_of

Amounts = NDArray[np.int32]
DEFAULT_SIZE: int = 100 * lib.TW_PIPE_UNIT


class Box(NamedTuple):
    amount: int
    capacity: int
    height: int
    base: int
    fluid: str | None


class Link(NamedTuple):
    source: Entity
    target: Entity
    flow: int
    """In the last update; negative from `target` to `source`."""
    rate: int
    one_way: bool
    off: bool


class Spills(NamedTuple):
    """The boxes that went with something in them since the last update, and the total that was ever spilled."""

    box: Handles
    fluid: NDArray[np.object_]
    amount: Amounts
    total: int


def _amounts(label: str, value: ArrayLike, count: int, least: int = 0, most: int = lib.TW_MAX_PIPE_AMOUNT) -> Amounts:
    amounts: Amounts = to_numbers(label, np.dtype(np.int32), value, count)
    outside = (amounts < least) | (amounts > most)
    if outside.any():
        raise InvalidError(f"{label} is {amounts[outside.argmax()]}; give {least} to {most}")
    return amounts


def _flags(label: str, value: ArrayLike, count: int) -> NDArray[np.bool_]:
    return to_numbers(label, np.dtype(np.bool_), value, count)


def _arrays(*arguments: Any) -> list[Any]:
    """The arguments with a pointer in place of each array."""
    ctypes = {"u": "tw_entity *", "i": "int32_t *", "b": "bool *"}
    return [pointer(each, ctypes[each.dtype.kind]) if isinstance(each, np.ndarray) else each for each in arguments]


def _one_or_all(results: NDArray[Any], *entities: Entity | Handles) -> Any:
    return results.item() if all(isinstance(each, Entity) for each in entities) else results


def _fluid_name(fluid: str | None) -> str:
    if fluid is not None and not isinstance(fluid, str):
        raise WrongTypeError(f"the fluid must be one name, not {type(fluid).__name__}")
    return fluid or ""


class Pipes:
    """A module of pipes. It serves between ticks, and in the systems that name it in `reads` or `writes`.

    A box is named by its entity. Given handles, a call takes a number for all of them or an array with one for each. A
    bad value or a missing box is refused before anything changes. Unless a call is all or none, it then works in order,
    and what came before a refusal stands.
    """

    __slots__ = ("_core", "_for_host", "name")
    unit: int = lib.TW_PIPE_UNIT

    def __init__(self, core: Core, name: str, for_host: Any) -> None:
        self._core, self.name, self._for_host = core, name, for_host

    def __repr__(self) -> str:
        return f'<Pipes "{self.name}">'

    def add(
        self,
        entity: Entity | Handles,
        *,
        capacity: ArrayLike = DEFAULT_SIZE,
        height: ArrayLike = DEFAULT_SIZE,
        base: ArrayLike = 0,
        amount: ArrayLike = 0,
        fluid: str | None = None,
    ) -> None:
        """Gives each entity a box, all or none. Its pressure is base + height * amount / capacity."""
        entities = bits_of(self._core, entity)
        count = len(entities)
        capacities, amounts = _amounts("`capacity`", capacity, count, 1), _amounts("`amount`", amount, count)
        heights, bases = (
            _amounts("`height`", height, count, 1),
            _amounts("`base`", base, count, -lib.TW_MAX_PIPE_AMOUNT),
        )
        if (amounts > capacities).any():
            raise InvalidError(f"`amount` is over `capacity` at index {(amounts > capacities).argmax()}")
        if not fluid and amounts.any():
            raise InvalidError("a box that starts with an `amount` needs a `fluid`")
        self._change(lib.tw_py_pipes_add, entities, capacities, heights, bases, amounts, self._intern(fluid))

    def remove(self, box: Entity | Handles) -> None:
        """Removes the box as its entity's death would, but at once."""
        self._change(lib.tw_py_pipes_remove, bits_of(self._core, box))

    @overload
    def link(
        self, source: Entity, target: Entity, *, one_way: bool = False, rate: int = 0, off: bool = False
    ) -> bool: ...
    @overload
    def link(
        self,
        source: Entity | Handles,
        target: Entity | Handles,
        *,
        one_way: ArrayLike = False,
        rate: ArrayLike = 0,
        off: ArrayLike = False,
    ) -> Any: ...
    def link(
        self,
        source: Entity | Handles,
        target: Entity | Handles,
        *,
        one_way: ArrayLike = False,
        rate: ArrayLike = 0,
        off: ArrayLike = False,
    ) -> Any:
        """Links boxes; a `rate` makes a pump. The result is false where that would mix two fluids."""
        a, b = pairs(self._core, source, target)
        count = len(a)
        gates = _flags("`one_way`", one_way, count), _amounts("`rate`", rate, count), _flags("`off`", off, count)
        linked = np.zeros(count, np.bool_)
        self._change(lib.tw_py_pipes_link, a, b, *gates, linked)
        return _one_or_all(linked, source, target)

    def unlink(self, a: Entity | Handles, b: Entity | Handles) -> None:
        """Removes links, whose ends may be in either order."""
        self._change(lib.tw_py_pipes_unlink, *pairs(self._core, a, b))

    def switch(self, a: Entity | Handles, b: Entity | Handles, on: ArrayLike) -> None:
        """Switches a pump, or any other link as a valve."""
        ends = pairs(self._core, a, b)
        self._change(lib.tw_py_pipes_switch, *ends, _flags("`on`", on, len(ends[0])))

    @overload
    def put(self, box: Entity, amount: ArrayLike, fluid: str | None = None) -> int: ...
    @overload
    def put(self, box: Handles, amount: ArrayLike, fluid: str | None = None) -> Amounts: ...
    def put(self, box: Entity | Handles, amount: ArrayLike, fluid: str | None = None) -> Any:
        """Puts in as much as fits, and returns how much. The fluid is by default the box's own. All or none."""
        return self._move(lib.tw_py_pipes_put, box, amount, self._intern(fluid))

    @overload
    def take(self, box: Entity, amount: ArrayLike) -> int: ...
    @overload
    def take(self, box: Handles, amount: ArrayLike) -> Amounts: ...
    def take(self, box: Entity | Handles, amount: ArrayLike) -> Any:
        """Takes out as much as there is, and returns how much. All or none."""
        return self._move(lib.tw_py_pipes_take, box, amount)

    def update(self) -> None:
        """Moves the fluid by one step, and forgets the spills."""
        with self._module(writes=True) as pipes:
            self._check(pipes, lib.tw_pipes_update(pipes))

    def read_levels(self) -> Amounts:
        """In a system on the table of boxes, the amount in each of its rows; 0 for one that has no box."""
        with self._module() as pipes:
            b = self._core.batch
            if b is None:
                raise StateError("read_levels is for a system; between ticks, use pipes.amount(handles)")
            levels = np.zeros(b.count, np.int32)
            lib.tw_pipes_read_levels(pipes, b, *_arrays(levels))
            self._check_tick()
        return levels

    @overload
    def amount(self, box: Entity) -> int: ...
    @overload
    def amount(self, box: Handles) -> Amounts: ...
    def amount(self, box: Entity | Handles) -> Any:
        """What each box holds; 0 for an entity that has none."""
        return _one_or_all(self._look(lib.tw_py_pipes_amounts, bits_of(self._core, box)), box)

    @overload
    def flow(self, source: Entity, target: Entity) -> int: ...
    @overload
    def flow(self, source: Handles, target: Entity | Handles) -> Amounts: ...
    @overload
    def flow(self, source: Entity, target: Handles) -> Amounts: ...
    def flow(self, source: Entity | Handles, target: Entity | Handles) -> Any:
        """What went from one to the other in the last update; negative for the other way, and 0 without a link."""
        return _one_or_all(self._look(lib.tw_py_pipes_flows, *pairs(self._core, source, target)), source, target)

    def box(self, entity: Entity) -> Box | None:
        """A copy of the entity's box, or None."""
        with self._module() as pipes:
            box = lib.tw_pipes_box(pipes, one(self._core, "the box", entity))
            if not box.capacity:
                return None
            (fluid,) = texts_of(self._core.world, np.array([box.fluid.id], np.uint64))
            return Box(box.amount, box.capacity, box.height, box.base, fluid or None)

    def links(self, box: Entity) -> list[Link]:
        """The box's links, by rising slot of the other end."""
        core, entity = self._core, one(self._core, "the box", box)
        with self._module() as pipes:
            found = [lib.tw_pipes_link_at(pipes, entity, i) for i in range(lib.tw_pipes_box(pipes, entity).links)]
            ends = [(Entity(core, link.source.bits), Entity(core, link.target.bits)) for link in found]
        return [
            Link(*pair, link.flow, link.rate, link.one_way, link.off) for pair, link in zip(ends, found, strict=True)
        ]

    def held(self, fluid: str | None = None) -> int:
        """The sum over all boxes of one fluid, or of all."""
        with self._module() as pipes:
            return int(lib.tw_pipes_held(pipes, lib.tw_symbol_of(text(_fluid_name(fluid)))))

    def spills(self) -> Spills:
        """What was lost with boxes since the last update."""
        members = {"box": np.uint64, "fluid": np.uint64, "amount": np.int32}
        layout = {
            "names": list(members),
            "formats": list(members.values()),
            "offsets": [ffi.offsetof("tw_pipe_spill", member) for member in members],
            "itemsize": ffi.sizeof("tw_pipe_spill"),
        }
        with self._module() as pipes:
            about = lib.tw_pipes_about(pipes)
            spills = copy_of(about.spills, np.dtype(layout), about.spill_count)  # type: ignore[call-overload]
            boxes, spilled = Handles(self._core, spills["box"].copy()), about.spilled
        return Spills(boxes, texts_of(self._core.world, spills["fluid"]), spills["amount"].copy(), spilled)

    @contextmanager
    def _module(self, writes: bool = False) -> Iterator[Any]:
        """The tw_pipes* for this moment: the host's, or the running system's under its declaration."""
        with self._core:
            b = self._core.batch
            if b is None:
                yield self._for_host
                return
            pipes = (lib.tw_write_pipes if writes else lib.tw_py_look_at_pipes)(b, text(self.name))
            self._check_tick()
            yield pipes

    def _check_tick(self) -> None:
        failure = self._core.batch and lib.tw_batch_failure(self._core.batch)
        if failure:
            raise FailedError(string(failure))

    def _check(self, pipes: Any, status: int, where: str = "") -> None:
        self._check_tick()
        if status != lib.TW_OK:
            kind = lib.TW_ERR_INVALID if status == lib.TW_ERR_MISMATCH else status  # of fluids, and not of a file
            raise error_for(kind, where + string(lib.tw_pipes_error(pipes)))

    def _change(self, function: Any, boxes: Bits, *arguments: Any) -> None:
        at = ffi.new("int64_t *")
        with self._module(writes=True) as pipes:
            status = function(pipes, len(boxes), *_arrays(boxes, *arguments), at)
            self._check(pipes, status, f"at index {at[0]}, " if len(boxes) > 1 else "")

    def _move(self, function: Any, box: Entity | Handles, amount: ArrayLike, *fluid: Any) -> Any:
        boxes = bits_of(self._core, box)
        moved = np.zeros(len(boxes), np.int32)
        self._change(function, boxes, _amounts("the amount", amount, len(boxes), 0, 2**31 - 1), *fluid, moved)
        return _one_or_all(moved, box)

    def _look(self, function: Any, *entities: Bits) -> Amounts:
        results = np.zeros(len(entities[0]), np.int32)
        with self._module() as pipes:
            function(pipes, len(results), *_arrays(*entities, results))
        return results

    def _intern(self, fluid: str | None) -> tuple[int]:
        return (int(to_symbols(self._core, "the fluid", _fluid_name(fluid))),)


class WorldPipes(Part):
    def pipes(self, name: str, *, table: Table | str | None = None) -> Pipes:
        """Defines a module of pipes whose boxes belong to entities of `table`; or without that, finds one."""
        with self._core.between_ticks() as w:
            if table is not None:
                self._core.define(lib.tw_define_pipes, "tw_pipes_desc", name=name, table=name_of(table))
            pipes = lib.tw_find_pipes(w, text(name))
            if not pipes:
                error = self._core.take_error()
                if isinstance(error, AccessError):
                    raise NotFoundError(f'there are no pipes "{name}"; give a `table` to define them')
                raise error
        return Pipes(self._core, name, pipes)
