"""Running ticks."""

import importlib
import signal
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any

from ._c import whole_number
from ._core import Part
from ._native import ffi, lib
from ._systems import check_callbacks


class HeldInterrupt:
    """Holds the first Ctrl-C back until its `with` ends. A second goes through at once."""

    def __init__(self) -> None:
        self.pending = False
        self._usual: Callable[[int, FrameType | None], Any] | None = None

    def __enter__(self) -> "HeldInterrupt":
        usual = signal.getsignal(signal.SIGINT)
        if callable(usual) and threading.current_thread() is threading.main_thread():
            self._usual = usual
            signal.signal(signal.SIGINT, self._hold)
        return self

    @property
    def is_holding(self) -> bool:
        return self._usual is not None

    def _hold(self, number: int, frame: FrameType | None) -> None:
        self.pending = not self.pending
        if not self.pending and self._usual:
            self._usual(number, frame)

    def deliver(self) -> None:
        if self.pending and self._usual:
            self.pending = False
            self._usual(signal.SIGINT, None)

    def __exit__(self, *_: object) -> None:
        if self._usual:
            signal.signal(signal.SIGINT, self._usual)
        self.deliver()


class Stepping(Part):
    @property
    def tick(self) -> int:
        """The number of ticks done."""
        with self._core as w:
            return int(lib.tw_tick(w))

    @property
    def stopped(self) -> bool:
        """Whether a system, a rule or a measure has ended the run with `c.stop()`. `step` then runs no ticks."""
        with self._core.between_ticks() as w:
            return bool(lib.tw_stopped(w))

    def resume(self) -> None:
        """Lets a world that has stopped run on."""
        with self._core.between_ticks() as w:
            self._core.check(lib.tw_resume(w))

    def build(self) -> None:
        """Checks ownership and makes the plan now, and not at the next step."""
        with self._core.between_ticks():
            self._core.prepare()
            self._core.set_up(lib.tw_build)

    def step(self, ticks: int = 1, *, progress: bool = False) -> None:
        """It ends early if the world stops, or on Ctrl-C at the end of a tick. `progress` shows a bar."""
        ticks = whole_number("ticks", ticks)
        core = self._core.between_ticks()
        bar = importlib.import_module("tqdm.auto").tqdm(total=ticks, unit="tick") if progress else None
        if core.server:
            core.server.before_step()
        try:
            with HeldInterrupt() as interrupt:
                while True:
                    was_edited = core.was_used
                    with core as w:
                        core.prepare()
                        start, page = lib.tw_tick(w), core.server.c if core.server else ffi.NULL
                        check_callbacks(core, lib.tw_py_step(w, ticks, core.scripts, page, interrupt.is_holding))
                        done = lib.tw_tick(w) - start
                        core.was_used = was_edited  # or a paused page would keep asking for the same state
                        ticks = 0 if lib.tw_stopped(w) else ticks - done
                    if page and core.server:
                        core.server.after_stretch(done)
                    if bar is not None:
                        bar.update(done)
                    interrupt.deliver()
                    if not ticks:
                        break
        finally:
            if bar is not None:
                bar.close()

    def hash(self) -> int:
        """Of the whole state."""
        with self._core.between_ticks() as w:
            return int(lib.tw_hash(w)) or self._core.raise_error()
