"""Python's statements."""

import ast
import linecache
from contextlib import nullcontext
from dataclasses import replace

from .._native import lib
from ..errors import Error, LimitError, UnsupportedError
from . import expressions, scopes
from .entities import Anyone
from .fields import ArrayField
from .lists import ListField, Mutable, copy_of
from .numbers import arithmetic
from .sequences import Derived, Generator, unpacked
from .source import names_bound_in
from .values import NONE, T, Value, either, equal, negated

MOST_LINES = 20_000  # of translated code, where each call of a helper counts anew
_LONG = 2**20 - 1  # laps of a range between looks for Ctrl-C

_STATE = "which no save or rollback would have; keep that in a resource"
_REFUSED: dict[type[ast.AST], str] = {
    ast.Global: f"it changes a global, {_STATE}",
    ast.Nonlocal: f"it changes a variable outside it, {_STATE}",
    ast.Try: "a rule has no `try`: test first, with `if`, `in` or alive()",
    ast.With: "a rule has no `with`; use a system",
    ast.Import: "a rule has no `import`; import at the top of the file",
    ast.ImportFrom: "a rule has no `import`; import at the top of the file",
    ast.Delete: "a rule has no `del`; assign None to detach a component, or use pop()",
}


def _set_aside(t: T, target: ast.expr, value: Value) -> Value:
    """So that `a, b = b, a` swaps, even if they are list fields."""
    copies = isinstance(target, ast.Attribute) and isinstance(value, ListField | ArrayField)
    return copy_of(t, value) if copies else value.steady(t)


def assign(t: T, scope: "scopes.Scope", target: ast.expr, value: Value) -> None:
    match target:
        case ast.Name(id=name):
            scope.set(t, name, value)
        case ast.Attribute(value=owner, attr=name):
            expressions.evaluate(t, scope, owner).assign_attribute(t, name, value)
        case ast.Subscript(value=owner, slice=index):
            expressions.evaluate(t, scope, owner).assign_item(t, expressions.evaluate(t, scope, index), value)
        case ast.Tuple(elts=targets) | ast.List(elts=targets):
            pairs = zip(targets, unpacked(t, value, len(targets)), strict=True)
            for inner, each in [(inner, _set_aside(t, inner, each)) for inner, each in pairs]:
                assign(t, scope, inner, each)
        case _:
            raise UnsupportedError("a rule has no * in an assignment; name each value")


def _update(t: T, scope: "scopes.Scope", node: ast.AugAssign) -> None:
    """The target's owner and index are worked out once."""
    target = node.target
    owner = NONE if isinstance(target, ast.Name) else expressions.evaluate(t, scope, target.value)
    index = expressions.evaluate(t, scope, target.slice) if isinstance(target, ast.Subscript) else NONE
    if isinstance(target, ast.Name):
        old = scope.get(t, target.id)
    else:
        old = owner.attribute(t, target.attr) if isinstance(target, ast.Attribute) else owner.item(t, index)
    old = old.certain(t)
    change = expressions.evaluate(t, scope, node.value)
    if isinstance(old, Mutable) and isinstance(node.op, ast.Add):
        old.do_extend(t, change)
        return
    if type(node.op) not in expressions.OPERATORS:
        raise UnsupportedError("a rule has no matrices; use a system")
    new = arithmetic(t, expressions.OPERATORS[type(node.op)], old, change)
    if isinstance(target, ast.Name):
        scope.set(t, target.id, new)
    elif isinstance(target, ast.Attribute):
        owner.assign_attribute(t, target.attr, new)
    else:
        owner.assign_item(t, index, new)


def _narrowed(t: T, scope: "scopes.Scope", node: ast.If) -> "scopes.Scope":
    """Under `if other.table == "sheep"` it is known to be one, so the rule declares no other table for it."""
    match node.test:
        case ast.Compare(
            left=ast.Attribute(value=ast.Name(id=name), attr="table"),
            ops=[ast.Eq()],
            comparators=[ast.Constant(value=str(table))],
        ) if not any(name in names_bound_in(ast.Module([each], [])) for each in node.body):
            entity = scope.get(t, name)
            if isinstance(entity, Anyone):
                known = replace(entity, among=frozenset([t.facts.table(table).id]))
                return replace(scope, names={name}, parent=scope, bound={name: known})
    return scope


