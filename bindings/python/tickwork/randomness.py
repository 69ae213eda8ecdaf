"""Keyed random numbers, with the bits that C and Lua get."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import Bits
from ._c import pointer, whole_number
from ._call import Call
from ._core import Part
from ._inputs import as_array
from ._native import ffi, lib
from ._seeds import draws_so_far, reseed, seed_number, set_draws
from .entity import Entity
from .errors import InvalidError, WrongTypeError
from .handles import Handles, bits_of

MAX_DRAW = 2**32 - 1


def _randoms(stream: int, draw: int, count: int, keys: Any) -> NDArray[np.float64]:
    draw = whole_number("the draw", draw, 0, MAX_DRAW)
    out = np.empty(count)
    lib.tw_py_randoms(stream, draw, count, keys, pointer(out, "double *"))
    return out


def _unnumbered(stream: int) -> int:
    """The stream of the calls without a `draw`, so that they meet none that has one."""
    return int(lib.tw_mix((stream + 1) % 2**64))


def _integer_keys(keys: ArrayLike) -> Bits:
    array = as_array("the random keys", keys)
    if array.size and array.dtype.kind not in "iu":
        raise WrongTypeError(f"random keys are entities or integers of 64 bits, not {array.dtype}")
    if array.ndim > 1:
        raise InvalidError(f"random keys have one dimension, not the shape {array.shape}")
    return np.require(array.ravel(), np.uint64, ["C", "A"])


class WorldRandomness(Part):
    def randoms(self, count: int, draw: int | None = None) -> NDArray[np.float64]:
        """`count` numbers in [0, 1), for setting up. Each call gives new ones.

        With a `draw`, they are a function of the seed, the tick, `draw` and the index alone.
        """
        count, core = whole_number("the count", count, 0, lib.TW_MAX_ROWS), self._core
        with core.between_ticks() as w:
            about = lib.tw_world_about(w)
            if not about:
                core.raise_error()
            stream = lib.tw_random_stream(about.seed, lib.tw_tick(w), b"(set-up)")
            if draw is None:
                stream, draw = _unnumbered(stream), draws_so_far(core, w)
                set_draws(core, w, draw + 1)
        return _randoms(stream, draw, count, ffi.NULL)

    def reseed(self, seed: int) -> None:
        """Gives the world another seed from this tick on. A recording has it as input."""
        with self._core.between_ticks() as w:
            reseed(self._core, w, seed_number(seed))


class BatchRandomness(Call):
    def randoms(self, draw: int | None = None, keys: Entity | Handles | ArrayLike | None = None) -> NDArray[np.float64]:
        """A number in [0, 1) for each row, or for each of `keys`: entities or integers. Each call gives new ones.

        With a `draw`, they are a function of the seed, the tick, the names of the system and its table, `draw` and the
        key alone. So they can be had twice, and stay as they are when other calls are added.
        """
        b = self._open()
        if keys is None:
            self._own_table("its random numbers need `keys`")
            count, address = b.count, lib.tw_random_keys(b)
        elif isinstance(keys, Entity | Handles):
            entities = bits_of(self._core, keys)
            bits = np.empty_like(entities)
            count, address = len(bits), pointer(bits, "uint64_t *")
            lib.tw_random_keys_of(b, count, pointer(entities, "tw_entity *"), address)
        else:
            bits = _integer_keys(keys)
            count, address = len(bits), pointer(bits, "uint64_t *")
        self._check()
        if draw is None:
            return _randoms(_unnumbered(b.random), next(self._draws), count, address)
        return _randoms(b.random, draw, count, address)
