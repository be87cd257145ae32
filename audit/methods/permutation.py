"""A test that shuffles labels."""

import math
from collections.abc import Iterator
from typing import Any

from pydantic import Field

from audit.expressions.bounds import Range
from audit.expressions.results import COUNT, DESCRIPTIVE, ESTIMATE, NOT_NEGATIVE, P_VALUE, SHARE
from audit.lazy import np
from audit.methods.contract import Names, Reducing, Resamples, Units, Want
from audit.methods.numerics.arrangements import MOST_ARRANGEMENTS
from audit.methods.numerics.permutations import Statistic, permutation
from audit.methods.planning import Plan, Setup
from audit.methods.samples import Data
from audit.methods.traits import Traits
from audit.protocol.base import Finding, Name, Place
from audit.tables.columns import constant_within, group_ids


class Permutation(Reducing):
    """A test that shuffles labels among units: exact up to 10^6 arrangements, else by the plus-one rule.
    `between-means` is the sum of squared deviations of the labels' means from their mean. `studentised` gives that
    `value` too, but its test weighs each mean by its own error, and so allows for unequal spreads. For the other two,
    `of` is a category: `total-variation` is the mean, over `within` groups, of the mean distance between pairs of
    labels, and `deviance` is the G statistic summed over them. `expected` is the mean `value` over the arrangements."""

    labels: Name = Field(description="The column whose values are shuffled.")
    within: Names = Field([], description="Labels move only among rows that agree on these columns.")
    statistic: Statistic = Field("studentised", description="Large values count against the null hypothesis.")
    resamples: Resamples = Field(9999, description="Random arrangements, where there are too many to list.")

    gives = {"value": ESTIMATE.within(NOT_NEGATIVE), "p": P_VALUE, "expected": DESCRIPTIVE, "n": COUNT}

    @property
    def of_means(self) -> bool:
        return self.statistic in ("studentised", "between-means")

    @property
    def treats_units(self) -> Units:  # type: ignore[override]
        """Categories have no mean, so a unit's rows move together instead."""
        return "reduce" if self.of_means else "cluster"

    @property
    def want(self) -> Want:
        return "number" if self.of_means else "anything"

    @property
    def counts_trials(self) -> bool:
        return False

    @property
    def splits(self) -> dict[Place, str]:
        return {("labels",): self.labels, **{("within", index): name for index, name in enumerate(self.within)}}

    @property
    def sides(self) -> list[str]:
        return [self.labels]

    @property
    def traits(self) -> Traits:
        return Traits(is_distance=True)

    def check(self, setup: Setup) -> Iterator[Finding]:
        if self.side != "both":
            remedy = "For a one-sided test, use `method: difference`."
            yield Finding(("side",), "bad-side", "These statistics have no direction.", remedy)

    def attainable(self, result: str, plan: Plan) -> Range:
        if result == "p" and self.of_means and plan.most_units <= 1000:
            return Range(self._least_p(plan), 1)
        return SHARE if (result, self.statistic) == ("value", "total-variation") else super().attainable(result, plan)

    def _least_p(self, plan: Plan) -> float:
        """For a full crossed design. Renaming the labels leaves the statistic as it is, so those arrangements tie."""
        labels, strata, rows = plan.combinations([self.labels]), plan.combinations(self.within), plan.most_rows
        irregular = self.where or self.unit or plan.limits_records or plan.design.factors[1:] or plan.design.items
        planned = {self.labels, *self.within} <= {*plan.design.names, "replicate"}
        if irregular or not planned or math.inf in (rows, strata) or rows > 1000 or rows % (labels * strata):
            return 0
        each = int(rows // (labels * strata))
        count = (math.factorial(each * int(labels)) // math.factorial(each) ** int(labels)) ** int(strata)
        return math.factorial(int(labels)) / count if count <= MOST_ARRANGEMENTS else 1 / (self.resamples + 1)

    def fit(self, data: Data) -> dict[str, Any]:
        labels, units = data.split(self.labels), data.units
        size = len(labels)
        strata = group_ids(map(data.split, self.within), size)[0]
        if not self.of_means and self.unit and set(self.unit) <= set(self.within):
            # The unit is the block, so what moves inside it is the trial.
            trials = data.sample.source.units
            units = np.arange(size) if trials is None else trials[data.items.rows]
        units, count = group_ids([units], size)
        if count < size and self.of_means:
            if constant_within(labels, units, count):
                data.undetermined("a unit lies in several `within` groups, where its one label cannot be shuffled")
            strata, count = group_ids([strata, units], size)[0], size
        resamples = 0 if data.setting.estimate_only else self.resamples
        shared = units if count < size else None
        found = permutation(
            data["of"], labels, strata, self.statistic, stream=data.stream(), resamples=resamples, units=shared
        )
        if found.exact:
            data.caveat("exact-p")
        else:
            data.caveat("sampled-p", arrangements=resamples)
        return found._asdict()
