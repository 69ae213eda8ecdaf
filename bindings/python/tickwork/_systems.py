"""Python functions as systems."""

import inspect
import weakref
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar

from ._c import CData, Names, names, string, text
from ._core import Core, Part, descriptor
from ._loans import Borrower, kept_among
from ._native import ffi, lib
from ._variables import RegionWatch
from .batch import Batch
from .errors import InvalidError, KeptArrayError, WrongTypeError

Function = TypeVar("Function", bound=Callable[[Batch], object])
Result = TypeVar("Result")
_DEFERRING = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_OF_COPIES = (
    "In a region, a search also finds copies of the neighbours' rows, which its own columns lack. For a column that "
    'has them, list the field in `looks_up`, and name it with its table, as in c["birds:vel.x"].'
)


def is_plain_function(function: object) -> bool:
    """Whether calling it runs its body."""
    if isinstance(function, FunctionType):
        return not function.__code__.co_flags & _DEFERRING
    deferring = (inspect.isgeneratorfunction, inspect.iscoroutinefunction, inspect.isasyncgenfunction)
    return callable(function) and not any(test(function) for test in deferring)


def checked_phase(phase: object) -> object:
    if isinstance(phase, str):
        raise WrongTypeError(f"phase is a number, which goes with every; for a named phase, give in_phase={phase!r}")
    return phase


class System:
    """The context of a C system that calls `function`."""

    def __init__(
        self, core: Core, name: str, function: Callable[[Batch], object], members: dict[str, Any] | None = None
    ) -> None:
        if not is_plain_function(function):
            raise WrongTypeError(f'system "{name}" must be a plain function of one argument')
        self.core = weakref.ref(core)  # which holds this, and should end as soon as it is dropped
        self.function, self.members = function, members
        self.context = ffi.new_handle(self)
        with core as w:
            is_inspector = members is None or members["kind"] == lib.TW_INSPECTOR
            self.borrower = Borrower(name, bool(lib.tw_world_about(w).checked), members is None, is_inspector)
            self._watch = RegionWatch(name, function) if lib.tw_regions_about(w).ranks > 1 else None

    def run(self, core: Core, batch: CData) -> None:
        """Whatever happens, no array over the world's memory is left when this returns."""
        if self.borrower.extensions != core.schema.extensions:
            self.borrower.grants, self.borrower.extensions = {}, core.schema.extensions
        call = Batch(core, self.borrower, batch)
        loans = call._loans
        core.batch, core.call = batch, call
        try:
            (self._watch if self._watch and lib.tw_batch_region(batch).count > 1 else self.function)(call)
            while call._seals:
                call._seals.pop().check()
            held = []
            for loan in loans.values():
                if loan.seal:
                    loan.seal.check()
                loan.flush()
                if loan.close():
                    held.append(loan)
            if held and (kept := kept_among(held)):
                raise KeptArrayError(
                    f'system "{self.borrower.name}" kept {" and ".join(loan.column.label for loan in kept)} past its '
                    "call. A column and its slices are only lent: keep a .copy()"
                )
            for rule in core.rules.values() if self.members else ():
                rule.prepare(core)  # the function may have changed what a rule captures
        except BaseException as error:
            if isinstance(error, IndexError) and hasattr(error, "add_note") and lib.tw_batch_region(batch).count > 1:
                error.add_note(_OF_COPIES)
            # The traceback holds the system's variables, and a debugger may well look at them.
            for loan in loans.values():
                loan.close()
                loan.abandon()
            raise
        finally:
            vars(call)["_batch"] = core.batch = core.call = None


@ffi.def_extern()  # type: ignore[untyped-decorator]
def tw_py_run_system(batch: CData) -> None:
    system = ffi.from_handle(batch.context)
    core = system.core()
    try:
        system.run(core, batch)
    except BaseException as error:  # noqa: BLE001 - it is raised again on the other side of C
        core.raised = error
        message = f"{type(error).__name__}: {error}".replace("\0", "").encode(errors="replace")
        lib.tw_fail(batch, b"%s", ffi.new("char[]", message))


def check_callbacks(core: Core, status: int) -> None:
    """Raises what a Python system raised, or else the engine's error."""
    raised, core.raised = core.raised, None
    if raised is None:
        core.check(status)
        return
    with core as w:
        where = string(lib.tw_error(w)).partition(" failed: ")[0]
    if hasattr(raised, "add_note") and where.startswith("tick "):
        raised.add_note(f"In {where}. The world can only be looked at until it is restored or rolled back.")
    raise raised


