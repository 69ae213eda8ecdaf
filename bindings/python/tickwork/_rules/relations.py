"""Networks, groups and timers."""

import math
from dataclasses import dataclass, replace

from .._native import lib
from ..errors import UnsupportedError
from . import randomness, reductions
from .entities import Anyone, Newborn, anyone, entity_of, handle_of
from .facts import Module
from .lattices import Members
from .names import Text, literal
from .numbers import Number, arithmetic, constant, integer, real
from .prelude import TABLE_SHIFT
from .sequences import Found, Generator, found
from .storage import encoded
from .values import NONE, Body, Maybe, Nothing, T, Value


def _given(value: Value | None) -> Value | None:
    return None if isinstance(value, Nothing) else value


@dataclass(frozen=True)
class Network(Value):
    module: Module
    is_reversed: bool = False
    noun = "a network"

    def _use(self, t: T, access: str = "reads") -> str:
        if access == "writes":
            t.need_order(f'changes the network "{self.module.name}"')
            if self.is_reversed:
                raise UnsupportedError("a reversed network is only to look at; change the network itself")
        network = t.access.use(lib.TW_PY_NETWORK, self.module.name, access)
        return t.once(f"reversed{network}", f"tw_network_reversed({network})") if self.is_reversed else network

    def _linked(self, t: T, at: Value, *, edges: bool = False, lasting: bool = True) -> Found:
        copy = lasting and self.module.name in t.learnt.access.lists["writes"]
        tables = frozenset([self.module.own_table]) if edges else t.facts.recycled
        return found(
            t, Members(tables), "tw_py_rule_linked", self._use(t), entity_of(at).living(t), int(edges), int(copy)
        )

    def do_reversed(self, t: T) -> Value:
        return replace(self, is_reversed=not self.is_reversed)

    def do_neighbours(self, t: T, at: Value) -> Value:
        return self._linked(t, at)

    def do_edges(self, t: T, at: Value) -> Value:
        return self._linked(t, at, edges=True)

    def do_degree(self, t: T, at: Value) -> Value:
        return self._linked(t, at, lasting=False).length(t)

    def do_pick(self, t: T, at: Value) -> Value:
        return randomness.one_of(t, self._linked(t, at, lasting=False))

    def do_edge(self, t: T, source: Value, target: Value) -> Value:
        ends = entity_of(source).living(t), entity_of(target).living(t)
        return anyone(t, t.call("tw_py_rule_edge", "frame", self._use(t), *ends), frozenset([self.module.own_table]))

    def do_link(self, t: T, source: Value, target: Value, values: Value | None = None) -> Value:
        ends = entity_of(source).handle(t), entity_of(target).handle(t)
        handle = t.call("tw_py_rule_link", "frame", self._use(t, "writes"), *ends)
        edge = Newborn(handle, frozenset([self.module.own_table]))
        given = values.as_dict(t) if values else None
        if values and not given:
            raise UnsupportedError('the values of an edge are a dict, such as {"tie.weight": 2}')
        for name, value in given.items if given else ():
            edge.assign_item(t, name, value)
        return edge

    def do_unlink(self, t: T, source: Value, target: Value) -> None:
        ends = entity_of(source).handle(t), entity_of(target).handle(t)
        t.access.marks.add(f"unlinks {self.module.own_table}")
        t.call("tw_py_rule_unlink", "frame", self._use(t, "writes"), *ends)

    def _if_node(self, t: T, neighbour: Value, visit: Body) -> None:
        """As in a system, the values of a neighbour in another table are left out."""
        assert isinstance(neighbour, Anyone)
        place = f"select(high_bits({neighbour.found}, {TABLE_SHIFT}) != 0, {neighbour.found}, {neighbour.bits})"
        with t.when(f"high_bits({place}, {TABLE_SHIFT}) == {self.module.table}"):
            visit(replace(neighbour, among=self.module.tables))

    def _terms(self, t: T, values: Value | None, at: Value, weight: Value | None) -> Value:
        """Each neighbour's value times its edge's weight."""
        nodes, edges = self._linked(t, at), self._linked(t, at, edges=True) if _given(weight) else None

        def run(body: Body) -> None:
            def scaled(index: str, value: Value) -> None:
                factor = edges.element(t, index).item(t, weight) if edges and weight else constant(1.0)
                body(arithmetic(t, "*", Number(real(t, value), "f"), factor))

            with t.counting(nodes.count) as i:
                if _given(values) and values:
                    node = Generator(lambda visit: self._if_node(t, nodes.element(t, i), visit))
                    reductions.field_values(t, node, values.text(t)).each(t, lambda value: scaled(i, value))
                else:
                    scaled(i, constant(1.0))

        return Generator(run)

    def do_sum(self, t: T, values: Value | None = None, *, at: Value, weight: Value | None = None) -> Value:
        return reductions.total(t, self._terms(t, values, at, weight), constant(0.0))

    def do_min(self, t: T, values: Value | None = None, *, at: Value, weight: Value | None = None) -> Value:
        return reductions.extreme(t, "<", self._terms(t, values, at, weight), default=constant(math.inf))

    def do_max(self, t: T, values: Value | None = None, *, at: Value, weight: Value | None = None) -> Value:
        return reductions.extreme(t, ">", self._terms(t, values, at, weight), default=Number("(-INFINITY)", "f"))

    def do_count(self, t: T, values: Value | None = None, *, at: Value, weight: Value | None = None) -> Value:
        return reductions.count(t, self._terms(t, values, at, weight), lambda term: term.truth(t))


