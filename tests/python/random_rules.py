"""Seeded random rules over the fields of rule_oracle. Each statement is one line, and each variable keeps one kind."""

import math
import random
import re

import numpy as np
from rule_oracle import DTYPES, INTEGERS, MOODS, row

EDGES = [0, 1, -1, 2, 63, 64, 255, 2**31, -(2**31), 2**53 + 1, 2**62, 2**63 - 1, -(2**63)]
FLOAT_EDGES = [0.0, -0.0, 0.5, -2.5, 1e-40, 3e38, 2.0**63, -(2.0**63), math.inf, -math.inf, math.nan]
CAPTURED = "K, R, ON = 3, 0.25, True\nTABLE = [4, -7, 0, 2**60]\nCOST = {'calm': 1, 'cross': -2, 'store_room': 5}\n"

# By kind: integer, float, bool, enum, an integer or None, a pair, a pair or None, and a list of integers.
# A kind in braces is another expression, and {n} is a small integer that is written out.
LEAVES = {
    "i": [*(f"e.v.{name}" for name in INTEGERS), *["i0", "i1", "{n}"] * 4, "{edge}", "K", "c.tick"],
    "f": ["e.v.f32", "e.v.f64", "f0", "f1", "0.5", "-3.0", "1e300", "R"],
    "b": ["e.v.flag", "b0", "b0", "True", "False", "ON"],
    "e": ["e.v.mood", "e0", *map(repr, MOODS)],
    "m": ["m0", "None", "{n}"],
    "p": ["p0"],
    "q": ["q0", "None", "p0"],
    "l": ["l0", "l1"],
}
STRAIGHT = {
    "i": [
        *(f"({{i}} {operator} {{i}})" for operator in ("+", "-", "+", "-", "*", "//", "%", "&", "|", "^")),
        *("({i} % 7)", "({i} // 3)", "({i} % -5)", "({i} & 255)", "({i} << ({i} % 70))", "({i} >> ({i} % 70 - 1))"),
        *("({i} ** ({i} % 5))", "(-{i})", "(~{i})", "abs({i})", "min({i}, {i})", "max({i}, {i}, {i})", "int({f})"),
        *("round({f})", "math.floor({f})", "math.ceil({f})", "({i} if {b} else {i})", "({i} or {i})", "({i} and {i})"),
        *("({b} + {b})", "(m0 or {i})", "(m0 + 1)", "{p}[0]", "divmod({i}, {i})[1]", "(i1 := {i})", "COST[{e}]"),
        *("(q0[0] if q0 else {i})", "({i}, {i}, {i})[{i} % 4 - 1]", "(lambda a, b={i}: a - b)({i})"),
    ],
    "f": [
        *(f"({{f}} {operator} {{f}})" for operator in "+-*"),
        *(f"({{f}} {operator} ({{f}} or 1.5))" for operator in ("/", "//", "%")),
        *("({f} * {i})", "float({i})", "({i} % 999 / ({i} % 9))", "(-{f})", "abs({f})", "math.sqrt(abs({f}))"),
        *("min({f}, {f})", "max({f}, {f})", "({f} if {b} else {f})", "{p}[1]"),
    ],
    "b": [
        *(f"({{{kind}}} {operator} {{{kind}}})" for operator in ("<", "<=", "==", "!=", ">") for kind in "if"),
        *("({i} < {i} <= {i})", "({b} and {b})", "({b} or {b})", "(not {b})", "({b} ^ {b})", "(not {i})", "bool({f})"),
        *("({e} == {e})", "({e} in ('calm', 'cross'))", "(m0 is None)", "({m} == m0)", "({i} in {{1, 2, i0}})"),
        *("(q0 is not None)", "(({i}, {i}) < ({i}, {i}))", "math.isnan({f})"),
    ],
    "e": ["({e} if {b} else {e})"],
    "m": ["({i} if {b} else None)", "{i}"],
    "p": ["({i}, {f})", "({p} if {b} else {p})"],
    "q": ["({p} if {b} else None)"],
}
LOOPING = {
    "i": [
        *("len({l})", "{l}[{i} % 5 - 2]", "sum(x % 99 for x in {l} if {b})", "max({l}, default={i})", "l0.count({i})"),
        *("min({l}, key=lambda x: x % 3, default=0)", "next((x for x in {l} if x > {i}), {i})", "TABLE[{i} % 5]"),
        "(l0.pop() if l0 else 0)",
    ],
    "b": ["({i} in {l})", "any(x > {i} for x in {l})", "all({l})"],
    "l": [
        *("[{i}, {i}]", "[x ^ {i} for x in list({l})]", "sorted({l}, reverse={b})", "list(reversed({l}))"),
        *("sorted({l}, key=lambda x: (x % 2, x >> 1))", "list(range({i} % 5, {i} % 9 - 2, {i} % 5 - 2))"),
        "[x & y for x in {l} for y in (1, 6) if x != y]",
    ],
}
SIMPLE = [
    *("i0 = {i}", "i1 = {i}", "i0 += {i}", "i0, i1 = i1, {i}", "f0 = {f}", "f1 *= {f}", "b0 = {b}", "e0 = {e}"),
    *("m0 = {m}", "p0 = {p}", "q0 = {q}", "i1, f0 = {p}", "i0 = i1 = {i}", "e.v.{field} = {i}", "e.v.i64 -= {i}"),
    *("e.v.{field} = {i} % 100", "e.v.f32 = {f}", "e.v.f64 = {f}", "e.v.flag = {b}", "e.v.mood = {e}"),
    "assert {b} or {b} or {b}",
]
ON_LISTS = ["l0 = {l}", "l1 = {l}", "l0.append({i})", "l1[{i} % 2 - 1] = {i}", "l0 += [{i}]", "l1.insert(0, {i})"]
# A loop is over a copy, or it might never end.
LOOPS = [
    *("for i0 in range({i} % 4):", "for i1 in list({l}):", "for i0, i1 in enumerate(list({l}), i0 % 9):"),
    *("for i0, f0 in zip({l}, (f1, {f})):", "for i1 in (x ^ y for x in list({l}) for y in range(2)):"),
]


