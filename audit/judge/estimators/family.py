import numpy as np

from audit.judge.samples import Results, Sample, Setting
from audit.methods.endpoints import Family
from audit.methods.multiplicity import benjamini_hochberg, holm
from audit.tables.arrays import Array
from audit.tables.columns import Column, group_ids


def compute(endpoint: Family, sample: Sample, setting: Setting) -> Results:
    groups, items = sample.groups, sample.items
    p = np.full((sample.batch, groups.size), np.nan)
    p[:, sample.group_of_item] = (
        items.values if items.weights is None else np.where(items.weights, items.values, np.nan)
    )
    faults = {**sample.faults, f"`{endpoint.of}` is not a p-value": (p < 0) | (p > 1)}
    families, count = group_ids((groups.keys[name].fixed for name in endpoint.by), groups.size)
    adjusted, sizes, shared = p.copy(), np.bincount(families)[families][None], dict[str, Array]()
    for family in range(count):
        own = families == family
        adjusted[:, own] = (holm if endpoint.adjust == "holm" else benjamini_hochberg)(p[:, own])
        for cause, mask in faults.items():
            shared[cause] = shared.get(cause, False) | (mask[:, own].any(axis=1, keepdims=True) & own)
    column = Column(adjusted).spoiled(shared)
    return {"value": column, "p": column, "unadjusted": p, "n": sizes.astype(float)}
