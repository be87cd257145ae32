"""Student's and Welch's t. The paired test is `mean` of the differences."""

from audit.lazy import np
from audit.methods.numerics.inference import Estimate, Side, student
from audit.methods.numerics.standardised import pooled
from audit.methods.numerics.summaries import moments
from audit.tables.arrays import Array, quiet


@quiet
def mean(
    values: Array, weights: Array | None = None, *, confidence: float = 0.95, side: Side = "both", null: float = 0.0
) -> Estimate:
    n, value, variance = moments(values, weights)
    return student(value, np.sqrt(variance / n), n - 1, n, confidence, side, null)


@quiet
def welch(
    a: Array,
    b: Array,
    a_weights: Array | None = None,
    b_weights: Array | None = None,
    *,
    confidence: float = 0.95,
    side: Side = "both",
    null: float = 0.0,
    constant_side: bool = False,
) -> Estimate:
    """The mean of `a` less the mean of `b`. `n` counts both.

    A side without spread would pass for one without error, so there is then no test unless `constant_side` allows it.
    """
    (a_n, a_mean, a_variance), (b_n, b_mean, b_variance) = moments(a, a_weights), moments(b, b_weights)
    variance = a_variance / a_n + b_variance / b_n
    share = a_variance / a_n / variance
    df = 1 / (share**2 / (a_n - 1) + (1 - share) ** 2 / (b_n - 1))
    variance = variance if constant_side else variance * (np.minimum(a_variance, b_variance) > 0)
    return student(a_mean - b_mean, np.sqrt(variance), df, a_n + b_n, confidence, side, null)


@quiet
def pooled_t(
    a: Array,
    b: Array,
    a_weights: Array | None,
    b_weights: Array | None,
    *,
    confidence: float = 0.95,
    side: Side = "both",
    null: float = 0.0,
) -> Estimate:
    """Student's test, for sides of equal spread."""
    gap, variance, size, df = pooled(a, b, a_weights, b_weights)
    return student(gap, np.sqrt(variance / size), df, df + 2, confidence, side, null)
