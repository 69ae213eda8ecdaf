"""Going back in memory."""

from ._c import whole_number
from ._core import Core, Part
from ._native import ffi, lib
from .errors import InvalidError, WrongTypeError
from .handles import going_back


class Snapshot:
    """A copy of a world's whole state."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._kept = ffi.new("tw_snapshot **")
        with core.between_ticks() as w:
            core.check(lib.tw_take_snapshot(w, self._kept))
            self.tick = int(lib.tw_tick(w))

    def __del__(self) -> None:
        self._core.later(lib.tw_snapshot_free, self._kept[0])

    def __repr__(self) -> str:
        return f"<Snapshot of tick {self.tick}>"


class History(Part):
    def snapshot(self) -> Snapshot:
        return Snapshot(self._core)

    def restore(self, snapshot: Snapshot) -> None:
        """This also revives a world whose tick failed."""
        if not isinstance(snapshot, Snapshot):
            raise WrongTypeError(f"restore takes a Snapshot, not {type(snapshot).__name__}; a file is read with load")
        if snapshot._core is not self._core:
            raise InvalidError("the snapshot is of another world")
        with going_back(self._core) as w:
            self._core.check(lib.tw_restore(w, snapshot._kept[0]))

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
