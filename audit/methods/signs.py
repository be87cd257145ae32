"""Tests of paired differences that assume no distribution. Both report the mean difference and Student's interval."""

import numpy as np
from scipy import special

from audit.methods.arrangements import MOST_ARRANGEMENTS
from audit.methods.arrays import ROUNDING, Array, data_sets, floats, quiet
from audit.methods.inference import Estimate, Side, sided
from audit.methods.means import mean
from audit.methods.streams import CHUNK, Stream, random_bytes
from audit.methods.summaries import total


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


def _signed_sums(values: Array) -> Array:
    """The sum over the last axis under every pattern of signs."""
    sums = np.zeros((*values.shape[:-1], 1 << values.shape[-1]))
    sums[..., 0] = values.sum(axis=-1)
    for index in range(values.shape[-1]):
        np.subtract(sums[..., : 1 << index], 2 * values[..., [index]], out=sums[..., 1 << index : 2 << index])
    return sums


def _flipped_sums(values: Array, stream: Stream, draws: int) -> Array:
    """A random byte flips eight signs at once, by picking one of their 256 sums."""
    tables = _signed_sums(np.pad(values, (0, -len(values) % 8)).reshape(-1, 8))
    starts, step = np.arange(len(tables)) * 256, max(1, CHUNK // len(tables))
    picks = (random_bytes(stream, min(step, draws - done), len(tables)) + starts for done in range(0, draws, step))
    return np.concatenate([tables.take(chunk).sum(axis=-1) for chunk in picks])


def _flip_p(values: Array, side: Side, stream: Stream, resamples: int) -> float:
    values = values[values != 0] * (-1 if side == "less" else 1)
    exact = len(values) < MOST_ARRANGEMENTS.bit_length()
    sums = _signed_sums(values) if exact else _flipped_sums(values, stream, resamples)
    observed = values.sum()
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
