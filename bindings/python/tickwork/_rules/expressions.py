"""Python's expressions."""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count

from ..errors import UnsupportedError
from . import reductions, scopes, statements
from .context import Context
from .entities import Entity
from .lists import copy_of, slice_of
from .names import Text, literal
from .numbers import Number, arithmetic, boolean, constant, integer, negative
from .sequences import Dict, Generator, Tuple
from .values import NONE, Body, Maybe, Nothing, T, Value, equal, negated

OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
}
_ORDERS: dict[type[ast.AST], str] = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_REFUSED: dict[type[ast.AST], str] = {
    ast.JoinedStr: "a rule cannot build strings; use an enum, or a symbol that is written out",
    ast.Slice: "in a rule a slice has no step and cannot be assigned; loop over a range of indices",
    ast.Starred: "a rule has no *; name each value",
    ast.DictComp: "a rule cannot build a dict; use a list, or capture the dict",
    ast.Set: "a rule has a set only after `in`; use a tuple or a list",
    ast.SetComp: "a rule cannot build a set; use a list",
}


@contextmanager
def translating(t: T, scope: "scopes.Scope", node: ast.expr | ast.stmt) -> Iterator[None]:
    """After an error, the translation's line stays that of its cause."""
    file, line, number, path = t.file, t.line, t.number, t.path
    t.file, t.line, t.path = scope.file, node.lineno, (*path, id(node))
    t.number = node.lineno if scope.file == t.own_file else number
    try:
        yield
    finally:
        t.path = path
    t.file, t.line, t.number = file, line, number


def _lazily(t: T, first: str, rest: list[Callable[[], str]], *, stops_at: bool) -> str:
    """Conditions joined by `or`, which stops at one that is true, or by `and`."""
    if not rest or first == str(stops_at):
        return first
    if first == str(not stops_at):
        return _lazily(t, rest[0](), rest[1:], stops_at=stops_at)
    with t.into([]) as lines:
        others = _lazily(t, rest[0](), rest[1:], stops_at=stops_at)
    return t.lazily(first, lines, others, stops_at=stops_at)


def _compared(t: T, operator: ast.cmpop, a: Value, b: Value) -> str:
    if type(operator) in _ORDERS:
        return reductions.ordered(t, _ORDERS[type(operator)], a, b)
    if isinstance(operator, ast.Is | ast.IsNot) and isinstance(b, Number) and b.sort != "b":
        raise UnsupportedError("`is` does not compare numbers; use ==")
    holds = b.contains(t, a) if isinstance(operator, ast.In | ast.NotIn) else equal(t, a, b)
    return negated(holds) if isinstance(operator, ast.NotEq | ast.IsNot | ast.NotIn) else holds


def _is_of_world(t: T, scope: "scopes.Scope", node: ast.expr) -> bool:
    with t.into([]):
        return isinstance(evaluate(t, scope, node), Entity | Context)


def _chain(t: T, scope: "scopes.Scope", node: ast.Compare) -> str:
    values = [evaluate(t, scope, node.left)]
    for one, other in ((node.left, node.comparators[0]), (node.comparators[0], node.left)):
        if isinstance(one, ast.Attribute) and one.attr == "table" and _is_of_world(t, scope, one.value):
            for word in getattr(other, "elts", [other]):
                if isinstance(word, ast.Constant) and isinstance(word.value, str):
                    t.facts.table(word.value)  # a misspelt name would only ever be unequal

    def link(operator: ast.cmpop, right: ast.expr) -> str:
        if isinstance(operator, ast.In | ast.NotIn) and isinstance(right, ast.List | ast.Set):
            values.append(Tuple(tuple(evaluate(t, scope, each) for each in right.elts)))
        else:
            values.append(evaluate(t, scope, right))
        return _compared(t, operator, *values[-2:])

    links: list[Callable[[], str]] = [partial(link, *pair) for pair in zip(node.ops, node.comparators, strict=True)]
    return _lazily(t, links[0](), links[1:], stops_at=False)


def test(t: T, scope: "scopes.Scope", node: ast.expr) -> str:
    """Code for whether it is true."""
    with translating(t, scope, node):
        if isinstance(node, ast.BoolOp):
            first, *rest = (partial(test, t, scope, each) for each in node.values)
            return _lazily(t, first(), [*rest], stops_at=isinstance(node.op, ast.Or))
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return negated(test(t, scope, node.operand))
        return _chain(t, scope, node) if isinstance(node, ast.Compare) else evaluate(t, scope, node).truth(t)


def _first_that_decides(t: T, scope: "scopes.Scope", operator: ast.boolop, operands: list[ast.expr]) -> Value:
    value = evaluate(t, scope, operands[0])
    if len(operands) == 1:
        return value
    decides = value.truth(t) if isinstance(operator, ast.Or) else negated(value.truth(t))
    later = partial(_first_that_decides, t, scope, operator, operands[1:])
    # What `and` stops at is false. Of an entity or a component, only that is kept.
    plain = isinstance(operator, ast.Or) or isinstance(value, Number | Nothing | Maybe)
    return t.choose("operand", [(decides, lambda: value if plain else Falsehood()), ("True", later)])


class Falsehood(Nothing):
    """None among entities, and False among numbers."""

    def joined(self, t: T, other: Value) -> Value | None:
        return other if isinstance(other, Number) else NONE.joined(t, other) or other.joined(t, NONE)

    def number(self, t: T) -> Number:
        return constant(False)


