"""Which seed holds when a world takes a saved state, and how many numbers the host has drawn.

The seed is part of the state. So worlds that were given seeds of their own, to be replicates, would all become one run.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, TypeAlias

from ._c import CData, string, whole_number
from ._core import Core
from ._native import ffi, lib
from .errors import InvalidError

Seed: TypeAlias = int | Literal["saved"] | None
# The draws of a tick are no part of the engine's state, so a file has them in a note.
_DRAWS_NOTE = b"tickwork.draws"


def seed_number(seed: object) -> int:
    return whole_number("seed", seed, high=2**64 - 1)


def reseed(core: Core, w: CData, seed: int) -> None:
    """Once a tick has used this seed, going back may drop it like any other input."""
    core.check(lib.tw_reseed(w, seed))
    set_draws(core, w, 0)
    if core.given_seed != (seed, None):
        core.given_seed = (seed, lib.tw_tick(w))


@contextmanager
def taking_seed(core: Core, w: CData, source: str, saved: int, seed: Seed) -> Iterator[None]:
    """Goes around a call that replaces the state with one whose seed is `saved`."""
    wanted = None if seed is None or seed == "saved" else seed_number(seed)
    own = lib.tw_world_about(w).seed
    if seed is None and own != saved and core.given_seed in ((own, None), (own, lib.tw_tick(w))):
        raise InvalidError(
            f"this world was given the seed {own}, but {source} has the seed {saved}; say which holds: seed={own} "
            'for a run of its own, or seed="saved" to go on as the saved run would'
        )
    yield
    if wanted is not None:
        reseed(core, w, wanted)
    elif own != saved:
        core.given_seed = None


def draws_so_far(core: Core, w: CData) -> int:
    """The calls of `w.randoms` without a `draw` since this tick began."""
    tick, count = core.draws
    return count if tick == lib.tw_tick(w) else 0


def take_draw(core: Core, tick: int) -> int:
    """The number of the next such call."""
    last_tick, count = core.draws
    taken = count if last_tick == tick else 0
    core.draws = (tick, taken + 1)
    return taken


def set_draws(core: Core, w: CData, count: int) -> None:
    core.draws = (lib.tw_tick(w), count)


def take_draws(core: Core, w: CData, count: int) -> None:
    """After the state was replaced, which is also where kept ticks start again."""
    core.draws = core.kept_draws = (lib.tw_tick(w), count)


@contextmanager
def noting_draws(core: Core, w: CData) -> Iterator[None]:
    """Goes around a call that starts a file."""
    count = draws_so_far(core, w)
    if count:
        core.check(lib.tw_set_note(w, _DRAWS_NOTE, b"%d" % count))
    try:
        yield
    finally:
        if count:
            lib.tw_set_note(w, _DRAWS_NOTE, ffi.NULL)


def take_noted_draws(core: Core, w: CData, file: CData, default: int = 0) -> None:
    """After the world has taken its state from the file."""
    noted = string(lib.tw_note(lib.tw_file_world(file), _DRAWS_NOTE))
    at_start = lib.tw_tick(w) == lib.tw_file_about(file).first_tick
    take_draws(core, w, int(noted) if at_start and noted.isdecimal() and len(noted) < 10 else default)
