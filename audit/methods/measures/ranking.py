"""How well a score ranks positive cases above negative ones."""

from audit.lazy import np
from audit.methods.measures.base import AgainstTruth, Measurement, NoMeasureError
from audit.methods.samples import Data
from audit.tables.arrays import Array


def _by_score(data: Data, rows: Array) -> tuple[Array, Array, Array, Array]:
    """Whether each row is positive, the place of its score from the least, and the positives and negatives at each."""
    positive, place = data["against"][rows] == 1, np.unique(data["of"][rows], return_inverse=True)[1]
    if positive.all() or not positive.any():
        raise NoMeasureError("the cases are all positive, or all negative")
    return positive, place, np.bincount(place, positive), np.bincount(place, ~positive)


def _rarer(positive: Array) -> Array:
    return positive if 2 * positive.sum() <= len(positive) else ~positive


class Auroc(AgainstTruth):
    """The chance that a positive case scores above a negative one, ties counting half. The error is DeLong's. See
    [evaluation measures](measures.md)."""

    def measure(self, data: Data, rows: Array) -> Measurement:
        positive, place, positives, negatives = _by_score(data, rows)
        m, n = positives.sum(), negatives.sum()
        beats, beaten_by = (negatives.cumsum() - negatives / 2) / n, 1 - (positives.cumsum() - positives / 2) / m
        value, size = float(positives @ beats / m), np.where(positive, m, n)
        pulls = (np.where(positive, beats[place], beaten_by[place]) - value) / np.sqrt(size * np.maximum(size - 1, 1))
        return Measurement(min(value, 1), pulls, _rarer(positive))


class AveragePrecision(AgainstTruth):
    """The mean, over positive cases, of the precision among those that score as high or higher. See
    [evaluation measures](measures.md)."""

    def measure(self, data: Data, rows: Array) -> Measurement:
        positive, place, positives, negatives = _by_score(data, rows)
        hits, taken = (counts[::-1].cumsum()[::-1] for counts in (positives, positives + negatives))
        precision, count = hits / taken, positives.sum()
        value = float(positives @ precision / count)
        # A row also moves the precision at every positive case that scores no higher.
        reach, cost = (positives / taken).cumsum()[place], (positives * precision / taken).cumsum()[place]
        pulls = (positive * (precision[place] - value + reach) - cost) / np.sqrt(count * max(count - 1, 1))
        return Measurement(min(value, 1), pulls, _rarer(positive))
