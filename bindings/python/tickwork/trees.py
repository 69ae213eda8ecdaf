"""Trees, transforms and referrers: how entities relate to each other."""

from typing import TYPE_CHECKING, Any, Literal, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from ._arguments import Bits, living, one, pairs
from ._c import choice, copy_of, pointer, text, whole_number
from ._call import Call
from ._core import Part
from ._native import ffi, lib
from .entity import Entity
from .errors import InvalidError, error_for
from .handles import Handles, bits_of
from .table import Table, name_of


class _LinkRows(NamedTuple):
    parent: NDArray[np.intp]
    first_child: NDArray[np.intp]
    next_sibling: NDArray[np.intp]


class TreeLinks(_LinkRows):
    """Rows of the tree's table, for each of its rows; -1 for none, or for one that lives in another table.

    It unpacks as those three arrays. `parent_elsewhere` is true where the parent lives in another table.
    """

    parent_elsewhere: NDArray[np.bool_]


class Relations(Part):
    """What a world and a batch both offer. Only the C call behind each differs."""

    if TYPE_CHECKING:

        def _put_question(self, question: Any) -> None: ...
        def _change_tree(self, change: str, tree: str, *arguments: Any) -> None: ...

    def set_parent(self, tree: str, child: Entity | Handles, parent: Entity | Handles | None) -> None:
        """Makes each child the last child of its parent, or a root for None or a null handle. All or none."""
        if parent is None:
            children = bits_of(self._core, child)
            parents = np.zeros_like(children)
        else:
            # An entity that a rollback has undone must not pass for "no parent".
            living(self._core, "the parent", parent)
            children, parents = pairs(self._core, child, parent)
        self._change_tree(
            "set_parent_many", tree, len(children), pointer(children, "tw_entity *"), pointer(parents, "tw_entity *")
        )

    def move_before(self, tree: str, child: Entity, sibling: Entity) -> None:
        """Puts `child` just before `sibling`, under its parent."""
        core = self._core
        self._change_tree("move_before", tree, one(core, "the child", child), one(core, "the sibling", sibling))

    @overload
    def parent_of(self, tree: str, child: Entity) -> Entity | None: ...
    @overload
    def parent_of(self, tree: str, child: Handles) -> Handles: ...
    def parent_of(self, tree: str, child: Entity | Handles) -> Entity | Handles | None:
        """The parent, or None. Among handles, a root and what is not in the tree get the null handle."""
        children = living(self._core, "the child", child)
        parents = np.zeros_like(children)
        self._ask(lib.TW_PY_PARENT, text(tree), children, parents)
        if isinstance(child, Entity):
            return Entity(self._core, int(parents[0])) if parents[0] else None
        return Handles(self._core, parents)

    def children_of(self, tree: str, parent: Entity | Handles) -> Handles:
        """The children in order; of several parents, one's after another's."""
        return self._list(lib.TW_PY_CHILDREN, text(tree), living(self._core, "the parent", parent))

    def referrers(self, field: str | None, target: Entity | Handles) -> Handles:
        """Who holds `target` in an indexed field, by table and then by row; of several, one's after another's.

        A system lists the field in `looks_up`. Between ticks, None stands for every indexed field.
        """
        return self._list(lib.TW_PY_REFERRERS, self._field_name(field), bits_of(self._core, target))

    @overload
    def count_referrers(self, field: str | None, target: Entity) -> int: ...
    @overload
    def count_referrers(self, field: str | None, target: Handles) -> NDArray[np.int64]: ...
    def count_referrers(self, field: str | None, target: Entity | Handles) -> int | NDArray[np.int64]:
        """How many `referrers` each target has."""
        sizes = self._ask(lib.TW_PY_REFERRERS, self._field_name(field), bits_of(self._core, target))
        return int(sizes[0]) if isinstance(target, Entity) else sizes

    def _field_name(self, field: str | None) -> bytes | None:
        if field is None and self._core.batch is not None:
            raise InvalidError("a system must name the field whose referrers it wants, and list it in `looks_up`")
        return None if field is None else text(field)

    def _ask(self, relation: int, name: bytes | None, entities: Bits, answers: Bits | None = None) -> NDArray[np.int64]:
        """Fills `answers`, and returns how many each entity has."""
        sizes = np.zeros(len(entities), np.int64)
        members = {"entities": pointer(entities, "tw_entity *"), "sizes": pointer(sizes, "int64_t *")}
        if name is not None:
            members["name"] = ffi.new("char[]", name)
        if answers is not None:
            members |= {"answers": pointer(answers, "tw_entity *"), "room": len(answers)}
        self._put_question(ffi.new("tw_py_question *", {"relation": relation, "count": len(entities), **members}))
        return sizes

    def _list(self, relation: int, name: bytes | None, entities: Bits) -> Handles:
        with self._core:
            answers = np.zeros(self._ask(relation, name, entities).sum(), np.uint64)
            self._ask(relation, name, entities, answers)
        return Handles(self._core, answers)


