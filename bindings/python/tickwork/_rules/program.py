"""Translates a rule for one table, and makes what C needs to run it."""

import re
from collections.abc import Callable
from typing import Any

from .._c import CData
from .._core import Core
from .._native import ffi, lib
from .._schema import c_name
from ..errors import Error, UnsupportedError, WrongTypeError
from . import scopes, statements
from .access import Need
from .branchless import without_branches
from .captured import captured
from .captures import Captures
from .context import Context
from .entities import Own
from .facts import Facts
from .fields import has
from .guards import Guard, guard_of
from .listing import Line, text_of
from .primitives import MOST
from .relations import Timers
from .translation import Form, Learnt, Translation
from .values import ZERO, negated

_SITES = 2**20  # more than a rule can have


def _turn(t: Translation) -> None:
    function, own = captured(t, "f", t.rule), Own(t.table.id, "_row")
    if not isinstance(function, scopes.Function):
        raise WrongTypeError("a rule is a plain Python function of (entity, c)")
    if len(function.node.args.args) + len(function.node.args.posonlyargs) < 2 and not function.node.args.vararg:
        raise WrongTypeError("a rule takes two arguments, (entity, c)")
    if t.ordered and t.table.id not in t.facts.recycled:
        raise UnsupportedError(f'the rows of "{t.table.name}" are not entities, so they take no turns; give no order')
    if t.form.order and "." in t.form.order:
        t.access.declare("reads", t.facts.field(t.form.order.removeprefix("-")).name)
    for name in (*t.form.having, *t.form.lacking):
        t.facts.fields(name)
        if t.ordered:
            present = has(t, own, name, certainly=False)
            with t.when(negated(present) if name in t.form.having else present):
                t.emit("continue")
    function.call(t, [own, Context()], {})


def _translated(function: Any, name: str, core: Core, facts: Facts, form: Form) -> Translation:
    learnt, code = Learnt(), getattr(function, "__code__", None)
    while True:
        t = Translation(facts, form, Captures(function, core), learnt, name)
        t.file = t.own_file = code.co_filename if code else "<unknown>"
        t.line = t.number = code.co_firstlineno if code else 0
        try:
            _turn(t)
        except Error as error:
            t.error = t.error or statements.located(t, error)
        if t.error:  # which may have cut short the very access that causes it
            t.access.include(learnt.access)
        straight = t.can_be_straight and not (t.has_loops or t.ordered or form.isa is None)
        same = (t.access.lists, t.access.marks, straight) == (learnt.access.lists, learnt.access.marks, learnt.straight)
        if same and not t.has_learnt:
            if t.error:
                raise t.error
            return t
        learnt.passes += 1
        learnt.access, learnt.straight = t.access, straight
        if learnt.passes > 100:
            raise t.error or statements.located(t, UnsupportedError("a variable's value nests deeper at each step"))


def _next_turn(t: Translation) -> None:
    """tw_next_turn."""
    if t.form.timers:
        timers = Timers(t.facts.module(t.form.timers, "timers")).use(t)
        t.emit(f"_row = tw_py_rule_next_due(frame, {timers})")
        t.break_unless("_row >= 0")
        return
    t.break_unless(f"_next < {t.of_frame('end')}")
    t.emit(f"_row = load_i32({t.of_frame('turns')}, _next)")
    t.emit("_next = _next + 1")
    with t.when(f"bit_is_set({t.of_frame('dead')}, _row)"):
        t.emit("continue")


def _set_variables(t: Translation) -> None:
    for name, code in [*((name, ZERO[sort]) for name, sort in t.variables.items()), *t.at_turn.items()]:
        t.emit(f"{name} = {code}")


def _test_rows(t: Translation, guard: Guard) -> None:
    """The call that fills the frame's `passes`, and does nothing else."""
    with t.when(f"{t.of_frame('passes')} != 0"):
        with t.counting(t.of_frame("end")) as row:
            t.emit(f"_row = {row}")
            _set_variables(t)
            t.block += guard.lines
            t.emit(f"store_bool{t.region('passes')}({t.of_frame('passes')}, _row, {guard.condition})")
        t.emit("return 0")


