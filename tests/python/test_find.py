"""Conditions: seeded random ones against a slow twin on plain objects, and their use on logs, files and CSV."""

import math
import operator
import random

import numpy as np
import pytest
import tickwork as tw

ROWS = 2300  # more than a tile
NAN, INF = math.nan, math.inf
POOLS = {
    "i8": [-128, -3, 0, 1, 2, 127],
    "u8": [0, 1, 2, 7, 255],
    "i16": [-32768, -1, 2, 300],
    "u16": [0, 2, 300, 65535],
    "i32": [-(2**31), -3, 0, 7, 2**24 + 1],
    "u32": [0, 1, 2**24 + 1, 2**32 - 1],
    "i64": [-(2**63), -(2**53) - 1, -1, 0, 7, 2**53, 2**53 + 1, 2**63 - 1],
    "u64": [0, 7, 2**53 + 1, 2**63, 2**64 - 1],
    "f32": [NAN, -INF, -3.0, 0.0, float(np.float32(0.1)), 2.0**24, 2.0**63],
    "f64": [NAN, INF, -0.0, 0.1, 2.5, 7.0, 2.0**53, 2.0**63, 2.0**64],
}
LITERALS = [value for pool in POOLS.values() for value in pool if not math.isnan(value)] + [256, -129, 1e300]
MOODS, GOODS = ["calm", "angry", "sad"], ["wood", "stone", "Iron Ore"]
SIGNS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def crowd():
    """A world, and for each living entity a dict of what it has by name, with entities as their bits."""
    rng, w, state = random.Random(1), tw.World(), {}
    w.component("n", [f"{name}:{name}" for name in POOLS])
    w.component("mind", "mood:enum(calm,angry,sad) likes:symbol awake:bool")
    w.component("job", "target:entity")
    w.component("bag", "goods:symbol[] sizes:i16[] friends:entity[]")
    w.component("shield", "power:i32")
    w.component("hungry")
    w.resource("law", "limit:i32=2")
    w.table("people", components="n mind job", optional="bag shield hungry")
    w.table("beasts", components="n job hungry")
    w.table("rocks", components="shield")
    tables = ["people"] * ROWS + ["beasts"] * 200 + ["rocks"] * 200
    entities = [each for name in dict.fromkeys(tables) for each in w.spawn_many(name, tables.count(name))]
    dead = rng.sample(entities, 150)
    bits = [0] * 150 + [each.bits for each in entities]
    w.destroy_many(dead)
    for table in dict.fromkeys(tables):
        rows = [state.setdefault(int(each), {"self": int(each)}) for each in w[table].entities().bits]
        columns = {"shield.power": lambda: rng.choice(POOLS["i32"]), "job.target": lambda: rng.choice(bits)}
        columns |= {f"n.{name}": lambda pool=pool: rng.choice(pool) for name, pool in POOLS.items()}
        columns |= {"mind.mood": lambda: rng.choice(MOODS), "mind.likes": lambda: rng.choice(GOODS)}
        columns |= {"mind.awake": lambda: rng.random() < 0.5, "bag.goods": lambda: rng.sample(GOODS, rng.randrange(3))}
        columns |= {"bag.sizes": lambda: rng.choices(POOLS["i16"], k=rng.randrange(6))}
        columns |= {"bag.friends": lambda: rng.choices(bits, k=rng.randrange(3))}
        fixed = {"people": ["n", "mind", "job"], "beasts": ["n", "job", "hungry"], "rocks": ["shield"]}[table]
        for component in ("n", "mind", "job", "bag", "shield", "hungry"):
            having = [row for row in rows if component in fixed or (table == "people" and rng.random() < 0.6)]
            handles = w.handles(np.array([row["self"] for row in having], np.uint64))
            if having and component not in fixed:
                w.ref(component).attach_many(handles)
            for row in having:
                row[component] = True
            for name in (name for name in columns if having and name.startswith(f"{component}.")):
                values = [row.setdefault(name, columns[name]()) for row in having]
                if name in ("job.target", "bag.friends"):
                    values = (
                        [w.handles(np.array(each, np.uint64)) for each in values]
                        if component == "bag"
                        else w.handles(np.array(values, np.uint64))
                    )
                if component == "bag":
                    for entity, each in zip(handles, values, strict=True):
                        setattr(entity.bag, name[4:], each)
                else:
                    w.ref(name).set_many(handles, np.array(values, np.uint64) if name == "n.u64" else values)
    return w, state


def as_i64(value):
    if not -(2**63) <= value < 2**63:
        raise OverflowError
    return value


def calculate(sign, a, b):
    if sign != "/" and isinstance(a, int) and isinstance(b, int):
        return (a % b if b else None) if sign == "%" else as_i64({"+": a + b, "-": a - b, "*": a * b}[sign])
    function = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "%": np.mod}[sign]
    with np.errstate(all="ignore"):
        return float(function(float(a), float(b)))


