"""Student's t, widened on the side where skewed data make it too short (Hall, 1992).

A sample that has missed the long tail has a low mean, a small spread and too little skew, all at once. So the skew that
is allowed for is more than the one seen, and neither end is ever nearer than Student's.
"""

from typing import NamedTuple

from audit.lazy import np, special
from audit.methods.numerics.inference import Estimate, Side, critical, opened, sided, tail
from audit.methods.numerics.means import mean, welch
from audit.methods.numerics.summaries import count, moments, total
from audit.tables.arrays import Array, floats, group_sums, quiet

# Residuals with more skewness or kurtosis than these are far from normal.
SKEWED = 1.0
HEAVY = 5.0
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


def _skewness(deviations: Array, weights: Array | None) -> Array:
    """Of their sum."""
    squares = deviations * deviations
    return np.nan_to_num(total(squares * deviations, weights) / total(squares, weights) ** 1.5)


@quiet
def leaning_mean(values: Array, weights: Array | None = None, interim: bool = False) -> Leaning:
    """Skew within its own standard error counts for nothing, and the excess 2.5 times, up to one more than is seen.

    A run stops at an `interim` look when the spread happens to be small, so that error is then added on both sides.
    """
    plain = mean(values, weights)
    n = plain.n
    seen = _skewness(values - plain.value[..., None], weights) * np.sqrt(n)
    noise = np.sqrt(6 / (n + 3))

    def allowed(skew: Array) -> Array:
        return floats((np.clip(2.5 * (skew - noise), 0, np.abs(skew) + 1) + 2 * noise * interim) / np.sqrt(n))

    return Leaning(plain, allowed(-seen), allowed(seen))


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
    shape = _skewness(residuals, weights) * np.sqrt(plain.n)
    doubted = doubted | (np.abs(shape) > SKEWED)
    if not np.any(doubted):
        return Leaning(plain, np.zeros(shape.shape), np.zeros(shape.shape))
    pooled_se = np.sqrt(total(residuals**2, weights) / (plain.n - terms) * total(influence**2, weights))
    parts = influence * residuals
    if clusters is not None:
        parts = group_sums(parts if weights is None else parts * weights, clusters, int(clusters.max()) + 1)
    own, pooled = _skewness(parts, weights if clusters is None else None), shape * _skewness(influence, weights)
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
