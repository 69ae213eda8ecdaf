"""The translated code, as a tree of lines."""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from .values import both, either, negated


@dataclass
class Line:
    text: str  # a statement, or the head of an `if` or a `while`
    number: int  # of the line in the rule's file that it comes from
    body: list["Line"] | None = None
    otherwise: list["Line"] = field(default_factory=list)


@dataclass(eq=False)
class Exit:
    """The end of a block, which code inside it can jump to. Python has only `break`, so a flag carries it outward."""

    flag: str
    depth: int  # the loops around it
    used: bool = False
    flagged: bool = False


class Listing:
    def __init__(self, number: int) -> None:
        self.block: list[Line] = []
        self.number = number
        self.assigned: set[object] = set()  # the variables that have certainly been given a value here
        self.has_loops = False
        self.open_loops = 0
        self.size = 0
        self._loops: list[list[Exit]] = []  # for each that is open: the exits that pass through it

    def name(self, stem: str = "t") -> str:
        self.size += 1
        return f"_{stem}{self.size}"

    def emit(self, text: str) -> None:
        self.block.append(Line(text, self.number))

    def let(self, expression: str) -> str:
        """A new variable with the value that the expression has now."""
        name = self.name()
        self.emit(f"{name} = {expression}")
        return name

    @contextmanager
    def into(self, block: list[Line]) -> Iterator[list[Line]]:
        """For code that may not run."""
        outer, assigned = self.block, self.assigned
        self.block, self.assigned = block, set(assigned)
        try:
            yield block
        finally:
            self.block, self.assigned = outer, assigned

    def _open(self, head: str) -> list[Line]:
        body: list[Line] = []
        self.block.append(Line(head, self.number, body))
        return body

    @contextmanager
    def when(self, condition: str) -> Iterator[None]:
        with self.into(self._open(f"if {condition}")):
            yield

    @contextmanager
    def otherwise(self) -> Iterator[None]:
        """Straight after `when`."""
        with self.into(self.block[-1].otherwise):
            yield

    def lazily(self, first: str, lines: list[Line], second: str, *, stops_at: bool) -> str:
        """`first or second`, which stops at true, or `first and second`. The lines work out the second."""
        if not lines:
            return (either if stops_at else both)(first, second)
        result = self.let(first)
        with self.when(negated(result) if stops_at else result):
            self.block += lines
            self.emit(f"{result} = {second}")
        return result

    @contextmanager
    def _breakable(self, body: list[Line]) -> Iterator[None]:
        passing: list[Exit] = []
        self._loops.append(passing)
        try:
            with self.into(body):
                yield
        finally:
            self._loops.pop()
        for each in passing:
            with self.when(each.flag):
                self.emit("break")

    @contextmanager
    def loop(self) -> Iterator[None]:
        """Until a `break`."""
        self.has_loops = True
        self.open_loops += 1
        try:
            with self._breakable(self._open("while True")):
                yield
        finally:
            self.open_loops -= 1

    def break_unless(self, condition: str) -> None:
        with self.when(f"not {condition}"):
            self.emit("break")

    @contextmanager
    def counting(self, end: str | Callable[[], str]) -> Iterator[str]:
        """A loop from 0 up to the end, which if it is a function is worked out anew each time round."""
        index = self.let("-1")
        with self.loop():
            self.emit(f"{index} = {index} + 1")
            self.break_unless(f"{index} < {end if isinstance(end, str) else end()}")
            yield index

    @contextmanager
    def escapable(self) -> Iterator[Exit]:
        """A block that `leave` jumps out of. It has no `break` or `continue` for a loop around it."""
        end, start = Exit(self.name("left"), len(self._loops)), len(self.block)
        body = self._open("while True")
        with self._breakable(body):
            yield end
        if end.used:
            body.append(Line("break", self.number))
        else:
            self.block[start : start + 1] = body
        if end.flagged:
            self.block.insert(start, Line(f"{end.flag} = False", self.number))

    def leave(self, end: Exit) -> None:
        """To the end of the innermost `escapable` block."""
        end.used = True
        for passing in self._loops[end.depth + 1 :]:
            end.flagged = True
            if end not in passing:
                passing.append(end)
        if len(self._loops) > end.depth + 1:
            self.emit(f"{end.flag} = True")
        self.emit("break")


def text_of(lines: list[Line], indent: str = "") -> str:
    """Without the numbers, so that code which has only moved in its file is the same code."""
    parts = []
    for line in lines:
        parts.append(f"{indent}{line.text}\n")
        if line.body is not None:
            parts += [text_of(line.body, indent + " "), f"{indent}else\n", text_of(line.otherwise, indent + " ")]
    return "".join(parts)


def _statement(line: Line) -> ast.stmt:
    statement = ast.parse(line.text if line.body is None else f"{line.text}: pass").body[0]
    for node in ast.walk(statement):
        vars(node).update(lineno=line.number, end_lineno=line.number, col_offset=0, end_col_offset=0)
    if line.body is not None:
        assert isinstance(statement, ast.If | ast.While | ast.FunctionDef)
        statement.body = [*map(_statement, line.body)] or statement.body
        if isinstance(statement, ast.If):
            statement.orelse = [*map(_statement, line.otherwise)]
    return statement


def module_of(function: Line) -> ast.Module:
    return ast.Module([_statement(function)], [])
