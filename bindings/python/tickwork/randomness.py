"""Keyed random numbers, with the bits that C and Lua get."""

import functools

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import Bits
from ._c import pointer, whole_number
from ._call import Call
from ._core import Part
from ._distributions import Distributions, Drawing, Who
from ._inputs import as_array
from ._native import ffi, lib
from ._seeds import reseed, seed_number, take_draw
from .entity import Entity
from .errors import InvalidError, WrongTypeError
from .handles import Handles, bits_of

MAX_DRAW = 2**32 - 1
# The calls without a `draw` have streams of their own, so that they meet none that has one. Lua has the same numbers.
_COLUMNS, _SINGLES, _NUMPY = 1, 3, 4
# Programs repeat small draws on purpose, and a table may dwindle to any of them.
_LEAST_COUNT = 10


def _apart(stream: int, kind: int) -> int:
    return int(lib.tw_mix((stream + kind) % 2**64))


@functools.lru_cache(maxsize=16)
def _host_streams(seed: int, tick: int) -> tuple[int, int]:
    """For the calls with a `draw`, and for those without."""
    stream = lib.tw_random_stream(seed, tick, b"(set-up)")
    return stream, _apart(stream, _COLUMNS)


def _numbered(draw: int) -> int:
    return whole_number("the draw", draw, 0, MAX_DRAW)


def _randoms(drawing: Drawing) -> NDArray[np.float64]:
    out = np.empty(drawing.size)
    lib.tw_py_randoms(drawing.stream, drawing.draw, drawing.size, drawing.address(), pointer(out, "double *"))
    return out


def _integer_keys(keys: ArrayLike) -> Bits:
    if type(keys) is int and 0 <= keys < 2**64:
        return np.array([keys], np.uint64)
    array = as_array("the random keys", keys)
    if array.size and array.dtype.kind not in "iu":
        raise WrongTypeError(f"random keys are entities or integers of 64 bits, not {array.dtype}")
    if array.ndim > 1:
        raise InvalidError(f"random keys have one dimension, not the shape {array.shape}")
    return np.require(array.ravel(), np.uint64, ["C", "A"])


def _one_key(key: Entity | int) -> Entity | int:
    return key if isinstance(key, Entity) else whole_number("the key", key, -(2**63), 2**64 - 1) % 2**64


class WorldRandomness(Part, Distributions):
    def _next_draw(self, draw: int | None) -> tuple[int, int]:
        """A stream, and a draw of it."""
        core = self._core
        with core.between_ticks() as w:
            about = lib.tw_world_about(w)
            if not about:
                core.raise_error()
            tick = lib.tw_tick(w)
            for_numbered, for_others = _host_streams(about.seed, tick)
            if draw is not None:
                return for_numbered, _numbered(draw)
            return for_others, _numbered(take_draw(core, tick))

    def _keys_of(self, who: Entity | Handles | int) -> Bits:
        if not isinstance(who, (Entity, Handles)):
            return _integer_keys(who)
        with self._core.between_ticks() as w:
            entities = bits_of(self._core, who)
            keys = np.empty_like(entities)
            lib.tw_py_entity_keys(w, len(keys), pointer(entities, "tw_entity *"), pointer(keys, "uint64_t *"))
        return keys

    def _single_drawing(self, key: Entity | int, draw: int | None) -> Drawing:
        keys = self._keys_of(_one_key(key))
        return Drawing(*self._next_draw(draw), 1, keys, single=True)

    def _drawing(self, who: Who, draw: int | None) -> Drawing:
        if who is None or isinstance(who, Entity):
            return self._single_drawing(0 if who is None else who, draw)
        keys = self._keys_of(who) if isinstance(who, Handles) else None
        count = whole_number("the count", who, 0, lib.TW_MAX_ROWS) if keys is None else len(keys)
        return Drawing(*self._next_draw(draw), count, keys)

    def randoms(self, count: int, draw: int | None = None) -> NDArray[np.float64]:
        """`count` numbers in [0, 1), for setting up. Each call gives new ones.

        With a `draw`, they are a function of the seed, the tick, `draw` and the index alone.
        """
        return _randoms(self._drawing(whole_number("the count", count, 0, lib.TW_MAX_ROWS), draw))

    @property
    def rng(self) -> "np.random.Generator":
        """A NumPy generator for use between ticks. Each call of it is the world's next draw, so it may be kept."""
        from ._generator import TiedGenerator, seeded  # numpy.random is slow to import

        return TiedGenerator(lambda: seeded(*self._next_draw(None)))

    def reseed(self, seed: int) -> None:
        """Gives the world another seed from this tick on. A recording has it as input."""
        with self._core.between_ticks() as w:
            reseed(self._core, w, seed_number(seed))


