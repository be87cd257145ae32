from typing import Any

import numpy as np

from audit.judge.samples import Items, Results, Sample, Setting
from audit.methods.distances import total_variation
from audit.methods.endpoints import Distance
from audit.tables.arrays import group_sums
from audit.tables.columns import group_ids


def compute(endpoint: Distance, sample: Sample, setting: Setting) -> Results:
    def measure(_: int, items: Items) -> dict[str, Any]:
        labels = items.splits[endpoint.labels]
        units, count = group_ids([labels, items.units], len(labels))
        weights = np.ones((1, len(labels))) if items.weights is None else items.weights
        shares = weights / np.maximum(group_sums(weights > 0, units, count), 1)[:, units]
        return {"value": total_variation(items.values, labels, shares), "n": np.rint(shares.sum(axis=-1))}

    return sample.per_group(measure)
