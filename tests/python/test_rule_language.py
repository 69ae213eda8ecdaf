"""A rule does what the same Python does, or else is refused with its line."""

import textwrap

import pytest
import tickwork as tw
from random_rules import random_rows, random_rule
from rule_oracle import assert_as_in_python, load, name_of, row, rows_of, stepped, world_of
from tickwork.world import ISAS

pytestmark = pytest.mark.filterwarnings("ignore::SyntaxWarning")


def rule_of(body):
    """The body starts on line 2."""
    return "def act(e, c):\n" + textwrap.indent(body, "    ") + "\n"


@pytest.mark.parametrize("seed", range(24))
def test_random_rules_in_python(tmp_path, seed):
    source, order = random_rule(seed), "row" if seed % 5 == 4 else None
    assert_as_in_python(load(tmp_path, source), source, random_rows(seed, 24), compiled=False, order=order)


@pytest.mark.parametrize("seed", [3, 7])
def test_random_rules_compiled_on_any_threads_and_instruction_set(tmp_path, seed):
    source = random_rule(seed)
    names = load(tmp_path, source)
    good = assert_as_in_python(names, source, random_rows(seed, 60), compiled=True)
    assert good
    assert stepped(names["act"], good).hash() == stepped(names["act"], good, compiled=True).hash()
    ways = [{}, {"threads": 3}, {"checked": True}]
    for isa in ISAS if seed == 3 else ():
        try:
            tw.World(isa=isa).close()
        except tw.UnsupportedError:
            continue
        ways.append({"isa": isa})
    hashes = {stepped(names["act"], good, compiled=True, copies=60_000 // len(good), **way).hash() for way in ways}
    assert len(hashes) == 1


# Each leaves its answer in r. n is from -2 to 3.
PUZZLES = {
    "a default is taken when the function is made": "def f(a=n): return a\nn += 5\nr = f()",
    "a closure keeps its maker's argument": "def make(k): return lambda x: x + k\nf = make(n)\nn = 50\nr = f(1)",
    "a closure sees later assignments": "f = lambda: n\nn += 1\nr = f()",
    "enumerate keeps its start": "r = 0\nfor n, x in enumerate([5, 6, 7], n): r += n * x",
    "zip keeps its lists": "a, r = [1, 2, 3], 0\nfor x, y in zip(a, a):\n    a = [9]\n    r += x * y",
    "zip sees a list grow": "a, r = [1], 0\nfor x, y in zip(a, a):\n    r += 1\n    if x < 3: a.append(x + 1)",
    "reversed keeps its tuple": "a, r = (1, n), 0\nfor x in reversed(a):\n    a = (7, 7)\n    r = r * 10 + x",
    "code after a certain return": "def f(x=None):\n    if x is None: return 1\n    return x + 1\nr = f() + f(n)",
    "a tuple or None": "best = None\nfor i in range(n): best = (i, n)\nx, y = best\nr = x + y",
    "a list or None": "a = [n] if n > 0 else None\nr = a[0] if a else -1",
    "an enum or None": "m = None\nif n: m = e.v.mood\nr = (m == 'calm') + 2 * (m is None)",
    "a dict whose values widen": "x = 0\nd = {'a': x, 'b': 2}\nx = 0.5\nr = d['a'] + d['b']",
    "a key that is written twice": "d = {1: 5, 2: 6, 1: 7}\nr = d.get(n, 0) + len(d)",
    "a dict's items": "r = sum(k * v for k, v in {1: n, 2: 5}.items())",
    "a list read before it is filled": "a, r = [], 0\nfor i in range(3):\n    if a:\n        p = a[-1]\n"
    "        r += p[1]\n    a.append((i, n))",
    "a list that stays empty": "r = sum(x for x in [])",
    "sorting large integers": "r = sorted([2**60 + 1, 2**60 + n, 2**60, -5])[1] - 2**60",
    "sorting tuples": "r = sorted([(1, 5), (n, 2), (1, 0)], reverse=True)[1][1]",
    "slices stop at the ends": "a = [1, 20, 300]\nr = sum(a[n:]) - 2 * sum(a[:n]) + len(a[-9:9]) + len(a[2:n])",
    "an insert stops at the ends": "a = [1, 2]\na.insert(2 * n, 7)\nr = a.index(7)",
    "a list sorts itself": "a = b = [2, n, 1]\na.sort(key=lambda x: -x)\nr = 10 * b[0] + b[2]",
    "sorting is stable": "r = sorted([3, 1, n, 2], key=lambda x: x % 2, reverse=True)[1]",
    "a variable that may have no value": "if n > 0: x = 1\nr = x",
    "a variable of an earlier call": "def f(k):\n    if k: x = k\n    return x\nr = sum(f(n - i) for i in range(2))",
    "an overflow in one branch": "r = 9223372036854775807 + 1 if n > 2 else n",
    "the order of a :=": "r = n + (n := n * 2) + n",
    "hypot does not overflow": "r = math.hypot(3 * 2.0**700, 4 * 2.0**700) * math.hypot(0.0, n * 2.0**-700)",
    "the least integer": "r = (-9223372036854775807 - 1) // n + (-9223372036854775807 - 1) % n",
    "names of the translator's own": "add, select, frame, _row, load_i64 = n, 2, 3, 4, 5\n"
    "r = add * select + frame - _row * load_i64",
}
ROWS = [row(i8=n) for n in range(-2, 4)]


@pytest.mark.parametrize("puzzle", PUZZLES)
def test_puzzles(tmp_path, puzzle):
    source = rule_of(f"n = e.v.i8\n{PUZZLES[puzzle]}\ne.v.f64 = r")
    assert assert_as_in_python(load(tmp_path, source), source, ROWS, compiled=False)


def test_puzzles_compiled(tmp_path):
    chosen = ["a list or None", "an enum or None", "sorting large integers", "hypot does not overflow"]
    source = rule_of("\n".join(f"n = e.v.i8\n{PUZZLES[name]}\ne.v.f64 = e.v.f64 * 7 + r" for name in chosen))
    source += "    e.v.f32 = math.copysign(1, e.v.f32 * math.inf + math.nan)\n"
    names = load(tmp_path, source)
    assert rows_of(stepped(names["act"], ROWS, compiled=True)) == rows_of(stepped(names["act"], ROWS))


def test_list_and_array_fields_swap():
    w = tw.World(seed=1)
    w.component("v", "a:i32[] b:i32[] x:i8[2] y:i8[2]")
    w.table("things", components="v")
    thing = w.spawn("things", {"v": {"a": [1], "b": [2, 3], "x": [4, 5], "y": [6, 7]}})

    @w.rule(tables="things", compiled=False)
    def swap(e, c):
        e.v.a, e.v.b, e.v.x, e.v.y = e.v.b, e.v.a, e.v.y, e.v.x

    w.step()
    assert [list(thing[f"v.{name}"]) for name in "abxy"] == [[2, 3], [1], [6, 7], [4, 5]]


# Each fails only where n is 1.
FAILURES = [
    ("e.v.i64 = 9223372036854775807 + n", tw.InvalidError, "past 64 bits"),
    ("e.v.i64 = 4611686018427387904 * (n + 1)", tw.InvalidError, "past 64 bits"),
    ("e.v.i64 = n << 63", tw.InvalidError, "past 64 bits"),
    ("e.v.i64 = 1 // (n - 1)", tw.InvalidError, "by zero"),
    ("e.v.f64 = 0.5 / (n - 1)", tw.InvalidError, "by zero"),
    ("e.v.f64 = 1 / (n - 1)", tw.InvalidError, "by zero"),
    ("e.v.i64 = 1 >> -n", tw.InvalidError, "negative"),
    ("e.v.i64 = int(n * 1e300)", tw.InvalidError, "past 64 bits"),
    ("e.v.u8 = 255 + n", tw.InvalidError, "does not fit its u8"),
    ("e.v.f32 = n * 1e300", tw.InvalidError, "does not fit its f32"),
    ("e.v.i8 = [5][n]", tw.NotFoundError, "index 1 is out of range"),
    ("e.v.i8 = {0: 5}[n]", tw.NotFoundError, "no such key"),
    ("e.v.i8 = None if n else 1", tw.InvalidError, "None as a number"),
    ("e.v.i8 = max(range(1 - n))", tw.InvalidError, "of nothing"),
    ("assert n == 0, 'too many'", tw.FailedError, "too many"),
    ("if n: raise ValueError('no good')", tw.FailedError, "ValueError: no good"),
]


@pytest.mark.parametrize("compiled", [False, True])
def test_a_failure_names_the_file_the_line_and_the_first_entity(tmp_path, compiled):
    lines = [f"if e.v.u16 == {i}:\n    {statement}" for i, (statement, _, _) in enumerate(FAILURES)]
    names = load(tmp_path, rule_of("\n".join(["n = e.v.i32", *lines])))
    for i, (_, kind, words) in enumerate(FAILURES):
        many = i == 0 and compiled
        w = world_of([row(u16=i, i32=n) for n in (0, 0, 1, 1)], 15_000 if many else 1, threads=3 if many else 1)
        w.rule(tables="things", compiled=compiled)(names["act"])
        where = f"{names['__file__']}:{4 + 2 * i}: {name_of(w['things'].entities()[2])}: "
        with pytest.raises(kind, match=words) as caught:
            w.step()
        assert where in str(caught.value)


AROUND = """
import random
LOG, MIXED, GRID, BIG = [], {1, None}, np.zeros(3), {i: i for i in range(300)}
"""
# The last line of each is at fault.
REFUSALS = [
    ("global LOG", tw.UnsupportedError, "resource"),
    ("with e: pass", tw.UnsupportedError, "system"),
    ("import os", tw.UnsupportedError, "top of the file"),
    ("del e", tw.UnsupportedError, "assign None"),
    ("class A: pass", tw.UnsupportedError, "system"),
    ("return 1", tw.UnsupportedError, "returns nothing"),
    ("x = f'{c.tick}'", tw.UnsupportedError, "cannot build strings"),
    ("x = [1, 2][::2]", tw.UnsupportedError, "no step"),
    ("a = [1, 2]; e.random_shuffle(a)", tw.UnsupportedError, "gives a new list"),
    ("x = e.table == 'thing'", tw.NotFoundError, 'no table "thing"'),
    ("x = e.i8", tw.NotFoundError, "it is entity.v.i8"),
    ("x = len({e.v.i8, 1})", tw.UnsupportedError, "only after `in`"),
    ("x = {e.v.i8: 1}", tw.UnsupportedError, "keys of a dict"),
    ("x = range(3)", tw.UnsupportedError, r"list\(\)"),
    ("x = (lambda g: sum(g) + sum(g))(i for i in (1, 2))", tw.UnsupportedError, "generator twice"),
    ("x = 1\nx = 'a'", tw.WrongTypeError, "separate variables"),
    ("x = float('many')", tw.InvalidError, "not a number"),
    ("x = 99999999999999999999", tw.InvalidError, "64 bits"),
    ("x = abs(1, 2)", tw.WrongTypeError, "abs"),
    ("e.v.i8 = 0.5", tw.WrongTypeError, r"int\(\)"),
    ("e.v.mood = 'glad'", tw.InvalidError, "calm"),
    ("e.v.nothing = 1", tw.NotFoundError, "no field"),
    ("print(1)", tw.UnsupportedError, "compiled=False"),
    ("x = random.random()", tw.UnsupportedError, "entity.random"),
    ("x = np.cumsum(GRID)", tw.UnsupportedError, "system"),
    ("LOG.append(1)", tw.UnsupportedError, "c.emit"),
    ("GRID[0] = 1", tw.UnsupportedError, "resource"),
    ("x = 1 if GRID else 2", tw.UnsupportedError, "len"),
    ("x = e.v.i8 in MIXED", tw.UnsupportedError, "tuple"),
    ("x = BIG[e.v.i8]", tw.LimitError, "256"),
    ("act(e, c)", tw.UnsupportedError, "calls itself"),
]


@pytest.mark.parametrize(("body", "kind", "words"), REFUSALS)
def test_a_refusal_names_the_line_and_a_way_out(tmp_path, body, kind, words):
    names, w = load(tmp_path, rule_of(body) + AROUND), world_of([row()])
    with pytest.raises(kind, match=words) as caught:
        w.rule(tables="things")(names["act"])
    assert str(caught.value).startswith(f'{names["__file__"]}:{2 + body.count(chr(10))}: rule "act": ')
    w.step()


def nested(head, depth):
    return "".join(f"{' ' * i}{head}\n" for i in range(depth)) + " " * depth + "pass"


@pytest.mark.parametrize(
    "source",
    [
        rule_of("h0()") + "".join(f"def h{i}(): h{i + 1}()\n" for i in range(20)),
        rule_of("h0()") + "".join(f"def h{i}():\n {f'h{i + 1}(); ' * 9}\n" for i in range(9)) + "def h9(): pass",
        rule_of(nested("for i in range(2):", 15).replace("pass", "h()"))
        + "def h():\n"
        + textwrap.indent(nested("for i in range(2):", 15), " "),
        rule_of("x = None\nfor i in range(3): x = (x, x)"),
    ],
    ids=["deep helpers", "many calls", "deep loops", "a tuple that doubles"],
)
def test_limits(tmp_path, source):
    with pytest.raises(tw.LimitError, match=r"model\.py:\d+: "):
        stepped(load(tmp_path, source)["act"], [row()])


@pytest.mark.parametrize("source", ["async def act(e, c): pass", "def act(e, c): yield"])
def test_a_rule_is_a_plain_function(tmp_path, source):
    with pytest.raises(tw.UnsupportedError, match="plain function"):
        stepped(load(tmp_path, source)["act"], [row()])
