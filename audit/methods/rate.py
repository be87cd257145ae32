"""One proportion: `rate` and `binomial`."""

from functools import partial
from statistics import NormalDist
from typing import Literal

from pydantic import Field

from audit.caveats import Caveat
from audit.expressions.bounds import Range
from audit.expressions.results import COUNT, ERROR, ESTIMATE, HIGH, LOW, P_VALUE, SHARE
from audit.lazy import np
from audit.methods.contract import Reducing, Want
from audit.methods.mean import means_of_groups
from audit.methods.numerics.inference import tail
from audit.methods.numerics.rates import binomial, rate, unit_rate
from audit.methods.numerics.shares import highest_low, rate_of_units
from audit.methods.planning import Plan
from audit.methods.samples import Results, Sample, Setting
from audit.methods.traits import Traits

_VALUE, _LOW, _HIGH = (result.within(SHARE) for result in (ESTIMATE, LOW, HIGH))


class Proportion(Reducing):
    reduce: Literal["mean", "any", "all"] = Field("mean", description="How the rows of one unit become one value.")

    @property
    def want(self) -> Want:
        return "binary"


class Rate(Proportion):
    """A proportion: the mean of the units' own rates."""

    revision = 3

    interval: Literal["exact-wilson", "wilson"] = Field(
        "exact-wilson",
        description="`exact-wilson` has exact ends with up to 30 of either outcome, and Wilson's beyond. Over units "
        "of several records it takes Korn and Graubard's effective size, and comes no nearer to 0 or 1 than if each "
        "unit were one record. `wilson` gives such units Student's t interval, cut to 0 and 1, unless all are alike.",
    )

    gives = {"value": _VALUE, "se": ERROR, "low": _LOW, "high": _HIGH, "n": COUNT}

    @property
    def traits(self) -> Traits:
        return Traits(averages=True, is_linear=True, rises_with_input=True, tests_a_sum=True, bounds_constant_data=True)

    def attainable(self, result: str, plan: Plan) -> Range:
        if result == "n":
            return Range(0, plan.most_units)
        plain_count = plan.imported and not (self.unit or self.source or self.bootstrap or plan.design.paired)
        if result in ("low", "high") and plain_count:
            z = NormalDist().inv_cdf(1 - tail(self.confidence, self.side))
            reach = z**2 / (plan.most_units + z**2)  # Wilson's interval for none or all
            if self.interval == "exact-wilson" and plan.most_units:
                reach = 1 - float(highest_low(plan.most_units, tail(self.confidence, self.side)))
            return Range(0, 1 - reach) if result == "low" else Range(reach, 1)
        return super().attainable(result, plan)

    def fit_groups(self, sample: Sample, setting: Setting) -> Results:
        if setting.estimate_only or setting.sequence:
            return means_of_groups(sample, setting)
        if in_units := self.reduce == "mean" and sample.several.any():
            sample.caveats.append(Caveat("rates-of-units"))
        if self.interval == "exact-wilson":
            kernel = partial(rate_of_units, records=len(sample.used) / max(len(sample.items.rows), 1))
            found = sample.across_groups(lambda x, weights: kernel(x, weights, **setting.options)._asdict())
            if in_units and found:
                nearest = highest_low(found["n"], tail(setting.confidence, setting.side))
                if (sample.several & np.isclose(np.fmax(found["low"], 1 - found["high"]), nearest)).any():
                    sample.caveats.append(Caveat("few-units-for-rate"))
            return found
        wilson = sample.across_groups(lambda x, weights: rate(x, weights, **setting.options)._asdict())
        if not in_units:
            return wilson
        student = sample.across_groups(lambda x, weights: unit_rate(x, weights, **setting.options)._asdict())
        return {name: np.where(sample.several, student[name], wilson[name]) for name in wilson}


class Binomial(Proportion):
    """The exact binomial test, with the Clopper-Pearson interval. Each unit must come to one truth value."""

    chance: float = Field(0.5, gt=0, lt=1, description="The proportion under the null hypothesis.")

    gives = {"value": _VALUE, "low": _LOW, "high": _HIGH, "p": P_VALUE, "n": COUNT}

    @property
    def traits(self) -> Traits:
        return Traits(tests_a_sum=True, bounds_constant_data=True)

    def attainable(self, result: str, plan: Plan) -> Range:
        if result != "p" or plan.most_units > 1000:
            return super().attainable(result, plan)
        rarest = {"greater": self.chance, "less": 1 - self.chance}.get(self.side, min(self.chance, 1 - self.chance))
        tails = 2 if self.side == "both" and self.chance == 0.5 else 1
        return Range(min(1, tails * rarest**plan.most_units), 1)

    def fit_groups(self, sample: Sample, setting: Setting) -> Results:
        sample.require_binary_units()
        return sample.across_groups(lambda x, w: binomial(x, w, null=self.chance, **setting.options)._asdict())
