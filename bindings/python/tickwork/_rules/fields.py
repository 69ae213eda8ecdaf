"""Reading and writing the fields of entities, and the access that this takes."""

from dataclasses import dataclass
from typing import NamedTuple

from .._c import hint
from .._native import lib
from .._schema import Column, TableSchema, presence_of
from ..errors import NotFoundError, OwnershipError, UnsupportedError, WrongTypeError
from . import entities, lists, prelude
from .access import Need
from .names import Text
from .numbers import Number, boolean, constant, in_range
from .sequences import Dict, Sequence
from .storage import decoded, encoded, stored_as
from .values import Nothing, T, Value, both, negated

_MOVERS = {
    "lattice": "{0}.move(entity, (x, y))",
    "grid": "{0}.move(entity, (x, y))",
    "groups": "{0}.move(entity, group)",
    "network": "{0}.unlink and {0}.link",
}


class Cell(NamedTuple):
    """Where one value is."""

    stored: str
    region: str
    base: str
    at: str
    variable: str = ""  # that stands in for it during the turn

    def load(self, t: T) -> str:
        return t.let(self.variable or f"load_{self.stored}{self.region}({self.base}, {self.at})")

    def store(self, t: T, code: str) -> None:
        if self.variable:
            t.emit(f"{self.variable} = {code}")
            t.after_turn[f"store_{self.stored}{self.region}({self.base}, {self.at}, {self.variable})"] = None
        else:
            t.emit(f"store_{self.stored}{self.region}({self.base}, {self.at}, {code})")


def _own_cell(t: T, stored: str, region: str, base: str) -> Cell:
    if not t.learnt.straight:
        return Cell(stored, region, base, "_row")
    t.at_turn[f"_own{region}"] = f"load_{stored}{region}({base}, _row)"
    return Cell(stored, region, base, "_row", f"_own{region}")


def own_flag(t: T, need: Need, value: str = "") -> str:
    """Reads or sets a bool that the batch keeps for each row."""
    cell = _own_cell(t, "bool", t.region(str(need)), t.access.need(need))
    if value:
        cell.store(t, value)
    return value or cell.load(t)


def _refuse_unseen(t: T, table: TableSchema, name: str, *, of_newborn: bool = False) -> None:
    """Refuses a write that would leave a module behind while the rule runs. Grids and groups lack the newborn."""
    used = t.learnt.access.lists["reads"] | t.learnt.access.lists["writes"]
    for module in t.facts.modules.values():
        if module.kind == "lattice":
            is_current = t.ordered
        else:
            is_current = module.name in used and (module.kind == "network" or not of_newborn)
        if not is_current or (table.id, name) not in module.sources:
            continue
        way = "write it in a rule of its own"
        if name in module.columns or module.kind == "network":
            call = _MOVERS[module.kind].format(module.name)
            way = f"use {call}" if t.ordered else f"{way}, or give an order and use {call}"
        raise OwnershipError(f'it writes {name}, which the {module.kind} "{module.name}" would not see; {way}')


def declare(t: T, table: TableSchema, name: str, *, own: bool, writes: bool) -> tuple[str, str]:
    """The column's name in the access lists, and the list that it belongs in."""
    access = "writes" if writes else "reads"
    if writes:
        _refuse_unseen(t, table, name)
    if table.policy == lib.TW_RESOURCE:
        if writes:
            t.need_order(f"writes the resource {name}", f'add to it with c.add("{name}", amount), or ')
        return name, access
    if writes and not own:
        ways = (
            "attach and detach with c.attach and c.detach"
            if "." not in name
            else f'add with c.add("{name}", other, amount)'
        )
        t.need_order(f"writes {name} of another entity", f"{ways}, claim it with c.claim, or ")
    if t.ordered or not own:
        return f"{table.name}:{name}", access if t.ordered else "looks_up"
    return name, access


def _column_address(t: T, table: TableSchema, column: Column, *, own: bool, writes: bool) -> str:
    name, access = declare(t, table, column.name, own=own, writes=writes)
    address = t.access.use(lib.TW_PY_COLUMN, name, access, column.type)
    t.access.fields[table.id, column.name, own and not t.ordered] = address
    return address


