"""How unlikely it is that fresh data agree as well as these do, in bits: 20 bits is one chance in a million.

No distribution is assumed. Each figure takes the values' counts as given, so a saturated outcome gives no bits.
"""

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import numpy as np

from audit.tables.arrays import Array

_TILTS = 2.0 ** np.arange(-7, 4.5, 0.5)
_LARGE_GROUP = 8
_BAND, _MOST_BANDS = 24, 256
_FINEST = 10**6  # the largest denominator that is looked for
_MOST_FINE_VALUES = 64


class Tally(NamedTuple):
    """How often each value occurs in each stratum."""

    keys: Array  # sorted, one for each pair of a stratum and a value
    strata: Array
    values: Array
    counts: Array


@cache
def _log_factorials(size: int) -> Array:
    return np.concatenate([[0.0], np.log2(np.arange(1, size)).cumsum()])


def log_factorial(n: Array | int) -> Array:
    return np.asarray(_log_factorials(1 << int(np.max(n, initial=1)).bit_length())[n])


def log_choose(n: Array | int, k: Array | int) -> Array:
    return np.asarray(log_factorial(n) - log_factorial(k) - log_factorial(n - k))


def common(ours: Array, theirs: Array) -> tuple[Array, Array]:
    """Where two sorted arrays without repeats have the same values."""
    if len(ours) > len(theirs):
        return common(theirs, ours)[::-1]
    places = np.searchsorted(theirs, ours).clip(max=len(theirs) - 1)
    found = np.flatnonzero(theirs[places] == ours)
    return found, places[found]


def overlap(ours: Tally, theirs: Tally) -> int:
    """How many records can be paired off."""
    here, there = common(ours.keys, theirs.keys)
    return int(np.minimum(ours.counts[here], theirs.counts[there]).sum())


def in_any_order(ours: Tally, theirs: Tally) -> tuple[float, float]:
    """The bits, and the overlap beyond chance, against dealing each stratum's records out afresh to the two runs.

    A copy splits each value evenly between the runs, and chance does not. This is Chernoff's bound on that overlap.
    """
    _, first, value = np.unique(np.concatenate([ours.keys, theirs.keys]), return_index=True, return_inverse=True)
    own = np.bincount(value[: len(ours.keys)], ours.counts, len(first)).astype(int)
    both = own + np.bincount(value[len(ours.keys) :], theirs.counts, len(first)).astype(int)
    stratum = _bands(
        *(np.concatenate(each)[first] for each in ((ours.strata, theirs.strata), (ours.values, theirs.values)))
    )
    dealt, size = (np.bincount(stratum, counts).astype(int)[stratum] for counts in (own, both))
    tied = np.flatnonzero((both > 1) & (dealt > 0) & (dealt < size))
    tied = tied[np.lexsort((both[tied], stratum[tied]))]
    # The count of a stratum's commonest value follows from the others, so it can only take evidence away.
    free = stratum[tied] == np.append(stratum[tied[1:]], -1)
    if not free.any():
        return 0.0, 0.0
    _, example, kind = np.unique((stratum[tied] << 32) + both[tied], return_index=True, return_inverse=True)
    overlaps, chances, starts = _hypergeometric(*(each[tied[example]] for each in (size, dealt, both)))
    expected = np.add.reduceat(overlaps * 2**chances, starts)[kind]
    beyond = np.minimum(own, both - own)[tied] - expected
    if (excess := float(min(beyond.sum(), beyond[free].sum()))) <= 0:
        return 0.0, 0.0
    observed, repeats = expected[free].sum() + excess, np.bincount(kind[free], minlength=len(example))
    bounds = (tilt * observed - repeats @ np.logaddexp2.reduceat(chances + tilt * overlaps, starts) for tilt in _TILTS)
    return float(max(bounds)), excess


