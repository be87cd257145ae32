"""Descriptive statistics."""

from audit.expressions.bounds import Range
from audit.expressions.results import COUNT, DESCRIPTIVE, ESTIMATE, SPREAD
from audit.methods.contract import Reducing
from audit.methods.numerics.redrawing import medians_and_counts
from audit.methods.numerics.summaries import summary
from audit.methods.planning import Plan
from audit.methods.samples import Results, Sample, Setting, each_batch
from audit.methods.traits import Traits


class Summary(Reducing):
    """Descriptive statistics over units. `value` is the median; quartiles interpolate linearly."""

    gives = {
        "value": ESTIMATE,
        "sd": SPREAD,
        **dict.fromkeys(("q1", "q3", "min", "max", "sum"), DESCRIPTIVE),
        "n": COUNT,
    }

    @property
    def traits(self) -> Traits:
        return Traits(rises_with_input=True, tests_a_sum=True, is_quantile=True, many_measures=True)

    def attainable(self, result: str, plan: Plan) -> Range:
        is_quantile = result in ("value", "q1", "q3", "min", "max")
        return self.range_of_units(plan) if is_quantile else super().attainable(result, plan)

    def fit_groups(self, sample: Sample, setting: Setting) -> Results:
        if setting.estimate_only:
            return each_batch(lambda batch: medians_and_counts(batch["of"], batch.weights), sample, setting)
        return sample.across_groups(lambda values, weights: summary(values, weights)._asdict())
