"""Permutation tests of labels, within strata.

Each statistic is a function of a sum of parts, one from each stratum. So the exact test adds up the strata's own short
lists of parts, and never builds an arrangement of the whole data.
"""

import math
from functools import reduce
from typing import Literal, NamedTuple

import numpy as np

from audit.methods.arrangements import MOST_ARRANGEMENTS, arrangement_count, combined, label_sums
from audit.methods.arrays import Array, codes_of, data_sets, floats, group_sums, quiet
from audit.methods.distances import deviance_part, variation_part
from audit.methods.streams import CHUNK, Stream, shuffles
from audit.methods.summaries import count

Statistic = Literal["between-means", "total-variation", "deviance"]


class Permuted(NamedTuple):
    value: Array
    p: Array
    n: Array
    exact: Array


class Stratum:
    """Its parts have the shape (components, arrangements)."""

    def __init__(self, values: Array, labels: Array, label_count: int) -> None:
        self.values, self.labels = values, labels
        self.sizes = np.bincount(labels, minlength=label_count)
        self.count = arrangement_count(self.sizes.tolist())

    def parts(self, arranged: Array) -> Array:
        """For these rows of labels."""
        raise NotImplementedError

    def all_parts(self) -> Array:
        raise NotImplementedError

    def drawn_parts(self, stream: Stream, draws: int) -> Array:
        if self.count <= min(draws, MOST_ARRANGEMENTS):
            return self.all_parts().take(stream.below(self.count, draws), axis=1)
        step = max(1, 2 * CHUNK // len(self.labels))
        chunks = (shuffles(stream, self.labels, min(step, draws - done)) for done in range(0, draws, step))
        return np.concatenate([self.parts(chunk) for chunk in chunks], axis=1)


class Sums(Stratum):
    def parts(self, arranged: Array) -> Array:
        if len(self.sizes) == 2:
            second = floats(arranged) @ self.values
            return np.stack([self.values.sum() - second, second])
        return group_sums(self.values, arranged.astype(np.intp), len(self.sizes)).T

    def all_parts(self) -> Array:
        return label_sums(self.values, tuple(self.sizes.tolist()))


class Counts(Stratum):
    def __init__(self, values: Array, labels: Array, label_count: int, statistic: Statistic) -> None:
        codes, self.kinds = codes_of(values)
        super().__init__(codes, labels, label_count)
        self.part = deviance_part if statistic == "deviance" else variation_part

    def parts(self, arranged: Array) -> Array:
        draws, labels = len(arranged), len(self.sizes)
        slots = arranged.astype(np.intp)
        slots *= self.kinds * draws
        slots += self.values * draws
        slots += np.arange(draws)[:, None]
        counts = np.bincount(slots.ravel(), minlength=labels * self.kinds * draws).reshape(labels, self.kinds, draws)
        return floats(self.part(counts, self.sizes[:, None, None]).sum(axis=0, keepdims=True))

    def all_parts(self) -> Array:
        sizes = tuple(self.sizes.tolist())
        counts = (label_sums(floats(self.values == kind), sizes) for kind in range(self.kinds))
        return floats(sum(self.part(own, self.sizes[:, None]) for own in counts))[None]


def _null_parts(strata: list[Stratum], stream: Stream, resamples: int) -> tuple[Array, bool]:
    if math.prod(float(stratum.count) for stratum in strata) <= MOST_ARRANGEMENTS:
        return reduce(combined, (stratum.all_parts() for stratum in strata)), True
    return floats(sum(stratum.drawn_parts(stream, resamples) for stratum in strata)), False


def _test(
    values: Array, labels: Array, within: Array, statistic: Statistic, stream: Stream, resamples: int
) -> tuple[float, float, bool]:
    labels, label_count = codes_of(labels)
    if label_count < 2 or not np.isfinite(values).all():
        return np.nan, np.nan, False
    order = np.argsort(within, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(within[order])) + 1)
    strata: list[Stratum]
    if statistic == "between-means":
        centred = values - values.mean()
        strata = [Sums(centred[rows], labels[rows], label_count) for rows in groups]
        deviations = (np.eye(label_count) - 1 / label_count) / np.bincount(labels)
        power, slack = 2, 1e-11 * np.abs(centred).max() + 1e-14 * np.abs(values).max()

        def size(parts: Array) -> Array:
            apart = deviations @ parts
            return floats(np.einsum("ij,ij->j", apart, apart))
    else:
        strata = [Counts(values[rows], labels[rows], label_count, statistic) for rows in groups]
        strata = [stratum for stratum in strata if stratum.count > 1]
        if not strata:
            return np.nan, np.nan, False
        power, slack = 1, 1e-11 * (len(values) if statistic == "deviance" else 1)

        def size(parts: Array) -> Array:
            return floats(parts[0] / (1 if statistic == "deviance" else len(strata)))

    observed = float(size(floats(sum(stratum.parts(stratum.labels[None]) for stratum in strata)))[0])
    if not resamples:
        return observed, np.nan, False
    parts, exact = _null_parts(strata, stream, resamples)
    # Arrangements that tie with the observed one must count, however their sums were rounded.
    bar = max(max(observed, 0) ** (1 / power) - slack, 0) ** power or -np.inf
    added = 0 if exact else 1
    return observed, (np.count_nonzero(size(parts) >= bar) + added) / (parts.shape[1] + added), exact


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
) -> Permuted:
    """The upper-tail test: exact up to 10^6 arrangements, else plus-one. `resamples=0` gives the statistic alone.

    `between-means` is the sum of the squared deviations of the labels' means from their own mean. The others take
    category codes: `total-variation` is averaged over the strata that have two labels, and `deviance` is summed.
    """
    n = count(values, weights)
    within = np.zeros(len(labels), np.intp) if strata is None else codes_of(strata)[0]
    value, p, exact = np.empty(n.shape), np.empty(n.shape), np.empty(n.shape, bool)
    for place, rows, own in data_sets(values, weights):
        value[place], p[place], exact[place] = _test(own, labels[rows], within[rows], statistic, stream, resamples)
    return Permuted(value, p, n, exact)
