"""Values that are names: strings, enums and symbols. At run time a string is its symbol's id, and an enum its code."""

from dataclasses import dataclass

from ..errors import UnsupportedError
from .captures import symbol_of
from .numbers import constant
from .values import T, Value


@dataclass(frozen=True, order=True)
class Word:
    """A string that is written in the rule, or else a captured one."""

    path: str
    is_literal: bool

    def id(self, t: T) -> str:
        return (
            constant(symbol_of(t.captures.look(self.path))).code
            if self.is_literal
            else t.captured(f"symbol_of({self.path})")
        )

    def code_in(self, t: T, enum: "Enum") -> str:
        path = f"code_of({self.path}, {enum.names!r}, {enum.field!r})"
        code = t.captures.look(path)
        return str(code) if self.is_literal else t.captured(path)

    def address(self, t: T) -> str:
        return t.captured(f"address(kept, {self.path})")


@dataclass(frozen=True)
class Text(Value):
    """One of a few strings."""

    code: str
    words: frozenset[Word]
    noun = "a string"
    PARTS = "code:i"
    NEEDS_MAYBE = True

    def joined(self, t: T, other: Value) -> Value | None:
        return Text("", self.words | other.words) if isinstance(other, Text) else None

    def by_word(self, codes: dict[Word, str], t: T) -> str:
        *others, last = sorted(self.words)
        result = codes[last]
        for word in others:
            result = t.let(f"select({self.code} == {word.id(t)}, {codes[word]}, {result})")
        return result

    def text(self, t: T) -> str:
        if len(self.words) > 1:
            raise UnsupportedError("this name must be the same each time; put a call in each branch of an `if`")
        (word,) = self.words
        name = str(t.captures.look(word.path))
        if not word.is_literal:
            t.captures.guard(f"{word.path} == {name!r}")
        return name

    def address(self, t: T) -> str:
        """Of its characters, for C."""
        return self.by_word({word: word.address(t) for word in sorted(self.words)}, t)

    def truth(self, t: T) -> str:
        return f"({self.code} != 0)"

    def equals(self, t: T, other: Value) -> str | None:
        if not isinstance(other, Text):
            return None
        if len(self.words) == len(other.words) == 1 and all(word.is_literal for word in self.words | other.words):
            return str(self.text(t) == other.text(t))
        return f"({self.code} == {other.code})"

    def shown(self, t: T) -> str:
        return f"shown.characters({self.address(t)})"


def string(t: T, path: str, *, is_literal: bool) -> Text:
    word = Word(path, is_literal)
    return Text(word.id(t), frozenset([word]))


def literal(t: T, word: str) -> Text:
    return string(t, repr(word), is_literal=True)


@dataclass(frozen=True)
class Enum(Value):
    code: str
    names: tuple[str, ...]
    field: str  # for messages
    noun = "an enum"
    PARTS = "code:i"
    NEEDS_MAYBE = True

    def _takes(self, other: Value) -> bool:
        return isinstance(other, Text) or (isinstance(other, Enum) and other.names == self.names)

    def joined(self, t: T, other: Value) -> Value | None:
        return self if self._takes(other) else None

    def take(self, t: T, value: Value) -> "Enum":
        value = value.certain(t)
        if isinstance(value, Text):
            code = value.by_word({word: word.code_in(t, self) for word in sorted(value.words)}, t)
            return Enum(code, self.names, self.field)
        if not isinstance(value, Enum) or value.names != self.names:
            raise UnsupportedError(f'{self.field} takes one of its names, such as "{self.names[0]}", not {value.noun}')
        return value

    def equals(self, t: T, other: Value) -> str:
        return f"({self.code} == {self.take(t, other).code})"

    def for_debugger(self, t: T) -> str:
        return f"{self.names!r}[{self.code}]"


@dataclass(frozen=True)
class Symbol(Value):
    code: str
    noun = "a symbol"
    PARTS = "code:i"
    NEEDS_MAYBE = True

    def joined(self, t: T, other: Value) -> Value | None:
        return self if isinstance(other, Symbol | Text) else None

    def take(self, t: T, value: Value) -> "Symbol":
        value = value.certain(t)
        if isinstance(value, Text):
            return Symbol(t.call("tw_batch_intern", t.batch, value.address(t)))
        if not isinstance(value, Symbol):
            raise UnsupportedError(f"a symbol takes a string or another symbol, not {value.noun}")
        return value

    def truth(self, t: T) -> str:
        return f"({self.code} != 0)"

    def equals(self, t: T, other: Value) -> str | None:
        return f"({self.code} == {other.code})" if isinstance(other, Symbol | Text) else None

    def for_debugger(self, t: T) -> str:
        return f"shown.symbol({self.code})"
