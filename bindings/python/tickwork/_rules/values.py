"""What an expression stands for while it is translated: a kind, and the code of its parts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from inspect import signature
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

from .._c import hint
from ..errors import NotFoundError, UnsupportedError, WrongTypeError

if TYPE_CHECKING:
    from .numbers import Number
    from .sequences import Dict, Sequence
    from .translation import Translation

    T: TypeAlias = Translation
else:
    T = Any

ZERO = {"i": "0", "f": "0.0", "b": "False"}  # by sort

Body: TypeAlias = Callable[["Value"], None]


def negated(condition: str) -> str:
    return {"True": "False", "False": "True"}.get(condition) or f"(not {condition})"


def either(*conditions: str) -> str:
    left = [each for each in conditions if each != "False"]
    return "True" if "True" in left else f"({' | '.join(left)})" if left else "False"


def both(*conditions: str) -> str:
    left = [each for each in conditions if each != "True"]
    return "False" if "False" in left else f"({' & '.join(left)})" if left else "True"


@dataclass(frozen=True)
class Value:
    """The code of a part has no effects, and no later statement of the same expression changes what it gives.

    A method `do_<name>` is what the rule calls as `value.<name>(...)`.
    """

    noun: ClassVar[str] = "a value"
    # The members that are parts, each an integer, a float or a bool: "row:i dx:f". None if no variable can hold it.
    PARTS: ClassVar[str | None] = ""
    # Whether it takes a `Maybe` to hold this kind or None.
    NEEDS_MAYBE: ClassVar[bool] = False

    # ---- In variables ----

    def parts(self) -> list[tuple[str, str]]:
        if self.PARTS is None:
            raise UnsupportedError(
                f"a variable cannot hold {self.noun}; use it where it is made, or put list() around it"
            )
        return [(getattr(self, part[:-2]), part[-1]) for part in self.PARTS.split()]

    def over(self, codes: Iterator[str]) -> "Value":
        """The same kind, with other parts."""
        changes: dict[str, Any] = {part[:-2]: next(codes) for part in (self.PARTS or "").split()}
        return replace(self, **changes)

    def steady(self, t: T) -> "Value":
        """As it is now, for use after other statements."""
        return self if self.PARTS is None else t.copied(self)

    def kind(self) -> "Value":
        return self.over("" for _ in self.parts())

    def joined(self, t: T, other: "Value") -> "Value | None":
        """A kind that can hold both, if this one knows any."""
        return other if other == self else None

    def take(self, t: T, value: "Value") -> "Value":
        """A value as this kind, which its own has been joined with."""
        return value

    # ---- Operations ----

    def certain(self, t: T) -> "Value":
        """Fails the tick if it is a `Maybe` that is None."""
        return self

    def truth(self, t: T) -> str:
        raise WrongTypeError(f"{self.noun} is neither true nor false")

    def is_none(self, t: T) -> str:
        return "False"

    def equals(self, t: T, other: "Value") -> str | None:
        """None if this kind does not know how."""
        return None

    def number(self, t: T) -> "Number":
        raise WrongTypeError(f"it needs a number, not {self.noun}")

    def text(self, t: T) -> str:
        """A name that is known before the rule runs."""
        raise WrongTypeError(f'it needs a name, such as "sheep", not {self.noun}')

    def verbs(self) -> list[str]:
        return [name[3:] for name in dir(self) if name.startswith("do_")]

    def attribute(self, t: T, name: str) -> "Value":
        if name in self.verbs():
            return Verb(getattr(self, f"do_{name}"), name)
        known = f"; in a rule it has {', '.join(self.verbs())}" if self.verbs() else ""
        raise NotFoundError(f"{self.noun} has no `{name}`{hint(name, self.verbs()) or known}")

    def method(self, t: T, name: str) -> "Value":
        """An attribute that is about to be called."""
        return Verb(getattr(self, f"do_{name}"), name) if name in self.verbs() else self.attribute(t, name)

    def assign_attribute(self, t: T, name: str, value: "Value") -> None:
        raise UnsupportedError(f"it cannot assign to `{name}` of {self.noun}")

    def item(self, t: T, index: "Value") -> "Value":
        raise WrongTypeError(f"{self.noun} has no items")

    def assign_item(self, t: T, index: "Value", value: "Value") -> None:
        raise UnsupportedError(f"it cannot assign to an item of {self.noun}")

    def call(self, t: T, arguments: list["Value"], named: dict[str, "Value"]) -> "Value":
        raise WrongTypeError(f"{self.noun} cannot be called")

    def length(self, t: T) -> "Number":
        raise WrongTypeError(f"{self.noun} has no length")

    def each(self, t: T, body: Body) -> None:
        """Emits a loop, in which `continue` goes on to the next item."""
        raise WrongTypeError(f"it cannot loop over {self.noun}")

    def contains(self, t: T, value: "Value") -> str:
        found = t.let("False")
        self.each(t, lambda each: t.emit(f"{found} = {found} | {equal(t, value, each)}"))
        return found

    def as_sequence(self, t: T) -> "Sequence":
        raise WrongTypeError(f"it needs a list or a tuple, not {self.noun}")

    def as_dict(self, t: T) -> "Dict | None":
        return None

    def for_debugger(self, t: T) -> str | None:
        """In a rule that is not compiled: code for a Python object that stands for it, and that uses no column."""
        return None

    def shown(self, t: T) -> str:
        """The same for `print`."""
        return self.for_debugger(t) or repr(f"<{self.noun}>")


@dataclass(frozen=True)
class Nothing(Value):
    noun = "None"

    def truth(self, t: T) -> str:
        return "False"

    def is_none(self, t: T) -> str:
        return "True"

    def equals(self, t: T, other: Value) -> str:
        return other.is_none(t)

    def for_debugger(self, t: T) -> str:
        return "None"


NONE = Nothing()


@dataclass(frozen=True)
class Maybe(Value):
    """A value or None."""

    present: str
    held: Value

    @property
    def noun(self) -> str:  # type: ignore[override]
        return f"{self.held.noun} or None"

    def parts(self) -> list[tuple[str, str]]:
        return [(self.present, "b"), *self.held.parts()]

    def over(self, codes: Iterator[str]) -> "Maybe":
        return Maybe(next(codes), self.held.over(codes))

    def joined(self, t: T, other: Value) -> Value | None:
        if isinstance(other, Nothing):
            return self
        held = wider(t, self.held, other.held if isinstance(other, Maybe) else other)
        return Maybe("", held) if held else None

    def take(self, t: T, value: Value) -> "Maybe":
        if isinstance(value, Maybe):
            return Maybe(value.present, self.held.take(t, value.held))
        if isinstance(value, Nothing):
            return Maybe("False", self.held.over(ZERO[sort] for _, sort in self.held.parts()))
        return Maybe("True", self.held.take(t, value))

    def certain(self, t: T) -> Value:
        t.check(negated(self.present), f"it uses None as {self.held.noun}; test `is not None` first", harmless=True)
        return self.held

    def _if_present(self, t: T, condition: Callable[[], str]) -> str:
        """The parts of a list that is absent must not be read."""
        with t.into([]) as lines:
            holds = condition()
        return t.lazily(self.present, lines, holds, stops_at=False)

    def truth(self, t: T) -> str:
        return self._if_present(t, lambda: self.held.truth(t))

    def is_none(self, t: T) -> str:
        return negated(self.present)

    def equals(self, t: T, other: Value) -> str:
        same = self._if_present(t, lambda: equal(t, self.held, other))
        return either(same, both(negated(self.present), other.is_none(t)))

    def number(self, t: T) -> "Number":
        return self.certain(t).number(t)

    def attribute(self, t: T, name: str) -> Value:
        return self.certain(t).attribute(t, name)

    def item(self, t: T, index: Value) -> Value:
        return self.certain(t).item(t, index)

    def assign_item(self, t: T, index: Value, value: Value) -> None:
        self.certain(t).assign_item(t, index, value)

    def length(self, t: T) -> "Number":
        return self.certain(t).length(t)

    def each(self, t: T, body: Body) -> None:
        self.certain(t).each(t, body)

    def as_sequence(self, t: T) -> "Sequence":
        return self.certain(t).as_sequence(t)

    def for_debugger(self, t: T) -> str | None:
        held = self.held.for_debugger(t)
        return held and f"({held} if {self.present} else None)"

    def shown(self, t: T) -> str:
        result = t.let("None")
        with t.when(self.present):
            t.emit(f"{result} = {self.held.shown(t)}")
        return result


@dataclass(frozen=True)
class Verb(Value):
    """A function of the translator, which takes the translation and then the rule's arguments."""

    function: Callable[..., Value | None]
    name: str
    noun = "a function"

    def parts(self) -> list[tuple[str, str]]:
        if hasattr(self.function, "__self__"):
            raise UnsupportedError(f"a variable cannot hold the method {self.name}; call it")
        return []

    def steady(self, t: T) -> Value:
        return self

    def truth(self, t: T) -> str:
        raise WrongTypeError(f"{self.name} is a function; call it, as {self.name}()")

    def call(self, t: T, arguments: list[Value], named: dict[str, Value]) -> Value:
        form = signature(self.function)
        try:
            form.bind(t, *arguments, **named)
        except TypeError as error:
            takes = [each.name + ("=" if each.kind == each.KEYWORD_ONLY else "") for each in form.parameters.values()]
            raise WrongTypeError(f"{self.name}({', '.join(takes[1:])}): {error}") from None
        return self.function(t, *arguments, **named) or NONE


def wider(t: T, a: Value, b: Value) -> Value | None:
    """A kind that can hold both."""
    if kind := a.joined(t, b) or b.joined(t, a):
        return kind
    absent, held = (a, b) if isinstance(a, Nothing) else (b, a)
    return Maybe("", held) if isinstance(absent, Nothing) and held.NEEDS_MAYBE else None


def join(t: T, a: Value, b: Value, what: str) -> Value:
    kind = wider(t, a, b)
    if kind is None:
        other = "another" if a.noun == b.noun else b.noun
        raise WrongTypeError(f"{what} is {a.noun} in one place and {other} in another; keep them in separate variables")
    return kind


def equal(t: T, a: Value, b: Value) -> str:
    if isinstance(b, Nothing) or (isinstance(b, Maybe) and not isinstance(a, Maybe)):
        a, b = b, a
    condition = a.equals(t, b) or b.equals(t, a)
    if condition is None:
        raise WrongTypeError(f"it cannot compare {a.noun} with {b.noun}; compare numbers, names, entities or tuples")
    return condition
