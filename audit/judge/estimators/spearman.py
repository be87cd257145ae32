from typing import Any

import numpy as np

from audit.judge.samples import Items, Results, Sample, Setting
from audit.methods.endpoints import Spearman
from audit.methods.ranks import spearman


def compute(endpoint: Spearman, sample: Sample, setting: Setting) -> Results:
    def correlate(group: int, items: Items) -> dict[str, Any]:
        x, y = items.values, items.inputs["against"]
        for name, source in (("of", endpoint.of), ("against", endpoint.against)):
            constant = False if setting.estimate_only else np.ptp(items.inputs[name], axis=-1) == 0
            if np.any(constant) and not sample.several[group]:
                sample.notes.append(f"Where all values of `{source}` are the same, there is no correlation.")
            elif np.any(constant):
                cause = (
                    f"`{source}` is the same for every unit once its records are reduced; "
                    "use `ols`, which clusters on the unit, or give `unit: record`"
                )
                sample.spoil(cause, group, constant)
        return spearman(x, y, items.weights, side=setting.side, test=not setting.estimate_only)._asdict()

    return sample.per_group(correlate)
