"""A confidence sequence for the mean of bounded values, which holds at every sample size at once.

Against each candidate mean, several gamblers each stake a fixed share of their wealth on every value. If the candidate
is true the game is fair, so by Ville's inequality their average wealth ever reaches 1 / a with a chance of at most a.
The order of the values does not matter.
"""

import numpy as np

from audit.methods.numerics.inference import Estimate, Side, opened, tail
from audit.methods.numerics.summaries import moments, total
from audit.tables.arrays import ROUNDING, Array, codes_of, floats, group_sums, paired_with_weights, quiet

# Shares of the largest stake that cannot ruin. Small ones suit small effects, and large ones values of little spread.
STAKES = np.array([0.002, 0.007, 0.02, 0.06, 0.15, 0.3, 0.55, 0.9])[:, None]
FEW_VALUES = 32


def _log_wealth(values: Array, weights: Array, candidate: Array) -> tuple[Array, Array]:
    """From betting that values between 0 and 1 exceed the candidate; and its slope in the candidate's logarithm."""
    returns = STAKES * (values / candidate[..., None])[..., None, :]
    growth = 1 - STAKES + returns
    logs = (np.log(growth) @ weights[..., None])[..., 0]
    slopes = -((returns / growth) @ weights[..., None])[..., 0]
    best = logs.max(axis=-1)
    shares = np.exp(logs - best[..., None])
    return best + np.log(shares.mean(axis=-1)), (shares * slopes).sum(axis=-1) / shares.sum(axis=-1)


def _lower_bound(values: Array, weights: Array, chance: float) -> Array:
    """The candidate at which wealth is 1 / chance. The curve is convex, so Newton's method closes in from below."""
    mean = total(values, weights) / weights.sum(axis=-1)
    candidate = mean / 2
    for _ in range(100):
        wealth, slope = _log_wealth(values, weights, candidate)
        step = np.clip(-(wealth + np.log(chance)) / slope, -5, 5)
        candidate = np.minimum(candidate * np.exp(step), mean)
        if not (np.abs(step) > 1e-10).any():
            break
    return np.where(mean == 0, 0.0, candidate)


@quiet
def confidence_sequence(
    values: Array,
    weights: Array | None = None,
    *,
    confidence: float = 0.95,
    side: Side = "both",
    bounds: tuple[float, float] = (0, 1),
) -> Estimate:
    """A value outside the bounds leaves no interval."""
    n, mean, variance = moments(values, weights)
    least, span = bounds[0], bounds[1] - bounds[0]
    values, weights = paired_with_weights((floats(values) - least) / span, weights)
    inside = (values >= -ROUNDING) & (values <= 1 + ROUNDING)
    weights = np.where((inside | (weights == 0)).all(axis=-1, keepdims=True), weights, np.nan)
    values = np.where(inside, values, 0).clip(0, 1)
    if len(distinct := np.unique(values)) <= FEW_VALUES:
        values, weights = distinct, group_sums(weights, codes_of(values)[0], len(distinct))
    chance = tail(confidence, side)
    low, high = _lower_bound(values, weights, chance), 1 - _lower_bound(1 - values, weights, chance)
    low, high = opened(least + span * low, least + span * high, side, bounds)
    return Estimate.of(value=mean, se=np.sqrt(variance / n), low=low, high=high, n=n)
