"""From an estimate and its standard error to an interval and a p-value."""

import math
from typing import Literal, NamedTuple

from audit.lazy import np, special
from audit.methods.numerics.summaries import quantiles
from audit.tables.arrays import Array, floats, quiet

# The alternative hypothesis. `greater` bounds the value from below only.
Side = Literal["both", "greater", "less"]
FEW_TO_REDRAW = 30


class Estimate(NamedTuple):
    """NaN where a method has no such result. `df` is infinite where the reference is the normal curve."""

    value: Array
    se: Array
    z: Array
    low: Array
    high: Array
    p: Array
    n: Array
    df: Array

    @classmethod
    def of(cls, **results: Array | float) -> "Estimate":
        return cls(*np.broadcast_arrays(*(floats(results.get(name, np.nan)) for name in cls._fields)))


def tail(confidence: float, side: Side) -> float:
    """The chance that one bound of an interval is wrong."""
    return (1 - confidence) / (2 if side == "both" else 1)


def sided(upper: Array, lower: Array, side: Side) -> Array:
    """The p-value, from the chances of a result at least and at most as large as the observed one."""
    return floats({"greater": upper, "less": lower}.get(side, np.minimum(1, 2 * np.minimum(upper, lower))))


def opened(
    low: Array, high: Array, side: Side, ends: tuple[float, float] = (-math.inf, math.inf)
) -> tuple[Array, Array]:
    """A one-sided interval runs to the end of the range."""
    if side == "greater":
        high = np.where(np.isnan(low), np.nan, ends[1])
    if side == "less":
        low = np.where(np.isnan(high), np.nan, ends[0])
    return low, high


def critical(df: Array, chance: float) -> Array:
    # The quantile is slow, and a batch seldom has many different degrees of freedom.
    distinct, back = np.unique(df, return_inverse=True)
    return floats(-special.stdtrit(distinct, chance))[back].reshape(df.shape) if chance > 0 else df * np.inf


@quiet
def student(value: Array, se: Array, df: Array, n: Array, confidence: float, side: Side, null: float) -> Estimate:
    """Student's interval and test. Data without any spread say nothing of their error, so they give neither."""
    df = floats(np.where((se > 0) & (df > 0) & np.isfinite(se), df, np.nan))
    z = np.where(np.isnan(df), np.nan, (value - null) / se)
    reach = critical(df, tail(confidence, side)) * se
    low, high = opened(value - reach, value + reach, side)
    p = 2 * special.stdtr(df, -np.abs(z)) if side == "both" else special.stdtr(df, -z if side == "greater" else z)
    return Estimate.of(value=value, se=se, z=z, low=low, high=high, p=p, n=n, df=df)


@quiet
def expansion(units: Array, stratum: float, chance: float) -> Array:
    """By how much a percentile interval is too narrow on normal data, for strata of this mean size (Hesterberg)."""
    kept = floats(1 - 1 / stratum)
    factor = critical(floats(units * kept), chance) / -special.ndtri(chance) / np.sqrt(kept)
    return np.where((units < FEW_TO_REDRAW) & (factor > 1), factor, 1.0)


def percentile_interval(draws: Array, confidence: float = 0.95, side: Side = "both") -> tuple[Array, Array]:
    """The percentile interval over the first axis, leaving out failed draws. Too few draws cannot show a tail."""
    chance = tail(confidence, side)
    draws = np.moveaxis(floats(draws), 0, -1)
    failed = np.isnan(draws)
    enough = (draws.shape[-1] - failed.sum(axis=-1) + 1) * chance > 1 - 1e-9
    low, high = np.where(enough, quantiles(draws, ~failed if failed.any() else None, [chance, 1 - chance]), np.nan)
    return opened(low, high, side)
