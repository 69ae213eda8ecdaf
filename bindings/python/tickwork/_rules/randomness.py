"""Random numbers. The kth of a turn is draw k of the entity whose turn it is, as `c.randoms(draw=k)` gives it."""

from dataclasses import dataclass

from .._native import lib
from .access import Need
from .numbers import Number, integer, real
from .values import NONE, T, Value


def bits(t: T) -> str:
    keys = t.access.need(Need(lib.TW_PY_KEYS))
    t.at_turn["_key"] = f"load_i64{t.region('handles')}({keys}, _row) ^ {t.of_frame('key_mask')}"
    t.at_turn["_draw"] = "0"
    drawn = t.let(f"random_bits({t.of_batch('random')}, _key, _draw)")
    t.emit("_draw = _draw + 1")
    return drawn


def _drawn(t: T, name: str, sort: str, *parameters: str) -> Number:
    return Number(t.call(f"tw_random_{name}", t.batch, bits(t), *parameters), sort)


def one_of(t: T, population: Value) -> Value:
    """Each as likely, or None."""
    items = population.as_sequence(t)
    count, drawn = items.length(t), bits(t)
    if count.high > 2**31:
        too_many = "it picks one of {}, which is more than 2**31; use random_integer"
        t.check(f"({count.code} > {2**31})", too_many, lib.TW_ERR_LIMIT, value=count.code)

    def chosen() -> Value:
        return items.element(t, t.let(f"bits_below({drawn}, {count.code})"))

    return chosen() if count.low > 0 else t.choose("picked", [(f"({count.code} > 0)", chosen), ("True", lambda: NONE)])


@dataclass(frozen=True)
class Draws(Value):
    """The verbs of an entity that draw."""

    def do_random(self, t: T) -> Value:
        return Number(t.let(f"unit_interval({bits(t)})"), "f")

    def do_random_integer(self, t: T, low: Value, high: Value) -> Value:
        least, most = integer(t, low), integer(t, high)
        return Number(
            _drawn(t, "integer", "i", least.code, most.code).code, "i", least.low, max(most.high, least.low + 1)
        )

    def do_random_normal(self, t: T, mean: Value, sd: Value) -> Value:
        return _drawn(t, "normal", "f", real(t, mean), real(t, sd))

    def do_random_lognormal(self, t: T, mu: Value, sigma: Value) -> Value:
        return _drawn(t, "lognormal", "f", real(t, mu), real(t, sigma))

    def do_random_exponential(self, t: T, mean: Value) -> Value:
        return _drawn(t, "exponential", "f", real(t, mean))

    def do_random_gamma(self, t: T, shape: Value, scale: Value) -> Value:
        return _drawn(t, "gamma", "f", real(t, shape), real(t, scale))

    def do_random_beta(self, t: T, alpha: Value, beta: Value) -> Value:
        return _drawn(t, "beta", "f", real(t, alpha), real(t, beta))

    def do_random_poisson(self, t: T, mean: Value) -> Value:
        return _drawn(t, "poisson", "i", real(t, mean))

    def do_random_binomial(self, t: T, trials: Value, chance: Value) -> Value:
        return _drawn(t, "binomial", "i", integer(t, trials).code, real(t, chance))

    def do_random_choice(self, t: T, weights: Value) -> Value:
        from .lists import copy_of  # which is built on entities

        floats = copy_of(t, None)
        weights.each(t, lambda weight: floats.do_append(t, Number(real(t, weight), "f")))
        return _drawn(t, "choice", "i", floats.length(t).code, t.let(f"load_i64({floats.head}, 0)"))

    def do_random_shuffle(self, t: T, population: Value) -> Value:
        from .lists import copy_of

        copy = copy_of(t, population)
        items = t.let(f"load_i64({copy.head}, 0)")
        t.call("tw_random_shuffle", bits(t), copy.length(t).code, copy.element_size(t), items, fails=False)
        return copy

    def do_random_sample(self, t: T, population: Value, count: Value) -> Value:
        from .lists import copy_of

        items, wanted, sample = population.as_sequence(t), integer(t, count).code, copy_of(t, None)
        size = items.length(t).code
        t.check(f"(({wanted} < 0) | ({wanted} > {size}))", "it cannot take a sample of {} from these", value=wanted)
        places = t.let(f"load_i64({t.call('tw_py_rule_list', 'frame', wanted, 8)}, 0)")
        t.call("tw_random_sample", t.batch, bits(t), size, wanted, places)
        with t.counting(wanted) as i:
            sample.do_append(t, items.element(t, t.let(f"load_i64({places}, {i})")))
        return sample

    def do_pick(self, t: T, population: Value) -> Value:
        return one_of(t, population)

    def do_child_key(self, t: T) -> Value:
        """As tw_child_key, less the top bit, which a rule's integers lack."""
        return Number(t.let(f"high_bits(mix(~{bits(t)}), 1) | 1"), "i", 1)
