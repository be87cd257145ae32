"""Student's t, widened on the side where skewed data make it too short (Hall, 1992).

A sample that has missed the long tail has a low mean, a small spread and too little skew, all at once. So the skew that
is allowed for is more than the one seen, and neither end is ever nearer than Student's.
"""

from typing import NamedTuple

from audit.corrections.marks import mark
from audit.lazy import np, special
from audit.methods.numerics.inference import Estimate, Side, critical, opened, sided, tail
from audit.methods.numerics.means import mean, welch
from audit.methods.numerics.summaries import count, moments, total
from audit.tables.arrays import Array, floats, group_sums, quiet

# Residuals with more skewness or kurtosis than these are far from normal.
SKEWED = 1.0
HEAVY = 5.0
SLIGHT = 0.5  # a skewness of rows that a few clusters of normal data often show
UNDERSTATED = 2.0  # about how much more skewed an estimate is than its own contributions show


class Leaning(NamedTuple):
    """An estimate, with the skewness that its distribution may have to the left and to the right. Both are positive."""

    plain: Estimate
    left: Array
    right: Array

    @quiet
    def estimate(self, *, confidence: float = 0.95, side: Side = "both", null: float = 0.0) -> Estimate:
        value, se, df = self.plain.value, self.plain.se, self.plain.df
        bar, t = critical(df, tail(confidence, side)), (value - null) / se
        low, high = opened(value - se * _reach(bar, self.left), value + se * _reach(bar, self.right), side)
        z = np.sign(t) * _evidence(np.abs(t), np.where(t > 0, self.left, self.right)) + df * 0
        p = sided(special.stdtr(df, -z), special.stdtr(df, z), side)
        return self.plain._replace(z=z, low=low, high=high, p=p)


def _reach(bar: Array, skew: Array) -> Array:
    """In standard errors. Hall's cubic turns back at about three times Student's reach, so it is held there."""
    skew = np.minimum(skew, np.sqrt(9 * bar**2 + 6) - 3 * bar)
    root = np.cbrt(np.maximum(1 - skew * (bar + skew / 6), 0))
    root = np.where(root < 1e-4, 0, root)  # a cube root would magnify rounding
    return floats(np.where(skew > 0, np.maximum(bar, 3 * (bar + skew / 6) / (1 + root + root**2)), bar))


def _evidence(distance: Array, skew: Array) -> Array:
    """The inverse of `_reach`."""
    skew = np.minimum(skew, 3 / distance)
    return floats(np.clip(distance * (1 - skew * distance / 3 + (skew * distance) ** 2 / 27) - skew / 6, 0, distance))


def skewness_of_sum(deviations: Array, weights: Array | None) -> Array:
    squares = deviations * deviations
    return np.nan_to_num(total(squares * deviations, weights) / total(squares, weights) ** 1.5)


@quiet
def leaning_mean(values: Array, weights: Array | None = None, interim: bool = False) -> Leaning:
    """Skew within its own standard error counts for nothing, and the excess 2.5 times, up to one more than is seen.

    A run stops at an `interim` look when the spread happens to be small, so that error is then added on both sides.
    """
    plain = mean(values, weights)
    n = plain.n
    seen = skewness_of_sum(values - plain.value[..., None], weights) * np.sqrt(n)
    noise = np.sqrt(6 / (n + 3))
    left, right = ((_allowed(skew, noise) + 2 * noise * interim) / np.sqrt(n) for skew in (-seen, seen))
    return Leaning(plain, left, right)


def _allowed(skew: Array, noise: Array) -> Array:
    return floats(np.clip(2.5 * (skew - noise), 0, np.abs(skew) + 1))


@quiet
def leaning_as_rows(
    own: Leaning, clusters: Array, values: Array, weights: Array, group: Array, erratum: str
) -> Leaning:
    """For the mean of each group's clusters. A few seldom show their skew, and their rows do.

    The rows' skewness counts for the share of the mean's variance that comes of the clusters.
    """
    groups, weights = own.plain.se.shape[-1], weights * ~np.isnan(values)

    def sums(each: Array) -> Array:
        return group_sums(np.where(weights > 0, each * weights, 0), group, groups)

    rows = sums(np.ones(1))
    deviations = values - (sums(values) / rows)[:, group]
    squares = deviations * deviations
    variance = sums(squares) / rows
    seen = sums(squares * deviations) / rows / variance**1.5
    shared = np.where(rows > clusters, 1 - variance / (rows - 1) / np.square(own.plain.se), 0).clip(0)
    left, right = (np.nan_to_num((skew - SLIGHT) * shared / np.sqrt(clusters)) for skew in (-seen, seen))
    if ((left > own.left) | (right > own.right)).any():
        mark(erratum)
    return Leaning(own.plain, np.maximum(own.left, left), np.maximum(own.right, right))


