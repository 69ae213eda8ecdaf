"""What a rule's code touches: its access lists, and the addresses that it needs before it starts."""

from dataclasses import dataclass, field
from typing import NamedTuple

from .._native import lib

LISTS = ("reads", "writes", "looks_up", "adds", "claims", "emits", "spawns", "destroys", "moves", "clones")
_ACCESS = {"reads": lib.TW_READS, "writes": lib.TW_WRITES, "looks_up": lib.TW_LOOKS_UP}


class Need(NamedTuple):
    """A tw_py_need."""

    kind: int
    name: str = ""
    access: int = 0
    type: int = 0
    columns: tuple[int, ...] = ()
    presences: tuple[int, ...] = ()


@dataclass
class Access:
    lists: dict[str, set[str]] = field(default_factory=lambda: {name: set() for name in LISTS})
    marks: set[str] = field(default_factory=set)  # of other things that it does somewhere
    variables: dict[Need, str] = field(default_factory=dict)
    fields: dict[tuple[int, str, bool], str] = field(default_factory=dict)  # by table, name and whether it is its own

    def declare(self, access: str, name: str) -> None:
        self.lists[access].add(name)

    def include(self, other: "Access") -> None:
        self.marks |= other.marks
        for access, names in other.lists.items():
            self.lists[access] |= names

    def need(self, need: Need) -> str:
        """The variable that holds its address."""
        return self.variables.setdefault(need, f"_need{len(self.variables)}")

    def use(self, kind: int, name: str, access: str, value_type: int = 0) -> str:
        """Declares a column or a module. If anything writes it, all get the address that may be written."""
        self.declare(access, name)
        return self.need(Need(kind, name, _ACCESS["reads" if access == "writes" else access], value_type))

    def needs(self) -> list[Need]:
        written = self.lists["writes"]
        return [
            need._replace(access=lib.TW_WRITES)
            if need.access == lib.TW_READS and need.kind != lib.TW_PY_NAME and need.name in written
            else need
            for need in self.variables
        ]