def both(left, right, combine):
    """None stands for no value, and the right side is then left alone."""
    return lambda row: None if (a := left(row)) is None or (b := right(row)) is None else combine(a, b)


class Twin:
    """Each method makes up a text, and the function of a row that it should stand for."""

    def __init__(self, seed, state):
        self.rng, self.state = random.Random(seed), state

    def field(self, name):
        hops = self.rng.choice([0, 0, 0, 1, 2])

        def read(row):
            for _ in range(hops):
                if (row := self.state.get(row.get("job.target"))) is None:
                    return None
            return row.get(name, None if "." in name else False)

        return "job.target." * hops + name, read

    def number(self, depth):
        """Also gives a type: a field's, "literal", or that of a result."""
        kind = self.rng.choice(["field"] * 4 + ["literal"] * 3 + ["other"] + ["sum"] * 3 * (depth > 0))
        if kind == "literal":
            value = self.rng.choice(LITERALS)
            return repr(value), lambda _: value, f"literal {type(value).__name__}"
        if kind == "field":
            name = self.rng.choice(list(POOLS))
            return *self.field(f"n.{name}"), name
        if kind == "other":
            text, sizes = self.field("bag.sizes")
            return self.rng.choice(
                [
                    (*self.field("shield.power"), "i32"),
                    ("law.limit", lambda _: 2, "i32"),
                    (f"len({text})", both(sizes, sizes, lambda each, _: len(each)), "i64"),
                    (f"{text}[1]", both(sizes, sizes, lambda each, _: each[1] if len(each) > 1 else None), "i16"),
                ]
            )
        (a, left, first), (b, right, second) = self.number(depth - 1), self.number(depth - 1)
        sign = self.rng.choice("+-*/%")
        if sign == "/" or {first, second} & {"f32", "f64", "literal float"}:
            return f"({a} {sign} {b})", both(left, right, lambda x, y: calculate(sign, x, y)), "f64"
        signed = [both(each, lambda _: 0, lambda x, _: as_i64(x)) for each in (left, right)]
        return (
            f"({a} {sign} {b})",
            both(left if sign == "%" else signed[0], signed[1], lambda x, y: calculate(sign, x, y)),
            "i64",
        )

    def comparison(self):
        sides, sign = [self.number(2), self.number(1)], self.rng.choice(list(SIGNS))
        for i, (text, value, kind) in enumerate(sides):
            if kind.startswith("literal") and sides[1 - i][2] == "f32" and abs(value(None)) != 1e300:
                sides[i] = text, lambda _, value=value: float(np.float32(float(value(None)))), kind
        return f"{sides[0][0]} {sign} {sides[1][0]}", both(sides[0][1], sides[1][1], SIGNS[sign])

    def simple(self):
        rng, state = self.rng, self.state
        sign, mood, good = rng.choice(list(SIGNS)), rng.choice(MOODS), rng.choice(GOODS)
        number, value, _ = self.number(1)
        name, form, test = rng.choice(
            [
                (rng.choice(["hungry", "shield", "mind.awake"]), "{}", lambda _, x: x),
                ("mind.mood", f"{{}} {sign} {mood}", lambda _, x: SIGNS[sign](MOODS.index(x), MOODS.index(mood))),
                ("mind.mood", f"{{}} in (sad, {mood})", lambda _, x: x in ("sad", mood)),
                ("mind.likes", f"{{}} != '{good}'", lambda _, x: x != good),
                ("shield.power", "has({})", lambda _, x: True),
                ("job.target", "alive({})", lambda _, x: x in state),
                ("job.target", "{} == null", lambda _, x: x == 0),
                ("bag.goods", f'"{good}" in {{}}', lambda _, x: good in x),
                ("bag.goods", "mind.likes in {}", lambda row, x: row.get("mind.likes") in x),
                ("bag.sizes", f"{number} in {{}}", None),
                (
                    "bag.friends",
                    f"{mood} in {{}}.mind.mood",
                    lambda _, x: any(state.get(e, {}).get("mind.mood") == mood for e in x),
                ),
            ]
        )
        text, read = self.field(name)
        if test is None:
            return form.format(text), both(value, read, lambda sought, sizes: sought in sizes)
        return form.format(text), both(lambda row: row, read, test)

    def condition(self, depth):
        kind = self.rng.choice(["comparison", "simple"] + ["and", "or", "not", "bare"] * (depth > 0))
        if kind in ("comparison", "simple"):
            return getattr(self, kind)()
        (a, first), (b, second), (c, third) = (self.condition(depth - 1) for _ in range(3))
        return {
            "and": (f"({a} and {b})", lambda row: first(row) and second(row)),
            "or": (f"({a} or {b})", lambda row: first(row) or second(row)),
            "not": (f"not {a}", lambda row: not first(row)),
            "bare": (f"({a} or not {b} and {c})", lambda row: first(row) or (not second(row) and third(row))),
        }[kind]


