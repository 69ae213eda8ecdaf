"""Keyed random numbers, with the bits that C and Lua get."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import Bits
from ._c import pointer, whole_number
from ._call import Call
from ._core import Part
from ._native import ffi, lib
from .entity import Entity
from .errors import InvalidError, WrongTypeError
from .handles import Handles, bits_of

MAX_DRAW = 2**32 - 1


def _randoms(stream: int, draw: int, count: int, keys: Any) -> NDArray[np.float64]:
    draw = whole_number("the draw", draw, 0, MAX_DRAW)
    out = np.empty(count)
    lib.tw_py_randoms(stream, draw, count, keys, pointer(out, "double *"))
    return out


def _integer_keys(keys: ArrayLike) -> Bits:
    array = np.asarray(keys)
    if array.size and array.dtype.kind not in "iu":
        raise WrongTypeError(f"random keys are entities or integers of 64 bits, not {array.dtype}")
    if array.ndim > 1:
        raise InvalidError(f"random keys have one dimension, not the shape {array.shape}")
    return np.require(array.ravel(), np.uint64, ["C", "A"])


class WorldRandomness(Part):
    def randoms(self, count: int, draw: int = 0) -> NDArray[np.float64]:
        """`count` numbers in [0, 1), for setting up: a function of the seed, the tick, `draw` and the index."""
        count = whole_number("the count", count, 0, lib.TW_MAX_ROWS)
        with self._core.between_ticks() as w:
            about = lib.tw_world_about(w)
            if not about:
                self._core.raise_error()
            stream = lib.tw_random_stream(about.seed, lib.tw_tick(w), b"(set-up)")
        return _randoms(stream, draw, count, ffi.NULL)


class BatchRandomness(Call):
    def randoms(self, draw: int = 0, keys: Entity | Handles | ArrayLike | None = None) -> NDArray[np.float64]:
        """A number in [0, 1) for each key: a function of the seed, the tick, the system, `draw` and the key.

        The keys are by default the rows' handles, or 1, 2, ... in a table that has none. `draw` tells apart the
        numbers that one key takes in a tick.
        """
        b = self._open()
        if keys is not None:
            bits = bits_of(self._core, keys) if isinstance(keys, Entity | Handles) else _integer_keys(keys)
            return _randoms(b.random, draw, len(bits), pointer(bits, "uint64_t *"))
        has_handles = self._own_table("its random numbers need `keys`").policy == lib.TW_RECYCLE
        handles = lib.tw_entities(b) if has_handles else ffi.NULL
        self._check()
        return _randoms(b.random, draw, b.count, ffi.cast("uint64_t *", handles))
