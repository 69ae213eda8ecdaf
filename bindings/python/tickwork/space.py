"""Grids, searches in them, and reducing each probe's neighbours."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import number
from ._c import copy_of, descriptor, pointer, text
from ._call import Call
from ._casts import cast
from ._core import Part
from ._inputs import as_array
from ._native import ffi, lib
from ._overflow import far_from
from ._values import to_numbers
from .errors import InvalidError, WrongTypeError
from .table import Table, name_of

F32, F64, I64 = (np.dtype(each) for each in (np.float32, np.float64, np.int64))
_FOLDS = {F32: lib.tw_py_fold_f32, F64: lib.tw_py_fold_f64, I64: lib.tw_py_fold_i64}


class Neighbours:
    """Every point within a radius of each probe. The arrays have an entry for each pair, by probe and then by row.

    The methods reduce such an array to one value for each probe. Floats are folded as float64 and keep their type.
    """

    row: NDArray[np.int64]
    """The point's row in the grid's table."""
    dx: NDArray[np.float32]
    """From the probe to the point, the short way."""
    dy: NDArray[np.float32]
    dz: NDArray[np.float32] | None
    distance2: NDArray[np.float32]

    def __init__(self, found: Any) -> None:
        self._probes: int = found.count
        self._start = copy_of(found.start, np.int64, self._probes + 1)
        size = len(self)
        floats = [found.distance2, found.dx, found.dy, *([found.dz] if found.dz else [])]
        # One block for all: the C library keeps that for the next tick, but gives several back, to be faulted in anew.
        block = np.empty((2 + len(floats), size), np.float32)
        # NumPy would widen a narrower index each time that it is used.
        self.row = block[:2].reshape(-1).view(np.int64)
        if size:
            self.row[:] = np.frombuffer(ffi.buffer(found.row, size * ffi.sizeof("tw_row")), np.int32)
            for array, address in zip(block[2:], floats, strict=True):
                ffi.memmove(array, address, array.nbytes)
        self.distance2, self.dx, self.dy = block[2:5]
        self.dz = block[5] if found.dz else None

    def __len__(self) -> int:
        return int(self._start[-1])

    def __repr__(self) -> str:
        return f"<Neighbours: {len(self)} of {self._probes} probes>"

    @cached_property
    def probe(self) -> NDArray[np.intp]:
        """The probe's index, which by default is its row in the batch."""
        return np.repeat(np.arange(self._probes, dtype=np.intp), self.count())

    def count(self, mask: ArrayLike | None = None) -> NDArray[np.int64]:
        """How many neighbours each probe has, or how many of its entries are true in the mask."""
        if mask is None:
            return np.diff(self._start)
        flags = self._entries("count", mask)
        if flags.dtype != np.bool_:
            raise WrongTypeError(f"the mask of count must be bool, not {flags.dtype}; compare it with something")
        flags, out = np.ascontiguousarray(flags), np.empty(self._probes, np.int64)
        start = pointer(self._start, "int64_t *")
        lib.tw_py_count_true(self._probes, start, pointer(flags, "uint8_t *"), pointer(out, "int64_t *"))
        return out

    def sum(self, entries: ArrayLike) -> NDArray[Any]:
        """The sum of each probe's entries. Integers are summed as int64, which each total must fit."""
        totals = self._reduce("sum", lib.TW_SUM, entries, 0)
        array = np.asarray(entries)
        wide = totals.dtype == I64 and array.itemsize == I64.itemsize  # narrower ones are too few to overflow
        if wide and far_from(totals, self._reduce("sum", lib.TW_SUM, array, 0.0)).any():
            raise InvalidError("a sum over neighbours does not fit int64; sum floats, with astype")
        return totals

    def mean(self, entries: ArrayLike, default: float = 0) -> NDArray[Any]:
        """The mean of each probe's entries, or `default` if it has none."""
        return self._reduce("mean", lib.TW_SUM, entries, default)

    def min(self, entries: ArrayLike, default: float = 0) -> NDArray[Any]:
        """The least of each probe's entries, or `default` if it has none."""
        return self._reduce("min", lib.TW_MIN, entries, default)

    def max(self, entries: ArrayLike, default: float = 0) -> NDArray[Any]:
        """The greatest of each probe's entries, or `default` if it has none."""
        return self._reduce("max", lib.TW_MAX, entries, default)

    @cached_property
    def _divisors(self) -> NDArray[np.float64]:
        return np.maximum(self.count(), 1).astype(np.float64)

    def _entries(self, name: str, entries: ArrayLike) -> NDArray[Any]:
        array = as_array(f"the entries of {name}", entries)
        if array.shape != (len(self),):
            raise InvalidError(
                f"{name} takes a value for each of the {len(self)} pairs, and got the shape {array.shape}; "
                "index a column by `near.row` or `near.probe`"
            )
        return array

    def _reduce(self, name: str, fold: int, entries: ArrayLike, default: float) -> NDArray[Any]:
        array = self._entries(name, entries)
        if array.dtype.kind not in "fiub":
            raise WrongTypeError(f"{name} takes real numbers, not {array.dtype}")
        whole = array.dtype.kind != "f" and name != "mean" and isinstance(default, int | np.integer)
        if whole:
            array = cast(f"an entry of {name}", I64, array)
        elif array.dtype != F32:
            array = array.astype(F64, copy=False)
        array, out = np.require(array, None, ["C", "A"]), np.empty(self._probes, I64 if whole else F64)
        empty = number(f"the default of {name}", out.dtype, default)
        _FOLDS[array.dtype](fold, self._probes, pointer(self._start), pointer(array), empty, pointer(out))
        if name == "mean":
            out /= self._divisors
        return out.astype(F32) if array.dtype == F32 else out


