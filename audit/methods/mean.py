"""The mean of an outcome."""

from typing import Any, Literal

from pydantic import Field

from audit.expressions.bounds import Range
from audit.expressions.results import COUNT, ERROR, ESTIMATE, HIGH, LOW
from audit.methods.contract import Reducing
from audit.methods.numerics.inference import Estimate
from audit.methods.numerics.means import mean
from audit.methods.numerics.redrawing import means_and_counts
from audit.methods.numerics.skew import Leaning, leaning_as_rows, leaning_mean
from audit.methods.planning import Plan
from audit.methods.samples import Results, Sample, Setting
from audit.methods.traits import Traits
from audit.tables.arrays import Array

Interval = Literal["skew-robust", "t"]
INTERVAL: Any = Field("skew-robust", description="`t` is Student's. `skew-robust` widens it towards a long tail.")


class Mean(Reducing):
    """The mean over units."""

    revision = 2

    interval: Interval = INTERVAL

    gives = {"value": ESTIMATE, "se": ERROR, "low": LOW, "high": HIGH, "n": COUNT}

    @property
    def traits(self) -> Traits:
        leans = self.interval == "skew-robust"
        return Traits(averages=True, is_linear=True, leans_as_rows=leans, rises_with_input=True, tests_a_sum=True)

    def attainable(self, result: str, plan: Plan) -> Range:
        if result == "n":
            return Range(0, plan.most_units)
        return self.range_of_units(plan) if result == "value" else super().attainable(result, plan)

    def fit_groups(self, sample: Sample, setting: Setting) -> Results:
        return means_of_groups(sample, setting, self.interval)


def means_of_groups(
    sample: Sample, setting: Setting, interval: Interval = "t", erratum: str = "skewed-units"
) -> Results:
    def student(values: Array, weights: Array | None) -> dict[str, Array]:
        return (setting.sequence or mean)(values, weights, **setting.options)._asdict()

    def skews(values: Array, weights: Array | None) -> dict[str, Array]:
        plain, left, right = leaning_mean(values, weights, setting.interim)
        return plain._asdict() | {"left": left, "right": right}

    if setting.estimate_only or interval == "t" or setting.sequence:
        return sample.across_groups(means_and_counts if setting.estimate_only else student)
    if not (found := sample.across_groups(skews)):
        return found
    leaning = Leaning(Estimate(*(found[name] for name in Estimate._fields)), found["left"], found["right"])
    if sample.unreduced:
        leaning = leaning_as_rows(leaning, found["n"], *sample.finest, erratum)
    return leaning.estimate(**setting.options)._asdict()
