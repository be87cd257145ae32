"""The mean of an outcome."""

from audit.expressions.bounds import Range
from audit.expressions.results import COUNT, ERROR, ESTIMATE, HIGH, LOW
from audit.methods.contract import Reducing
from audit.methods.numerics.means import mean
from audit.methods.numerics.redrawing import means_and_counts
from audit.methods.planning import Plan
from audit.methods.samples import Results, Sample, Setting
from audit.methods.traits import Traits


class Mean(Reducing):
    """The mean over units, with Student's t interval."""

    gives = {"value": ESTIMATE, "se": ERROR, "low": LOW, "high": HIGH, "n": COUNT}

    @property
    def traits(self) -> Traits:
        return Traits(averages=True, rises_with_input=True, tests_a_sum=True)

    def attainable(self, result: str, plan: Plan) -> Range:
        if result == "n":
            return Range(0, plan.most_units)
        return self.range_of_units(plan) if result == "value" else super().attainable(result, plan)

    def fit_groups(self, sample: Sample, setting: Setting) -> Results:
        return means_of_groups(sample, setting)


def means_of_groups(sample: Sample, setting: Setting) -> Results:
    if setting.estimate_only:
        return sample.across_groups(means_and_counts)
    kernel = setting.sequence or mean
    return sample.across_groups(lambda values, weights: kernel(values, weights, **setting.options)._asdict())
