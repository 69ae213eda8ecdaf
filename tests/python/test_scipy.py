"""The distributions against SciPy's. The seed is fixed, so a test that passes once always does."""

import itertools

import numpy as np
import pytest
import tickwork as tw
from scipy import stats

N = 100_000
LEAST_P = 1e-4
QUANTILES = [1e-4, 1e-3, 0.01, *np.linspace(0.04, 0.96, 24), 0.99, 0.999, 0.9999]


def fit(values, law, edges=None):
    """The p-value of a chi-square test, in bins that reach into both tails."""
    edges = np.unique(law.ppf(QUANTILES) if edges is None else edges)
    expected = np.diff([0, *law.cdf(edges), 1]) * len(values)
    seen = np.bincount(np.searchsorted(edges, values), minlength=len(expected))
    assert not seen[expected == 0].any()
    used = expected > 0
    assert used.sum() > 1
    return stats.chisquare(seen[used], expected[used]).pvalue


def draw(name, *parameters):
    return getattr(tw.World(seed=11), f"random_{name}")(*parameters, N)


CASES = [
    *(("normal", (mean, sd), stats.norm(mean, sd)) for mean, sd in [(0, 1), (-1e6, 1e-3), (5, 1e100)]),
    *(("lognormal", (mu, s), stats.lognorm(s, scale=np.exp(mu))) for mu, s in [(0, 1), (3, 0.01), (-20, 30)]),
    *(("exponential", (mean,), stats.expon(scale=mean)) for mean in [1e-9, 1, 1e12]),
    *(("gamma", (k, 2.5), stats.gamma(k, scale=2.5)) for k in [0.02, 0.3, 0.999, 1, 1.7, 12, 500, 1e5]),
    *(("beta", pair, stats.beta(*pair)) for pair in [(0.5, 0.5), (0.03, 4), (3, 0.6), (1, 1), (2, 7), (1e4, 30)]),
    *(("poisson", (mean,), stats.poisson(mean)) for mean in [0.001, 0.7, 4, 9.999, 10, 13.3, 40, 1234.5, 1e6]),
    *(
        ("binomial", pair, stats.binom(*pair))
        for pair in [(1, 0.3), (5, 0.5), (19, 0.5), (20, 0.5), (50, 0.97), (60, 0.8), (1000, 0.011), (10**7, 0.4)]
    ),
    ("binomial", (10**15, 3e-15), stats.poisson(3)),
    ("binomial", (10**15, 3e-14), stats.poisson(30)),
    ("integer", (1, 6), stats.randint(1, 7)),
    ("integer", (-500, 40), stats.randint(-500, 41)),
    ("integer", (1 - 2**53, 2**53 - 1), stats.uniform(-(2.0**53), 2.0**54)),
    # Where SciPy's own functions lose their digits, the limit is normal.
    ("gamma", (1e20, 1), stats.norm(1e20, 1e10)),
    ("beta", (1e16, 1e16), stats.norm(0.5, (8e16) ** -0.5)),
    ("poisson", (1e15,), stats.norm(1e15, 1e15**0.5)),
    ("binomial", (10**15, 0.25), stats.norm(2.5e14, (1e15 * 3 / 16) ** 0.5)),
]


@pytest.mark.parametrize(("name", "parameters", "law"), CASES, ids=[f"{name}{given}" for name, given, _ in CASES])
def test_it_has_scipys_distribution(name, parameters, law):
    assert fit(draw(name, *parameters), law) > LEAST_P


def test_tiny_shapes_of_beta_share_out_the_ends():
    assert fit(draw("beta", 1e-3, 3e-3), stats.beta(1e-3, 3e-3), [1e-200, 1e-50, 1e-5, 0.5, 1 - 1e-9]) > LEAST_P


def test_an_error_of_two_percent_would_be_seen():
    assert fit(draw("normal", 0, 1.02), stats.norm()) < LEAST_P
    assert fit(draw("gamma", 0.306, 1), stats.gamma(0.3)) < LEAST_P
    assert fit(draw("poisson", 10.2), stats.poisson(10)) < LEAST_P


def test_choices_follow_their_weights():
    weights = np.array([0, 3, 0.01, 0, 7, 1, 0])
    law = stats.rv_discrete(values=(range(7), weights / weights.sum()))
    assert fit(draw("choice", weights), law, [1, 2, 4]) > LEAST_P
    assert set(draw("choice", weights)) == {1, 2, 4, 5}


@pytest.mark.parametrize(("population", "count", "rounds"), [(4, 4, 1000), (5, 2, 1000), (48, 2, 12000)])
def test_every_ordered_sample_is_as_likely(population, count, rounds):
    w = tw.World(seed=11)
    seen = dict.fromkeys(itertools.permutations(range(population), count), 0)
    for _ in range(rounds):
        seen[tuple(w.random_sample(population, count).tolist())] += 1
    assert stats.chisquare(list(seen.values())).pvalue > LEAST_P


def test_neighbouring_keys_and_draws_are_independent():
    w = tw.World(seed=11)
    first, second = w.random_gamma(0.5, 1, N, draw=0), w.random_gamma(0.5, 1, N, draw=1)
    assert stats.spearmanr(first, second).pvalue > LEAST_P
    assert stats.spearmanr(first[1:], first[:-1]).pvalue > LEAST_P


def test_scipy_takes_the_worlds_generator():
    one, other = (stats.weibull_min(2).rvs(3, random_state=tw.World(seed=seed).rng) for seed in (1, 2))
    assert list(one) == list(stats.weibull_min(2).rvs(3, random_state=tw.World(seed=1).rng)) != list(other)
