from dataclasses import replace

import numpy as np

from audit.expressions import operators
from audit.expressions.kinds import Type
from audit.judge.context import Context
from audit.judge.estimators import mean
from audit.judge.samples import Results, Sample, Setting
from audit.methods.endpoints import Filed
from audit.methods.filed_values import read_filed
from audit.tables.columns import Column, Table, column_of, matches


def filed_table(endpoint: Filed, source: Table, context: Context) -> Table:
    """Its rows are expected of the records, as the cells of a design are."""
    columns = {name: source.columns[name] for name in endpoint.by}
    rows = read_filed(endpoint, context.read(endpoint.table), {name: Type(c.kind) for name, c in columns.items()})
    keys = {
        name: replace(column_of([row[index] for row in rows], column.labels or ()), kind=column.kind)
        for index, (name, column) in enumerate(columns.items())
    }
    return Table(len(rows), keys, {"value": column_of(list(rows.values()))})


def compute(endpoint: Filed, sample: Sample, setting: Setting) -> Results:
    table, groups = filed_table(endpoint, sample.source, setting.context), sample.groups
    ours, theirs = matches(groups.keys, table.keys, (groups.size, table.size))
    filed = np.full((1, groups.size), np.nan)
    filed[:, ours] = table.results["value"].data[:, theirs]
    results = mean.compute(endpoint, sample, setting)
    value = results.get("value", filed * np.nan)
    assert not isinstance(value, Column)
    return {**results, "filed": filed, "residual": np.where(operators.close(value, filed), 0.0, value - filed)}
