"""How well two columns of labels agree."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from audit.expressions.kinds import NUMERIC
from audit.expressions.results import SIGNED_SHARE
from audit.lazy import np
from audit.methods.measures.base import AgainstTruth, Measurement, NoMeasureError
from audit.methods.planning import Setup
from audit.methods.samples import Data
from audit.protocol.base import Finding
from audit.tables.arrays import Array
from audit.tables.columns import Column, alike, close

MOST_WEIGHTED_LABELS = 1000


class _OfLabels(AgainstTruth):
    wants = "anything", "anything"

    def check(self, setup: Setup) -> Iterator[Finding]:
        yield from super().check(setup)
        if len({"number" if each.kind in NUMERIC else each.kind for each in setup.inputs.values()} - {"mixed"}) > 1:
            problem = f"`{self.of}` and `{self.against}` are of different types, so they can never agree."
            yield Finding(("against",), "wrong-type", problem, "Derive labels of one type.")

    def labelled(self, data: Data, rows: Array) -> tuple[Array, Array, Array]:
        """The labels that occur, as numbers or as positions, and each row's place among them in both columns."""
        both = alike([Column(data[name][None], labels=data.levels(name)) for name in ("of", "against")])
        labels, places = np.unique([column.data[0, rows] for column in both], return_inverse=True)
        return labels, places.ravel()[: len(rows)], places.ravel()[len(rows) :]


class F1(_OfLabels):
    """The harmonic mean of precision and recall. For truth values, or 0 and 1, it is that of the positive class. For
    other labels it is the mean over those that occur (macro F1). See [evaluation measures](measures.md)."""

    def measure(self, data: Data, rows: Array) -> Measurement:
        labels, said, true = self.labelled(data, rows)
        binary = not data.levels("of") and np.isin([data["of"], data["against"]], (0, 1)).all()
        counted = labels == 1 if binary else np.ones(len(labels), bool)
        if not counted[true].any():
            raise NoMeasureError("no case is positive")
        right, size = said == true, np.bincount(np.concatenate([said, true]))
        scores, weights = 2 * np.bincount(true, right, len(labels)) / size, counted / counted.sum() / size
        pulls = (2 * right - scores[true]) * weights[true] - scores[said] * weights[said]
        scarce = counted[true] | counted[said] if binary else _uncommon(said, true)
        return Measurement(float(scores[counted].mean()), pulls, scarce)


class Kappa(_OfLabels):
    """Cohen's agreement beyond chance, with Fleiss, Cohen and Everitt's error. See
    [evaluation measures](measures.md)."""

    whole = SIGNED_SHARE

    weights: Literal["none", "linear", "quadratic"] = Field(
        "none", description="How a disagreement grows with the distance between two numbers, or two listed levels."
    )

    def check(self, setup: Setup) -> Iterator[Finding]:
        yield from super().check(setup)
        orders = {each.levels for each in setup.inputs.values() if each.kind not in NUMERIC}
        if self.weights != "none" and (None in orders or len(orders) > 1):
            remedy = "List the same levels, in order, for both columns."
            yield Finding(("weights",), "wrong-type", "Weights need an order of the labels.", remedy)

    def measure(self, data: Data, rows: Array) -> Measurement:
        labels, a, b = self.labelled(data, rows)
        if len(labels) < 2:
            raise NoMeasureError("both columns have one label throughout")
        shares_a, shares_b = (np.bincount(own, minlength=len(labels)) / len(rows) for own in (a, b))
        if self.weights == "none":
            apart, by_chance = a != b, (1 - shares_b[a], 1 - shares_a[b])
        elif len(labels) > MOST_WEIGHTED_LABELS:
            raise NoMeasureError(f"there are over {MOST_WEIGHTED_LABELS:,} labels")
        else:
            cost = np.abs(labels[:, None] - labels) ** (1 if self.weights == "linear" else 2)
            apart, by_chance = cost[a, b], ((cost @ shares_b)[a], (cost @ shares_a)[b])
        observed, expected = apart.mean(), by_chance[0].mean()
        pulls = (observed * (by_chance[0] + by_chance[1] - expected) / expected - apart) / expected / len(rows)
        value = 0.0 if close(observed, expected) else float(1 - observed / expected)
        return Measurement(value, pulls, _uncommon(a, b))


def _uncommon(a: Array, b: Array) -> Array:
    """The rows that do not have the commonest label in both columns."""
    commonest = np.bincount(np.concatenate([a, b])).argmax()
    return np.asarray((a != commonest) | (b != commonest))
