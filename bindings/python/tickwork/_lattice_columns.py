"""The columns of a lattice's cells, in its shape, and the work on whole columns of cells.h."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._arguments import number
from ._arrays import ColumnArray, read_only
from ._c import Array, CData, copy_of, pointer, text, whole_number
from ._call import Call
from ._casts import cast
from ._copies import CopiedColumn
from ._fields import Dotted
from ._inputs import as_array
from ._lattice_shape import INT64, NO_CELL, Host, LatticeShape, Places, Where, paired
from ._loans import array_at
from ._names import Names
from ._native import ffi, lib
from ._schema import Column, TableSchema, dtype_of
from ._values import first_of, from_column, from_lists, shape_of, to_column
from .errors import AccessError, InvalidError, NotFoundError, UnsupportedError, WrongTypeError
from .handles import Handles
from .lists import Lists, Packed
from .table import Table, column_pointers

# A value for each cell, flat or in the lattice's shape; or the name of a column of the cells.
CellValues: TypeAlias = str | ArrayLike

_TYPES = {dtype_of(each): each for each in range(lib.TW_I8, lib.TW_BOOL + 1)}


class Distances(NamedTuple):
    cost: Array
    """Of each cell's path to the nearest goal; infinity if it has none."""
    next: Array
    """The first step of that path; -1 at a goal, or without a path."""


def cell_lists(name: str, value_type: int) -> Column:
    """Describes a result that is a list for each place."""
    return Column(name, name, -1, name, name, value_type, 1, False, dtype_of(value_type), is_list=True)


def _reshaped(values: Any, shape: tuple[int, ...]) -> Any:
    """A view that keeps the column's guards."""
    if isinstance(values, Handles):
        return Handles(values._core, values._bits.reshape(shape), values._witness)
    view = values.reshape(shape)
    if isinstance(values, CopiedColumn) and values.writeable_twin is not None:
        view.writeable_twin = values.writeable_twin.reshape(shape)
    return view


def _same_memory(a: Any, b: Any) -> bool:
    both = isinstance(a, np.ndarray) and isinstance(b, np.ndarray)
    return both and a.__array_interface__ == b.__array_interface__


def _type_of(what: str, dtype: np.dtype[Any]) -> int:
    if dtype not in _TYPES:
        raise WrongTypeError(f"{what} must be numbers or booleans of a column's type, not {dtype}")
    return _TYPES[dtype]


def _counts(what: str, counts: int | Iterable[int]) -> CData:
    listed = counts if isinstance(counts, Iterable) else [counts]
    return ffi.new("int32_t[]", [whole_number(f"a number in `{what}`", each, 0, 2**31 - 1) for each in listed])


def _radius(radius: int) -> int:
    return whole_number("the radius", radius, 1, 2**31 - 1)