def _per_axis(label: str, value: ArrayLike) -> list[float]:
    axes = np.size(value) if np.ndim(value) else 3
    if axes not in (2, 3):
        raise InvalidError(f"{label} has {axes} values; give one number, or one for each of two or three axes")
    return list(to_numbers(label, F32, value, axes).tolist())


def _coordinates(count: int, **axes: ArrayLike | None) -> dict[str, Any]:
    """Pointers to the axes that are given, each of which keeps its array alive."""
    given = {axis: value for axis, value in axes.items() if value is not None}
    return {axis: ffi.from_buffer("float[]", to_numbers(axis, F32, value, count)) for axis, value in given.items()}


class WorldSpace(Part):
    def grid(
        self,
        name: str,
        *,
        table: Table | str,
        position: str = "pos",
        wrap: bool = False,
        origin: ArrayLike = 0,
        extent: ArrayLike = 0,
        cell: float = 0,
    ) -> None:
        """Defines an index of a table's positions, which a system names in `reads` to search it.

        With `wrap`, space is a torus of `extent` from `origin`. `cell` is the least side of a cell; 0 has it fitted.
        """
        self._core.define(
            lib.tw_define_grid,
            "tw_grid_desc",
            name=name,
            table=name_of(table),
            position=position,
            wrap=number("`wrap`", np.bool_, wrap),
            origin=_per_axis("`origin`", origin),
            extent=_per_axis("`extent`", extent),
            cell=number("`cell`", np.float32, cell),
        )


class BatchSpace(Call):
    def nearest(
        self,
        grid: str,
        radius: float,
        *,
        x: ArrayLike | None = None,
        y: ArrayLike | None = None,
        z: ArrayLike | None = None,
        skip_self: bool = False,
    ) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """The row of the point nearest to each probe, and its squared distance; -1 and infinity if none is in reach.

        The probes are `x`, `y` and `z`, or by default the batch's rows. With `skip_self`, probe i does not find row i.
        """
        found = self._search(lib.tw_nearest, grid, radius, skip_self, x=x, y=y, z=z)
        return copy_of(found.row, np.int32, found.count, np.intp), copy_of(found.distance2, np.float32, found.count)

    def within(
        self,
        grid: str,
        radius: float,
        *,
        x: ArrayLike | None = None,
        y: ArrayLike | None = None,
        z: ArrayLike | None = None,
        skip_self: bool = False,
    ) -> Neighbours:
        """Every point within the radius of each probe. The probes are as for `nearest`."""
        return Neighbours(self._search(lib.tw_within, grid, radius, skip_self, x=x, y=y, z=z))

    def locality_keys(
        self, x: ArrayLike, y: ArrayLike, z: ArrayLike | None = None, *, side: float
    ) -> NDArray[np.uint32]:
        """A key for each row, for the table's `sort_by`: it numbers blocks of `side`, so neighbours lie together."""
        b = self._open()
        at, keys = _coordinates(b.count, x=x, y=y, z=z), np.empty(b.count, np.uint32)
        side = number("`side`", np.float32, side)
        lib.tw_locality_keys(b, *(at.get(axis, ffi.NULL) for axis in "xyz"), side, pointer(keys, "uint32_t *"))
        self._check()
        return keys

    def _search(self, function: Any, grid: str, radius: float, skip_self: bool, **axes: ArrayLike | None) -> Any:
        b = self._open()
        self._flush()
        count = next((np.shape(value)[0] for value in axes.values() if value is not None and np.ndim(value)), 1)
        at = _coordinates(count, **axes)
        probes, _kept = descriptor("tw_probes", count=count, skip_self=number("`skip_self`", np.bool_, skip_self), **at)
        found = function(b, text(grid), number("the radius", np.float32, radius), probes)
        self._check()
        return found
