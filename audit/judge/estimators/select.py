from dataclasses import replace
from typing import Any

import numpy as np

from audit.expressions import operators
from audit.judge.samples import Items, Results, Sample, Setting
from audit.methods.endpoints import Select, is_inferential
from audit.protocol.typecheck import flatters_winner, picks_by_results, reads_results
from audit.tables.columns import Column, matches


def compute(endpoint: Select, sample: Sample, setting: Setting) -> Results:
    def pick(_: int, items: Items) -> dict[str, Any]:
        place = items.rows * (-1 if endpoint.pick == "last" else 1)
        able = np.ones((1, len(place)), bool) if items.weights is None else items.weights > 0
        if items.inputs:
            values = np.where(able, items.values * (1 if endpoint.pick == "max" else -1), -np.inf)
            able = able & operators.close(values, values.max(axis=-1, keepdims=True))
        return {"row": np.abs(np.where(able, place, np.inf).min(axis=-1))}

    rows = sample.per_group(pick).get("row", np.full((1, sample.groups.size), np.nan))
    found = np.isfinite(rows)
    rows = np.where(found, rows, sample.source.size).astype(np.intp)

    def taken(values: Any, absent: Any) -> Any:
        return np.take_along_axis(np.pad(values, ((0, 0), (0, 1)), constant_values=absent), rows, axis=1)

    columns = sample.source.columns | dict(sample.source.results if endpoint.by else {})
    columns |= {name: key for name, key in sample.source.keys.items() if name not in endpoint.by}
    results = {
        name: Column(taken(c.data, np.nan), c.kind, c.labels, {why: taken(m, False) for why, m in c.faults.items()})
        for name, c in columns.items()
        if name not in endpoint.by or name in sample.source.results
    }
    if not picks_by_results(endpoint, sample.source.keys, setting.scope.constants):
        return results
    groups, source, candidates = sample.groups, sample.source, np.diff(sample.bounds)
    if reads_results(endpoint.where, source.keys, setting.scope.constants):
        owners = matches(groups.keys, source.keys, (groups.size, source.size))[0]
        candidates = np.bincount(owners, minlength=groups.size)
    for name in filter(is_inferential, source.results.keys() - source.keys.keys()):
        if flatters_winner(name):
            del results[name]
        elif name.endswith("p") and "unadjusted" not in source.results:  # a family has adjusted them already
            p = operators.numeric(results[name])
            results[name] = replace(p, data=np.minimum(p.data * candidates, 1))
            sample.notes.append("P-values are multiplied by the number of candidates.")
    return results
