"""What the tests of rules in a world share. With COMPILE_RULES=1 in the environment, they compile every rule."""

import inspect
import os

import numpy as np
import pytest
import tickwork as tw

COMPILED = os.environ.get("COMPILE_RULES") == "1"

both_kinds = pytest.mark.parametrize("order", [None, "row"])
checked_or_not = pytest.mark.parametrize("checked", [False, True])


def rule(w, tables="cats", order=None, **options):
    return w.rule(tables=tables, order=order, **{"compiled": COMPILED, **options})


def cattery(count=4, **options):
    """Cats numbered from 0, each the friend of the one before it, in a ring."""
    w = tw.World(seed=1, hz=4, **options)
    w.component("life", "n:i32 energy:i32=10 friend:entity mood:enum(calm,cross) name:symbol bag:i16[3] meals:i16[]")
    w.component("shield", "hp:i32=5 dents:u8[]")
    w.component("hungry")
    w.resource("town", "count:i64 sums:i64[2] news:i32[]")
    w.component("note", "a:i64 b:i64")
    w.table("cats", "life", optional="shield hungry")
    w.table("ghosts", "life", optional="hungry")
    w.table("notes", "note", policy="append", keep="all")
    cats = w.spawn_many("cats", count, {"life.n": np.arange(count)})
    w["cats"].life.friend = cats[(np.arange(count) + 1) % count]
    return w, cats


def note(c, a, b=0):
    c.emit("notes", {"note": {"a": a, "b": b}})


def notes(w):
    return list(zip(w["notes"].note.a.tolist(), w["notes"].note.b.tolist(), strict=True))


def by_n(w, field, table="cats"):
    """A column, in the order of life.n."""
    values = w[table][field].tolist()
    return [values[row] for row in np.argsort(w[table].life.n, kind="stable")]


def expect_failure(w, function, words, error=tw.Error, **options):
    """The rule is refused or fails its first tick, and the message has its last line."""

    def attempt():
        rule(w, **options)(function)
        w.step()

    with pytest.raises(error, match=words) as caught:
        attempt()
    lines, first = inspect.getsourcelines(function)
    assert f".py:{first + len(lines) - 1}: " in str(caught.value)
