"""Weighted sums, moments and quantiles."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from audit.lazy import np
from audit.tables.arrays import ROUNDING, Array, floats, paired_with_weights, quiet


class Summary(NamedTuple):
    value: Array  # the median
    sd: Array
    q1: Array
    q3: Array
    min: Array
    max: Array
    sum: Array
    n: Array


def count(values: Array, weights: Array | None = None) -> Array:
    """The number of rows present in each data set."""
    if weights is None:
        return np.full(np.shape(values)[:-1], float(np.shape(values)[-1]))
    shape = np.broadcast_shapes(np.shape(values), np.shape(weights))
    return floats(floats(weights) @ np.ones(shape[-1]) + np.zeros(shape[:-1]))


@quiet
def total(values: Array, weights: Array | None = None) -> Array:
    values = floats(values)
    if weights is None:
        return floats(values.sum(axis=-1))
    weights = floats(weights)
    if not np.isfinite(values).all():
        values = np.where(weights > 0, values, 0.0)
    return floats(weights @ values if values.ndim == 1 else np.einsum("...i,...i->...", values, weights))


@quiet
def weighted_mean(values: Array, weights: Array | None = None) -> Array:
    return floats(total(values, weights) / count(values, weights))


@quiet
def moments(values: Array, weights: Array | None = None) -> tuple[Array, Array, Array]:
    """The count, the mean and the sample variance, which is exactly 0 where the values differ only by rounding."""
    n = count(values, weights)
    mean = floats(total(values, weights) / n)
    variance = total(np.square(values - mean[..., None]), weights) / (n - 1)
    variance = np.where(np.sqrt(variance) <= ROUNDING * np.abs(mean), 0.0, variance)
    return n, mean, np.where(n > 1, variance, np.nan)


@quiet
def degrees_of_spread(squares: Array, weights: Array | None) -> Array:
    """The degrees of freedom of their sum: about their number for normal data, and fewer where some dominate."""
    return floats(3 * total(squares, weights) ** 2 / total(squares**2, weights))


def by_rank(values: Array, weights: Array | None) -> Callable[[Array], Array]:
    """Looks up each data set's value of some rank, counted from 0."""
    if weights is None:
        ordered, reached = np.sort(values, axis=-1), np.arange(1, values.shape[-1] + 1)
    else:
        order = np.argsort(values, axis=-1)
        values, weights = paired_with_weights(values, weights)
        order = np.broadcast_to(order, values.shape)
        ordered = np.take_along_axis(values, order, -1)
        reached = np.take_along_axis(weights, order, -1).cumsum(axis=-1)

    def ranked(rank: Array) -> Array:
        place = np.minimum((reached <= rank[..., None]).sum(axis=-1, keepdims=True), ordered.shape[-1] - 1)
        return np.take_along_axis(ordered, place, -1)[..., 0]

    return ranked


@quiet
def quantiles(values: Array, weights: Array | None, shares: Sequence[float]) -> Array:
    """Linearly interpolated quantiles, as R and NumPy give by default. The first axis follows `shares`."""
    values = floats(values)
    n = count(values, weights)
    if not values.shape[-1]:
        return np.full((len(shares), *n.shape), np.nan)
    ranked, found = by_rank(values, weights), []
    for share in shares:
        rank = share * (n - 1)
        below, above = ranked(np.floor(rank)), ranked(np.ceil(rank))
        found.append(np.where(below == above, below, below + (above - below) * (rank % 1)))
    return np.where((n > 0) & ~np.isnan(ranked(n - 1)), found, np.nan)  # NaN sorts last


def summary(values: Array, weights: Array | None = None) -> Summary:
    n, _, variance = moments(values, weights)
    least, q1, median, q3, most = quantiles(values, weights, [0, 0.25, 0.5, 0.75, 1])
    return Summary(median, np.sqrt(variance), q1, q3, least, most, np.where(n > 0, total(values, weights), np.nan), n)