class BatchRandomness(Call, Distributions):
    _drew_by_count = False

    def _keys_of(self, who: Who) -> Bits:
        b = self._open()
        if who is None:
            self._own_table("its random numbers need `keys`")
            address = lib.tw_random_keys(b)
            self._check()
            return np.frombuffer(ffi.buffer(address, 8 * self._count), np.uint64)
        if not isinstance(who, Entity | Handles):
            return _integer_keys(who)
        entities = bits_of(self._core, who)
        keys = np.empty_like(entities)
        lib.tw_random_keys_of(b, len(keys), pointer(entities, "tw_entity *"), pointer(keys, "uint64_t *"))
        self._check()
        return keys

    def _column_drawing(self, who: Who, draw: int | None) -> Drawing:
        keys, stream = self._keys_of(who), self._open().random
        if draw is None:
            return Drawing(_apart(stream, _COLUMNS), next(self._draws), len(keys), keys)
        return Drawing(stream, _numbered(draw), len(keys), keys)

    def _single_drawing(self, key: Entity | int, draw: int | None) -> Drawing:
        """Each key counts its own draws, so that what one entity gets does not depend on what others do."""
        keys, stream = self._keys_of(_one_key(key)), self._open().random
        if draw is None:
            stream, draw = _apart(stream, _SINGLES), self._draws_of_key.get(keys.item(), 0)
            self._draws_of_key[keys.item()] = draw + 1
        return Drawing(stream, _numbered(draw), 1, keys, single=True)

    def _drawing(self, who: Who, draw: int | None) -> Drawing:
        if isinstance(who, Entity):
            return self._single_drawing(who, draw)
        if isinstance(who, int | np.integer):
            who = np.arange(1, whole_number("the count", who, 0, lib.TW_MAX_ROWS) + 1)
        return self._column_drawing(who, draw)

    def _refuse_second_count(self) -> None:
        """One `c.randoms(c.count)` does what was meant. A second would repeat its numbers."""
        if self._drew_by_count:
            raise InvalidError(
                f"randoms({self._count}) came twice, and would give the same numbers: its argument is a draw, and no "
                f"count. Call randoms() for new numbers, or randoms(draw={self._count}) for the same again"
            )
        vars(self)["_drew_by_count"] = True

    def randoms(
        self, number: int | None = None, /, keys: Who = None, *, draw: int | None = None
    ) -> NDArray[np.float64]:
        """A number in [0, 1) for each row, or for each of `keys`: entities or integers. Each call gives new ones.

        With a `draw`, they are a function of the seed, the tick, the names of the system and its table, `draw` and the
        key alone. So they can be had twice, and stay as they are when other calls are added. `number` is the `draw`
        without its name, and no count.
        """
        if number is not None:
            if draw is not None:
                raise WrongTypeError("randoms was given its draw twice; the first argument is a draw, and no count")
            draw = _numbered(number)
            if keys is None and draw == self._count >= _LEAST_COUNT:
                self._refuse_second_count()
        return _randoms(self._column_drawing(keys, draw))

    @property
    def rng(self) -> "np.random.Generator":
        """A NumPy generator that starts from the seed, the tick, the system and its table. It ends with this call."""
        from ._generator import TiedGenerator, seeded  # numpy.random is slow to import

        def source() -> np.random.Generator:
            stream = self._open().random
            generator = vars(self)["_generator"] = self._generator or seeded(_apart(stream, _NUMPY))
            return generator

        self._open()
        return TiedGenerator(source)