def _comprehension(t: T, outer: "scopes.Scope", node: ast.GeneratorExp | ast.ListComp) -> Generator:
    first = evaluate(t, outer, node.generators[0].iter)

    uses = count()

    def run(body: Body) -> None:
        if next(uses):
            raise UnsupportedError("it uses a generator twice, and the second time it is empty; put list() around it")
        names = {each.id for loop in node.generators for each in ast.walk(loop.target) if isinstance(each, ast.Name)}
        scope = scopes.Scope(t.key("comprehension"), names, outer.file, outer)

        def nest(loops: list[ast.comprehension], items: Value) -> None:
            def visit(item: Value) -> None:
                statements.assign(t, scope, loops[0].target, item)
                tests: list[Callable[[], str]] = [partial(test, t, scope, each) for each in loops[0].ifs]
                with t.when(_lazily(t, "True", tests, stops_at=False)):
                    if loops[1:]:
                        nest(loops[1:], evaluate(t, scope, loops[1].iter))
                    else:
                        body(evaluate(t, scope, node.elt))

            items.each(t, visit)

        nest(node.generators, first)

    return Generator(run)


def _call(t: T, scope: "scopes.Scope", node: ast.Call) -> Value:
    if isinstance(node.func, ast.Attribute):
        function = evaluate(t, scope, node.func.value).method(t, node.func.attr)
    else:
        function = evaluate(t, scope, node.func)
    if any(each.arg is None for each in node.keywords):
        raise UnsupportedError("a rule has no **; name each argument")
    arguments: list[Value] = []
    for each in node.args:
        value = evaluate(t, scope, each.value).certain(t) if isinstance(each, ast.Starred) else evaluate(t, scope, each)
        if isinstance(each, ast.Starred) and not isinstance(value, Tuple):
            raise UnsupportedError("* takes only a tuple in a rule; name each argument")
        arguments += value.values if isinstance(each, ast.Starred) and isinstance(value, Tuple) else [value]
    return function.call(t, arguments, {str(each.arg): evaluate(t, scope, each.value) for each in node.keywords})


def _unary(t: T, operator: ast.unaryop, value: Value) -> Value:
    if isinstance(operator, ast.Invert):
        if value.number(t).sort == "b":
            raise UnsupportedError("~ of a boolean is -1 or -2; use `not`")
        return Number(f"(~{integer(t, value).code})")
    return negative(t, value) if isinstance(operator, ast.USub) else value.number(t).counted()


def _fixed(key: Value) -> Value:
    """A dict's key. It must not change with a variable."""
    if isinstance(key, Tuple):
        return Tuple(tuple(map(_fixed, key.values)))
    if isinstance(key, Number) and (key.path or key.literal is not None):
        return key
    if isinstance(key, Nothing) or (isinstance(key, Text) and len(key.words) == 1):
        return key
    raise UnsupportedError("the keys of a dict are strings or integers that are written out or captured")


def _value_of(t: T, scope: "scopes.Scope", node: ast.expr) -> Value:
    inner = partial(evaluate, t, scope)
    match node:
        case ast.Constant(value=None):
            return NONE
        case ast.Constant(value=str(word)):
            return literal(t, word)
        case ast.Constant(value=int(number) | float(number)):
            return constant(number)
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(number))):
            return constant(-number)
        case ast.Name(id=name):
            return scope.get(t, name)
        case ast.Attribute(value=owner, attr=name):
            return inner(owner).attribute(t, name)
        case ast.Subscript(value=owner, slice=ast.Slice(lower=start, upper=stop, step=None)):
            return slice_of(t, inner(owner), inner(start) if start else NONE, inner(stop) if stop else NONE)
        case ast.Subscript(value=owner, slice=index):
            return inner(owner).item(t, inner(index))
        case ast.BinOp(left=left, op=operator, right=right) if type(operator) in OPERATORS:
            return arithmetic(t, OPERATORS[type(operator)], inner(left), inner(right))
        case ast.Compare() | ast.UnaryOp(op=ast.Not()):
            return boolean(test(t, scope, node))
        case ast.UnaryOp(op=sign, operand=operand):
            return _unary(t, sign, inner(operand))
        case ast.BoolOp(op=connective, values=operands):
            return _first_that_decides(t, scope, connective, operands)
        case ast.IfExp(test=condition, body=yes, orelse=no):
            return t.choose("if", [(test(t, scope, condition), partial(inner, yes)), ("True", partial(inner, no))])
        case ast.NamedExpr(target=target, value=given):
            scope.set(t, target.id, inner(given))
            return scope.get(t, target.id)
        case ast.Call():
            return _call(t, scope, node)
        case ast.Tuple(elts=items):
            return Tuple(tuple(map(inner, items)))
        case ast.List(elts=items):
            made = copy_of(t, None)
            for item in items:
                made.do_append(t, inner(item))
            return made
        case ast.Dict(keys=keys, values=values) if all(keys):
            pairs = zip(filter(None, keys), values, strict=True)
            return Dict(tuple({_fixed(inner(key)): inner(value) for key, value in pairs}.items()))
        case ast.GeneratorExp():
            return _comprehension(t, scope, node)
        case ast.ListComp():
            return copy_of(t, _comprehension(t, scope, node))
        case ast.Lambda():
            return scopes.nested_function(t, scope, node)
    raise UnsupportedError(_REFUSED.get(type(node), f"a rule cannot have `{ast.unparse(node)[:60]}`; use a system"))


def evaluate(t: T, scope: "scopes.Scope", node: ast.expr) -> Value:
    with translating(t, scope, node):
        return _value_of(t, scope, node)
