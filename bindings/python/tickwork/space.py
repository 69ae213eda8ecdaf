"""Grids, searches in them, and reducing each probe's neighbours."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import number
from ._c import CData, Names, copy_of, descriptor, names, pointer
from ._call import Call
from ._casts import cast
from ._core import Part
from ._inputs import as_array
from ._native import ffi, lib
from ._overflow import far_from
from ._values import to_numbers
from .errors import InvalidError, WrongTypeError
from .grid import Grid, about, by_axis, count_of
from .table import Table, name_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

F32, F64, I64 = (np.dtype(each) for each in (np.float32, np.float64, np.int64))
_FOLDS = {F32: lib.tw_py_fold_f32, F64: lib.tw_py_fold_f64, I64: lib.tw_py_fold_i64}


class Neighbours:
    """Every point within a radius of each probe. The arrays have an entry for each pair, by probe and then by row,
    or with `k` by distance.

    The methods reduce such an array to one value for each probe. Floats are folded as float64 and keep their type.
    """

    row: NDArray[np.int64]
    """The point's row in the grid's table."""
    dx: NDArray[np.floating[Any]]
    """From the probe to the point, the short way."""
    dy: NDArray[np.floating[Any]]
    dz: NDArray[np.floating[Any]] | None
    distance2: NDArray[np.floating[Any]]

    def __init__(self, found: Any, dtype: np.dtype[Any]) -> None:
        self._probes: int = found.count
        self._start = copy_of(found.start, np.int64, self._probes + 1)
        size = len(self)
        floats = [found.distance2, found.dx, found.dy, *([found.dz] if found.dz else [])]
        # One block for all: the C library keeps that for the next tick, but gives several back, to be faulted in anew.
        for_rows = I64.itemsize // dtype.itemsize
        block = np.empty((for_rows + len(floats), size), dtype)
        # NumPy would widen a narrower index each time that it is used.
        self.row = block[:for_rows].reshape(-1).view(np.int64)
        if size:
            self.row[:] = np.frombuffer(ffi.buffer(found.row, size * ffi.sizeof("tw_row")), np.int32)
            for array, address in zip(block[for_rows:], floats, strict=True):
                ffi.memmove(array, address, array.nbytes)
        self.distance2, self.dx, self.dy = block[for_rows : for_rows + 3]
        self.dz = block[-1] if found.dz else None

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


def per_axis(label: str, dtype: np.dtype[Any], value: ArrayLike, *, least: int) -> list[Any]:
    axes = np.size(value) if np.ndim(value) else 3
    if not least <= axes <= 3:
        counts = "two or" if least == 2 else "up to"
        raise InvalidError(f"{label} has {axes} values; give one number, or one for each of {counts} three axes")
    return list(to_numbers(label, dtype, value, axes).tolist())


def placed(origin: ArrayLike, extent: ArrayLike, wrap: ArrayLike, *, least: int) -> dict[str, Any]:
    """The members that the descriptors of grids and of regions share, for at least so many axes."""
    return {
        "wrap": not np.ndim(wrap) and number("`wrap`", np.bool_, wrap),
        "wrap_axes": per_axis("`wrap`", np.dtype(np.bool_), wrap, least=least) if np.ndim(wrap) else None,
        "origin": per_axis("`origin`", F64, origin, least=least),
        "extent": per_axis("`extent`", F64, extent, least=least),
    }


def _type_of(grid: CData) -> np.dtype[Any]:
    return F32 if grid.type == lib.TW_F32 else F64


def _coordinates(count: int, dtype: np.dtype[Any], /, **axes: ArrayLike | None) -> dict[str, Any]:
    """Pointers to the axes that are given, each of which keeps its array alive."""
    given = {axis: value for axis, value in axes.items() if value is not None}
    c_type, suffix = ("float[]", "") if dtype == F32 else ("double[]", "64")
    return {axis + suffix: ffi.from_buffer(c_type, to_numbers(axis, dtype, at, count)) for axis, at in given.items()}


class Probes(TypedDict, total=False):
    """Where to search from, by default the batch's rows, and what to find there."""

    x: ArrayLike | None
    y: ArrayLike | None
    z: ArrayLike | None
    skip_self: bool  # probe i does not find row i
    mask: ArrayLike | None  # one, or one for each probe: only the points in one of its layers
    box: ArrayLike | None  # a length for each axis: only the points whose offsets are at most that long
    k: int | None  # only the k nearest


