from audit.judge.samples import Results, Sample, Setting
from audit.methods.endpoints import Binomial
from audit.methods.rates import binomial


def compute(endpoint: Binomial, sample: Sample, setting: Setting) -> Results:
    sample.require_binary_units()
    return sample.across_groups(lambda x, w: binomial(x, w, null=endpoint.chance, **setting.options)._asdict())
