from typing import Any

from audit.documents.endpoints import Spearman
from audit.judge.samples import Items, Results, Sample, Setting
from audit.methods.ranks import spearman


def compute(endpoint: Spearman, sample: Sample, setting: Setting) -> Results:
    def correlate(_: int, items: Items) -> dict[str, Any]:
        x, y = items.values, items.inputs["against"]
        return spearman(x, y, items.weights, side=setting.side, test=not setting.estimate_only)._asdict()

    return sample.per_group(correlate)
