"""Endpoints that give each group a row for each term, as `anova` does. A group's rows stand together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from audit.methods.samples import Sample
from audit.tables.arrays import Array
from audit.tables.columns import Table, column_of


def with_term_rows(sample: Sample, terms: Sequence[str]) -> Sample:
    """The sample with the keys and faults of the finished rows. It can no longer be fitted."""
    groups = sample.groups
    rows = np.arange(groups.size).repeat(len(terms))
    keys = {name: key.take(rows) for name, key in groups.keys.items()}
    longer = replace(
        groups,
        size=len(rows),
        keys=keys | {"term": column_of(list(terms) * groups.size, list(terms))},
        weight=None if groups.weight is None else groups.weight[:, rows],
        units=None if groups.units is None else groups.units[rows],
        trials=None if groups.trials is None else groups.trials[rows],
    )
    return replace(sample, groups=longer, faults={cause: mask[:, rows] for cause, mask in sample.faults.items()})


def for_each_row(of_groups: Array, table: Table) -> Array:
    """From (batch, groups) to (batch, rows)."""
    return of_groups.repeat(table.size // max(of_groups.shape[1], 1), axis=1)