class Writer(dict):
    """As the mapping for `format_map`, it fills each hole of a template anew."""

    def __init__(self, seed):
        self.random, self.depth = random.Random(seed), 0
        self.loops = seed % 3 != 0  # code without them is translated in another way
        self.forms = {kind: STRAIGHT.get(kind, []) + LOOPING.get(kind, []) * self.loops for kind in LEAVES}

    def __missing__(self, hole):
        pick = self.random.choice
        if hole not in LEAVES:
            return {"n": f"({pick(range(-3, 9))})", "edge": f"({pick(EDGES)})", "field": pick(INTEGERS)}[hole]
        self.depth += 1
        deeper = self.forms[hole] and self.random.random() < 1.05 - 0.3 * self.depth
        text = pick(self.forms[hole] if deeper else LEAVES[hole]).format_map(self)
        self.depth -= 1
        return text

    def line(self, template):
        """Python has no := in some parts of a comprehension, and in a lambda it makes a new variable."""
        while True:
            text = template.format_map(self)
            if ":=" not in text or not re.search(r"\bfor x\b|lambda", text):
                return text

    def block(self, depth, jumps):
        lines = [line for _ in range(self.random.randint(1, 3)) for line in self.statement(depth, jumps)]
        if self.random.random() < 0.25:
            lines.append(self.line(self.random.choice(jumps)))
        return [f"    {line}" for line in lines]

    def statement(self, depth, jumps):
        chance = self.random.random() if depth < 3 else 1
        if chance < 0.2:
            heads = ["if {b}:", *self.random.choice([[], ["else:"], ["elif {b}:", "else:"]])]
            return [line for head in heads for line in (self.line(head), *self.block(depth + 1, jumps))]
        if chance < 0.24:
            cases = ["case 0 | 1:", "case 2 if {b}:", "case _:"]
            body = [line for case in cases for line in (self.line(case), *self.block(depth + 2, jumps))]
            return [self.line("match {i} % 4:"), *(f"    {line}" for line in body)]
        if chance < 0.38 and self.loops:
            turns = f"turns{depth}"
            counted = [f"{turns} = 0", self.line(f"while ({turns} := {turns} + 1) < 4 and ") + self.line("{b}:")]
            head = counted if chance < 0.28 else [self.line(self.random.choice(LOOPS))]
            tail = ["else:", *self.block(depth + 1, jumps)] if self.random.random() < 0.3 else []
            return [*head, *self.block(depth + 1, [*jumps, "break", "continue"]), *tail]
        return [self.line(self.random.choice(SIMPLE + ON_LISTS * self.loops))]

    def function(self, head, start, leave, end, count):
        start = [*start, "f0, f1, b0, e0 = e.v.f64, 1.5, e.v.flag, e.v.mood", "m0, p0, q0 = e.v.u8, (i0, f0), (2, f1)"]
        start += ["l0 = [i0, 3, e.v.i64]"] * self.loops
        body = [line for _ in range(count) for line in self.statement(0, [leave])]
        return "\n    ".join([head, *start, *body, *map(self.line, end)]) + "\n"


def random_rule(seed):
    """The text of a module with the function `act`."""
    writer, text = Writer(seed), CAPTURED
    lists = ", l1" * writer.loops
    for kind in writer.random.sample("imq", writer.random.randrange(3)):
        leave = f"return {{{kind}}}"
        text += writer.function(f"def give_{kind}(e, c, i0{lists}, i1=2):", [], leave, [leave], 2)
        call = f"give_{kind}(e, c, {{i}}{lists})"
        writer.forms[kind] = writer.forms[kind] + [call] * (1 + len(writer.forms[kind]) // 12)
    start = ["i0, i1 = e.v.i8, e.v.i32", *["l1 = [i1, 1]"] * writer.loops]
    end = ["e.v.i64 ^= i0 ^ i1 ^ p0[0] ^ (m0 or 0)", "e.v.f64 = f0 if b0 else f1", "e.v.mood = e0"]
    end += ["e.v.u32 = sum(x % 1009 * (at + 1) for at, x in enumerate(l0)) + len(l1)"] * writer.loops
    return text + writer.function("def act(e, c):", start, "return", end, 5)


def random_rows(seed, count):
    chance = random.Random(seed)

    def integer(name):
        limits = np.iinfo(DTYPES[name])
        value = chance.choice([*EDGES, limits.min, limits.max]) if chance.random() < 0.2 else chance.randint(-9, 40)
        return min(max(value, limits.min), limits.max, 2**63 - 1)

    def real():
        return chance.choice(FLOAT_EDGES) if chance.random() < 0.2 else chance.uniform(-50, 50)

    return [
        row(
            **{name: integer(name) for name in INTEGERS},
            f32=float(np.float32(real())),
            f64=real(),
            flag=chance.random() < 0.5,
            mood=chance.choice(MOODS),
        )
        for _ in range(count)
    ]
