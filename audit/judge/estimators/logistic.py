from audit.judge.regressions import fitted
from audit.judge.samples import Results, Sample, Setting
from audit.methods.endpoints import Logistic
from audit.methods.logistic import logistic


def compute(endpoint: Logistic, sample: Sample, setting: Setting) -> Results:
    return fitted(endpoint, sample, setting, logistic, "maximum likelihood")
