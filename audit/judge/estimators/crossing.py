import numpy as np

from audit.expressions import operators
from audit.judge.samples import Results, Sample, Setting
from audit.methods.crossing import crossing
from audit.methods.endpoints import Crossing
from audit.tables.arrays import group_sums
from audit.tables.columns import Column, matches


def compute(endpoint: Crossing, sample: Sample, setting: Setting) -> Results:
    at = operators.numeric(setting.scope.rows(endpoint.at, sample.groups))
    found = np.full((max(sample.batch, len(at.data)), sample.groups.size), np.nan)
    points, gaps = sample.points, False
    assert points is not None
    owners, own = matches(sample.groups.keys, points.keys, (sample.groups.size, points.size))
    planned = points.keys[endpoint.along].fixed[own]
    for group, items in sample.parts():
        along = items.splits[endpoint.along]
        if endpoint.scale == "log" and (along <= 0).any():
            sample.spoil(f"`{endpoint.along}` has no logarithm at or below 0", group)
        axis = np.unique(planned[(owners == group) & ~np.isnan(planned)])
        codes, count = np.searchsorted(axis, along), len(axis)
        weights = np.ones((1, len(along))) if items.weights is None else items.weights
        sums = group_sums(np.where(weights > 0, items.values * weights, 0), codes, count)
        means = sums / group_sums(weights, codes, count)
        found[:, group] = crossing(axis, means, at.data[:, group], endpoint.direction, endpoint.scale)
        gaps |= bool(len(along) and (np.isnan(found[:, group]) & np.isnan(means).any(axis=-1)).any())
    if gaps:
        sample.notes.append(
            f"Where the value is missing, a level of `{endpoint.along}` without data could hide the first crossing, "
            "or there is none. To pass over a level, leave it out with `where`."
        )
    elif np.isnan(found).any():
        sample.notes.append("Where the value is missing, the means do not cross the threshold.")
    return {"value": Column(found).spoiled(at.faults)}
