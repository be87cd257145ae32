"""Permutation tests of labels, within strata.

Each statistic is a function of a sum of parts, one from each stratum. So the exact test adds up the strata's own short
lists of parts, and never builds an arrangement of the whole data.
"""

import math
from collections.abc import Callable
from functools import reduce
from typing import Literal, NamedTuple

from audit.lazy import np
from audit.methods.numerics.arrangements import (
    MOST_ARRANGEMENTS,
    MOST_WORDS,
    arrangement_count,
    chunks,
    combined,
    label_sums,
)
from audit.methods.numerics.distances import deviance_part, variation_part
from audit.methods.numerics.strata import CategoryStratum, SquaresStratum, Stratum, drawn_parts, listed_parts
from audit.methods.numerics.summaries import count
from audit.tables.arrays import ROUNDING, Array, codes_of, data_sets, floats, group_sums, quiet, rows_by_group
from audit.tables.streams import Stream, shuffles

Statistic = Literal["studentised", "between-means", "total-variation", "deviance"]
LEAST_SPREAD = 0.1  # each label gets this much of an observation with the spread of all, so that none has none
_PARTS = {"total-variation": variation_part, "deviance": deviance_part}


class Permuted(NamedTuple):
    value: Array
    p: Array
    expected: Array  # the statistic's mean over the arrangements
    n: Array
    exact: Array


class _Test(NamedTuple):
    observed: float
    bar: float  # a little less, so that ties count however their sums were rounded
    counts: list[int]  # of each stratum's arrangements
    listed: Callable[[], Array]
    drawn: Callable[[Stream, int], Array]
    shown: tuple[float, float] | None = None  # another statistic to report, and its mean over the arrangements


def _of_strata(strata: list[Stratum], size: Callable[[Array], Array], bar: Callable[[float], float]) -> _Test:
    observed = float(size(floats(sum(stratum.observed() for stratum in strata)))[0])
    return _Test(
        observed,
        bar(observed),
        [stratum.count for stratum in strata],
        lambda: size(listed_parts(strata)),
        lambda stream, draws: size(drawn_parts(strata, stream, draws)),
    )


def _between_means(values: Array, labels: Array, within: Array) -> _Test:
    centred, sizes = values - values.mean(), np.bincount(labels)
    deviations = (np.eye(len(sizes)) - 1 / len(sizes)) / sizes
    slack = 1e-11 * np.abs(centred).max() + 1e-14 * np.abs(values).max()

    def size(sums: Array) -> Array:
        apart = deviations @ sums
        return floats(np.einsum("ij,ij->j", apart, apart))

    strata = [Stratum(centred[rows], labels[rows], len(sizes)) for rows in rows_by_group(within)]
    return _of_strata(strata, size, lambda observed: max(observed**0.5 - slack, 0) ** 2)


def _studentised(values: Array, labels: Array, within: Array) -> _Test:
    """Welch and James's statistic, on deviations from the strata's means. It reports the plain one."""
    sizes, groups = np.bincount(labels), rows_by_group(within)
    centred = values - (np.bincount(within, values) / np.maximum(np.bincount(within), 1))[within]
    spread = np.sqrt(np.mean(centred**2))
    scaled = centred / spread if spread > ROUNDING * np.abs(values).max() else centred * 0

    def size(sums: Array) -> Array:
        totals, squares, n = sums[: len(sizes)], sums[len(sizes) :], sizes[:, None]
        means = totals / n
        precision = n * (n - 1 + LEAST_SPREAD) / (squares - totals * means + LEAST_SPREAD)
        centre = (precision * means).sum(axis=0) / precision.sum(axis=0)
        return floats((precision * (means - centre) ** 2).sum(axis=0))

    strata: list[Stratum] = [SquaresStratum(scaled[rows], labels[rows], len(sizes)) for rows in groups]
    slack = 1e-9 + 1e-13 * np.abs(values).max() / (spread or 1)
    test = _of_strata(strata, size, lambda observed: max(observed**0.5 * (1 - slack) - slack, 0) ** 2)
    return test._replace(shown=_between_means_and_mean(values - values.mean(), labels, groups))


def _between_means_and_mean(centred: Array, labels: Array, groups: list[Array]) -> tuple[float, float]:
    sizes = np.bincount(labels)
    deviations = (np.eye(len(sizes)) - 1 / len(sizes)) / sizes
    sums, covariance = np.zeros(len(sizes)), np.zeros((len(sizes), len(sizes)))
    for rows in groups:
        own = np.bincount(labels[rows], minlength=len(sizes))
        sums += own * centred[rows].mean()
        covariance += (np.diag(own) - np.outer(own, own) / len(rows)) * centred[rows].var(ddof=int(len(rows) > 1))
    expected = np.square(deviations @ sums).sum() + np.trace(deviations @ covariance @ deviations.T)
    return float(np.square(deviations @ np.bincount(labels, centred)).sum()), float(expected)


def _slack(statistic: Statistic, n: int) -> float:
    return 1e-11 * (n if statistic == "deviance" else 1)