@dataclass(frozen=True)
class Groups(Value):
    module: Module
    noun = "a module of groups"

    def _use(self, t: T, access: str = "reads") -> str:
        return t.access.use(lib.TW_PY_GROUPS, self.module.name, access)

    def _group(self, t: T, group: Value) -> str:
        column = t.facts.field(self.module.columns[0])
        if column.type == lib.TW_SYMBOL and isinstance(group, Text):
            return group.code
        code = encoded(t, column, group)
        return f"select({code}, 1, 0)" if column.type == lib.TW_BOOL else code

    def do_members(self, t: T, group: Value, other_than: Value | None = None) -> Value:
        arguments = self._use(t), self._group(t, group), handle_of(t, other_than)
        return found(t, Members(self.module.tables), "tw_py_rule_members", *arguments)

    def do_count(self, t: T, group: Value) -> Value:
        t.uses_lists()
        return Number(t.call("tw_py_rule_count_members", "frame", self._use(t), self._group(t, group)), "i", 0, 2**31)

    def do_pick(self, t: T, group: Value, other_than: Value | None = None) -> Anyone:
        arguments = self._use(t), self._group(t, group), handle_of(t, other_than), randomness.bits(t)
        t.uses_lists()
        return anyone(t, t.call("tw_py_rule_pick_member", "frame", *arguments), self.module.tables)

    def _values(self, t: T, group: Value, values: Value) -> Value:
        return reductions.field_values(t, self.do_members(t, group), values.text(t))

    def do_sum(self, t: T, group: Value, values: Value) -> Value:
        return reductions.total(t, self._values(t, group, values))

    def do_min(self, t: T, group: Value, values: Value, default: Value = NONE) -> Value:
        return reductions.extreme(t, "<", self._values(t, group, values), default=default)

    def do_max(self, t: T, group: Value, values: Value, default: Value = NONE) -> Value:
        return reductions.extreme(t, ">", self._values(t, group, values), default=default)

    def do_move(self, t: T, entity: Value, group: Value) -> None:
        t.need_order(f'moves between the groups "{self.module.name}"', "write the field in a rule of its own, or ")
        code = (
            encoded(t, t.facts.field(self.module.columns[0]), group)
            if isinstance(group, Text)
            else self._group(t, group)
        )
        t.call("tw_groups_move", self._use(t, "writes"), entity_of(entity).living(t), code)


@dataclass(frozen=True)
class Timers(Value):
    """The rule that they wake changes them at once. Any other asks, and that takes effect when the tick ends."""

    module: Module
    noun = "a module of timers"

    def use(self, t: T) -> str:
        return t.access.use(lib.TW_PY_TIMERS, self.module.name, "writes" if self._wakes_rule(t) else "reads")

    def _wakes_rule(self, t: T) -> bool:
        return t.form.timers == self.module.name

    def _change(self, t: T, verb: str, *arguments: str) -> None:
        if self._wakes_rule(t):
            t.call(f"tw_timers_{verb}", self.use(t), *arguments)
            return
        t.access.declare("emits", self.module.name)
        t.call(f"tw_batch_{verb}_timer", t.batch, literal(t, self.module.name).address(t), *arguments)

    def do_set(self, t: T, entity: Value, tick: Value) -> None:
        self._change(t, "set", entity_of(entity).living(t), integer(t, tick).code)

    def do_cancel(self, t: T, entity: Value) -> None:
        self._change(t, "cancel", entity_of(entity).living(t))

    def do_when(self, t: T, entity: Value) -> Value:
        tick = t.call("tw_timers_when", self.use(t), entity_of(entity).living(t), fails=False)
        return Maybe(f"({tick} >= 0)", Number(tick))

    def do_count(self, t: T) -> Value:
        return Number(t.call("tw_timers_count", self.use(t), fails=False), "i", 0)
