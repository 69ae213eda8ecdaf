"""The state of one pass over a rule: its variables, its checks, and the frame that its code runs in.

A variable's kind is what can hold all that is assigned to it, and a loop can assign after it has read. So passes are
made until one learns nothing new, and only that one's code and errors count.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from .._native import lib
from ..errors import Error, LimitError, NotFoundError, OwnershipError
from . import prelude, primitives
from .access import Access
from .captures import Captures
from .facts import Facts
from .listing import Listing
from .symbols import offset_of
from .values import Value, join

MOST_PARTS = 512  # of one variable
RESERVED = re.compile(
    "|".join(
        [
            r"_.*|tw_.*|load_.*|store_.*|frame|print|shown|min|getattr|format|breakpoint",
            *vars(primitives),
            *vars(prelude),
        ]
    )
)


class Site(NamedTuple):
    """A tw_py_site."""

    where: str
    status: int
    text: str | None
    rest: str | None


class Form(NamedTuple):
    """What a rule's definition says about its code for one table."""

    table: str
    order: str | None
    timers: str | None  # whose due entities take the turns, in place of an order
    having: tuple[str, ...]
    lacking: tuple[str, ...]
    isa: int | None  # None if it is not compiled


@dataclass
class Learnt:
    """What the passes so far have found."""

    kinds: dict[Hashable, Value] = field(default_factory=dict)
    doubtful: set[Hashable] = field(default_factory=set)  # variables that may be read before they are assigned
    access: Access = field(default_factory=Access)
    # Whether the rule has no loops and makes no calls with effects. Its own fields are then kept in variables, and it
    # runs on after a failure, so that the compiler can turn its branches into vector instructions.
    straight: bool = False
    passes: int = 0


