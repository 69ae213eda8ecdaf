"""Functions of one entity as systems."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from ._c import Names, names
from ._core import Part
from ._native import ffi, lib
from ._systems import checked_phase
from .errors import InvalidError, WrongTypeError
from .timers import Timers

Agent: TypeAlias = Any
"""For annotations: an entity in a rule, whose attributes are its components."""
Context: TypeAlias = Any
"""For annotations: a rule's second argument."""

Function = TypeVar("Function", bound=Callable[[Agent, Context], None])


def _words(given: Names) -> tuple[str, ...]:
    return tuple((names(given) or "").replace(",", " ").split())


class Rules(Part):
    def rule(
        self,
        name: str | None = None,
        *,
        tables: Names = None,
        order: str | Timers | None = None,
        with_: Names = None,
        without: Names = None,
        after: Names = None,
        before: Names = None,
        takes_over: Names = None,
        in_phase: str | None = None,
        every: int = 1,
        phase: int = 0,
        in_regions: bool = False,
        compiled: bool = True,
        replace: bool = False,
    ) -> Callable[[Function], Function]:
        """A decorator for a function of `(entity, c)`, which is called for each entity of the tables in each tick.

        With no `order` they act at once: each sees the others as they were, and changes them only by adds and claims.
        With one they act in turn, and each sees what the earlier ones did. It is "shuffled", "row", a field such as
        "life.age" or "-life.age", or timers, which give turns to those that are due.

        What it reads and writes comes from its code. With `compiled=False` it runs in Python, with the same results.
        With `replace`, it takes the place of the rule or system of this name. With `in_regions`, a rule on a table that
        is not split runs on all of its rows in each region.
        """
        # A program without rules need not wait for these.
        from ._rules.rule import Rule, is_compiled
        from ._rules.translation import Form

        listed, having, lacking = _words(tables), _words(with_), _words(without)
        if callable(name) or not listed:
            raise WrongTypeError('a rule needs its tables, as in @w.rule(tables="sheep")')
        if isinstance(order, Timers) and (len(listed) > 1 or order._core is not self._core):
            raise InvalidError("a rule that timers wake has one table, and is of their world")
        if not isinstance(order, Timers | None) and order not in ("shuffled", "row") and "." not in str(order):
            raise InvalidError(f'order is {order!r}; give "shuffled", "row", a field such as "life.age", or timers')
        members = {
            "tables": " ".join(listed),
            "after": names(after),
            "before": names(before),
            "takes_over": names(takes_over),
            "in_phase": in_phase,
            "every": every,
            "phase": checked_phase(phase),
            "in_regions": bool(in_regions),
            "replace": replace,
            "run": _RUN,
            **(
                {"kind": lib.TW_TABLE_SYSTEM, "alone": True}
                if order
                else {"with": names(with_), "without": names(without)}
            ),
        }
        by, timers = (None, order.name) if isinstance(order, Timers) else (order, None)

        def define(function: Function) -> Function:
            called, core = name or str(getattr(function, "__name__", "<unnamed>")), self._core
            with core.between_ticks() as w:
                if called in core.rules and not replace:
                    raise InvalidError(f'rule "{called}" exists; to give it this function, add replace=True')
                isa = lib.tw_world_about(w).isa if is_compiled(compiled) else None
                rule = Rule(
                    core, called, function, [Form(table, by, timers, having, lacking, isa) for table in listed], members
                )
                rule.define(core)
                core.bodies.add(w, called, core.rules, rule)
            return function

        return define


_RUN = ffi.addressof(lib, "tw_py_run_rule")
