"""Splitting a world into regions."""

from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import number
from ._c import Names, names
from ._call import Call
from ._core import Part
from ._native import ffi, lib
from .errors import UnsupportedError, WrongTypeError
from .space import per_axis, placed


class Region(NamedTuple):
    """The part of space that a system is running for. The bounds are of x, y and z."""

    index: int  # type: ignore[assignment]
    count: int  # type: ignore[assignment]
    low: tuple[float, ...]
    high: tuple[float, ...]


class RegionsAbout(NamedTuple):
    """This rank has the regions from `first` up to `end`."""

    count: int  # type: ignore[assignment]
    along: tuple[int, ...]
    rank: int
    ranks: int
    first: int
    end: int


class Unknown:
    """Stands for whether a kill in another region was the first."""

    def _refuse(self, *_: object) -> NoReturn:
        raise UnsupportedError(
            "it asks whether it was the one to destroy an entity in another region, which it cannot know; claim the "
            "entity instead"
        )

    __bool__ = __int__ = __float__ = __index__ = __eq__ = __add__ = __radd__ = __mul__ = __rmul__ = _refuse
    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return "<unknown: the entity is in another region>"


class WorldRegions(Part):
    def regions(
        self,
        *,
        along: Sequence[int],
        extent: ArrayLike,
        reach: float,
        origin: ArrayLike = 0,
        wrap: ArrayLike = False,
        position: Names = "pos",
        logs: Names = None,
    ) -> None:
        """Cuts space into so many regions `along` each axis, which run on any threads and ranks with the same hash.

        `reach` is how far past its region's border an entity may step, search or follow a reference. `origin`,
        `extent` and `wrap` are as for a grid. `logs` lists the logs and scratch tables that regions fill.
        """
        if not np.ndim(along):
            raise WrongTypeError("`along` has the number of regions on each axis, as in along=(4, 2)")
        self._core.define(
            lib.tw_define_regions,
            "tw_regions_desc",
            along=per_axis("`along`", np.dtype(np.int32), along, least=1),
            reach=number("`reach`", np.float64, reach),
            position=names(position),
            logs=names(logs),
            **placed(origin, extent, wrap, least=1),
        )
        for system in self._core.systems.values():
            system.borrower.grants.clear()

    def regions_about(self) -> RegionsAbout:
        """How the world is split, and which part this process has. One that is not split has one region."""
        with self._core.between_ticks() as w:
            about = lib.tw_regions_about(w)
            return RegionsAbout(about.count, tuple(about.along), about.rank, about.ranks, about.first, about.end)


class BatchRegions(Call):
    @property
    def region(self) -> Region:
        """That of this call, or all of space if it is for the whole world. A component of this name comes first."""
        if "region" in self._core.schema.components():
            return self.__getattr__("region")  # type: ignore[no-any-return]
        own = lib.tw_batch_region(self._open())
        return Region(own.index, own.count, tuple(own.low), tuple(own.high))

    def _is_across_border(self, handle: tuple[int]) -> bool:
        if lib.tw_batch_region(self._batch).count == 1:
            return False
        row = ffi.new("tw_row *")
        table = lib.tw_current_table(lib.tw_rule_world(self._batch), handle, row)
        return bool(table.id and row[0] >= lib.tw_own_rows(self._batch, table))

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "region" and self._core.schema.components().get(name) == {}:
            self[name] = value  # a tag
        else:
            super().__setattr__(name, value)
