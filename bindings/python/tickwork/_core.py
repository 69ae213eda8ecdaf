"""The one owner of a C world. Calls into C release the GIL, so each is made under the world's lock."""

import os
import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

from ._bodies import Bodies
from ._c import CData, descriptor, pointer, string, text
from ._collector import Collector
from ._native import ffi, lib
from ._schema import Schema
from .errors import Error, OutOfMemoryError, StateError, error_for

if TYPE_CHECKING:
    from ._server import Server
    from .batch import Batch
    from .handles import Handles
    from .reloading import Origin

__all__ = ["Core", "Part", "descriptor", "pointer", "text"]


class Core:
    """`with core as w` takes the lock and gives the `tw_world *`."""

    def __init__(self, world: CData, free: Callable[[CData], None] = lib.tw_world_free) -> None:
        if not world:
            raise OutOfMemoryError("out of memory making a world")
        self.world: CData | None = ffi.gc(world, free)
        self.scripts: CData = ffi.NULL  # the tw_lua_models behind it, in a list that ends with NULL
        self.schema = Schema(self)
        self.batch: CData | None = None  # of the Python callback that is running
        self.call: Batch | None = None  # the argument of that callback, for modules that serve inside systems too
        self.raised: BaseException | None = None  # by that callback, for `step` to raise again
        self.bodies = Bodies()  # what C holds pointers to
        self.systems, self.rules = self.bodies.systems, self.bodies.rules
        self.defaults: dict[tuple[int, int], int] = {}  # the addresses of columns' defaults that rules use
        self.handles: dict[int, weakref.ref[Handles]] = {}  # by id; each takes itself out
        self.held_lists: dict[str, Any] = {}  # see Reach.held_lists
        self.recording = False
        # For a model's world, the definitions since loading that no save holds, and whether each is a system.
        self.added: dict[str, bool] | None = None
        self.is_loading = False  # C has it for a model's set-up, and the command keeps it, without the lock
        self.origin: Origin | None = None  # of a world from `load_model`
        self.has_entities = False  # an Entity has been made for it
        self.server: Server | None = None
        self.was_used = False  # since the server last asked
        # The seed that the user chose, and the tick of `reseed`; or None there, for a seed that it was made with.
        self.given_seed: tuple[int, int | None] | None = None
        self.draws = (0, 0)  # a tick, and the calls of `w.randoms` without a `draw` in it
        self.kept_draws = (0, 0)  # the same, at the earliest moment that a rollback can reach
        self.why_gone = "the world is closed"
        self._torn = False  # by a fork, in the middle of another thread's call
        self.lock = threading.RLock()
        self._chores: deque[tuple[Callable[..., object], tuple[Any, ...]]] = deque()
        self._made = weakref.ref(self.world)  # a snapshot keeps it past `close`
        _CORES.add(self)
        _COLLECTOR.add(self)

    @cached_property
    def identity(self) -> str:
        """Marks the data frames that come from it."""
        return os.urandom(16).hex()

    def __enter__(self) -> CData:
        self.lock.acquire()
        world = self.world
        if world is None:
            self.lock.release()
            raise StateError(self.why_gone)
        self.was_used = True
        while self._chores and self.batch is None:
            chore, arguments = self._chores.popleft()
            chore(world, *arguments)
        return world

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self.lock.release()

    def between_ticks(self) -> "Core":
        """For `with`, around what a system may not do."""
        if self.batch is None:
            return self
        with self.lock:  # the system may be another thread's
            if self.batch is not None:
                raise StateError("a system reaches the world only through its argument; this call is for between ticks")
        return self

    @contextmanager
    def even_if_closed(self) -> Iterator[None]:
        """Takes the lock for one who has kept a pointer to the world."""
        with self.between_ticks().lock:
            if self._torn:
                raise StateError(self.why_gone)
            yield

    def weight(self) -> int:
        """The bytes that it holds; 0 while it is in use."""
        if self._torn or self.batch is not None or not self.lock.acquire(blocking=False):
            return 0
        try:
            world = self._made()
            about = world and lib.tw_world_about(world)
            return int(about.bytes) if about else 0
        finally:
            self.lock.release()

    def after_fork(self) -> None:
        """The child gives up a world that is half changed, or whose file is the parent's, and never frees it."""
        if self.lock.acquire(blocking=False):
            self.lock.release()
        else:
            self.lock, self._torn, self.batch, self.call = threading.RLock(), True, None, None
        if self.world is not None and (self._torn or self.recording):
            doing = "in use by another thread" if self._torn else "recording"
            self.why_gone = f"the world was {doing} when this process forked; send the process a snapshot instead"
            ffi.gc(self.world, None)
            self.world = None

    def later(self, chore: Callable[..., object], *arguments: Any) -> None:
        """For finalizers, which run on any thread at any time: `chore(w, *arguments)` is done at a safe moment."""
        if self.world is not None:
            self._chores.append((chore, arguments))

    def take_error(self) -> Error:
        with self as w:
            error = error_for(lib.tw_error_status(w), string(lib.tw_error(w)))
            lib.tw_clear_error(w)
            self.bodies.settle(w)
        return error

    def raise_error(self) -> NoReturn:
        raise self.take_error()

    def check(self, status: int) -> None:
        if status:
            self.raise_error()

    def check_batch(self) -> None:
        """Raises what has failed the callback that is running."""
        status = lib.tw_batch_status(self.batch)
        if status:
            raise error_for(status, string(lib.tw_batch_failure(self.batch)))

    def define(self, function: Callable[[CData, CData], Any], c_type: str, /, **members: Any) -> Any:
        desc, _strings = descriptor(c_type, **members)
        result = self.set_up(function, desc)
        is_code = c_type in ("tw_system_desc", "tw_measure_desc", "tw_template_desc")
        # A rule that only declares its access anew is no new definition.
        if is_code and not (c_type == "tw_system_desc" and members["name"] in self.rules and not members["replace"]):
            self.note_added(members["name"], is_system=c_type == "tw_system_desc")
        return result

    def note_added(self, *names: str, is_system: bool = False) -> None:
        if self.added is not None:
            self.added.update(dict.fromkeys(names, is_system))

    def set_up(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Calls a function whose failure is a set-up error."""
        with self.between_ticks() as w:
            result = function(w, *arguments)
            self.check(lib.tw_world_status(w))
            self.schema.forget()
            return result

    def remove_system(self, name: str) -> None:
        with self.between_ticks() as w:
            self.set_up(lib.tw_remove_system, text(name))
            self.bodies.note_change(name)
            self.bodies.settle(w)

    def prepare(self) -> None:
        """Before any call that may run systems, or make the plan. The caller has the lock."""
        self.schema.read()
        self.bodies.settle(self.world)
        for rule in list(self.rules.values()):
            rule.prepare_or_withdraw(self)

    def close(self) -> None:
        """The C world ends with the last pointer to it, which a kept array may hold."""
        if self.world is None:
            return
        with self.between_ticks() as w:
            try:
                if self.server:
                    self.server.stop()
                self.check(lib.tw_stop_recording(w))
            finally:
                self.world = self.origin = None
                self.bodies.clear()


_CORES: weakref.WeakSet[Core] = weakref.WeakSet()
_COLLECTOR = Collector()


def _after_fork() -> None:
    for core in list(_CORES):
        core.after_fork()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_after_fork)


class Part:
    """The base of whatever belongs to one world."""

    __slots__ = ()
    _core: Core
