"""Seeded random edits, between ticks and inside a system, against plain lists and dicts."""

import copy
import pickle
import random

import pytest
import tickwork as tw

MOODS = ["calm", "angry", "sad"]


def model(edits):
    w = tw.World()
    w.component("unit", f"mood:enum({','.join(MOODS)}) name:symbol steps:i32[] words:symbol[]")
    w.component("shield", "hp:i32=3")
    w.table("a", "unit", optional="shield")
    w.table("b", "unit")

    @w.system(
        tables="a", writes="unit b:unit shield has(shield)", moves="a b", clones="a b", destroys="a b", spawns="a b"
    )
    def edit(c):
        while edits:
            edits.pop()(c)

    return w


def edit_list(rng, live, plain, new):
    at, value = rng.randrange(-len(plain) - 1, len(plain) + 1), new()
    choice = rng.randrange(6) if -len(plain) <= at < len(plain) else 0
    if choice == 0:
        live.push(value)
        plain.append(value)
    elif choice == 1:
        assert live.pop() == plain.pop()
    elif choice == 2:
        assert live.remove(index=at) == plain.pop(at)
    elif choice == 3:
        live.insert(at, value)
        plain.insert(at, value)
    elif choice == 4:
        live[at] = plain[at] = value
    else:
        live[at : at + 2] = plain[at : at + 2] = [new() for _ in range(rng.randrange(4))]
    assert list(live) == plain


def edit_values(rng, c, column_of, state):
    """`c` is a world or a batch."""
    e = rng.choice(list(state))
    plain, word = state[e], lambda: f"w{rng.randrange(50)}"
    choice = rng.randrange(6)
    if choice == 0:
        edit_list(rng, c.ref("unit.steps").get(e), plain["steps"], lambda: rng.randrange(-99, 99))
    elif choice == 1:
        edit_list(rng, c.ref("unit.words").get(e), plain["words"], word)
    elif choice == 2:
        values = {"mood": rng.choice(MOODS), "name": word()}
        c.ref("unit").set(e, values)
        plain.update(values)
    elif choice == 3 and plain["table"] == "a":
        plain["hp"] = rng.choice([None, rng.randrange(9)])
        c.ref("shield").detach(e) if plain["hp"] is None else c.ref("shield.hp").attach(e, plain["hp"])
    else:
        owner, prefix, entities = column_of(plain["table"])
        steps, mood = owner[f"{prefix}unit.steps"], owner[f"{prefix}unit.mood"].copy()
        owner[f"{prefix}unit.steps"] = steps.offsets, steps.values + 1
        mood[mood == "angry"] = "sad"
        owner[f"{prefix}unit.mood"] = mood
        for each in map(state.get, entities):
            each.update(steps=[step + 1 for step in each["steps"]], mood=each["mood"].replace("angry", "sad"))


def edit_rows(rng, c, state):
    e, table, choice = rng.choice(list(state)), rng.choice("ab"), rng.randrange(4)
    if choice == 0:
        c.move(e, table)
        state[e].update(table=table, hp=state[e]["hp"] if table == "a" else None)
    elif choice == 1:
        state[c.clone(e)] = copy.deepcopy(state[e])
    elif choice == 2 and len(state) > 1:
        c.destroy(e)
        del state[e]
    else:
        spawn(rng, c, state, table)


def spawn(rng, c, state, table):
    values = {"mood": rng.choice(MOODS), "name": "new", "steps": list(range(rng.randrange(4))), "words": []}
    state[c.spawn(table, {"unit": values})] = {**values, "table": table, "hp": None}


def rows_of(w):
    rows = {}
    for name in "ab":
        table = w[name]
        hp = w.gather("shield.hp", table.entities(), -1).tolist()
        fields = {field: table[f"unit.{field}"].tolist() for field in ("mood", "name", "steps", "words")}
        for row, bits in enumerate(table.entities().bits.tolist()):
            rows[bits] = {field: values[row] for field, values in fields.items()}
            rows[bits].update(table=name, hp=None if hp[row] < 0 else hp[row])
    return rows


@pytest.mark.parametrize("seed", range(4))
def test_against_lists_and_dicts(seed):
    rng, edits, state = random.Random(seed), [], {}
    w = model(edits)
    w.keep_ticks(2)
    spawn(rng, w, state, "a")

    def edit(c, column_of):
        for _ in range(4):
            edit_values(rng, c, column_of, state)
        edit_rows(rng, c, state)

    for _ in range(30):
        edit(w, lambda table: (w[table], "", w[table].entities()))
        edits.append(lambda c: edit(c, lambda table: (c, f"{table}:", c.entities(table))))
        w.step()
        wanted = {e.bits: plain for e, plain in state.items()}
        assert rows_of(w) == wanted and all(e.table == plain["table"] for e, plain in state.items())
        if rng.randrange(4) == 0:
            tick, real, state = w.tick, state, {e: copy.deepcopy(plain) for e, plain in state.items()}
            edits.append(lambda c: edit(c, lambda table: (c, f"{table}:", c.entities(table))))
            w.step()
            w.rollback(tick)
            state = real
            assert rows_of(w) == wanted

    other = model([])
    other.restore(pickle.loads(pickle.dumps(w.snapshot())))
    assert rows_of(other) == wanted and other.hash() == w.hash() and other.diff(w) is None
