"""A quantile, with an interval that assumes no distribution."""

from typing import Literal

from pydantic import Field

from audit.expressions.bounds import Range
from audit.expressions.results import COUNT, ESTIMATE, HIGH, LOW, SPREAD
from audit.lazy import np, special
from audit.methods.contract import Reducing
from audit.methods.numerics.summaries import by_rank, moments, quantiles
from audit.methods.planning import Plan
from audit.methods.samples import Batch
from audit.methods.traits import Traits
from audit.tables.arrays import Array


class Quantile(Reducing):
    """A quantile over units, with the exact interval between two of their values. Too few units leave an end open."""

    at: float = Field(0.5, gt=0, lt=1, description="The share of units that lie below it.")
    rule: Literal["linear", "conformal"] = Field(
        "linear",
        description="`linear` interpolates, as R does. `conformal` takes the value of rank ceil((n + 1) * at), which "
        "a new unit stays under with at least that chance.",
    )

    gives = {"value": ESTIMATE, "low": LOW, "high": HIGH, "sd": SPREAD, "n": COUNT}

    @property
    def traits(self) -> Traits:
        return Traits(rises_with_input=True, is_quantile=True)

    def attainable(self, result: str, plan: Plan) -> Range:
        return self.range_of_units(plan) if result == "value" else super().attainable(result, plan)

    def fit_batch(self, batch: Batch) -> dict[str, Array]:
        values, weights = batch["of"], batch.weights
        (n, _, variance), ranked = moments(values, weights), by_rank(values, weights)

        def of_rank(rank: Array) -> Array:
            return np.select([rank < 1, rank > n], [-np.inf, np.inf], ranked(rank - 1))

        if self.rule == "conformal":
            value = of_rank(np.ceil(((n + 1) * self.at).round(9)))
            batch.undetermined("there are too few units for this conformal quantile", np.isinf(value))
        else:
            value = quantiles(values, weights, [self.at])[0]
        found = {"value": value, "sd": np.sqrt(variance), "n": n}
        if batch.setting.estimate_only:
            return found
        below, above = batch.tails
        first, last = _safe_rank(n, self.at, below), n + 1 - _safe_rank(n, 1 - self.at, above)
        low, high = np.where(
            variance > 0, [np.minimum(of_rank(first), value), np.maximum(of_rank(last), value)], np.nan
        )
        # The engine explains a missing interval where the error is 0.
        return found | {"low": low, "high": high, "se": np.sqrt(variance)}


def _safe_rank(n: Array, share: float, chance: float) -> Array:
    """The highest rank whose value exceeds the quantile with at most this chance, or 0."""
    sizes, back = np.unique(n.astype(np.intp), return_inverse=True)
    ranks = [(special.bdtr(np.arange(size), size, share) <= chance).sum() if chance else 0 for size in sizes]
    return np.array(ranks, float)[back]