def _branch(t: T, scope: "scopes.Scope", node: ast.If, *, last: bool) -> bool:
    """Whether both ways jump elsewhere."""
    condition = expressions.test(t, scope, node.test)
    if condition in ("True", "False"):
        return run(t, scope, node.body if condition == "True" else node.orelse, last=last)
    inner = _narrowed(t, scope, node)
    with t.when(condition):
        ways = [(run(t, inner, node.body, last=last), t.assigned)]
    with t.otherwise():
        ways.append((run(t, scope, node.orelse, last=last), t.assigned))
    onward = [assigned for jumps, assigned in ways if not jumps]
    if onward:
        t.assigned |= set.intersection(*onward)
    return not onward


def _matches(t: T, scope: "scopes.Scope", subject: Value, pattern: ast.pattern) -> str:
    match pattern:
        case ast.MatchValue(value=value):
            return equal(t, subject, expressions.evaluate(t, scope, value))
        case ast.MatchSingleton(value=None):
            return subject.is_none(t)
        case ast.MatchOr(patterns=patterns):
            return either(*(_matches(t, scope, subject, each) for each in patterns))
        case ast.MatchAs(pattern=None, name=None):
            return "True"
    raise UnsupportedError("a `case` in a rule has only values, | and _; use `if`")


def _match(t: T, scope: "scopes.Scope", subject: Value, cases: list[ast.match_case], *, last: bool) -> None:
    if not cases:
        return
    holds = t.let(_matches(t, scope, subject, cases[0].pattern))
    if cases[0].guard:
        with t.when(holds):
            t.emit(f"{holds} = {expressions.test(t, scope, cases[0].guard)}")
    with t.when(holds):
        run(t, scope, cases[0].body, last=last)
    with t.otherwise():
        _match(t, scope, subject, cases[1:], last=last)


def _loop(t: T, scope: "scopes.Scope", node: ast.For | ast.While) -> None:
    items = expressions.evaluate(t, scope, node.iter) if isinstance(node, ast.For) else None
    laps = t.let("0")
    broke = t.let("False") if node.orelse else ""
    # A generator may be several loops.
    with t.escapable() if isinstance(items, Generator) else nullcontext() as end:

        def body(item: Value) -> None:
            if isinstance(node, ast.For):
                if isinstance(items, Derived) and items.length(t).high > _LONG:
                    with t.when(f"{laps} & {_LONG} == {_LONG}"):
                        t.call("tw_py_rule_heed_interrupt", "frame")
                    t.emit(f"{laps} = {laps} + 1")
                assign(t, scope, node.target, item)
            scope.breaks.append((end, broke))
            run(t, scope, node.body)
            scope.breaks.pop()

        if items:
            items.each(t, body)
        elif isinstance(node, ast.While):
            with t.loop():
                t.call("tw_py_rule_heed_interrupt", "frame")
                t.break_unless(expressions.test(t, scope, node.test))
                body(NONE)
    if broke:
        with t.when(negated(broke)):
            run(t, scope, node.orelse)


def _break(t: T, scope: "scopes.Scope") -> None:
    end, flag = scope.breaks[-1]
    if flag:
        t.emit(f"{flag} = True")
    if end:
        t.leave(end)
    else:
        t.emit("break")


def _return(t: T, scope: "scopes.Scope", value: Value, *, last: bool) -> None:
    if len(t.calling) > 1:
        t.keep((scope.key, ""), value, "what it returns")
    elif value != NONE:
        raise UnsupportedError("a rule returns nothing; store the result in a field")
    if scope.end and not last:
        t.leave(scope.end)


def _words_of(node: ast.expr | None, otherwise: str) -> str:
    """The message of an assert or a raise. The values in an f-string are not filled in."""
    match node:
        case ast.Constant(value=str(words)):
            return words
        case ast.Call(func=kind, args=[ast.Constant(value=str(words))]):
            return f"{ast.unparse(kind)}: {words}"
    return ast.unparse(node) if node else otherwise


def _printed(t: T, scope: "scopes.Scope", node: ast.expr) -> str:
    if isinstance(node, ast.JoinedStr):
        return " + ".join(_printed(t, scope, each) for each in node.values) or "''"
    if isinstance(node, ast.FormattedValue):
        shape = _printed(t, scope, node.format_spec) if node.format_spec else "''"
        value = _printed(t, scope, node.value)
        if node.conversion >= 0:
            value = f"'%{chr(node.conversion)}' % ({value},)"
        return f"format({value}, {shape})"
    if isinstance(node, ast.Constant):
        return repr(node.value)
    return t.let(expressions.evaluate(t, scope, node).shown(t))