def _row_cell(t: T, table: TableSchema, column: Column, row: str, *, own: bool, writes: bool) -> Cell:
    base, region = _column_address(t, table, column, own=own, writes=writes), t.region(column.name)
    if own and column.length == 1:
        return _own_cell(t, stored_as(column), region, base)
    return Cell(stored_as(column), region, base, row if column.length == 1 else f"{row} * {column.length}")


def _row_has(t: T, table: TableSchema, component: str, row: str, *, own: bool, certainly: bool = True) -> str:
    """`certainly` trusts the rule's `with_`."""
    if component not in table.presences:
        return str(component in t.facts.listed[table.id])
    if own and certainly and component in t.form.having and f"detaches {component}" not in t.learnt.access.marks:
        return "True"
    return _row_cell(t, table, table.presences[component], row, own=own, writes=False).load(t)


def _column_in(table: TableSchema, column: Column) -> Column | None:
    return table.by_name.get(column.name) if column.field else table.presences.get(column.component)


def tables_with(t: T, entity: "entities.Entity", column: Column) -> list[TableSchema]:
    among = [t.facts.tables[table] for table in sorted(entity.tables(t))]
    having = [table for table in among if _column_in(table, column)]
    if having:
        return having
    names = " or ".join(f'"{table.name}"' for table in among)
    if not column.field and any(column.component in t.facts.listed[table.id] for table in among):
        raise UnsupportedError(f"every row of {names} has {column.component}; list it as optional to change that")
    raise NotFoundError(f"the entities of {names} have no {column.component}")


def _elsewhere(t: T, entity: "entities.Entity", column: Column, *, writes: bool) -> str:
    """The address of the cell of one that has no row: a newborn's, or else the tick fails."""

    def index(table: int, wanted: Column) -> int:
        found = _column_in(t.facts.tables[table], wanted) if table else None
        always = table and not wanted.field and wanted.component in t.facts.listed[table]
        return found.index if found else int(lib.TW_PY_ALWAYS if always else lib.TW_PY_LACKS)

    ids, its_presence = range(len(t.facts.tables) + 1), presence(t, column.component)
    columns = tuple(index(table, column) for table in ids)
    presences = tuple(index(table, its_presence) for table in ids) if column.field else ()
    need = Need(lib.TW_PY_NAME, column.name, lib.TW_WRITES if writes else lib.TW_READS, 0, columns, presences)
    return t.call("tw_py_rule_elsewhere", "frame", t.access.need(need), entity.handle(t))


def _by_table(t: T, entity: "entities.Entity", table: TableSchema) -> tuple[str, str]:
    """Whether it has a living row there, and that row."""
    place = entity.place(t)
    row, here = (
        t.let(f"{place} & {prelude.ROW_BITS}"),
        t.let(f"high_bits({place}, {prelude.TABLE_SHIFT}) == {table.id}"),
    )
    if entities.may_die(t, table.id):
        with t.when(here):
            t.emit(f"{here} = not {entities.is_dead(t, table.id, row)}")
    return here, row


def cell_of(t: T, entity: "entities.Entity", column: Column, *, writes: bool) -> Cell:
    tables = tables_with(t, entity, column)
    if isinstance(entity, entities.Row):
        own, row, (table,) = isinstance(entity, entities.Own), entity.checked_row(t), tables
        if column.field:
            lacks = f"it uses {column.name} of an entity that has no {column.component}; "
            way = f"test `if entity.{column.component}` first" + (", or give the rule `with_`" if own else "")
            has = _row_has(t, table, column.component, row, own=own)
            t.check(negated(has), lacks + way, lib.TW_ERR_ABSENT, harmless=own)
        return _row_cell(t, table, _column_in(table, column) or column, row, own=own, writes=writes)
    address = t.let("0")
    for table in [] if isinstance(entity, entities.Newborn) else tables:
        here, row = _by_table(t, entity, table)
        with t.when(here):
            has = _row_has(t, table, column.component, row, own=False) if column.field else "True"
            base = _column_address(t, table, _column_in(table, column) or column, own=False, writes=writes)
            with t.when(has):
                t.emit(f"{address} = existing({base} + {row} * {column.dtype.itemsize * column.length})")
    with t.when(f"{address} == 0"):
        t.emit(f"{address} = {_elsewhere(t, entity, column, writes=writes)}")
    return Cell(stored_as(column), t.region(column.name), address, "0")