def _categories(values: Array, labels: Array, groups: list[Array], statistic: Statistic) -> _Test:
    label_count, divisor = int(labels.max()) + 1, 1 if statistic == "deviance" else len(groups)
    strata: list[Stratum] = [
        CategoryStratum(values[own], labels[own], label_count, _PARTS[statistic]) for own in groups
    ]
    return _of_strata(
        strata, lambda parts: parts[0] / divisor, lambda observed: observed - _slack(statistic, len(values))
    )


def _whole_units(values: Array, labels: Array, groups: list[Array], units: Array, statistic: Statistic) -> _Test:
    """The rows that share a unit and a label move as one item.

    A unit with several labels keeps them among its own items. The others swap with units that lie in the same strata.
    """
    label_count = int(labels.max()) + 1
    keys, items = np.unique(codes_of(units)[0] * label_count + labels, return_inverse=True)
    item_units, item_labels = np.divmod(keys, label_count)
    tables, homes = [], [list[int]() for _ in keys]
    for index, rows in enumerate(groups):
        (members, own), (kinds, kind_count) = np.unique(items[rows], return_inverse=True), codes_of(values[rows])
        table = floats(np.bincount(kinds * len(members) + own, minlength=kind_count * len(members))).reshape(
            kind_count, -1
        )
        tables.append((members, table if statistic == "deviance" else table / table.sum(axis=0)))
        for item in members:
            homes[item].append(index)
    several = np.bincount(item_units)[item_units] > 1
    names = [str(unit if own else home) for unit, own, home in zip(item_units, several, homes, strict=True)]
    blocks = rows_by_group(codes_of(np.array(names))[0])
    sizes = [tuple(np.bincount(item_labels[block], minlength=label_count).tolist()) for block in blocks]

    def size(sums: Callable[[Array, Array], Array]) -> Array:
        """`sums` adds up some items' amounts by label, as (labels, arrangements)."""
        found = np.zeros(1)
        for members, table in tables:
            totals = sums(members, table.sum(axis=0))
            totals = np.where(totals > 1e-9, totals, 0)
            parts = sum(_PARTS[statistic](sums(members, row).clip(0, totals), totals) for row in table)
            found = found + np.nan_to_num(parts)
        return floats(found / (1 if statistic == "deviance" else len(tables)))

    def of_labels(arranged: Array) -> Array:
        return size(lambda members, amounts: group_sums(amounts, arranged[:, members], label_count).T)

    def all_sums(members: Array, amounts: Array) -> Array:
        spread = np.bincount(members, amounts, len(keys))
        return reduce(combined, (label_sums(spread[block], own) for block, own in zip(blocks, sizes, strict=True)))

    def drawn(stream: Stream, draws: int) -> Array:
        found, back = [], np.argsort(np.concatenate(blocks))
        for own in chunks(draws, MOST_WORDS // len(keys)):
            arranged = np.hstack([shuffles(stream, item_labels[block], own).astype(np.intp) for block in blocks])
            found.append(of_labels(arranged[:, back]))
        return np.concatenate(found)

    observed = float(of_labels(item_labels[None])[0])
    bar = observed - _slack(statistic, len(values))
    return _Test(observed, bar, list(map(arrangement_count, sizes)), lambda: size(all_sums), drawn)


def _test(values: Array, labels: Array, within: Array, units: Array | None, statistic: Statistic) -> _Test | None:
    labels, label_count = codes_of(labels)
    if label_count < 2 or not np.isfinite(values).all():
        return None
    if statistic == "studentised":
        return _studentised(values, labels, within)
    if statistic == "between-means":
        return _between_means(values, labels, within)
    groups = [rows for rows in rows_by_group(within) if np.ptp(labels[rows])]
    if not groups:
        return None
    if units is None:
        return _categories(values, labels, groups, statistic)
    return _whole_units(values, labels, groups, units, statistic)


@quiet
def permutation(
    values: Array,
    labels: Array,
    strata: Array | None,
    statistic: Statistic,
    *,
    stream: Stream,
    resamples: int = 5000,
    weights: Array | None = None,
    units: Array | None = None,
) -> Permuted:
    """The upper-tail test: exact up to 10^6 arrangements, else plus-one. `resamples=0` gives the statistic alone.

    `between-means` is the sum of the squared deviations of the labels' means from their own mean, which
    `studentised` reports too. The others take category codes:
    `total-variation` is averaged over the strata that have two labels, and `deviance` is summed. For
    these two, `units` says which rows are not independent.
    """
    n = count(values, weights)
    within = np.zeros(len(labels), np.intp) if strata is None else codes_of(strata)[0]
    blank = np.full(n.shape, np.nan)
    found = Permuted(blank, blank.copy(), blank.copy(), n, np.zeros(n.shape, bool))
    for place, rows, own in data_sets(values, weights):
        test = _test(own, labels[rows], within[rows], None if units is None else units[rows], statistic)
        if test:
            found.value[place] = test.shown[0] if test.shown else test.observed
        if test and resamples:
            found.exact[place] = exact = math.prod(map(float, test.counts)) <= MOST_ARRANGEMENTS
            null, added = (test.listed(), 0) if exact else (test.drawn(stream, resamples), 1)
            found.p[place] = (np.count_nonzero(null >= test.bar) + added) / (len(null) + added)
            found.expected[place] = test.shown[1] if test.shown else null.mean()
    return found
