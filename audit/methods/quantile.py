"""A quantile, with an interval that assumes no distribution."""

import math
from typing import Any, Literal

from pydantic import Field

from audit.expressions.bounds import Range
from audit.expressions.results import COUNT, ESTIMATE, HIGH, LOW, SPREAD
from audit.lazy import np, special
from audit.methods.contract import Reducing
from audit.methods.planning import Plan
from audit.methods.samples import Data
from audit.methods.traits import Traits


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

    def fit(self, data: Data) -> dict[str, Any]:
        values, n = np.sort(data["of"]), len(data.units)
        rank = math.ceil(round((n + 1) * self.at, 9))
        if self.rule == "conformal" and rank > n:
            data.undetermined("there are too few units for this conformal quantile")
            return {"n": n}
        value = values[rank - 1] if self.rule == "conformal" else np.quantile(values, self.at)
        found = {"value": value, "sd": values.std(ddof=1) if n > 1 else None, "n": n}
        if data.setting.estimate_only:
            return found
        if values[0] == values[-1]:
            data.caveat("no-spread", n=n)
            return found
        # The value of rank k + 1 lies above the quantile if at most k units lie below it.
        ranks, (below, above) = np.arange(n), data.tails
        first = (special.bdtr(ranks, n, self.at) <= below).sum() if below else 0
        last = n + 1 - (special.bdtrc(ranks, n, self.at) <= above).sum() if above else n + 1
        ends = np.concatenate([[-np.inf], values, [np.inf]])
        return found | {"low": min(ends[first], value), "high": max(ends[last], value)}