def test_random_conditions_agree_with_a_twin():
    w, state = crowd()
    people = [state[int(each)] for each in w["people"].entities().bits]
    outcomes = {"refused": 0, "split": 0, "all or none": 0}
    for seed in range(400):
        text, holds = Twin(seed, state).condition(seed % 3)
        try:
            wanted = [bool(holds(row)) for row in people]
        except OverflowError:
            with pytest.raises(tw.InvalidError, match="does not fit a signed 64-bit"):
                w.matches(text, "people")
            outcomes["refused"] += 1
            continue
        assert w.matches(text, "people").tolist() == wanted, text
        outcomes["split" if 0 < sum(wanted) < len(wanted) else "all or none"] += 1
        if seed % 8 == 0 and not set("+-*%") & set(text):
            everywhere = [bits for bits, row in state.items() if holds(row)]
            assert w.find(f"({text}) and (n or not shield or shield)").bits.tolist() == everywhere, text
    assert outcomes["split"] > 200, outcomes
    assert outcomes["refused"] > 5, outcomes


def herd(count=40_000):
    w = tw.World()
    w.component("life", "age:i32 mother:entity marks:u8[]")
    w.resource("law", "adult:i32=3")
    sheep = w.table("sheep", components="life")
    flock = w.spawn_many(sheep, count, {"life.age": np.arange(count) % 7})
    sheep.life.mother = flock[np.arange(count) // 2]
    return w, flock


def test_a_list_may_be_longer_than_a_tile():
    w, flock = herd(3)
    flock[0].life.marks = [1] * 5000 + [2]
    flock[2].life.marks = [3] + [1] * 3000
    assert w.matches("2 in life.marks", "sheep").tolist() == [True, False, False]
    assert w.matches("life.age + 1 in life.marks", "sheep").tolist() == [True, False, True]
    assert w.matches("2 in life.mother.life.marks", "sheep").tolist() == [True, True, False]


def test_a_save_answers_without_its_model(tmp_path):
    w, flock = herd()
    where, ages = "life.mother.life.age >= law.adult and life.age == 1", np.arange(len(flock)) % 7
    wanted = (ages[np.arange(len(flock)) // 2] >= 3) & (ages == 1)
    assert w.find(where, w["sheep"]).bits.tolist() == flock[wanted].bits.tolist()
    w.save(tmp_path / "a.tws")
    w.write_csv("sheep", tmp_path / "a.csv", where=where)
    assert len((tmp_path / "a.csv").read_text().splitlines()) == 1 + wanted.sum()
    with tw.open_file(tmp_path / "a.tws") as file:
        assert file.find(where).tolist() == flock[wanted].bits.tolist()
        assert file.matches(where, "sheep").tolist() == wanted.tolist()
        with pytest.raises(tw.NotFoundError, match=r'character 6 .* "life\.age"'):
            file.find("life.aeg > 1")


def test_a_log_has_the_rows_that_memory_or_the_recording_holds(tmp_path):
    w = tw.World()
    w.component("note", "n:i64 word:symbol")
    w.resource("law", "least:i32=4")
    w.table("notes", components="note", policy="append", keep=2)
    w.record(tmp_path / "a.twr", keyframe_every=4)
    for n in range(6):
        w.emit("notes", {"note.n": n, "note.word": f"word{n}"})
        w.step()
    w.stop_recording()
    held = np.asarray(w["notes"]["note.n"])
    assert 0 not in held
    assert w.matches("note.n % 2 == 1", "notes").tolist() == (held % 2 == 1).tolist()
    with tw.open_file(tmp_path / "a.twr") as file:
        assert file.matches("note.n >= law.least or note.word == word0", "notes").tolist() == [1, 0, 0, 0, 1, 1]
        assert file.matches("note.n == 1", "notes", tick=3).tolist() == [0, 1, 0]
        with pytest.raises(tw.NotFoundError, match="tick 3 is not one, but tick 0 is"):
            file.matches("note.n >= law.least", "notes", tick=3)


def test_mistakes_are_named():
    w, _ = herd(3)
    with pytest.raises(tw.Error, match="a condition is a string"):
        w.find(np.ones(3, bool))
    with pytest.raises(tw.Error, match="a table is a Table or its name"):
        w.find("true", 3)
    with pytest.raises(tw.Error, match="NUL"):
        w.find("true\0 and false")
    w.system(name="look", reads="life")(lambda _: w.find("true"))
    with pytest.raises(tw.StateError):
        w.step()
