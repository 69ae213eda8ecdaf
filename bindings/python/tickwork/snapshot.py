"""Going back in memory, and taking a state to another world or process."""

from typing import Any

from ._c import string, whole_number
from ._core import Core, Part
from ._native import ffi, lib
from .errors import WrongTypeError, error_for
from .handles import going_back


class Snapshot:
    """A copy of a world's whole state. It pickles, and restores into any world with the same definitions."""

    _core: Core | None = None  # once unpickled, it has only `_saved`
    _saved: bytes
    tick: int

    def __init__(self, core: Core) -> None:
        self._kept = ffi.new("tw_snapshot **")
        with core.between_ticks() as w:
            core.check(lib.tw_snapshot_take(w, self._kept))
            self.tick = int(lib.tw_tick(w))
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
        return {"tick": self.tick, "_saved": self._as_save()}

    def __del__(self) -> None:
        if self._core is not None:
            self._core.later(lib.tw_snapshot_free, self._kept[0])

    def __repr__(self) -> str:
        return f"<Snapshot of tick {self.tick}>"


class History(Part):
    def snapshot(self) -> Snapshot:
        return Snapshot(self._core)

    def restore(self, snapshot: Snapshot) -> None:
        """This also revives a world whose tick failed. One from another world, or a pickle, is loaded as a save is."""
        if not isinstance(snapshot, Snapshot):
            raise WrongTypeError(f"restore takes a Snapshot, not {type(snapshot).__name__}; a file is read with load")
        saved = None if snapshot._core is self._core else snapshot._as_save()
        with going_back(self._core) as w:
            if saved is None:
                self._core.check(lib.tw_restore(w, snapshot._kept[0]))
            else:
                self._core.check(lib.tw_py_load_from_bytes(w, ffi.from_buffer(saved), len(saved)))

    def keep_ticks(self, ticks: int) -> None:
        """From now on, `rollback` can go back that far. 0 stops that."""
        with self._core.between_ticks() as w:
            self._core.check(lib.tw_keep_ticks(w, whole_number("ticks", ticks)))

    def rollback(self, tick: int) -> None:
        """Goes back to the moment when `self.tick` became `tick`."""
        with going_back(self._core) as w:
            self._core.check(lib.tw_rollback(w, whole_number("tick", tick)))

    @property
    def oldest_tick(self) -> int | None:
        """The furthest that `rollback` can go."""
        with self._core as w:
            tick = int(lib.tw_oldest_tick(w))
        return None if tick < 0 else tick
