"""How often a page changes, judged from visits that only tell whether it has changed at all since the last one.

This is Cho and Garcia-Molina's maximum-likelihood estimator for irregular visits ("Estimating Frequency of Change",
2003): the rate r at which the sum of t / (exp(r t) - 1), over the gaps t that held a change, equals the total length
of the gaps that held none.
"""

import math
from functools import lru_cache

from crawl_ops.storage.records.change_history import History

# Evidence fades both ways: by visits for a busy page that falls quiet, and by age for a quiet page that wakes.
_VISITS_REMEMBERED = 20
_SECONDS_REMEMBERED = 120 * 86400
_FORGOTTEN = 0.001
_IMAGINED_VISITS = 0.5
_PRECISION = 0.01

Gaps = tuple[float, float]
"""How many gaps between visits, and their mean length."""


def with_visit(history: History, elapsed: float, changed: bool) -> History:
    """Returns the history with one more visit, `elapsed` seconds after the one before."""
    if not 0 < elapsed < math.inf:
        return history
    watched = (
        history.quiet_seconds + history.short_gaps * history.short_seconds + history.long_gaps * history.long_seconds
    )
    # A visit much sooner than usual tells little, so it must not push out what is known.
    weight = min(1, elapsed * history.visits / watched) if watched else 1
    kept = (1 - weight / _VISITS_REMEMBERED) * math.exp(-elapsed / _SECONDS_REMEMBERED)
    quiet = history.quiet_seconds * kept
    short = _faded(history.short_gaps * kept, history.short_seconds)
    long = _faded(history.long_gaps * kept, history.long_seconds)
    if changed:
        short, long = _two_groups(short, long, (1, elapsed))
    else:
        quiet += elapsed
    return History(history.visits * kept + weight, quiet, *short, *long)


@lru_cache(maxsize=16)  # All new pages have the same history.
def change_rate(history: History, first_interval: float) -> float:
    """Returns changes a second. A page never revisited has an even chance of changing within `first_interval`."""
    short, long = (history.short_gaps, history.short_seconds), (history.long_gaps, history.long_seconds)
    shortest = history.short_seconds or history.long_seconds
    # Half a visit that saw a change and half a visit that saw none keep the rate finite and above zero. They lengthen
    # with the real gaps, or a page that changed in one long gap would be taken for too busy to be worth another look.
    imagined = (_IMAGINED_VISITS, math.sqrt(first_interval * max(first_interval, shortest)))
    quiet = history.quiet_seconds + _IMAGINED_VISITS * imagined[1]
    count, seconds = _pooled(_pooled(short, long), imagined)
    # Exact for equal gaps and too low otherwise. From below, Newton's method on the sum's logarithm cannot overshoot.
    rate = math.log1p(count * seconds / quiet) / seconds
    step = rate
    while step > _PRECISION * rate:
        total = slope = 0.0
        for count, seconds in (short, long, imagined):
            if count:
                chance = -math.expm1(-rate * seconds)
                term = count * seconds * (1 - chance) / chance
                total += term
                slope += term * seconds / chance
        step = math.log(total / quiet) * total / slope
        rate += step
    return rate


def _faded(count: float, seconds: float) -> Gaps:
    return (count, seconds) if count > _FORGOTTEN else (0, 0)


def _pooled(one: Gaps, other: Gaps) -> Gaps:
    count = one[0] + other[0]
    return (count, (one[0] * one[1] + other[0] * other[1]) / count) if count else (0, 0)


def _two_groups(short: Gaps, long: Gaps, new: Gaps) -> tuple[Gaps, Gaps]:
    low, middle, high = sorted((short, long, new), key=lambda gaps: gaps[1])
    if not low[0]:
        return middle, high
    if _loss_by_pooling(low, middle) < _loss_by_pooling(middle, high):
        return _pooled(low, middle), high
    return low, _pooled(middle, high)


def _loss_by_pooling(one: Gaps, other: Gaps) -> float:
    """Ward's criterion, on the logarithm of the length."""
    return one[0] * other[0] / (one[0] + other[0]) * math.log(other[1] / one[1]) ** 2
