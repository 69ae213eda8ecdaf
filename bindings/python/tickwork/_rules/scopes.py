"""Names and functions. A helper's body is translated in place at each call, so it takes and gives any kind of value."""

import ast
import builtins
from collections.abc import Hashable
from dataclasses import dataclass, field
from inspect import Parameter, Signature

from .._c import hint
from ..errors import LimitError, NotFoundError, UnsupportedError, WrongTypeError
from . import captured, expressions, fields, statements
from .listing import Exit
from .source import Definition, definition_of, names_bound_in
from .values import NONE, T, Value

MOST_DEPTH = 16  # of helpers that call helpers


class UnboundError(NotFoundError):
    """The function names something that its module or an enclosing function may yet define."""


@dataclass
class Scope:
    key: Hashable
    names: set[str]  # its own
    file: str
    parent: "Scope | None" = None
    path: str = ""  # of the Python function, where the search for a name ends
    bound: dict[str, Value] = field(default_factory=dict)  # those of its names that stand for one value throughout
    fleeting: set[str] = field(default_factory=set)  # those that := can change in the middle of an expression
    end: Exit | None = None
    # For each loop that is open: where `break` goes if not just out of one loop, and a flag that it sets for `else`.
    breaks: list[tuple[Exit | None, str]] = field(default_factory=list)

    def owner_of(self, name: str) -> "Scope":
        return self if name in self.names or not self.parent else self.parent.owner_of(name)

    def get(self, t: T, name: str) -> Value:
        owner = self.owner_of(name)
        if name not in owner.names:
            return captured.captured(t, owner._path_to(t, name), name)
        if name in owner.bound:
            return owner.bound[name]
        key = owner.key, name
        if key not in t.learnt.kinds:
            raise NotFoundError(f"it uses {name} before it has given it a value")
        if key not in t.assigned:
            t.has_learnt |= key not in t.learnt.doubtful
            t.learnt.doubtful.add(key)
            t.check(f"(not {_flag(t, key, name)})", f"it uses {name} before it has given it a value", harmless=True)
        t.name_for(key, name)
        fields.check_holder(t, name, t.kept(key), is_new=False)
        return t.copied(t.kept(key)) if name in owner.fleeting else t.kept(key)

    def set(self, t: T, name: str, value: Value) -> None:
        fields.check_holder(t, name, value, is_new=True)
        key = self.owner_of(name).key, name
        t.name_for(key, name)
        t.keep(key, value, name)
        t.assigned.add(key)
        if key in t.learnt.doubtful:
            t.emit(f"{_flag(t, key, name)} = True")
        _show(t, key, name, t.kept(key))

    def _path_to(self, t: T, name: str) -> str:
        function = t.captures.look(self.path)
        if name in function.__code__.co_freevars:
            index = function.__code__.co_freevars.index(name)
            try:
                function.__closure__[index].cell_contents  # noqa: B018 - it raises if the variable has no value yet
            except ValueError:
                raise UnboundError(f"{name} is not defined") from None
            return f"{self.path}.__closure__[{index}].cell_contents"
        if name in function.__globals__:
            return f"{self.path}.__globals__[{name!r}]"
        if not hasattr(builtins, name):
            raise UnboundError(f"{name} is not defined{hint(name, [*self.names, *function.__globals__])}")
        t.captures.guard(f"{name!r} not in {self.path}.__globals__")
        return f"{t.captures.constant(builtins)}.{name}"


def _flag(t: T, key: Hashable, name: str) -> str:
    flag = f"_has_{t.name_for(key, name)}"
    t.variables[flag] = "b"
    return flag


def _show(t: T, key: Hashable, name: str, value: Value) -> None:
    """For a debugger. Only what costs nothing to look at is shown, so that it cannot change what the rule declares."""
    if t.form.isa is None and (code := value.for_debugger(t)) and code != t.name_for(key, name):
        t.emit(f"{t.name_for(key, name)} = {code}")