def _loop(t: Translation, guard: Guard | None) -> list[Line]:
    """Puts the loop over rows around the code of one turn."""
    turn, t.block = t.block, []
    if t.learnt.straight:
        turn = without_branches(t, turn, {*t.variables, *t.at_turn})
    if guard:
        _test_rows(t, guard)
    fails_late = "_site" in t.at_turn
    t.emit(f"_next = {t.of_frame('first')}")
    t.emit(f"_first_failure = {MOST}")
    with t.loop():
        if t.ordered:
            _next_turn(t)
        else:
            t.break_unless(f"_next < {t.of_frame('end')}")
            t.emit(f"_row = load_i32({t.of_frame('turns')}, _next)" if guard else "_row = _next")
            t.emit("_next = _next + 1")
        if not t.learnt.straight:
            t.emit(f"store_i64({t.in_frame('row')}, 0, _row)")
        _set_variables(t)
        for statement in t.before_turn:
            t.emit(statement)
        t.block += turn
        for statement in t.after_turn:
            t.emit(statement)
        if fails_late:
            t.emit(f"_first_failure = min(_first_failure, select(_site != 0, _row * {_SITES} + _site, MOST))")
    with t.when(f"_first_failure != {MOST}"):
        t.emit(f"store_i64({t.in_frame('row')}, 0, _first_failure >> {_SITES.bit_length() - 1})")
        t.emit(f"return _first_failure & {_SITES - 1}")
    t.emit("return 0")
    return t.block


class Program:
    """It holds nothing of a world or a function, so all that pass its guards share it."""

    def __init__(self, function: Any, name: str, core: Core, facts: Facts, form: Form) -> None:
        t = _translated(function, name, core, facts, form)
        guard = None if t.learnt.straight or t.ordered or form.isa is None else guard_of(t.block)
        loop = _loop(t, guard)
        addresses, values = t.of_frame("addresses"), t.of_frame("values")
        used = sorted(set(re.findall(r"\b_[if]_captured\d+", text_of(loop) + " ".join(t.at_start.values()))))
        start = {
            addresses: t.at_start.pop(addresses),
            values: t.at_start.pop(values),
            **{name: f"load_i64({addresses}, {index})" for index, name in enumerate(t.access.variables.values())},
            **{name: f"load_{name[1]}64({values}, {index})" for index, name in enumerate(used)},
            **t.at_start,
        }
        lines = [Line(f"{name} = {code}", t.number) for name, code in start.items()]
        self.function = Line("def rule(frame)", t.number, [*lines, *loop])
        self.file, self.facts, self.fields = t.own_file, facts, t.access.fields
        self.lists = {access: frozenset(names) for access, names in t.access.lists.items()}
        self.read = t.captures.reader(used, name)
        self.run: Callable[[Any, CData], int] | None = None  # if it is not compiled
        self._kept: list[CData] = []
        self.c = self._for_c(t, has_guard=guard is not None)

    def _new(self, c_type: str, value: Any) -> CData:
        if value is None or value == ():
            return ffi.NULL
        self._kept.append(ffi.new(c_type, value.encode(errors="replace") if isinstance(value, str) else value))
        return self._kept[-1]

    def _need(self, need: Need) -> tuple[Any, ...]:
        name, characters = c_name(need.name)
        self._kept.append(characters)
        tables = (self._new("int32_t[]", each) for each in (need.columns, need.presences))
        return need.kind, name, need.access, need.type, *tables

    def _for_c(self, t: Translation, *, has_guard: bool) -> CData:
        sites = [
            (self._new("char[]", where), status, self._new("char[]", text), self._new("char[]", rest))
            for where, status, text, rest in t.sites
        ]
        members = {
            "table_count": len(t.facts.tables) + 1,
            "has_entities": t.table.policy == lib.TW_RECYCLE,
            "needs_views": not t.can_be_straight or "_views" in t.at_start,
            "in_turn": t.ordered,
            "has_guard": has_guard,
            "order": self._new("char[]", t.form.order),
            "need_count": len(t.access.variables),
            "needs": self._new("tw_py_need[]", [self._need(need) for need in t.access.needs()]),
            "sites": self._new("tw_py_site[]", sites),
        }
        return ffi.new("tw_py_program *", members)
