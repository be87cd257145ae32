from audit.judge.regressions import fitted
from audit.judge.samples import Results, Sample, Setting
from audit.methods.endpoints import Mixed
from audit.methods.mixed import random_intercept


def compute(endpoint: Mixed, sample: Sample, setting: Setting) -> Results:
    return fitted(endpoint, sample, setting, random_intercept, "random intercept", models_units=True)
