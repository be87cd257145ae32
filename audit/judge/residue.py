"""An estimate that is only what rounding left over is zero, so that `gap > 0` cannot hold between equal samples."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from audit.corrections.marks import mark
from audit.expressions.results import Result, beside
from audit.methods.samples import Sample
from audit.tables.arrays import Array
from audit.tables.columns import Column

_OF_THE_INTERVAL = 1e-10
_OF_THE_DATA = 4e-15  # some twenty roundings
# A slope in tiny units can be far smaller than the data, and is then not small beside its own interval.
_MEANINGFUL = 1e-3
_RESCALED = ("t", "z", "d")  # the estimate over its error, or over the spread


def without_residue(results: dict[str, Column], declared: Mapping[str, Result], sample: Sample) -> dict[str, Column]:
    cleaned = dict(results)
    for name, column in results.items():
        if declared[name].role != "estimate" or column.labels is not None:
            continue
        size, reach = np.abs(column.data), _reach(results, name)
        residue = size <= _OF_THE_INTERVAL * reach
        if declared[name].range.high == math.inf:  # so it is in the units of the data
            residue = residue | ((size <= _OF_THE_DATA * _largest(sample)) & ~(size > _MEANINGFUL * reach))
        if (residue := residue & (size > 0)).any():
            mark("estimate-residue")
            for same in {name, *(beside(name, scaled) for scaled in _RESCALED)} & results.keys():
                data = cleaned[same].data
                cleaned[same] = replace(results[same], data=np.where(residue & np.isfinite(data), 0.0, data))
    return cleaned


def _reach(results: Mapping[str, Column], name: str) -> Array:
    """How far the estimate's interval goes from it. NaN without one."""
    ends = [results[end].data for end in (beside(name, "low"), beside(name, "high")) if end in results]
    reach = np.fmin.reduce(np.broadcast_arrays(*(np.abs(end - results[name].data) for end in ends), np.nan))
    return np.where((reach > 0) & np.isfinite(reach), reach, np.nan)


def _largest(sample: Sample) -> Array:
    """The size of the outcome in each group."""
    filled, values = np.diff(sample.bounds) > 0, sample.items.inputs.get("of")
    if values is None or not filled.any():
        return np.zeros((1, sample.groups.size))
    largest = np.zeros((len(values), sample.groups.size))
    largest[:, filled] = np.fmax.reduceat(np.abs(values), sample.bounds[:-1][filled], axis=1)
    return largest
