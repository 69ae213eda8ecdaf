"""A small world that most of the tests start from."""

import numpy as np
import tickwork as tw


def pasture(count=5, **options):
    w = tw.World(seed=1, hz=4, **options)
    w.component("pos", "x:f32 y:f32")
    w.component("vel", "x:f32=1 y:f32")
    w.component("life", "age:u8 hp:i16=10 kind:symbol=ewe bag:u16[3] friend:entity")
    w.component("shield", "hp:i32=3")
    w.component("hungry")
    w.resource("clock", "t:f64 sums:i64[2]")
    w.table("sheep", "pos vel life", optional="shield hungry")
    w.spawn_many("sheep", count, {"pos.x": np.arange(count)})
    return w


def run_once(w, body, **access):
    """Steps with one more system, and gives what that returned."""
    results = []
    w.system(name=f"once{len(w._core.systems)}", **access)(lambda c: results or results.append(body(c)))
    w.step()
    return results[0]
