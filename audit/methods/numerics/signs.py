"""Tests of paired differences that assume no distribution. Both report the mean difference and Student's interval."""

from audit.lazy import np, special
from audit.methods.numerics.arrangements import MOST_ARRANGEMENTS, MOST_WORDS, chunks, masked_sums, subset_sums
from audit.methods.numerics.inference import Estimate, Side, sided
from audit.methods.numerics.means import mean
from audit.methods.numerics.summaries import total
from audit.tables.arrays import ROUNDING, Array, data_sets, floats, quiet
from audit.tables.streams import Stream


def _with_p(differences: Array, weights: Array | None, p: Array, confidence: float, side: Side) -> Estimate:
    by_t = mean(differences, weights, confidence=confidence, side=side)
    return by_t._replace(p=np.where(np.isnan(by_t.value), np.nan, p), z=by_t.z * np.nan)


@quiet
def sign(
    differences: Array, weights: Array | None = None, *, confidence: float = 0.95, side: Side = "both"
) -> Estimate:
    """The exact sign test. Ties count in `n` and the mean, but not in the test."""
    ups, downs = total(differences > 0, weights), total(differences < 0, weights)

    def at_least(these: Array, others: Array) -> Array:
        return np.where(these > 0, special.betainc(these, others + 1, 0.5), 1.0)

    return _with_p(differences, weights, sided(at_least(ups, downs), at_least(downs, ups), side), confidence, side)


def _flipped_sums(values: Array, stream: Stream, draws: int) -> Array:
    words = -(-len(values) // 64)
    masks = (stream.bits((count, words)) for count in chunks(draws, MOST_WORDS // words))
    return np.concatenate([masked_sums(values, chunk) for chunk in masks])


def _flip_p(values: Array, side: Side, stream: Stream, resamples: int) -> float:
    values = values[values != 0] * (-1 if side == "less" else 1)
    exact = len(values) < MOST_ARRANGEMENTS.bit_length()
    observed = values.sum()
    sums = observed - 2 * (subset_sums(values) if exact else _flipped_sums(values, stream, resamples))
    if side == "both":
        sums, observed = np.abs(sums, out=sums), abs(observed)
    added = 0 if exact else 1
    return float((np.count_nonzero(sums >= observed - ROUNDING * np.abs(values).sum()) + added) / (len(sums) + added))


@quiet
def sign_flip(
    differences: Array,
    weights: Array | None = None,
    *,
    stream: Stream,
    resamples: int = 5000,
    confidence: float = 0.95,
    side: Side = "both",
) -> Estimate:
    """The permutation test of the mean difference: exact up to 19 untied pairs. `resamples=0` leaves out the test."""
    p = floats(total(differences, weights) * np.nan)
    for place, _, values in data_sets(differences, weights) if resamples else ():
        if np.isfinite(values).all():
            p[place] = _flip_p(values, side, stream, resamples)
    return _with_p(differences, weights, p, confidence, side)