def _bands(strata: Array, values: Array) -> Array:
    """Each stratum cut into bands of neighbouring values, since the two runs need not have one distribution."""
    order = np.lexsort((values, strata))
    _, starts, stratum, sizes = np.unique(strata[order], return_index=True, return_inverse=True, return_counts=True)
    bands = (sizes // _BAND).clip(1, _MOST_BANDS)
    found = np.empty_like(order)
    rank = np.arange(len(order)) - starts[stratum]
    found[order] = (bands.cumsum() - bands)[stratum] + rank * bands[stratum] // sizes[stratum]
    return found


def _hypergeometric(size: Array, dealt: Array, both: Array) -> tuple[Array, Array, Array]:
    """Each way to split each value, end to end: its overlap, its chance in bits, and where each value's ways start."""
    least = np.maximum(0, both - (size - dealt))
    ways = np.minimum(both, dealt) - least + 1
    starts = ways.cumsum() - ways
    own = np.arange(ways.sum()) + np.repeat(least - starts, ways)
    size, dealt, both = (np.repeat(each, ways) for each in (size, dealt, both))
    chances = log_choose(dealt, own) + log_choose(size - dealt, both - own) - log_choose(size, both)
    return np.minimum(own, both - own), chances, starts


def disagreement(values: Array) -> float:
    """How often two of these values differ."""
    return float(1 - ((np.unique(values, return_counts=True)[1] / len(values)) ** 2).sum())


def in_order(ours: Array, theirs: Array, contexts: Iterable[Array]) -> float:
    """For records set side by side. Fresh data can agree often, so all but a few must."""
    differing = int((ours != theirs).sum())
    if len(ours) < 2 or differing > len(ours) / 20 or differing > len(ours) * disagreement(ours) / 20:
        return 0.0
    edits = log_choose(len(ours), differing) + differing * math.log2(len(np.unique(ours)))
    return surprise(ours, contexts) - float(edits)


def surprise(values: Array, contexts: Iterable[Array]) -> float:
    """The number of equally likely orders of these values, given whichever context or trend explains them best."""
    levels, codes = np.unique(values, return_inverse=True)

    def given(context: Array) -> tuple[float, float, int]:
        """The orders within its groups, what it takes to describe the groups, and their number."""
        _, group, sizes = np.unique(context, return_inverse=True, return_counts=True)
        counts = np.unique(group * len(levels) + codes, return_counts=True)[1]
        orders = log_factorial(sizes).sum() - log_factorial(counts).sum()
        return float(orders), float(log_choose(sizes + len(levels) - 1, sizes).sum()), len(sizes)

    plain, cost, _ = given(np.zeros_like(codes))
    steps = np.diff(codes)
    bits = min(plain, len(codes) * math.log2(1 + min((steps < 0).sum(), (steps > 0).sum())))
    for context in (np.roll(codes, 1), *contexts):
        orders, own_cost, groups = given(context)
        # Small groups explain anything, and so must pay their way.
        if groups * _LARGE_GROUP <= len(codes) or (groups * 2 <= len(codes) and orders + own_cost + 3 < plain + cost):
            bits = min(bits, orders)
    return bits


def to_the_last_digit(ours: Array, theirs: Array) -> float:
    """For sorted numbers without ties, too few for their counts to tell: how much finer they are than their spacing."""
    if len(ours) > len(theirs):
        return to_the_last_digit(theirs, ours)
    _, places = common(ours, theirs)
    if not len(places) or 2 * len(places) < len(ours):
        return 0.0
    missed, places = float(log_choose(len(ours), len(places))), places[:_MOST_FINE_VALUES]
    low, high = (places - 2).clip(0), (places + 2).clip(max=len(theirs) - 1)
    # A value has no more digits than it has, however far off its neighbours are.
    gaps = np.abs(theirs[places])
    if len(theirs) > 1:
        gaps = np.minimum(gaps * 4, (theirs[high] - theirs[low]) / (high - low))
    # Values cluster more tightly than a few of them show, and the root or logarithm of a count only looks fine.
    bits = np.log2(np.maximum(gaps / [_step(value) for value in theirs[places]] / 4, 1))
    return float(bits.clip(max=12 if missed else 24).sum()) - missed


def _step(value: float) -> float:
    """The spacing of the coarsest grid that it lies on, such as sevenths or hundreds."""
    fraction = Fraction(value).limit_denominator(_FINEST)
    if not math.isclose(fraction, value, rel_tol=1e-13):
        return abs(value) * 1e-12
    digits = str(fraction.numerator)
    if fraction.denominator > 1:
        return 1 / fraction.denominator
    return 10.0 ** (len(digits) - len(digits.rstrip("0"))) if value else math.inf
