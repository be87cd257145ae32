from audit.judge.regressions import fitted
from audit.judge.samples import Results, Sample, Setting
from audit.methods.endpoints import Ols
from audit.methods.regression import ols


def compute(endpoint: Ols, sample: Sample, setting: Setting) -> Results:
    return fitted(endpoint, sample, setting, ols, "least squares")