def presence(t: T, component: str) -> Column:
    name = f"has({component})" if t.facts.fields(component) else component
    return presence_of(component, name, name)


def has(t: T, entity: "entities.Entity", component: str, *, certainly: bool = True) -> str:
    column = presence(t, component)
    if isinstance(entity, entities.Row):
        own, table = isinstance(entity, entities.Own), t.facts.tables[entity.table]
        return _row_has(t, table, component, entity.checked_row(t), own=own, certainly=certainly)
    answer, known = t.let("False"), t.let("False")
    among = [] if isinstance(entity, entities.Newborn) else sorted(entity.tables(t))
    for table in (t.facts.tables[each] for each in among):
        if component in t.facts.listed[table.id]:
            here, row = _by_table(t, entity, table)
            with t.when(here):
                t.emit(f"{answer} = {_row_has(t, table, component, row, own=False)}")
                t.emit(f"{known} = True")
    with t.when(negated(known)):
        t.emit(f"{answer} = load_bool({_elsewhere(t, entity, column, writes=False)}, 0)")
    return answer


def component_of(t: T, entity: "entities.Entity", name: str) -> Value:
    """A tag is a bool."""
    if name in t.facts.resources:
        raise NotFoundError(f"{name} is a resource, and no part of an entity; it is c.{name}")
    if name not in t.facts.components:
        listed = sorted({each for table in entity.tables(t) for each in t.facts.listed[table]})
        owners = [each for each in listed if name in t.facts.components[each]]
        way = f"; it is entity.{owners[0]}.{name}" if owners else hint(name, [*listed, *entity.verbs()])
        raise NotFoundError(f'there is no component "{name}"{way}')
    return entities.Component(entity, name) if t.facts.fields(name) else boolean(has(t, entity, name))


def _position(t: T, entity: "entities.Entity", column: Column, shown: str) -> str:
    """A lattice stores its moves at the commit, so until then it has the truth."""
    if column.name in t.learnt.access.lists["writes"]:
        return shown
    for module in t.facts.modules.values():
        if module.kind == "lattice" and column.name in module.columns and module.tables & entity.tables(t):
            lattice = t.access.use(lib.TW_PY_LATTICE, module.name, "reads")
            axis = module.columns.index(column.name)
            shown = t.call("tw_py_rule_position", lattice, entity.handle(t), axis, shown, fails=False)
    return shown


def read(t: T, entity: "entities.Entity", column: Column) -> Value:
    if column.is_list or column.length > 1:
        tables_with(t, entity, column)
        return (lists.ListField if column.is_list else ArrayField)(entity, column)
    return decoded(t, column, _position(t, entity, column, cell_of(t, entity, column, writes=False).load(t)))


def write(t: T, entity: "entities.Entity", column: Column, value: Value) -> None:
    if column.is_list or column.length > 1:
        t.replacements[column.name] += 1
        if t.open_loops:
            t.access.marks.add(f"replaces {column.name} in a loop")
    if column.is_list:
        lists.ListField(entity, column).do_assign(t, value)
    elif column.length > 1:
        ArrayField(entity, column).assign(t, value)
    else:
        if isinstance(entity, entities.Newborn):
            for table in tables_with(t, entity, column):
                _refuse_unseen(t, table, column.name, of_newborn=True)
        code = encoded(t, column, value)
        cell_of(t, entity, column, writes=True).store(t, code)


def check_holder(t: T, variable: str, value: Value, *, is_new: bool) -> None:
    """In Python a variable would keep the old list when the field is assigned. Here it is the field itself."""
    if not isinstance(value, lists.ListField | ArrayField):
        return
    name = value.column.name
    times = t.replacements[name]
    if is_new:
        t.holders[variable] = times
    elif t.holders.get(variable, times) != times or f"replaces {name} in a loop" in t.learnt.access.marks:
        raise UnsupportedError(f"{variable} would change when the rule assigns {name}; take a copy with list()")


