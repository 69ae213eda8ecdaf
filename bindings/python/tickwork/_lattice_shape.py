"""A lattice's shape, and the ways to name its cells."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, NoReturn, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import living
from ._c import Array, CData, pointer, string, text, whole_number
from ._casts import cast
from ._core import Core, Part
from ._native import ffi, lib
from ._systems import Systems
from .entity import Entity
from .errors import InvalidError, WrongTypeError
from .handles import Handles
from .randomness import WorldRandomness

# A cell's number or an array of them, a tuple of coordinates, or entities for the cells that they are in.
Where: TypeAlias = Entity | Handles | ArrayLike

NO_CELL = -1
INT64 = np.dtype(np.int64)


class Places(NamedTuple):
    cells: Array
    askers: Array  # the bits of the entities that named them, or zeros
    single: bool

    def result(self, values: Array) -> Any:
        return values.item() if self.single else values

    def cell_result(self, cells: Array) -> Any:
        return None if self.single and cells[0] == NO_CELL else self.result(cells)


class Host(Systems, WorldRandomness):
    """The parts of the world that a lattice uses between ticks."""

    def __init__(self, core: Core) -> None:
        self._core = core


def paired(first: Array, second: Array) -> tuple[Array, Array]:
    """One value goes with each of the other side."""
    if len(first) != len(second) and 1 not in (len(first), len(second)):
        raise InvalidError(f"{len(first):,} places cannot be paired with {len(second):,}; give as many, or one")
    a, b = np.broadcast_arrays(first, second)
    return a.copy(), b.copy()


class LatticeShape(Part):
    _for_host: CData
    _name: str
    _sizes: tuple[int, int, int]
    _wraps: tuple[bool, bool, bool]
    _cell_table: str

    def __init__(self, core: Core, for_host: CData) -> None:
        about = lib.tw_lattice_about(for_host)
        vars(self).update(
            _core=core,
            _for_host=for_host,
            _name=string(about.name),
            _sizes=(about.width, about.height, about.depth),
            _wraps=(about.wrap_x, about.wrap_y, about.wrap_z),
            _cell_table=string(about.cell_table_name),
        )

    @property
    def name(self) -> str:
        return self._name

    @property
    def shape(self) -> tuple[int, ...]:
        """Of its columns: (height, width), or (depth, height, width)."""
        return self._sizes[::-1] if self._sizes[2] > 1 else self._sizes[1::-1]

    @property
    def cells(self) -> int:
        """How many it has."""
        return self._sizes[0] * self._sizes[1] * self._sizes[2]

    def __repr__(self) -> str:
        return f'<Lattice "{self._name}", {" by ".join(map(str, reversed(self.shape)))}>'

    def __reduce__(self) -> NoReturn:
        raise WrongTypeError("a lattice belongs to one world and cannot be pickled; pickle a snapshot")

    def cell(self, x: ArrayLike, y: ArrayLike = 0, z: ArrayLike = 0) -> Any:
        """The number of the cell. Past the end of an axis that does not wrap it is None, or -1 in an array."""
        cells, inside = np.zeros((), np.int64), np.ones((), bool)
        for given, size, wraps in zip((z, y, x), self._sizes[::-1], self._wraps[::-1], strict=True):
            at = cast("a coordinate", INT64, given)
            cells, inside = cells * size + at % size, inside & (wraps | ((at >= 0) & (at < size)))
        found = np.where(inside, cells, NO_CELL).astype(np.int32)
        return found if found.ndim else int(found) if inside else None

    def coordinates(self, at: Where) -> Any:
        """(x, y), or (x, y, z). Each is -1 for an entity that is nowhere."""
        places = self._places(at)
        axes = np.unravel_index(np.maximum(places.cells, 0), self.shape)[::-1]
        return tuple(places.result(np.where(places.cells == NO_CELL, -1, axis)) for axis in axes)

    def distance(self, a: Where, b: Where) -> Any:
        """The fewest steps from one to the other."""
        first, second = self._somewhere(a), self._somewhere(b)
        starts, ends = paired(first.cells, second.cells)
        steps = np.empty(len(starts), np.int32)
        with self._core:
            asked = self._asked(self._for_host, first._replace(cells=starts), 0)
            lib.tw_py_lattice_distances(asked, pointer(ends, "tw_cell *"), pointer(steps, "int32_t *"))
        return steps.item() if first.single and second.single else steps

    def around(self, at: Where, radius: int = 1) -> Array:
        """The other cells within the radius of one cell."""
        places, radius = self._somewhere(at), whole_number("the radius", radius, 0, 2**31 - 1)
        if not places.single:
            raise WrongTypeError("`around` takes one cell; for all cells at once, there is neighbour_sums")
        with self._core:
            cells = np.empty(lib.tw_lattice_around(self._for_host, places.cells[0], radius, 0, ffi.NULL), np.int32)
            lib.tw_lattice_around(self._for_host, places.cells[0], radius, len(cells), pointer(cells, "tw_cell *"))
        return cells

    def random_around(self, at: Where, radius: int = 1) -> Any:
        """One of those, each as likely; None or -1 if there are none."""
        places = self._somewhere(at)
        cells = np.empty_like(places.cells)
        with self._core:
            asked, bits = self._asked(self._for_host, places, radius), self._bits_at(at, places)
            lib.tw_py_lattice_random_around(asked, pointer(bits, "uint64_t *"), pointer(cells, "tw_cell *"))
        return places.cell_result(cells)

    def random_cell(self, entity: Entity | None = None) -> int:
        """Any cell, each as likely. With an entity, it is drawn from that one's stream."""
        with self._core:
            return int(lib.tw_lattice_random_cell(self._for_host, self._one_draw(entity)))

    def cell_of(self, entity: Entity | Handles) -> Any:
        """The cell that it is in; None or -1 if it is nowhere."""
        if not isinstance(entity, Entity | Handles):
            raise WrongTypeError(f"cell_of takes an Entity or Handles, not {type(entity).__name__}")
        places = self._places(entity)
        return places.cell_result(places.cells)

    @contextmanager
    def _module(self, writes: bool = False) -> Iterator[CData]:
        """The tw_lattice* for this moment: the host's, or the running system's under its declaration."""
        with self._core:
            b, name = self._core.batch, text(self._name)
            if b is None:
                yield self._for_host
                return
            writes = writes or lib.tw_batch_may(b, lib.tw_name_of(name), lib.TW_WRITES)
            lattice = (lib.tw_write_lattice if writes else lib.tw_read_lattice)(b, name)
            self._core.check_batch()
            yield lattice
            self._core.check_batch()

    def _places(self, at: Where) -> Places:
        if isinstance(at, Entity | Handles):
            askers = living(self._core, "the entity", at)
            cells = np.empty(len(askers), np.int32)
            with self._module() as lattice:
                handles = pointer(askers, "tw_entity *")
                lib.tw_lattice_cell_of_many(lattice, len(askers), handles, pointer(cells, "tw_cell *"))
            return Places(cells, askers, isinstance(at, Entity))
        if at is None:
            raise WrongTypeError("the cell is None, as it is outside the lattice or when none is empty; test it first")
        if isinstance(at, tuple) and not 1 <= len(at) <= 3:
            raise InvalidError("a tuple is the coordinates of a cell; give several cells as a list or an array")
        number = self.cell(*at) if isinstance(at, tuple) else at
        if isinstance(at, tuple) and (number is None or np.any(number == NO_CELL)):
            raise InvalidError(f"{at} is outside {self!r}")
        if np.asarray(number).dtype == bool:
            raise WrongTypeError("a cell is a number, not a boolean; np.flatnonzero(mask) gives a mask's cells")
        cells = cast("a cell", INT64, number)
        if cells.ndim > 1:
            raise InvalidError(f"an array of cells has one dimension, not the shape {cells.shape}; for (x, y), a tuple")
        outside = cells[(cells < 0) | (cells >= self.cells)]
        if outside.size:
            raise InvalidError(f'lattice "{self._name}" has no cell {outside[0]}; give 0 to {self.cells - 1:,}')
        return Places(cells.astype(np.int32).reshape(-1), np.zeros(cells.size, np.uint64), cells.ndim == 0)

    def _somewhere(self, at: Where) -> Places:
        places = self._places(at)
        if (places.cells == NO_CELL).any():
            raise InvalidError(f'an entity is dead, or nowhere on lattice "{self._name}"; ask cell_of first')
        return places

    def _asked(self, lattice: CData, places: Places, radius: int, table: int = 0) -> CData:
        """A tw_py_places*, which lasts as long as the arrays of `places` do."""
        radius = whole_number("the radius", radius, 0, 2**31 - 1)
        arrays = pointer(places.cells, "tw_cell *"), pointer(places.askers, "tw_entity *")
        return ffi.new("tw_py_places *", (lattice, (table,), radius, len(places.cells), *arrays))

    def _draw(self, who: Any) -> Array:
        """New random bits for an entity or a key, or for each of many."""
        source = self._core.call or Host(self._core)
        if isinstance(who, Entity | int):
            drawing = source._single_drawing(who, None)
        else:
            drawing = source._drawing(who if self._core.call or isinstance(who, Handles) else len(who), None)
        bits = np.empty(drawing.size, np.uint64)
        lib.tw_py_child_keys(drawing.stream, drawing.draw, drawing.size, drawing.address(), pointer(bits, "uint64_t *"))
        return bits

    def _one_draw(self, entity: Entity | None) -> int:
        if entity is not None and not isinstance(entity, Entity):
            raise WrongTypeError(f"this draws one cell, for an Entity or for None, not for {type(entity).__name__}")
        if entity is None and self._core.call is None:
            stream, draw = Host(self._core)._next_draw(None)
            return int(lib.tw_child_key(stream, 0, draw))
        return int(self._draw(0 if entity is None else entity)[0])

    def _bits_at(self, at: Where, places: Places) -> Array:
        if isinstance(at, Entity | Handles):
            return self._draw(at)
        return self._draw(int(places.cells[0]) if places.single else np.arange(len(places.cells)))