def _debug(t: T, scope: "scopes.Scope", name: str, node: ast.Call) -> None:
    if t.form.isa is not None:
        raise UnsupportedError(
            f"{name}() needs a rule that is not compiled; add compiled=False, or use c.emit and a log"
        )
    if any(each.arg not in ("sep", "end", "flush") for each in node.keywords):
        raise UnsupportedError("in a rule, print() takes only `sep`, `end` and `flush` by name")
    named = [f"{each.arg}={_printed(t, scope, each.value)}" for each in node.keywords]
    t.emit(f"{name}({', '.join([*(_printed(t, scope, each) for each in node.args), *named])})")
    t.emit("pass")  # where a debugger stops


def _execute(t: T, scope: "scopes.Scope", node: ast.stmt, *, last: bool) -> None:
    match node:
        case ast.Expr(value=ast.Call(func=ast.Name(id="print" | "breakpoint" as name)) as call):
            _debug(t, scope, name, call)
        case ast.Pass() | ast.Expr(value=ast.Constant()) | ast.AnnAssign(value=None):
            pass
        case ast.Expr(value=ast.Call(func=ast.Attribute(attr="random_shuffle" | "random_sample" as name))):
            raise UnsupportedError(f"{name} gives a new list, and leaves the old one as it is; assign its result")
        case ast.Expr(value=value):
            expressions.evaluate(t, scope, value)
        case ast.AnnAssign(target=target, value=ast.expr() as value):
            assign(t, scope, target, expressions.evaluate(t, scope, value))
        case ast.Assign(targets=targets, value=value):
            given = expressions.evaluate(t, scope, value)
            given = given.steady(t) if len(targets) > 1 else given
            for each in targets:
                assign(t, scope, each, given)
        case ast.AugAssign():
            _update(t, scope, node)
        case ast.Match(subject=subject, cases=cases):
            _match(t, scope, t.copied(expressions.evaluate(t, scope, subject)), cases, last=last)
        case ast.For() | ast.While():
            _loop(t, scope, node)
        case ast.Break():
            _break(t, scope)
        case ast.Continue():
            t.emit("continue")
        case ast.Return(value=result):
            _return(t, scope, expressions.evaluate(t, scope, result) if result else NONE, last=last)
        case ast.Assert(test=condition, msg=message):
            words = _words_of(message, f"assert {ast.unparse(condition)}")
            t.check(negated(expressions.test(t, scope, condition)), words, lib.TW_ERR_FAILED, harmless=True)
        case ast.Raise(exc=error):
            t.check("True", _words_of(error, "raise"), lib.TW_ERR_FAILED)
        case ast.FunctionDef(name=name, decorator_list=[]):
            scope.set(t, name, scopes.nested_function(t, scope, node))
        case _:
            raise UnsupportedError(_REFUSED.get(type(node), "a rule cannot have this statement; use a system"))


def located(t: T, error: Error) -> Error:
    line = linecache.getline(t.file, t.line).strip()
    return type(error)(f'{t.where}: rule "{t.rule}": {error}' + (f"\n    {line}" if line else ""))


def run(t: T, scope: "scopes.Scope", body: list[ast.stmt], *, last: bool = False) -> bool:
    """Returns whether it always jumps elsewhere. `last` says that nothing follows in the function.

    An error may only be for want of what a later pass knows, so the pass goes on.
    """
    for node in body:
        jumps = isinstance(node, ast.Return | ast.Raise | ast.Break | ast.Continue)
        try:
            with expressions.translating(t, scope, node):
                if t.size > MOST_LINES:
                    raise LimitError(f"with its helpers it is over the limit of {MOST_LINES:,} steps; split it in two")
                if isinstance(node, ast.If):
                    jumps = _branch(t, scope, node, last=last and node is body[-1])
                else:
                    _execute(t, scope, node, last=last and node is body[-1])
        except Error as error:
            t.error = t.error or located(t, error)
        if jumps:
            return True  # what follows may make no sense, as after `if x is None: return`
    return False


def _always_returns(body: list[ast.stmt]) -> bool:
    match body[-1] if body else None:
        case ast.Return() | ast.Raise():
            return True
        case ast.If(body=yes, orelse=no):
            return _always_returns(yes) and _always_returns(no)
    return False


def run_body(t: T, scope: "scopes.Scope", body: list[ast.stmt]) -> None:
    returns = _always_returns(body)
    gives = any(isinstance(each, ast.Return) and each.value for node in body for each in ast.walk(node))
    if not run(t, scope, body, last=returns or not gives) and gives and not returns:
        _return(t, scope, NONE, last=True)
