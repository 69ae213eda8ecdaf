"""Draws from a distribution in a Python system: keyed, or from NumPy's generator."""

import numpy as np
import tickwork as tw
from python_harness import Report, median_ns


def variates(count: int, rounds: int, distribution: str, keyed: bool) -> Report:
    """Each row has its own parameter, which is the mean and the variance of both "gamma" and "poisson"."""
    w = tw.World(seed=1, threads=1)
    w.component("luck", "mean:f64 value:f64")
    means = np.geomspace(0.1, 1000, count)
    w.table("dice", components="luck")
    w.spawn_many("dice", count, {"luck.mean": means})
    scale = (1,) if distribution == "gamma" else ()

    @w.system(reads="luck.mean", writes="luck.value")
    def roll(c: tw.Batch) -> None:
        method = getattr(c, f"random_{distribution}") if keyed else getattr(c.rng, distribution)
        c.luck.value = method(c.luck.mean, *scale)

    ns = median_ns(w.step, rounds)
    deviations = (w["dice"]["luck.value"].sum() - means.sum()) / np.sqrt(means.sum())
    if abs(deviations) > 6:
        raise ArithmeticError(f"the sum of the draws is {deviations} standard deviations from its mean")
    return {"figure": ns / count, "answer": f"{means.sum():.0f}"}