def _reset(t: T, entity: "entities.Entity", column: Column) -> None:
    if column.is_list:
        lists.ListField(entity, column).do_clear(t)
        return
    table = tables_with(t, entity, column)[0]
    default = t.captured(f"default_of(core, {table.id}, {table.by_name[column.name].index})")
    cell = cell_of(t, entity, column, writes=True)
    if column.length == 1:
        cell.store(t, t.once(f"default{cell.region}", f"load_{cell.stored}({default}, 0)"))
        return
    with t.counting(str(column.length)) as i:
        cell._replace(at=f"{cell.at} + {i}").store(t, f"load_{cell.stored}({default}, {i})")


def _set_copied_presence(t: T, entity: "entities.Entity", component: str, present: str) -> None:
    """An observer may copy its last values, so it is reset when it comes back, and not as it goes."""
    may_return = present != "False" and f"detaches {component}" in t.learnt.access.marks
    comes = t.let(both(present, negated(has(t, entity, component)))) if may_return else None
    cell_of(t, entity, presence(t, component), writes=True).store(t, present)
    if comes and (columns := t.facts.fields(component).values()):
        with t.when(comes):
            for column in columns:
                _reset(t, entity, column)


def _set_presence(t: T, entity: "entities.Entity", component: str, present: str) -> None:
    t.access.marks.update(
        f"{verb} {component}" for verb, never in [("attaches", "False"), ("detaches", "True")] if present != never
    )
    if f"has_{component}" in t.facts.components and not isinstance(entity, entities.Newborn):
        _set_copied_presence(t, entity, component, present)
        return
    # The engine sees only whether it is there at the end, so a component that goes and comes back is reset here.
    # So is what the rule may have written, which the engine would take for a write to a row without the component.
    written = {name.rpartition(":")[2] for name in t.learnt.access.lists["writes"]}
    resets_all = f"attaches {component}" in t.learnt.access.marks or isinstance(entity, entities.Newborn)
    columns = [column for column in t.facts.fields(component).values() if resets_all or column.name in written]
    if present != "True" and columns:
        with t.when(both(negated(present), has(t, entity, component))):
            for column in columns:
                _reset(t, entity, column)
    cell_of(t, entity, presence(t, component), writes=True).store(t, present)


def assign_component(t: T, entity: "entities.Entity", name: str, value: Value) -> None:
    """True attaches it, False or None detaches it, and a dict gives values to its fields too."""
    columns = t.facts.fields(name)
    if isinstance(value, Nothing) or (isinstance(value, Number) and value.sort == "b"):
        present = value.truth(t)
        _set_presence(t, entity, name, present if present in ("True", "False") else t.let(present))
        return
    given = value.as_dict(t)
    if not isinstance(given, Dict):
        example = f', or {{"{next(iter(columns))}": ...}}' if columns else ""
        raise WrongTypeError(f"{name} is a component; assign to one of its fields, or give True, None{example}")
    values = [(t.facts.field(f"{name}.{key.text(t)}"), each) for key, each in given.items]
    if any(name in t.facts.tables[table].presences for table in entity.tables(t)):
        _set_presence(t, entity, name, "True")
    for column, each in values:
        write(t, entity, column, each)


@dataclass(frozen=True)
class ArrayField(Sequence):
    entity: "entities.Entity"
    column: Column
    noun = "an array field"

    parts, over = lists.ListField.parts, lists.ListField.over

    def length(self, t: T) -> Number:
        return constant(self.column.length)

    def _cell(self, t: T, index: str, *, writes: bool) -> Cell:
        t.can_be_straight = False
        cell = cell_of(t, self.entity, self.column, writes=writes)
        return cell._replace(at=f"{cell.at} + {index}")

    def element(self, t: T, index: str) -> Value:
        return decoded(t, self.column, self._cell(t, index, writes=False).load(t))

    def assign_item(self, t: T, index: Value, value: Value) -> None:
        place, code = in_range(t, index, str(self.column.length), self.column.name), encoded(t, self.column, value)
        self._cell(t, place, writes=True).store(t, code)

    def assign(self, t: T, values: Value) -> None:
        if isinstance(values, Text | Number):
            raise WrongTypeError(
                f"{self.column.name} is an array; assign to an element, or give {self.column.length} values"
            )
        given = lists.copy_of(t, values)
        count = given.length(t).code
        t.check(f"({count} != {self.column.length})", f"it gives {{}} values to {self.column.name}", value=count)
        with t.counting(count) as i:
            self.assign_item(t, Number(i), given.element(t, i))