@quiet
def stretches(draws: Array, units: Array, chance: float) -> tuple[Array, Array]:
    """By how much skew lengthens each end of an interval, from bootstrap draws along the first axis."""
    bar, usable = critical(floats(units - 1), chance), np.isfinite(draws)
    deviations = np.where(usable, draws - np.where(usable, draws, 0).sum(axis=0) / usable.sum(axis=0), 0)
    seen = skewness_of_sum(deviations.T, None) * np.sqrt(usable.sum(axis=0) * units)
    # Few draws have some skew by chance alone.
    seen, noise = np.where(np.abs(seen) > 2 * np.sqrt(6 * units / len(draws)), seen, 0), np.sqrt(6 / (units + 3))
    left, right = (np.fmax(_reach(bar, _allowed(skew, noise) / np.sqrt(units)) / bar, 1) for skew in (-seen, seen))
    return left, right


@quiet
def is_skewed(residuals: Array, weights: Array | None) -> Array:
    return np.asarray(np.abs(skewness_of_sum(residuals, weights)) * np.sqrt(count(residuals, weights)) > SKEWED)


@quiet
def has_heavy_tails(residuals: Array, weights: Array | None) -> Array:
    squares = residuals * residuals
    return np.asarray(count(squares, weights) * total(squares**2, weights) > HEAVY * total(squares, weights) ** 2)


@quiet
def leaning_sum(
    plain: Estimate,
    influence: Array,
    residuals: Array,
    weights: Array | None,
    *,
    terms: int,
    clusters: Array | None = None,
    doubted: Array | bool = False,
) -> Leaning:
    """For an estimate that adds up each row's value times its `influence`, and has a robust error.

    Where residuals are skewed, a small group often shows neither its spread nor its skew. It is then also credited with
    those of all the rows, and so are the data sets that are `doubted`.
    """
    shape = skewness_of_sum(residuals, weights) * np.sqrt(plain.n)
    doubted = doubted | (np.abs(shape) > SKEWED)
    if not np.any(doubted):
        return Leaning(plain, np.zeros(shape.shape), np.zeros(shape.shape))
    pooled_se = np.sqrt(total(residuals**2, weights) / (plain.n - terms) * total(influence**2, weights))
    parts = influence * residuals
    if clusters is not None:
        parts = group_sums(parts if weights is None else parts * weights, clusters, int(clusters.max()) + 1)
    own, pooled = (
        skewness_of_sum(parts, weights if clusters is None else None),
        shape * skewness_of_sum(influence, weights),
    )
    left, right = (np.maximum(sign * UNDERSTATED * own, sign * pooled).clip(0) * doubted for sign in (-1, 1))
    return Leaning(
        plain._replace(se=np.where(doubted & (plain.se > 0), np.maximum(plain.se, pooled_se), plain.se)), left, right
    )


@quiet
def leaning_difference(a: Array, b: Array, a_weights: Array | None, b_weights: Array | None) -> Leaning:
    """From Welch's t. A side without spread is credited with the other's."""
    plain = welch(a, b, a_weights, b_weights, constant_side=True)
    sides, constant = [], np.zeros(plain.n.shape, bool)
    for sign, values, weights in ((1, a, a_weights), (-1, b, b_weights)):
        n, centre, variance = moments(values, weights)
        parts = sign / n[..., None], values - centre[..., None], floats(1.0 if weights is None else weights)
        sides.append([np.broadcast_to(part, (*plain.n.shape, values.shape[-1])) for part in parts])
        constant |= variance == 0
    influence, residuals, weights = (np.concatenate(pair, axis=-1) for pair in zip(*sides, strict=True))
    return leaning_sum(plain, influence, residuals, weights, terms=2, doubted=constant)