class LatticeColumns(LatticeShape, Dotted):
    __iter__ = None

    def _schema(self) -> TableSchema:
        if not self._cell_table:
            raise NotFoundError(f'the cells of lattice "{self._name}" have no columns; give it `components`')
        return self._core.schema.table(self._cell_table)

    def _owner(self, name: str) -> tuple[Call | Table, str]:
        """What has the column at this moment, and its name there."""
        with self._core:
            schema, call = self._schema(), self._core.call
            if schema.column(name).is_list:
                raise WrongTypeError(f'{name} holds lists, which have no shape; take it from the table "{schema.name}"')
            if call is None:
                return Table(self._core, schema), name
            full = f"{schema.name}:{name}"
            try:
                call._grant(full)
            except AccessError:
                if call._grant(name).table.id != schema.id:
                    raise
                return call, name
            return call, full

    def _regional_call(self) -> Call | None:
        """The running call, if it is for one region of several."""
        with self._core:
            call = self._core.call
            return call if call and lib.tw_batch_region(call._open()).count > 1 else None

    def _need_all_cells(self) -> None:
        if self._regional_call():
            raise UnsupportedError(
                f'lattice "{self._name}" is split into regions, so a system has no array of all its cells; use `get`, '
                "`set` or a column's name, or run on the cells and take their columns from the system's argument"
            )

    def _with_neighbours(self, call: Call, key: str) -> Array:
        """In a region, the engine's own array of a column, with the copies of the neighbours' cells. Use it at once."""
        grant = call._grant(key)
        call._flush()
        call._lend(grant)
        return array_at(grant.terms.values, grant.column, lib.tw_lookup_count(call._open(), text(grant.table.name)))

    def _own_rows(self, call: Call) -> int:
        return int(lib.tw_own_rows(call._open(), lib.tw_lattice_about(self._for_host).cell_table))

    def _rows(self, places: Places) -> Array:
        if not self._regional_call():
            return places.cells
        rows, asked = np.empty_like(places.cells), self._asked(self._for_host, places, 0)
        self._run(lambda b: lib.tw_py_lattice_rows(asked, b, pointer(rows, "tw_row *")))
        return rows

    def row(self, at: Where) -> Any:
        """The cell's row in whole columns of the cells, which differs from its number only in a region."""
        places = self._somewhere(at)
        return places.result(self._rows(places))

    def cell_in_row(self, row: ArrayLike) -> Any:
        """The other way; None, or -1 in an array, if there is no such row."""
        given = cast("a row", INT64, row)
        rows = np.ascontiguousarray(given).reshape(-1)
        cells = np.where((rows >= 0) & (rows < self.cells), rows, NO_CELL).astype(np.int32)
        if self._regional_call():
            arrays = pointer(rows, "int64_t *"), pointer(cells, "tw_cell *")
            self._run(lambda b: lib.tw_py_lattice_cells_in_rows(self._for_host, b, len(rows), *arrays))
        return cells.reshape(given.shape) if given.ndim else None if cells[0] == NO_CELL else int(cells[0])

    def _flat(self, name: str) -> Any:
        self._need_all_cells()
        owner, key = self._owner(name)
        return owner[key]

    def __getitem__(self, name: str) -> Any:
        flat = self._flat(name)
        return _reshaped(flat, (*self.shape, *flat.shape[1:]))

    def __setitem__(self, name: str, value: Any) -> None:
        self._need_all_cells()
        owner, key = self._owner(name)
        flat = self._schema().column(name).shape(self.cells)
        shaped, given = (*self.shape, *flat[1:]), shape_of(value)
        if given == shaped:
            value = _reshaped(value if isinstance(value, Handles | Names) else as_array(name, value), flat)
        elif given not in (flat, flat[1:], ()):
            raise InvalidError(f"{name} needs the shape {shaped}, or one value for all, not {given}")
        if isinstance(owner, Call) and owner._grant(key).writeable and _same_memory(value, owner[key]):
            return  # the end of `lattice.ground.heat += ...`
        owner[key] = value

    def get(self, name: str, at: Where) -> Any:
        """A column's value in a cell, or in each of many."""
        places, (owner, key) = self._somewhere(at), self._owner(name)
        column = self._schema().column(name)
        if isinstance(owner, Table) and places.single:
            raw = np.empty(column.shape(1), column.dtype)
            owner._read(column.index, places.cells[0], 1, pointer(raw), ffi.NULL)
            return first_of(from_column(self._core, column, raw))
        if call := self._regional_call():
            values = from_column(self._core, column, self._with_neighbours(call, key)[self._rows(places)])
        else:
            values = owner[key][places.cells]
        return first_of(values) if places.single else values

    def set(self, name: str, at: Where, value: Any) -> None:
        """Stores a column's value in a cell, or in each of many. Where a cell comes twice, the last value stays."""
        places, (owner, key) = self._somewhere(at), self._owner(name)
        if isinstance(owner, Call):
            rows = self._rows(places)
            if self._regional_call() and (rows >= self._own_rows(owner)).any():
                raise UnsupportedError(f"it sets {name} of a cell in another region; add to it, or claim the cell")
            owner[key][rows] = value
            return
        schema = self._schema()
        column = schema.column(name)
        values = to_column(self._core, column, value, len(places.cells))
        with self._core as w:
            for row, cell in enumerate(places.cells.tolist()):
                pointers = column_pointers(schema, {column: values[row : row + 1]})
                self._core.check(lib.tw_write_rows(w, schema.handle, cell, 1, pointers))

    def _values(self, what: str, given: CellValues) -> Array:
        self._need_all_cells()
        values = self._flat(given) if isinstance(given, str) else given
        if isinstance(values, Handles | Names):
            raise WrongTypeError(f"{what} must be numbers or booleans; compare names or entities to get a mask")
        array = as_array(what, values)
        if array.shape not in (self.shape, (self.cells,)):
            raise InvalidError(f"{what} must have the shape {self.shape} of {self!r}, not {array.shape}")
        return np.require(array, requirements=["C", "A"])

    def _run(self, work: Callable[[CData], Any]) -> Any:
        """Calls `work` with the batch of the running system, or of a query."""

        def checked(call: Call) -> Any:
            result = work(call._open())
            call._check()
            return result

        with self._core:
            return checked(self._core.call) if self._core.call else Host(self._core).query(checked)

    def _change(self, name: str, kinds: str, work: Callable[[CData, Array], None]) -> None:
        """Has `work` change a column in place."""
        with self._core:
            (owner, key), column = self._owner(name), self._schema().column(name)
            if column.dtype.kind not in kinds or column.length > 1:
                raise WrongTypeError(f"{column.label} must be one {'bool' if kinds == 'b' else 'float'} for each cell")
            if isinstance(owner, Call) and not owner._grant(key).writeable:
                raise read_only(owner._system.name, column)
            if call := self._regional_call():
                self._run(lambda b: work(b, self._with_neighbours(call, key)))
                if loan := call._loans.get(call._grant(key).key):
                    loan.refresh()
                return
            values = np.asarray(owner[key]) if isinstance(owner, Call) else np.array(owner[key])
            self._run(lambda b: work(b, values))
            if isinstance(owner, Table):
                owner[key] = values

    def neighbour_sums(self, values: CellValues, radius: int = 1, *, dtype: DTypeLike | None = None) -> Array:
        """For each cell, the sum of the values around it, without its own. A sum that does not fit is refused.

        By default floats give float64, integers int64, and a mask the smallest signed type that holds any count. In a
        region, `values` is a column's name, and the sums are flat, for the region's own rows.
        """
        call, radius = self._regional_call(), _radius(radius)
        shape: tuple[int, ...]
        if call and isinstance(values, str) and self._schema().column(values).is_number:
            array, shape = self._with_neighbours(call, self._owner(values)[1]), (self._own_rows(call),)
        else:
            array = self._values("what is summed", values)
            shape = self.shape if isinstance(values, str) else array.shape
        if dtype is None and array.dtype == bool:
            dtype = np.min_scalar_type(-min((2 * radius + 1) ** len(self.shape), self.cells))
        if dtype is None:
            dtype = np.float64 if array.dtype.kind == "f" else np.int64
        sums = np.empty(shape, dtype)
        given = _type_of("what is summed", array.dtype), pointer(array), _type_of("`dtype`", sums.dtype), pointer(sums)
        self._run(lambda b: lib.tw_lattice_neighbour_sums(self._for_host, b, radius, *given))
        guarded = sums.view(ColumnArray)  # which refuses arithmetic that wraps
        guarded.picked_from = "neighbour sums"
        return guarded

    def diffuse(self, name: str, rate: float, radius: int = 1) -> None:
        """Each cell of a float column shares that part of its value among the cells around it. The total stays."""
        rate, radius = number("the rate", np.float64, rate), _radius(radius)

        def work(b: CData, values: Array) -> None:
            lib.tw_lattice_diffuse(self._for_host, b, radius, _TYPES[values.dtype], pointer(values), rate)

        self._change(name, "f", work)

    def evolve(self, name: str, *, born: int | Iterable[int], survives: int | Iterable[int], radius: int = 1) -> None:
        """One generation of a life-like rule on a bool column, by each cell's number of living neighbours."""
        births, survivals, radius = _counts("born", born), _counts("survives", survives), _radius(radius)
        rule = ffi.new("tw_life_rule *", (len(births), len(survivals), births, survivals))
        self._change(
            name, "b", lambda b, alive: lib.tw_lattice_evolve(self._for_host, b, radius, pointer(alive, "bool *"), rule)
        )

    def _terrain(self, costs: CellValues | None, walls: CellValues | None, limit: float) -> tuple[CData, list[Array]]:
        """With the arrays that must live as long as it does."""
        terrain, arrays = ffi.new("tw_terrain *"), []
        terrain.limit = number("limit", np.float64, limit)
        if not terrain.limit > 0:
            raise InvalidError(f"limit must be above 0, not {limit}")
        if costs is not None:
            arrays.append(self._values("`costs`", costs))
            terrain.type, terrain.costs = _type_of("`costs`", arrays[-1].dtype), pointer(arrays[-1])
        if walls is not None:
            mask = self._values("`walls`", walls)
            arrays.append(
                mask if isinstance(walls, str) and mask.dtype == bool else cast("`walls`", np.dtype(bool), mask)
            )
            terrain.walls = pointer(arrays[-1], "bool *")
        return terrain, arrays

    def distances(
        self,
        goals: Where | str,
        *,
        costs: CellValues | None = None,
        walls: CellValues | None = None,
        limit: float = np.inf,
    ) -> Distances:
        """From every cell to the nearest of the goals, which may also be a mask. A step costs what its cell does."""
        if isinstance(goals, str) or (isinstance(goals, np.ndarray) and goals.dtype == bool):
            goals = np.flatnonzero(cast("the goals", np.dtype(bool), self._values("the goals", goals)))
        cells, (terrain, _arrays) = self._somewhere(goals).cells, self._terrain(costs, walls, limit)
        field = Distances(np.empty(self.shape), np.empty(self.shape, np.int32))
        arrays = pointer(cells, "tw_cell *"), pointer(field.cost, "double *"), pointer(field.next, "tw_cell *")
        self._run(lambda b: lib.tw_lattice_distances(self._for_host, b, terrain, len(cells), *arrays))
        return field

    def path(
        self,
        start: Where,
        goal: Where,
        *,
        costs: CellValues | None = None,
        walls: CellValues | None = None,
        limit: float = np.inf,
    ) -> tuple[Any, Any]:
        """The cells of the cheapest path, from the first step to the goal, and its cost; or None and infinity.

        For many starts or goals, it gives Lists, which are empty where there is no path, and an array of costs.
        """
        first, last = self._somewhere(start), self._somewhere(goal)
        starts, goals = paired(first.cells, last.cells)
        (terrain, _arrays), totals = self._terrain(costs, walls, limit), np.empty(len(starts))

        def pathfinder(b: CData) -> CData:
            """One for each call of a system, so that its searches share their memory."""
            kept = vars(self._core.call).setdefault("_pathfinders", {})
            return kept.get(self._name) or kept.setdefault(self._name, lib.tw_lattice_pathfinder(self._for_host, b))

        def find_one(b: CData) -> tuple[Array | None, float]:
            path = lib.tw_lattice_path(pathfinder(b), terrain, starts[0], goals[0])
            return copy_of(path.cells, np.int32, path.length) if path.found else None, path.cost

        def find_many(b: CData) -> tuple[Lists, Array]:
            arrays = pointer(starts, "tw_cell *"), pointer(goals, "tw_cell *"), pointer(totals, "double *")
            lists = lib.tw_lattice_path_many(pathfinder(b), terrain, len(starts), *arrays)
            self._core.check_batch()
            offsets = copy_of(lists.offsets, np.int64, len(starts) + 1)
            packed = Packed(offsets, copy_of(lists.elements, np.int32, int(offsets[-1])))
            return from_lists(self._core, cell_lists("paths", lib.TW_I32), packed), totals

        result: tuple[Any, Any] = self._run(find_one if first.single and last.single else find_many)
        return result
