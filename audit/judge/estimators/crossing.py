import numpy as np

from audit.documents.endpoints import Crossing
from audit.judge import operators
from audit.judge.samples import Results, Sample, Setting
from audit.judge.tables import Column
from audit.methods.arrays import codes_of, group_sums
from audit.methods.crossing import crossing


def compute(endpoint: Crossing, sample: Sample, setting: Setting) -> Results:
    at = operators.numeric(setting.scope.rows(endpoint.at, sample.groups))
    found = np.full((max(sample.batch, len(at.data)), sample.groups.size), np.nan)
    for group, items in sample.parts():
        along = items.splits[endpoint.along]
        if endpoint.scale == "log" and (along <= 0).any():
            sample.spoil(f"`{endpoint.along}` has no logarithm at or below 0", group)
        codes, count = codes_of(along)
        weights = np.ones((1, len(along))) if items.weights is None else items.weights
        sums = group_sums(np.where(weights > 0, items.values * weights, 0), codes, count)
        means = sums / group_sums(weights, codes, count)
        found[:, group] = crossing(np.unique(along), means, at.data[:, group], endpoint.direction, endpoint.scale)
    if np.isnan(found).any():
        sample.notes.append("Where the value is missing, the means do not cross the threshold.")
    return {"value": Column(found).spoiled(at.faults)}