class Translation(Listing):
    def __init__(self, facts: Facts, form: Form, captures: Captures, learnt: Learnt, rule: str) -> None:
        super().__init__(0)
        self.facts, self.form, self.table = facts, form, facts.table(form.table)
        self.ordered = bool(form.order or form.timers)
        self.captures, self.learnt, self.rule = captures, learnt, rule
        self.access = Access()
        self.sites: list[Site] = []
        self.file, self.line = "", 0  # of what is being translated, which may be in a helper
        self.path: tuple[Hashable, ...] = ()  # the calls that led there
        self.calling: list[int] = []  # the ids of the definitions of the functions among them
        self.own_file = ""
        self.error: Error | None = None
        self.has_learnt = False
        self.can_be_straight = True
        self.variables: dict[str, str] = {}  # the sort of each that lasts past its block
        self.at_start: dict[str, str] = {}  # variables that are set before the first row,
        self.at_turn: dict[str, str] = {}  # and before each
        self.before_turn: dict[str, None] = {}  # statements, which testing a row's guard leaves out
        self.after_turn: dict[str, None] = {}  # statements
        self.replacements: Counter[str] = Counter()  # the assignments so far to each list or array field
        self.holders: dict[str, int] = {}  # for a variable that holds such a field: how many there had been
        self.regions: dict[str, int] = {}
        self._keys: Counter[Hashable] = Counter()
        self._names: dict[Hashable, str] = {}

    @property
    def where(self) -> str:
        return f"{self.file if len(self.file) < 200 else '...' + self.file[-200:]}:{self.line}"

    # ---- Variables ----

    def name_for(self, key: Hashable, wanted: str = "_v") -> str:
        """The rule's own name for it if that is free, so that a debugger has it."""
        if key not in self._names:
            free = not RESERVED.fullmatch(wanted) and wanted not in self._names.values()
            self._names[key] = wanted if free else self.name("v")
        return self._names[key]

    def _stored(self, key: Hashable, kind: Value) -> list[str]:
        base, parts = self.name_for(key), kind.parts()
        plain = len(parts) == 1 and kind.noun == "a number"
        names = [base] if plain else [f"_{index}_{base}" for index in range(len(parts))]
        self.variables.update((name, sort) for name, (_, sort) in zip(names, parts, strict=True))
        return names

    def widen(self, key: Hashable, kind: Value, what: str) -> Value:
        known = self.learnt.kinds.get(key)
        wider = kind if known is None else join(self, known, kind, what)
        if len(wider.parts()) > MOST_PARTS:
            raise LimitError(f"{what} holds over the limit of {MOST_PARTS} numbers in its tuples; use a list")
        self.learnt.kinds[key] = wider
        self.has_learnt |= wider != known
        return wider

    def keep(self, key: Hashable, value: Value, what: str) -> None:
        kind = self.widen(key, value.kind(), what)
        codes = [code for code, _ in kind.take(self, value).parts()]
        if len(codes) > 1:
            codes = [self.let(code) for code in codes]  # they may be made of each other's old values
        for name, code in zip(self._stored(key, kind), codes, strict=True):
            self.emit(f"{name} = {code}")

    def kept(self, key: Hashable) -> Value:
        if key not in self.learnt.kinds:
            raise NotFoundError("it uses a value that nothing has given")
        kind = self.learnt.kinds[key]
        return kind.over(iter(self._stored(key, kind)))

    def copied(self, value: Value) -> Value:
        """As it is now, whatever is assigned later."""
        return value.over(self.let(code) for code, _ in value.parts())

    def key(self, purpose: str) -> Hashable:
        """For a variable of the translator's own, in the call or expression at hand."""
        self._keys[self.path, purpose] += 1
        return self.path, purpose, self._keys[self.path, purpose]

    def choose(self, purpose: str, options: list[tuple[str, Callable[[], Value]]]) -> Value:
        """The value of the first option whose condition holds. The last one's is not tested."""
        key, options = self.key(purpose), [option for option in options[:-1] if option[0] != "False"] + options[-1:]
        if len(options) == 1 or options[0][0] == "True":
            return options[0][1]()
        start = self.block
        try:
            for condition, make in options[:-1]:
                with self.when(condition):
                    self.keep(key, make(), "the result")
                self.block = self.block[-1].otherwise
            with self.into(self.block):
                self.keep(key, options[-1][1](), "the result")
        finally:
            self.block = start
        return self.kept(key)

    # ---- The frame ----

    def of_frame(self, member: str) -> str:
        return self.once(member, f"load_i64(frame + {offset_of('tw_py_frame', member)}, 0)")

    def of_batch(self, member: str, stored: str = "i64") -> str:
        return self.once(f"b_{member}", f"load_{stored}({self.batch} + {offset_of('tw_batch', member)}, 0)")

    def once(self, name: str, expression: str) -> str:
        self.at_start[f"_{name}"] = expression
        return f"_{name}"

    def in_frame(self, *member: str | int) -> str:
        """The member's address."""
        return f"frame + {offset_of('tw_py_frame', *member)}"

    @property
    def batch(self) -> str:
        return self.of_frame("batch")

    @property
    def views(self) -> str:
        return self.of_frame("views")

    def of_view(self, table: int, member: int) -> str:
        """One that no birth or death changes."""
        return self.once(f"view{table}_{member}", f"load_i64({self.views}, {table * prelude.VIEW + member})")

    def region(self, field_name: str) -> str:
        """The suffix of the loads and stores of a field, which tells the compiler that they touch no other."""
        return f"_{self.regions.setdefault(field_name, len(self.regions))}"

    def captured(self, path: str, sort: str = "i") -> str:
        return self.captures.value(path, sort, self.where)

    def uses_lists(self) -> None:
        self.before_turn[f"store_i64({self.in_frame('free')}, 0, load_i64({self.in_frame('start')}, 0))"] = None

    # ---- Failing ----

    def check(
        self, wrong: str, text: str | None, status: int = lib.TW_ERR_INVALID, *, value: str = "", harmless: bool = False
    ) -> None:
        """Fails the tick if `wrong` holds. `value` is an integer for the {} in the text.

        A failure is `harmless` if the code that follows is safe to run in spite of it.
        """
        if wrong == "False":
            return
        self.can_be_straight &= harmless
        before, rest = text.split("{}", 1) if text and value else (text, None)
        if self.learnt.straight and harmless:
            self.sites.append(Site(self.where, status, f"{before}a value{rest}" if value else text, None))
            self.at_turn["_site"] = "0"
            self.emit(f"_site = select({wrong} & (_site == 0), {len(self.sites)}, _site)")
            return
        self.sites.append(Site(self.where, status, before, rest))
        with self.when(wrong):
            if value:
                self.emit(f"store_i64({self.in_frame('value')}, 0, {value})")
            self.emit(f"return {len(self.sites)}")

    def call(self, function: str, *arguments: object, fails: bool = True) -> str:
        """Of a C function that is more than arithmetic. One that `fails` does so by failing the tick."""
        self.can_be_straight = False
        result = self.let(f"{function}({', '.join(map(str, arguments))})")
        if fails:
            self.check(f"load_i64({self.batch}, 0) == 0", None)
        return result

    def need_order(self, doing: str, instead: str = "") -> None:
        if not self.ordered and self.facts.is_split:
            way = instead.removesuffix(", or ") or "use adds and claims"
            raise OwnershipError(f"it {doing}, but in a split world its entities act at once and would race; {way}")
        if not self.ordered:
            raise OwnershipError(
                f"it {doing}, but has no order, so its entities act at once and would race; {instead}give the rule an "
                'order, such as order="shuffled"'
            )
