"""Going back in memory, and taking a state to another world or process."""

from typing import Any

from ._c import string, whole_number
from ._core import Core, Part
from ._native import ffi, lib
from ._seeds import Seed, draws_so_far, take_draws, taking_seed
from .errors import WrongTypeError, error_for
from .files import load_state
from .handles import going_back


class Snapshot:
    """A copy of a world's whole state. It pickles, and restores into any world with the same definitions."""

    _core: Core | None = None  # once unpickled, it has only `_saved`
    _saved: bytes
    _draws = 0
    tick: int

    def __init__(self, core: Core) -> None:
        self._kept = ffi.new("tw_snapshot **")
        with core.between_ticks() as w:
            core.check(lib.tw_snapshot_take(w, self._kept))
            self.tick = int(lib.tw_tick(w))
            self._seed, self._draws = int(lib.tw_world_about(w).seed), draws_so_far(core, w)
            self._core = core
            self._world = w  # owns the copy, so this puts off its end if it is closed

    def _as_save(self) -> bytes:
        if self._core is None:
            return self._saved
        written = ffi.new("tw_py_bytes *")
        try:
            with self._core.even_if_closed():
                if status := lib.tw_py_save_to_bytes(self._world, self._kept[0], written):
                    raise error_for(status, string(lib.tw_error(self._world)))
            return bytes(ffi.buffer(written.bytes, written.size))
        finally:
            lib.tw_py_bytes_free(written)

    def __getstate__(self) -> dict[str, Any]:
        return {"tick": self.tick, "_draws": self._draws, "_saved": self._as_save()}

    def __del__(self) -> None:
        if self._core is not None:
            self._core.later(lib.tw_snapshot_free, self._kept[0])

    def __repr__(self) -> str:
        return f"<Snapshot of tick {self.tick}>"


class History(Part):
    def snapshot(self) -> Snapshot:
        return Snapshot(self._core)

    def restore(self, snapshot: Snapshot, *, seed: Seed = None) -> None:
        """This also revives a world whose tick failed. One from another world, or a pickle, is loaded as a save is.

        The world goes on with the snapshot's seed, or with `seed`. One that was given another must be told which
        holds: a number, or "saved".
        """
        if not isinstance(snapshot, Snapshot):
            raise WrongTypeError(f"restore takes a Snapshot, not {type(snapshot).__name__}; a file is read with load")
        core = self._core
        saved = None if snapshot._core is core else ffi.from_buffer(snapshot._as_save())
        with core.between_ticks() as w:
            if saved is None:
                with taking_seed(core, w, "the snapshot", snapshot._seed, seed), going_back(core):
                    core.check(lib.tw_restore(w, snapshot._kept[0]))
                    take_draws(core, w, snapshot._draws)
            else:
                source = ffi.new("tw_py_bytes *", (saved, len(saved)))
                load_state(
                    core, "the snapshot", lambda file: lib.tw_py_open_bytes(w, source, file), seed, snapshot._draws
                )

    def keep_ticks(self, ticks: int) -> None:
        """From now on, `rollback` can go back that far. 0 stops that."""
        with self._core.between_ticks() as w:
            self._core.check(lib.tw_keep_ticks(w, whole_number("ticks", ticks)))
            self._core.kept_draws = self._core.draws

    def rollback(self, tick: int) -> None:
        """Goes back to the moment when `self.tick` became `tick`."""
        with going_back(self._core) as w:
            self._core.check(lib.tw_rollback(w, whole_number("tick", tick)))
            self._core.draws = self._core.kept_draws

    @property
    def oldest_tick(self) -> int | None:
        """The furthest that `rollback` can go."""
        with self._core as w:
            tick = int(lib.tw_oldest_tick(w))
        return None if tick < 0 else tick
