"""The mean of an outcome."""

from typing import Any, Literal

from pydantic import Field

from audit.expressions.bounds import Range
from audit.expressions.results import COUNT, ERROR, ESTIMATE, HIGH, LOW
from audit.methods.contract import Reducing
from audit.methods.numerics.means import mean
from audit.methods.numerics.redrawing import means_and_counts
from audit.methods.numerics.skew import leaning_mean
from audit.methods.planning import Plan
from audit.methods.samples import Results, Sample, Setting
from audit.methods.traits import Traits
from audit.tables.arrays import Array

Interval = Literal["skew-robust", "t"]
INTERVAL: Any = Field("skew-robust", description="`t` is Student's. `skew-robust` widens it towards a long tail.")


class Mean(Reducing):
    """The mean over units."""

    interval: Interval = INTERVAL

    gives = {"value": ESTIMATE, "se": ERROR, "low": LOW, "high": HIGH, "n": COUNT}

    @property
    def traits(self) -> Traits:
        return Traits(averages=True, rises_with_input=True, tests_a_sum=True)

    def attainable(self, result: str, plan: Plan) -> Range:
        if result == "n":
            return Range(0, plan.most_units)
        return self.range_of_units(plan) if result == "value" else super().attainable(result, plan)

    def fit_groups(self, sample: Sample, setting: Setting) -> Results:
        return means_of_groups(sample, setting, self.interval)


def means_of_groups(sample: Sample, setting: Setting, interval: Interval = "t") -> Results:
    def kernel(values: Array, weights: Array | None) -> dict[str, Array]:
        if interval == "t" or setting.sequence:
            return (setting.sequence or mean)(values, weights, **setting.options)._asdict()
        return leaning_mean(values, weights, setting.interim).estimate(**setting.options)._asdict()

    return sample.across_groups(means_and_counts if setting.estimate_only else kernel)
