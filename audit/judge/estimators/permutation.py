from typing import Any

import numpy as np

from audit.judge.samples import Items, Results, Sample, Setting
from audit.methods.endpoints import Permutation
from audit.methods.permutation import permutation
from audit.tables.columns import constant_within, group_ids


def compute(endpoint: Permutation, sample: Sample, setting: Setting) -> Results:
    resamples = 0 if setting.estimate_only else endpoint.resamples

    def test(group: int, items: Items) -> dict[str, Any]:
        size, labels = len(items.rows), items.splits[endpoint.labels]
        strata = group_ids((items.splits[name] for name in endpoint.within), size)[0]
        if endpoint.statistic != "between-means" and endpoint.unit and set(endpoint.unit) <= set(endpoint.within):
            # The unit is the block, so what moves inside it is the trial.
            trials = sample.source.units
            items = items._replace(units=np.arange(size) if trials is None else trials[items.rows])
        units, count = group_ids([items.units], size)
        if count < size and endpoint.statistic == "between-means":
            if constant_within(labels, units, count):
                sample.spoil("a unit lies in several `within` groups, where its one label cannot be shuffled", group)
            strata, count = group_ids([strata, units], size)[0], size
        found = permutation(
            items.values,
            labels,
            strata,
            endpoint.statistic,
            stream=setting.stream(group),
            resamples=resamples,
            units=units if count < size else None,
        )
        sample.notes.append("p is exact." if found.exact.all() else f"p is from {resamples} random arrangements.")
        return found._asdict()

    return sample.per_data_set(test)
