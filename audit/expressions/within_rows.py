"""Functions that combine the values of one row, and have a use for a missing one."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from audit.expressions import operators
from audit.protocol.base import Level
from audit.tables.columns import Column, column_of, decoded, merged, numeric


def mean_of(*items: Column, least: int) -> Column:
    items = tuple(map(numeric, items))
    data = np.stack(np.broadcast_arrays(*(item.data for item in items)))
    present = (~np.isnan(data)).sum(axis=0)
    found = Column(np.where(present >= least, np.nansum(data, axis=0) / present, np.nan))
    return found.spoiled(merged(item.faults for item in items))


def coalesce(*items: Column) -> Column:
    return reduce(lambda first, other: operators.choose(operators.is_missing(first), other, first), items)


def cut(x: Column, *breaks: Column, labels: Sequence[Level] | None, right: bool) -> Column:
    passed = [operators.compare(">" if right else ">=", x, edge) for edge in breaks]
    meanings = column_of(labels or range(1, len(breaks)))
    codes = meanings.data[0].tolist()
    codes = codes if len(codes) > len(breaks) else [np.nan, *codes, np.nan]
    data = decoded(reduce(np.add, (each.data for each in passed)), codes)
    return Column(data, meanings.kind, meanings.labels).spoiled(merged(each.faults for each in passed))
