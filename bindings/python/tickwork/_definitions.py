"""Defining what a world holds."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from ._c import CData, Names, c_text, choice, names, string, text, whole_number
from ._core import Part
from ._native import ffi, lib
from ._schema import POLICIES
from ._settings import flat_settings
from .errors import NotFoundError, WrongTypeError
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


def _child(child: Mapping[str, Any]) -> tuple[CData, CData, int]:
    if not isinstance(child, Mapping) or {*child} - {"count"} != {"name", "link"}:
        raise WrongTypeError(f'a child is a dict of its "name", its "link" and perhaps a "count", not {child!r}')
    count = whole_number("a child's count", child.get("count", 1), 1, lib.TW_MAX_TEMPLATE_ROWS)
    return c_text(child["name"]), c_text(child["link"]), count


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

    def members(self, name: str, members: Iterable[str] | None = None) -> list[str]:
        """Defines the list that fields of the type "member(name)" hold, or gives it other members. A dict will do.

        It returns the list's names. Without `members`, that is all that it does.
        """
        if isinstance(members, str):
            raise WrongTypeError(f"the members of {name} must be a list of names, since a name may have spaces")
        if members is not None:
            texts = [ffi.new("char[]", text(member)) for member in members]
            self._core.set_up(lib.tw_define_members, text(name), len(texts), texts)
            self._core.note_added(name)
        with self._core as w:
            if not (found := lib.tw_find_members(w, text(name))):
                raise NotFoundError(f'there is no list of members "{name}"; to define it, give its names')
            return [string(found.names[i]) for i in range(found.count)]

    def extend(self, table: Table | str, components: Names = None, *, optional: Names = None) -> Table:
        """Gives a table more components, at the cost of the new columns alone.

        Its rows get the defaults of `components`, and lack those of `optional`. If this raises, the table is as it was.
        """
        core, lists = self._core, [text(names(each) or "") for each in (components, optional)]
        with core:
            core.check(core.set_up(lib.tw_extend, core.schema.table(name_of(table)).handle, *lists))
        return self[name_of(table)]

    def template(
        self,
        name: str,
        *,
        table: Table | str | None = None,
        base: str | None = None,
        values: Mapping[str, Any] | Names = None,
        children: Iterable[Mapping[str, Any]] = (),
        replace: bool = False,
    ) -> None:
        """A kind of row with other defaults, such as {"life.energy": 5, "hungry": True}. Spawn it by its name.

        It has the values of its `base` but for those that it gives, and its children unless it has some. A child is
        like {"name": "sword", "link": "held.by", "count": 2}: its template, and its field that gets the parent.
        """
        settings = flat_settings([values], ffi.NULL, with_tables=True) if isinstance(values, Mapping) else []
        listed = [_child(child) for child in children]
        self._core.define(
            lib.tw_define_template,
            "tw_template_desc",
            name=name,
            table=None if table is None else name_of(table),
            base=base,
            values=None if isinstance(values, Mapping) else names(values),
            setting_count=len(settings),
            settings=ffi.new("tw_setting[]", settings),
            child_count=len(listed),
            children=ffi.new("tw_template_child[]", listed),
            replace=bool(replace),
        )

    def templates(self, templates: Mapping[str, Mapping[str, Any]]) -> None:
        """Defines or replaces each name with its "table", "base", "values" and "children", in any order of those."""
        flat = flat_settings([templates], ffi.NULL, with_tables=True)
        with ffi.gc(lib.tw_settings_new(ffi.NULL), lib.tw_settings_free) as tree:
            for setting in flat:
                lib.tw_settings_put(tree, [setting])
            if tree:
                lib.tw_read_templates(tree, b"")
                lib.tw_settings_done(tree)
            self._core.set_up(lib.tw_define_templates, tree)
        self._core.note_added(*templates)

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