class WorldTrees(Relations):
    def tree(self, name: str, *, table: Table | str, on_death: Literal["cascade", "orphan"] = "cascade") -> None:
        """Defines a tree among a table's entities. A system names it in `reads`, or in `writes` to change it."""
        rule = choice("`on_death`", on_death, {"cascade": lib.TW_TREE_CASCADE, "orphan": lib.TW_TREE_ORPHAN})
        self._core.define(lib.tw_define_tree, "tw_tree_desc", name=name, table=name_of(table), on_death=rule)

    def transform_components(self, dimensions: int) -> None:
        """Defines local2d and world2d, or local3d and world3d."""
        self._core.set_up(lib.tw_transform_components, whole_number("the number of dimensions", dimensions, 2, 3))

    def transforms(self, name: str, *, tree: str, table: Table | str, after: str | None = None) -> None:
        """Defines the system that computes world transforms from local ones."""
        self._core.define(
            lib.tw_define_transforms, "tw_transforms_desc", name=name, tree=tree, table=name_of(table), after=after
        )

    def _put_question(self, question: Any) -> None:
        with self._core.between_ticks() as w:
            self._core.check(lib.tw_py_ask_world(w, question))

    def _change_tree(self, change: str, tree: str, *arguments: Any) -> None:
        with self._core.between_ticks() as w:
            self._core.check(getattr(lib, f"tw_{change}")(w, text(tree), *arguments))


class BatchTrees(Call, Relations):
    def tree_links(self, tree: str) -> TreeLinks:
        """The links between the rows of the tree's table."""
        links = self._links_of(tree)
        arrays = (links.parent, links.first_child, links.next_sibling)
        result = TreeLinks(*(copy_of(rows, np.int32, links.count, np.intp) for rows in arrays))
        mask = links.parent_elsewhere
        result.parent_elsewhere = copy_of(mask, np.bool_, links.count) if mask else np.zeros(links.count, bool)
        return result

    def tree_levels(self, tree: str) -> list[NDArray[np.intp]]:
        """The rows of the tree's table at each depth, from the roots down. Reverse it to visit children first."""
        links = self._links_of(tree)
        depths = np.zeros(links.count, np.int32)
        lib.tw_py_tree_depths(ffi.addressof(links), pointer(depths, "int32_t *"))
        return np.split(np.argsort(depths, kind="stable"), np.cumsum(np.bincount(depths)))[:-1]

    def tree_keys(self, tree: str) -> NDArray[np.uint32]:
        """A key for each row, for the table's `sort_by`, after which a walk reads memory in order."""
        keys = np.zeros(self._links_of(tree).count, np.uint32)
        lib.tw_tree_keys(self._open(), text(tree), pointer(keys, "uint32_t *"))
        self._check()
        return keys

    def _links_of(self, tree: str) -> Any:
        links = lib.tw_tree_links(self._open(), text(tree))
        self._check()
        return links

    def _put_question(self, question: Any) -> None:
        lib.tw_py_ask_batch(self._open(), question)
        self._check()

    def _change_tree(self, change: str, tree: str, *arguments: Any) -> None:
        self._check_change(change, tree, getattr(lib, f"tw_batch_{change}")(self._open(), text(tree), *arguments))

    def _clone_subtree(self, tree: str, top: tuple[int]) -> Entity | None:
        out = ffi.new("tw_entity *")
        status = lib.tw_batch_clone_subtree(self._open(), text(tree), top, out)
        self._check_change("clone_subtree", tree, lib.TW_OK if status == lib.TW_ERR_FULL else status)
        return None if status else Entity(self._core, out.bits)

    def _check_change(self, change: str, tree: str, status: int) -> None:
        self._check()
        if status == lib.TW_OK:
            return
        # The engine leaves no message in a system.
        cycle = "an entity would be its own ancestor" + (
            ", or the sibling is a root" if change == "move_before" else ""
        )
        causes = {
            lib.TW_ERR_NULL: "a handle is null",
            lib.TW_ERR_STALE: "an entity is dead",
            lib.TW_ERR_ABSENT: "an entity is not in the tree",
        }
        raise error_for(status, f'tree "{tree}": {causes.get(status, cycle)}, so nothing was changed')
