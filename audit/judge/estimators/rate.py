import numpy as np

from audit.judge.estimators import mean
from audit.judge.samples import Results, Sample, Setting
from audit.methods.endpoints import Rate
from audit.methods.rates import rate, unit_rate


def compute(endpoint: Rate, sample: Sample, setting: Setting) -> Results:
    if setting.estimate_only or setting.sequence:
        return mean.compute(endpoint, sample, setting)
    wilson = sample.across_groups(lambda x, weights: rate(x, weights, **setting.options)._asdict())
    if endpoint.reduce != "mean" or not sample.several.any():
        return wilson
    sample.notes.append("Units have several records, so intervals are over the units' own rates.")
    student = sample.across_groups(lambda x, weights: unit_rate(x, weights, **setting.options)._asdict())
    return {name: np.where(sample.several, student[name], wilson[name]) for name in wilson}
