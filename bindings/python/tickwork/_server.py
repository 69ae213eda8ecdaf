"""The owner of a C inspector, which may read its world only when that is lent to it.

`step` lends it between ticks. At other times a thread of this module does, under the world's lock. That thread never
runs a tick, so a program's results cannot depend on what was clicked, or when.
"""

import atexit
import os
import sys
import threading
import time
import weakref
from typing import TYPE_CHECKING

from ._c import CData, string
from ._native import ffi, lib

if TYPE_CHECKING:
    from ._core import Core

# The longest that a request waits for a world that nothing is using.
LOOK_SECONDS = 0.01
# How long the thread waits for the world's lock at a time, and so a fork for the thread.
LOCK_SECONDS = 0.05
# A pause that holds `step` for this long is told of, since the page may be out of sight.
QUIET_PAUSE_SECONDS = 2.0


class Server:
    """It ends with its world, and does not keep that from being collected."""

    def __init__(self, core: "Core", w: CData, port: int, paused: bool, controls: bool) -> None:
        self.c: CData = lib.tw_py_serve(w, port, paused, controls) or core.raise_error()  # NULL once it has stopped
        self.address = string(lib.tw_py_served_address(self.c))
        self.port = int(self.address.rpartition(":")[2].partition("/")[0])
        self.controls = controls
        self._core = weakref.ref(core)
        self._world: CData | None = w  # which must outlast the inspector
        self._turn = threading.RLock()  # held by the thread whenever it may be in C, or have the world's lock
        self._held_since: float | None = None
        self._has_told = self._is_exiting = False
        with _REGISTER:
            _SERVERS.add(self)
        threading.Thread(target=self._attend, name=f"tickwork inspector on {self.port}", daemon=True).start()

    def _attend(self) -> None:
        while self.c:
            with self._turn:
                if self._is_exiting:
                    return
                self._lend()
            time.sleep(LOOK_SECONDS)

    def _lend(self) -> None:
        followed = self._core
        core = followed()
        if core is None:
            if self._core is followed:
                self.stop()
        elif core.lock.acquire(timeout=LOCK_SECONDS):
            try:
                if self._core() is not core:
                    return  # a reload came first
                if core.world is None:
                    self.stop()
                elif self.c:
                    edited, core.was_used = core.was_used, False
                    lib.tw_py_let_page_look(self.c, edited)
            finally:
                core.lock.release()

    def move_to(self, core: "Core", w: CData) -> None:
        """To the new world of a reload. The caller has the locks of both."""
        if self.c:
            lib.tw_py_serve_instead(self.c, w)
            self._core, self._world = weakref.ref(core), w

    def stop(self) -> None:
        """The caller has the world to itself."""
        c, self.c = self.c, ffi.NULL
        lib.tw_py_stop_serving(c)
        self._world = None

    def after_stretch(self, ticks_done: int) -> None:
        """For `step`, while it does not hold the lock. With no tick done, the page is holding it back."""
        if ticks_done:
            self._held_since = None
            return
        self._held_since = self._held_since or time.monotonic()
        if not self._has_told and time.monotonic() - self._held_since > QUIET_PAUSE_SECONDS:
            self._has_told = True
            page = f"http://127.0.0.1:{self.port}/"  # without the token, since this may go to a log
            print(f"The inspector at {page} has paused or slowed the run; Ctrl-C stops it.", file=sys.stderr)
        time.sleep(LOOK_SECONDS / 10)  # locks are not fair, so other threads need a gap

    def before_step(self) -> None:
        self._held_since, self._has_told = None, False


_SERVERS: weakref.WeakSet[Server] = weakref.WeakSet()
_REGISTER = threading.RLock()  # held around a fork, with the turns of the servers in _HALTED
_HALTED: list[Server] = []


def _halt() -> None:
    """So that a child never inherits a world that is on loan."""
    _REGISTER.acquire()
    for server in list(_SERVERS):
        server._turn.acquire()
        _HALTED.append(server)


def _go_on() -> None:
    while _HALTED:
        _HALTED.pop()._turn.release()
    _REGISTER.release()


def _disown() -> None:
    """A child has none of the threads, so it can neither use an inspector nor free it."""
    for server in _HALTED:
        server.c, server._world = ffi.NULL, None
    _go_on()


@atexit.register
def _leave_worlds() -> None:
    """Python ends a daemon thread wherever it is, which must not be with a world's lock."""
    _halt()
    for server in _HALTED:
        server._is_exiting = True
    _go_on()


if sys.platform != "win32":
    os.register_at_fork(before=_halt, after_in_parent=_go_on, after_in_child=_disown)
