from audit.judge.samples import Results, Sample, Setting
from audit.methods.endpoints import Summary
from audit.methods.redrawing import medians_and_counts
from audit.methods.summaries import summary


def compute(endpoint: Summary, sample: Sample, setting: Setting) -> Results:
    if setting.estimate_only:
        return sample.per_group(lambda _, items: medians_and_counts(items.values, items.weights))
    return sample.across_groups(lambda values, weights: summary(values, weights)._asdict())
