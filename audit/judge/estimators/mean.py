from audit.judge.samples import Results, Sample, Setting
from audit.methods.endpoints import Reducing
from audit.methods.means import mean
from audit.methods.redrawing import means_and_counts


def compute(endpoint: Reducing, sample: Sample, setting: Setting) -> Results:
    if setting.estimate_only:
        return sample.across_groups(means_and_counts)
    kernel = setting.sequence or mean
    return sample.across_groups(lambda x, weights: kernel(x, weights, **setting.options)._asdict())
