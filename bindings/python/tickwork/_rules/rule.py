"""A rule in a world: its programs, its access lists, and the values that it has captured."""

import os
import warnings
import weakref
from collections.abc import Hashable
from functools import lru_cache
from typing import Any

from .._c import CData, string, text
from .._core import Core
from .._native import ffi, lib
from ..errors import Error, InvalidError, LimitError, StateError
from . import compiled, uncompiled
from .access import LISTS
from .facts import Facts
from .program import Program
from .scopes import UnboundError
from .translation import Form

_MOST_VARIANTS = 32  # of one function in one kind of world, for what it captures
_FACTS: dict[int, Facts] = {}  # by fingerprint
_PROGRAMS: dict[Hashable, list[Program]] = {}


def _runnable(function: Any, name: str, core: Core, facts: Facts, form: Form) -> Program:
    time_left = lib.tw_py_set_time_left(0)  # in a sweep this serves many runs, so no run's limit counts it
    try:
        program = Program(function, name, core, facts, form)
        if form.isa is None:
            program.run, program.c.code = uncompiled.runner_of(program), lib.tw_py_run_uncompiled
        else:
            program.c.code = ffi.cast("tw_py_code *", compiled.address_of(program.function, form.isa))
    except (SyntaxError, RecursionError):
        where = f"{function.__code__.co_filename}:{function.__code__.co_firstlineno}"
        raise LimitError(f'{where}: rule "{name}": with its helpers, its blocks nest too deeply; split it') from None
    except ImportError as error:
        warnings.warn(f"rules are not compiled, and so are slow: {error}; install numba", RuntimeWarning, stacklevel=1)
        return _runnable(function, name, core, facts, form._replace(isa=None))
    finally:
        lib.tw_py_set_time_left(time_left)
    return program


class Rule:
    def __init__(self, core: Core, name: str, function: Any, forms: list[Form], members: dict[str, Any]) -> None:
        self.core = weakref.ref(core)
        self.name, self.function, self.forms, self.members = name, function, forms, members
        self.context = ffi.new("tw_py_rule[]", len(forms))
        self._handle = ffi.new_handle(self)
        self._fingerprint: int | None = None
        self._programs: list[Program | None] = [None] * len(forms)
        self._lists: dict[str, str] | None = None  # as they are declared
        self._kept: list[Any] = []
        self._is_defined = False
        for part, form in zip(self.context, forms, strict=True):
            part.table.id, part.python = core.schema.table(form.table).id, self._handle
            part.world = core.world

    def define(self, core: Core) -> None:
        """A name that Python has yet to bind, such as that of a helper further down, is left for the first step."""
        try:
            self.prepare(core)
        except UnboundError:
            self._declare(core, {})

    def prepare_or_withdraw(self, core: Core) -> None:
        """One that was left for the first step, and cannot be translated even now, is a definition that has failed."""
        try:
            self.prepare(core)
        except Error as error:
            if self._fingerprint is not None or core.batch is not None:
                raise
            with core as w:
                lib.tw_withdraw_system(w, text(self.name))
                core.bodies.settle(w)
                if is_planned := core.rules.get(self.name) is self:  # for a save, so the old one is gone
                    core.remove_system(self.name)
            error.args = (f'{error}\n({"removed" if is_planned else "withdrawn"}: "{self.name}")',)
            raise

    def follow(self, desc: CData) -> None:
        """If the engine has withdrawn the lists that it last declared, it has to declare them again."""
        lists = {access: string(getattr(desc, access)) for access in LISTS if getattr(desc, access)}
        if lists != self._lists:
            self._lists, self._programs = lists, [None] * len(self.forms)

    def prepare(self, core: Core) -> None:
        """Reads what it captures, and translates it again if that or the world has changed in kind."""
        fingerprint = core.schema.fingerprint() if core.batch is None else self._fingerprint
        assert fingerprint is not None
        kept: list[Any] = []
        programs, values = [], []
        for form, known in zip(self.forms, self._programs, strict=True):
            read = known.read(self.function, core, kept) if known and fingerprint == self._fingerprint else None
            program, read = (known, read) if known and read is not None else self._find(core, form, fingerprint, kept)
            programs.append(program)
            values.append(ffi.from_buffer(read))
        if programs != self._programs:
            self._declare(core, _lists_of(*programs))
        for part, program, buffer in zip(self.context, programs, values, strict=True):
            part.program, part.values = program.c, buffer
        self._programs, self._fingerprint, self._kept = [*programs], fingerprint, [kept, values]

    def _find(self, core: Core, form: Form, fingerprint: int, kept: list[Any]) -> tuple[Program, bytes]:
        code = getattr(self.function, "__code__", None)
        variants = _PROGRAMS.setdefault((code, self.name, form, fingerprint), [])
        for program in variants:
            if (read := program.read(self.function, core, kept)) is not None:
                return program, read
        if fingerprint not in _FACTS:
            _FACTS[fingerprint] = Facts(core)
        program = _runnable(self.function, self.name, core, _FACTS[fingerprint], form)
        variants[:] = [program, *variants[:_MOST_VARIANTS]]
        if (read := program.read(self.function, core, kept)) is None:
            raise InvalidError(f'rule "{self.name}" captures something that is another thing each time it is read')
        return program, read

    def _declare(self, core: Core, lists: dict[str, str]) -> None:
        if lists == self._lists:
            return
        if core.batch is not None:
            raise StateError(f'this has changed what rule "{self.name}" reads and writes; do that between ticks')
        members = {**self.members, **lists, "replace": self.members["replace"] and not self._is_defined}
        core.define(lib.tw_define_rule, "tw_system_desc", name=self.name, context=self.context, **members)
        if self._is_defined:
            core.bodies.note_change(self.name)
        self._lists, self._is_defined = lists, True

    def run_uncompiled(self, frame: CData) -> int:
        program = self._programs[int(frame.rule - self.context)]
        assert program
        assert program.run
        return program.run(self.function, frame)


@lru_cache(maxsize=256)
def _lists_of(*programs: Program) -> dict[str, str]:
    lists = {access: frozenset[str]().union(*(program.lists[access] for program in programs)) for access in LISTS}
    lists["reads"] -= lists["writes"]
    return {access: " ".join(sorted(names)) for access, names in lists.items() if names}


def is_compiled(wanted: bool) -> bool:
    return wanted and os.environ.get("NUMBA_DISABLE_JIT", "0") == "0"


@ffi.def_extern()  # type: ignore[untyped-decorator]
def tw_py_run_uncompiled(site: CData, _: CData, frame: CData) -> int:
    rule = ffi.from_handle(frame.rule.python)
    try:
        site[0] = rule.run_uncompiled(frame)
    except BaseException as error:  # noqa: BLE001 - it is raised again on the other side of C
        rule.core().raised = error
        lib.tw_fail(frame.batch, b"%s", ffi.new("char[]", type(error).__name__.encode()))
    return 0
