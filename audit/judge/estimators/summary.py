from audit.documents.endpoints import Summary
from audit.judge.samples import Results, Sample, Setting
from audit.methods.summaries import summary


def compute(endpoint: Summary, sample: Sample, setting: Setting) -> Results:
    return sample.across_groups(lambda values, weights: summary(values, weights)._asdict())