@dataclass(frozen=True)
class Function(Value):
    node: Definition
    home: Hashable  # a path, or the key of the scope that defines it
    scope: Scope = field(compare=False)
    defaults: dict[str, Value] = field(compare=False)
    first: tuple[Value, ...] = ()  # a method's self
    noun = "a function"

    @property
    def name(self) -> str:
        return getattr(self.node, "name", "the lambda")

    def truth(self, t: T) -> str:
        raise WrongTypeError(f"{self.name} is a function; call it")

    def _bind(self, arguments: list[Value], named: dict[str, Value]) -> dict[str, Value]:
        listed = self.node.args
        if listed.vararg or listed.kwarg:
            raise UnsupportedError(f"{self.name} takes * or **, as a decorator's wrapper does; name each parameter")
        kinds = Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY
        parameters = [
            Parameter(each.arg, kind, default=self.defaults.get(each.arg, Parameter.empty))
            for kind, group in zip(kinds, (listed.posonlyargs, listed.args, listed.kwonlyargs), strict=True)
            for each in group
        ]
        try:
            bound = Signature(parameters).bind(*self.first, *arguments, **named)
        except TypeError as error:
            raise WrongTypeError(f"{self.name}({', '.join(each.name for each in parameters)}): {error}") from None
        bound.apply_defaults()
        return dict(bound.arguments)

    def call(self, t: T, arguments: list[Value], named: dict[str, Value]) -> Value:
        if id(self.node) in t.calling:
            raise UnsupportedError(f"{self.name} calls itself; write it with a loop")
        if len(t.calling) > MOST_DEPTH:
            raise LimitError(f"its helpers call each other deeper than the limit of {MOST_DEPTH}")
        given, assigned = self._bind(arguments, named), names_bound_in(self.node)
        scope = Scope(t.key("call"), assigned | set(given), self.scope.file, self.scope)
        scope.fleeting = {each.target.id for each in ast.walk(self.node) if isinstance(each, ast.NamedExpr)}
        for name in sorted(assigned):
            if (scope.key, name) in t.learnt.doubtful:
                t.emit(f"{_flag(t, (scope.key, name), name)} = False")
        # A function that it makes may be called after the caller's variables have changed.
        lasts = bool(t.calling) and sum(isinstance(each, Definition) for each in ast.walk(self.node)) > 1
        for name, value in given.items():
            if name in assigned:
                scope.set(t, name, value)
            else:
                scope.bound[name] = value.steady(t) if lasts else value
                _show(t, (scope.key, name), name, value)
        caller = t.file, t.line, t.number
        t.calling.append(id(self.node))
        try:
            result = self._run(t, scope)
        finally:
            t.calling.pop()
        t.file, t.line, t.number = caller
        return result

    def _run(self, t: T, scope: Scope) -> Value:
        if isinstance(self.node, ast.Lambda):
            return expressions.evaluate(t, scope, self.node.body)
        with t.escapable() as scope.end:
            statements.run_body(t, scope, self.node.body)
        if (scope.key, "") in t.learnt.kinds:
            return t.kept((scope.key, ""))
        if t.error and any(isinstance(each, ast.Return) and each.value for each in ast.walk(self.node)):
            raise t.error  # or else this pass would learn that it returns None
        return NONE


def defaults_of(node: Definition) -> list[tuple[str, ast.expr]]:
    listed = node.args
    positional = [*listed.posonlyargs, *listed.args][
        len(listed.posonlyargs) + len(listed.args) - len(listed.defaults) :
    ]
    pairs = [*zip(positional, listed.defaults, strict=True), *zip(listed.kwonlyargs, listed.kw_defaults, strict=True)]
    return [(each.arg, default) for each, default in pairs if default]


def function_at(t: T, path: str, first: tuple[Value, ...] = ()) -> Function:
    function = t.captures.look(path)
    t.captures.guard(f"{path}.__code__ is {t.captures.constant(function.__code__)}")
    node, defaults = definition_of(function), {}
    for index, (name, _) in enumerate(defaults_of(node)):
        where = f"__defaults__[{index}]" if index < len(node.args.defaults) else f"__kwdefaults__[{name!r}]"
        defaults[name] = captured.captured(t, f"{path}.{where}", name)
    return Function(node, path, Scope(path, set(), function.__code__.co_filename, path=path), defaults, first)


def nested_function(t: T, scope: Scope, node: Definition) -> Function:
    defaults = {name: expressions.evaluate(t, scope, default).steady(t) for name, default in defaults_of(node)}
    return Function(node, scope.key, scope, defaults)
