from typing import Any

from audit.documents.endpoints import Permutation
from audit.judge.samples import Items, Results, Sample, Setting
from audit.judge.tables import constant_within, group_ids
from audit.methods.permutation import permutation


def compute(endpoint: Permutation, sample: Sample, setting: Setting) -> Results:
    def test(group: int, items: Items) -> dict[str, Any]:
        size, labels = len(items.rows), items.splits[endpoint.labels]
        strata = group_ids((items.splits[name] for name in endpoint.within), size)[0]
        units, count = group_ids([items.units], size)
        if count < size:
            blocks, block_count = group_ids([strata, units], size)
            if constant_within(labels, units, count):
                sample.spoil("a unit has several rows under one label, which cannot be shuffled apart", group)
            elif endpoint.statistic != "between-means" and block_count > strata.max() + 1:
                sample.spoil("a unit has several labels, so `within` must name it", group)
            strata = blocks
        resamples = 0 if setting.estimate_only else endpoint.resamples
        found = permutation(
            items.values, labels, strata, endpoint.statistic, stream=setting.stream(group), resamples=resamples
        )
        sample.notes.append("p is exact." if found.exact.all() else f"p is from {resamples} random arrangements.")
        return found._asdict()

    return sample.per_data_set(test)