class WorldSpace(Part):
    def grid(
        self,
        name: str,
        *,
        table: Table | str,
        position: str = "pos",
        wrap: ArrayLike = False,
        origin: ArrayLike = 0,
        extent: ArrayLike = 0,
        cell: float = 0,
        with_: Names = None,
        without: Names = None,
        layers: str | None = None,
    ) -> Grid:
        """Defines an index of a table's positions, which a system names in `reads` to search it.

        With `wrap`, for all axes or for each, space wraps at `extent` from `origin`. `cell` is the least side of a
        cell; 0 has it fitted. It has only the rows with all of `with_` and none of `without`. The bits of the field
        `layers` are what a search's `mask` chooses among.
        """
        self._core.define(
            lib.tw_define_grid,
            "tw_grid_desc",
            name=name,
            table=name_of(table),
            position=position,
            without=names(without),
            layers=layers,
            cell=number("`cell`", np.float32, cell),
            **{"with": names(with_), **placed(origin, extent, wrap, least=2)},
        )
        return Grid(self._core, name)


class BatchSpace(Call):
    def use_grid(self, name: str) -> Grid:
        """The grid, to search from one place at a time, or to move its points."""
        return Grid(self._core, name, self)

    def nearest(
        self, grid: str, radius: float, **probes: "Unpack[Probes]"
    ) -> tuple[NDArray[np.intp], NDArray[np.floating[Any]]]:
        """The row of the point nearest to each probe, and its squared distance; -1 and infinity if none is in reach."""
        if count_of(probes.get("k")) > 1:
            raise InvalidError("nearest finds one point; for the k nearest, give `k` to within")
        info = about(self, grid)
        found, count = self._search(
            lib.tw_nearest if _type_of(info) == F32 else lib.tw_nearest_f64, info, radius, probes
        )
        return copy_of(found.row, np.int32, count, np.intp), copy_of(found.distance2, _type_of(info), count)

    def within(self, grid: str, radius: float, **probes: "Unpack[Probes]") -> Neighbours:
        """Every point within the radius of each probe."""
        info = about(self, grid)
        found, _ = self._search(lib.tw_within if _type_of(info) == F32 else lib.tw_within_f64, info, radius, probes)
        return Neighbours(found, _type_of(info))

    def count_within(self, grid: str, radius: float, **probes: "Unpack[Probes]") -> NDArray[np.int64]:
        """How many points `within` would list for each probe."""
        counts, count = self._search(lib.tw_count_within, about(self, grid), radius, probes)
        return copy_of(counts, np.int64, count)

    def sum_within(
        self, grid: str, radius: float, values: ArrayLike, **probes: "Unpack[Probes]"
    ) -> NDArray[np.float64]:
        """The sum over those points of `values`, which has a number for each row of the grid's table."""
        info, array = about(self, grid), as_array("the values of sum_within", values)
        if array.shape != (info.rows,) or array.dtype.kind not in "fiub":
            hint = "; in a region, give a column from `looks_up`, which has the neighbours' rows too"
            raise InvalidError(
                f"sum_within takes a number for each of the {info.rows} rows of the grid's table"
                + (hint if lib.tw_batch_region(self._open()).count > 1 else "")
            )
        array = np.require(array, F32 if array.dtype == F32 else F64, ["C", "A"])
        c_type = lib.TW_F32 if array.dtype == F32 else lib.TW_F64
        sums, count = self._search(lib.tw_sum_within, info, radius, probes, c_type, pointer(array))
        return copy_of(sums, np.float64, count)

    def locality_keys(
        self, x: ArrayLike, y: ArrayLike, z: ArrayLike | None = None, *, side: float
    ) -> NDArray[np.uint32]:
        """A key for each row, for the table's `sort_by`: it numbers blocks of `side`, so neighbours lie together."""
        b = self._open()
        at, keys = _coordinates(b.count, F32, x=x, y=y, z=z), np.empty(b.count, np.uint32)
        side = number("`side`", np.float32, side)
        lib.tw_locality_keys(b, *(at.get(axis, ffi.NULL) for axis in "xyz"), side, pointer(keys, "uint32_t *"))
        self._check()
        return keys

    def _search(self, function: Any, info: CData, radius: float, given: Probes, *more: Any) -> tuple[Any, int]:
        """What the function returns, and the number of probes."""
        if unknown := given.keys() - Probes.__annotations__.keys():
            raise WrongTypeError(f"a search has no `{min(unknown)}`, only: {' '.join(Probes.__annotations__)}")
        b = self._open()
        self._flush()
        axes = {"x": given.get("x"), "y": given.get("y"), "z": given.get("z")}
        places = [value for value in axes.values() if value is not None]
        count = next((np.shape(value)[0] for value in places if np.ndim(value)), 1 if places else self.count)
        members = _coordinates(count, _type_of(info), **axes)
        if (mask := given.get("mask")) is not None:
            members["masks"] = ffi.from_buffer("uint32_t[]", to_numbers("`mask`", np.dtype(np.uint32), mask, count))
        if (box := given.get("box")) is not None:
            members["box"] = ffi.new("double[]", by_axis("`box`", box, info))
        skip_self = number("`skip_self`", np.bool_, given.get("skip_self", False))
        probes, _kept = descriptor("tw_probes", count=count, skip_self=skip_self, k=count_of(given.get("k")), **members)
        found = function(b, info.name, number("the radius", _type_of(info), radius), probes, *more)
        self._check()
        return found, count
