"""Searching a grid from one place at a time, and moving its points."""

from contextlib import ExitStack
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import number
from ._c import CData, string, text, whole_number
from ._call import Call, CallReach
from ._core import Core
from ._native import ffi, lib
from ._schema import c_name
from ._values import to_numbers
from .errors import AccessError, InvalidError, StateError

Origin: TypeAlias = int | ArrayLike  # a row of the grid's table, or a number for each axis
_FEW = 64


class Neighbour(NamedTuple):
    """A point that was found. The offsets lead to it, the short way; `dz` is 0 in 2D."""

    row: int
    distance2: float
    dx: float
    dy: float
    dz: float


def _neighbour(found: CData) -> Neighbour:
    return Neighbour(found.row, found.distance2, found.dx, found.dy, found.dz)


def about(call: Call, name: str) -> CData:
    """The tw_grid_info, for the rest of the call."""
    info = lib.tw_grid_about(call._open(), text(name))
    call._check()
    return info


def by_axis(label: str, value: ArrayLike, info: CData) -> list[float]:
    if np.shape(value) != (info.dims,):
        raise InvalidError(f"{label} must be {info.dims} numbers, one for each axis")
    return list(to_numbers(label, np.dtype(np.float64), value, info.dims).tolist())


def count_of(k: int | None) -> int:
    return 0 if k is None else whole_number("`k`", k, 1, 2**31 - 1)


class Grid:
    """A grid, which serves in the systems that name it in `reads` or `writes`, and in rules.

    A search from a row, or in a rule from an entity, does not find that one. It finds only the points in a layer of
    `mask`, whose offsets are within `box`, and that are among the `k` nearest.
    """

    def __init__(self, core: Core, name: str, call: Call | None = None) -> None:
        """With a `call`, it serves only that one."""
        self._core, self.name, self._only = core, name, call
        self._call: Call
        if call:
            self._lend(call)

    def __repr__(self) -> str:
        return f'<Grid "{self.name}">'

    def _open(self) -> None:
        call = self._only or self._core.call
        if call is None:
            raise StateError(f'the grid "{self.name}" is searched in a rule, a system or w.query')
        if call is not getattr(self, "_call", None):
            self._lend(call)
        self._call._open()

    def _lend(self, call: Call) -> None:
        name = self.name
        self._info = about(call, name)
        named = c_name(name)
        self._writes = bool(lib.tw_batch_may(call._open(), named[0], lib.TW_WRITES))
        self._grid = (lib.tw_write_grid if self._writes else lib.tw_read_grid)(call._open(), text(name))
        call._check()
        self._components = {string(self._info.position[axis]).partition(".")[0] for axis in range(self._info.dims)}
        self._call = call

    def nearest(
        self, origin: Origin, radius: float, *, mask: int | None = None, box: ArrayLike | None = None
    ) -> Neighbour | None:
        """The nearest point within the radius of a row or a place; of equals, the lowest row."""
        return next(iter(self.neighbours(origin, radius, mask=mask, box=box, k=1)), None)

    def count(self, origin: Origin, radius: float, *, mask: int | None = None, box: ArrayLike | None = None) -> int:
        """How many points are within the radius."""
        probe, _kept = self._probe(origin, radius, mask, box, None)
        count: int = lib.tw_grid_count(self._grid, probe)
        self._call._check()
        return count

    def neighbours(
        self,
        origin: Origin,
        radius: float,
        *,
        mask: int | None = None,
        box: ArrayLike | None = None,
        k: int | None = None,
    ) -> list[Neighbour]:
        """The points within the radius, by row; with `k`, by distance."""
        probe, _kept = self._probe(origin, radius, mask, box, k)
        room = _FEW
        while True:
            found = ffi.new("tw_neighbour[]", room)
            count = lib.tw_grid_neighbours(self._grid, probe, room, found)
            self._call._check()
            if count <= room:
                return [_neighbour(found[i]) for i in range(count)]
            room = count

    def move(self, row: int, place: ArrayLike) -> None:
        """Wraps the place and writes it to the row's position. The system has the grid and the position in `writes`."""
        self._open()
        if not self._writes:
            raise AccessError(f"to move the points of {self.name}, list it and its position in the system's `writes`")
        x, y, z = [*by_axis("the place", place, self._info), 0][:3]
        with ExitStack() as stack:
            for component in self._components:
                stack.enter_context(CallReach(self._call).using(component, to_write=True))
            # An assignment to a position gives its column other memory, so ask again.
            self._grid = lib.tw_write_grid(self._call._open(), self._info.name)
            lib.tw_grid_move(self._grid, self._row(row), x, y, z)
            self._call._check()

    def _row(self, row: object) -> int:
        return whole_number("the row", row, 0, self._info.rows - 1)

    def _probe(
        self, origin: Origin, radius: float, mask: int | None, box: ArrayLike | None, k: int | None
    ) -> tuple[CData, CData]:
        """The tw_probe, and what must live as long as it does."""
        self._open()
        radius = number("the radius", np.float64, radius)
        if np.ndim(origin):
            probe = ffi.new("tw_probe *", {"at": by_axis("the place", origin, self._info), "radius": radius})
        else:
            probe = ffi.new("tw_probe *", lib.tw_grid_probe(self._grid, self._row(origin), radius))
        probe.box = kept = ffi.NULL if box is None else ffi.new("double[]", by_axis("`box`", box, self._info))
        probe.k = count_of(k)
        if mask is not None:
            probe.masked, probe.mask = True, whole_number("`mask`", mask, 0, 2**32 - 1)
        return probe, kept
