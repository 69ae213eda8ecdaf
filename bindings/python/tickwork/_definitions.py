"""Defining what a world holds."""

from collections.abc import Iterable
from typing import Literal

from ._c import Names, choice, names, text, whole_number
from ._core import Part
from ._native import ffi, lib
from ._schema import POLICIES
from .errors import WrongTypeError
from .table import Resource, Table, name_of, table_for

_WHEN_FULL = {"grow": lib.TW_GROW, "refuse": lib.TW_REFUSE, "evict": lib.TW_EVICT}
_EVENTS = {
    "spawned": lib.TW_SPAWNED,
    "died": lib.TW_DIED,
    "changed": lib.TW_CHANGED,
    "moved_in": lib.TW_MOVED_IN,
    "moved_out": lib.TW_MOVED_OUT,
}


def _ticks_kept(keep: object) -> int:
    if isinstance(keep, str):
        return choice("keep, unless it is a number of ticks,", keep, {"all": lib.TW_KEEP_ALL})
    return whole_number("keep", keep) or int(lib.TW_KEEP_ALL)


class Definitions(Part):
    def component(self, name: str, fields: Names = None) -> None:
        """Fields are like "hp:i32=100 slots:u16[4] path:i32[] mood:enum(calm,angry)". Without any, it is a tag."""
        self._core.set_up(lib.tw_component, text(name), text(names(fields) or ""))

    def resource(self, name: str, fields: Names) -> Resource:
        """One set of values."""
        self._core.set_up(lib.tw_resource, text(name), text(names(fields) or ""))
        return Resource(self._core, self._core.schema.table(name))

    def table(
        self,
        name: str,
        components: Names = None,
        *,
        optional: Names = None,
        policy: str = "recycle",
        keep: int | Literal["all"] = 0,
        capacity: int = 0,
        when_full: str = "grow",
        evict_by: str | None = None,
        never_reuse: bool = False,
        sort_by: str | None = None,
        sort_every: int = 0,
        random_key: str | None = None,
    ) -> Table:
        """`policy` is "recycle", "append", "scratch" or "constant"; `when_full` is "grow", "refuse" or "evict"."""
        self._core.define(
            lib.tw_define_table,
            "tw_table_desc",
            name=name,
            components=names(components),
            optional=names(optional),
            policy=choice("policy", policy, POLICIES),
            keep=keep and _ticks_kept(keep),
            capacity=capacity,
            when_full=choice("when_full", when_full, _WHEN_FULL),
            evict_by=evict_by,
            never_reuse=never_reuse,
            sort_by=sort_by,
            sort_every=sort_every,
            random_key=random_key,
        )
        return self[name]

    def members(self, name: str, members: Iterable[str]) -> None:
        """Defines the list that fields of the type "member(name)" hold, or gives it other members. A dict will do."""
        if isinstance(members, str):
            raise WrongTypeError(f"the members of {name} must be a list of names, since a name may have spaces")
        texts = [ffi.new("char[]", text(member)) for member in members]
        self._core.set_up(lib.tw_define_members, text(name), len(texts), texts)

    def extend(self, table: Table | str, components: Names = None, *, optional: Names = None) -> Table:
        """Gives a table more components, at the cost of the new columns alone.

        Its rows get the defaults of `components`, and lack those of `optional`. If this raises, the table is as it was.
        """
        core, lists = self._core, [text(names(each) or "") for each in (components, optional)]
        with core:
            core.check(core.set_up(lib.tw_extend, core.schema.table(name_of(table)).handle, *lists))
        return self[name_of(table)]

    def template(self, name: str, *, table: Table | str, values: Names = None) -> None:
        """A kind of row with other defaults, such as "life.energy=5 hungry". Spawn it by its name."""
        self._core.define(
            lib.tw_define_template, "tw_template_desc", name=name, table=name_of(table), values=names(values)
        )

    def observer(
        self,
        name: str,
        *,
        table: Table | str,
        event: str,
        column: str | None = None,
        copy: Names = None,
        keep: int | Literal["all"] = "all",
        stamp: bool = False,
    ) -> Table:
        """A log that the engine fills with one event: "spawned", "died", "moved_in", "moved_out" or "changed".

        A change is that of `column`. The log holds the events of the last `keep` ticks.
        An optional component in `copy`, "shield", also gives the field "has_shield.value".
        With `stamp`, the field "stamp.tick" says when each happened.
        """
        self._core.define(
            lib.tw_define_observer,
            "tw_observer_desc",
            name=name,
            table=name_of(table),
            event=choice("event", event, _EVENTS),
            column=column,
            copy=names(copy),
            keep=_ticks_kept(keep),
            stamp=bool(stamp),
        )
        return self[name]

    def __getitem__(self, name: str) -> Table:
        text(name)
        return table_for(self._core, self._core.schema.table(name))

    __iter__ = None

    @property
    def tables(self) -> dict[str, Table]:
        """By name, with the logs and the resources."""
        return {schema.name: table_for(self._core, schema) for schema in self._core.schema.tables()}