class Systems(Part):
    def system(
        self,
        name: str | None = None,
        *,
        tables: Names = None,
        reads: Names = None,
        writes: Names = None,
        looks_up: Names = None,
        adds: Names = None,
        claims: Names = None,
        emits: Names = None,
        spawns: Names = None,
        destroys: Names = None,
        moves: Names = None,
        clones: Names = None,
        after: Names = None,
        before: Names = None,
        takes_over: Names = None,
        in_phase: str | None = None,
        every: int = 1,
        phase: int = 0,
        in_regions: bool = False,
        replace: bool = False,
    ) -> Callable[[Function], Function]:
        """A decorator. The function is called once a tick for each of its tables, with whole columns.

        With `replace`, it takes the place of the system or rule of this name, as when a notebook's cell is run again.
        In a split world it is called for each region, if one of its tables is split or it sets `in_regions`.
        """
        lists = {
            "tables": tables,
            "reads": reads,
            "writes": writes,
            "looks_up": looks_up,
            "adds": adds,
            "claims": claims,
            "emits": emits,
            "spawns": spawns,
            "destroys": destroys,
            "moves": moves,
            "clones": clones,
            "after": after,
            "before": before,
            "takes_over": takes_over,
            "in_phase": in_phase,
        }
        members = {"every": every, "phase": checked_phase(phase), "in_regions": bool(in_regions)}
        return self._decorator(name, lists, replace, kind=lib.TW_TABLE_SYSTEM, **members)

    def inspector(
        self,
        name: str | None = None,
        *,
        tables: Names = None,
        after: Names = None,
        before: Names = None,
        in_phase: str | None = None,
        every: int = 1,
        phase: int = 0,
        replace: bool = False,
    ) -> Callable[[Function], Function]:
        """A decorator for a system that may read anything and writes nothing."""
        lists = {"tables": tables, "after": after, "before": before, "in_phase": in_phase}
        return self._decorator(name, lists, replace, kind=lib.TW_INSPECTOR, every=every, phase=checked_phase(phase))

    def _decorator(
        self, name: str | None, lists: dict[str, Names], replace: bool, **members: Any
    ) -> Callable[[Function], Function]:
        if callable(name):
            raise WrongTypeError('the decorator needs parentheses, as in @w.system(reads="vel", writes="pos")')
        members.update({key: names(value) for key, value in lists.items()}, run=lib.tw_py_run_system, alone=True)

        def define(function: Function) -> Function:
            called = name or str(getattr(function, "__name__", "<unnamed>"))
            system = System(self._core, called, function, members)
            core = self._core
            with core.between_ticks() as w:
                if not replace and (called in core.systems or called in core.rules):
                    raise InvalidError(f'system "{called}" exists; to give it this function, add replace=True')
                own = {"name": called, "context": system.context, "replace": replace}
                core.define(lib.tw_define_system, "tw_system_desc", **own, **members)
                core.bodies.add(w, called, core.systems, system)
            return function

        return define

    def commit_point(self, name: str) -> None:
        """Rows appear and disappear here too, between the systems defined so far and the next."""
        self._core.set_up(lib.tw_commit_point, text(name))

    def phase(self, name: str, *, after: str | None = None, before: str | None = None) -> None:
        """Names the place between the systems defined so far and the next, for any system to join with `in_phase`.

        With `after` or `before`, it goes next to that phase instead.
        """
        self._core.define(lib.tw_define_phase, "tw_phase_desc", name=name, after=after, before=before)

    def remove_system(self, name: str) -> None:
        """Removes a system, a rule or a commit point."""
        self._core.remove_system(name)

    def disable_system(self, name: str) -> None:
        """It stops running, and keeps its place, its columns and the rows of logs that it has yet to read."""
        self._core.set_up(lib.tw_disable_system, text(name))

    def enable_system(self, name: str) -> None:
        """Lets a system that was disabled run again."""
        self._core.set_up(lib.tw_enable_system, text(name))

    def query(self, function: Callable[[Batch], Result]) -> Result:
        """Calls the function now, as an inspector with no table, and gives what it returns."""
        results: list[Result] = []
        system = System(self._core, "query", lambda batch: results.append(function(batch)))
        desc, _strings = descriptor("tw_query_desc", run=lib.tw_py_run_system, context=system.context)
        try:
            with self._core.between_ticks() as w:
                self._core.schema.read()
                check_callbacks(self._core, lib.tw_query(w, desc))
        finally:
            del system.context  # a cycle, which would keep the function and its result
        return results[0]
