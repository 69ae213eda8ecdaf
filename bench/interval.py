"""The estimate of a quantity from a few noisy rounds, with its 95% interval."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

# Student's t at 97.5%, by degrees of freedom from 1.
STUDENT = (12.71, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228, 2.201, 2.179, 2.160, 2.145, 2.131)


@dataclass(frozen=True)
class Interval:
    middle: float
    low: float
    high: float


def student(count: int) -> float:
    """For what is left of that many values. Past the table, the formula is at most 0.01 too wide."""
    freedom = count - 2 * (count // 5) - 1
    return STUDENT[freedom - 1] if freedom <= len(STUDENT) else 1.96 + 2.6 / freedom


def trimmed_mean(values: Sequence[float]) -> Interval:
    """Leaves out a fifth at each end, so that one disturbed round does not hide what the others show.

    The interval is Tukey and McLaughlin's. Below five values nothing is trimmed, and it is Student's.
    """
    count, cut = len(values), len(values) // 5
    kept = sorted(values)[cut : count - cut]
    middle = statistics.fmean(kept)
    if count == 1:
        return Interval(middle, -math.inf, math.inf)
    winsorized = [kept[0]] * cut + kept + [kept[-1]] * cut
    error = statistics.stdev(winsorized) * math.sqrt(count) / len(kept)
    margin = student(count) * error
    return Interval(middle, middle - margin, middle + margin)


def ratio(pairs: Sequence[tuple[float, float]]) -> Interval:
    """The first of each pair over the second. Whatever slows both in one round cancels out."""
    logarithm = trimmed_mean([math.log(above / below) for above, below in pairs])
    return Interval(math.exp(logarithm.middle), math.exp(logarithm.low), math.exp(logarithm.high))


def count_to_clear(interval: Interval, count: int, bound: float, most: int) -> int:
    """About how many values it will take, with the spread that these have, for the interval to leave out `bound`.

    The middle is itself uncertain, so it is taken to be half a standard error further off than it seems.
    """
    if count < 2:
        return count + 1
    error = (interval.high - interval.middle) / student(count)
    distance = abs(interval.middle - bound) + error / 2
    return next((n for n in range(count + 1, most) if student(n) * error * math.sqrt(count / n) <= distance), most)
