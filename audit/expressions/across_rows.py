"""Functions that see other rows than their own: those of the same group, in the same data set of a batch."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from audit.tables.arrays import Array
from audit.tables.columns import Column, close, group_ids, merged, numeric

NORMAL_MAD = 1.4826


class _Groups:
    """The values that count, with all data sets laid end to end. Results have one value for each group."""

    def __init__(self, values: Array, ids: Array, count: int) -> None:
        self.values, self.ids, self.count = values, ids, count
        self.sizes = np.bincount(ids, minlength=count)
        self.starts = self.sizes.cumsum() - self.sizes

    @cached_property
    def order(self) -> Array:
        return np.lexsort((self.values, self.ids))

    def total(self, values: Array) -> Array:
        return np.where(self.sizes > 0, np.bincount(self.ids, values, self.count), np.nan)

    @cached_property
    def mean(self) -> Array:
        return np.asarray(self.total(self.values) / self.sizes)

    @cached_property
    def sd(self) -> Array:
        found = np.sqrt(self.total(np.square(self.values - self.mean[self.ids])) / (self.sizes - 1))
        return np.where(close(self.mean + found, self.mean), 0.0, found)

    def quantile(self, share: float) -> Array:
        ordered, place = np.append(self.values[self.order], np.nan), share * (self.sizes - 1)
        below, above = (
            ordered[np.where(self.sizes > 0, self.starts + end(place), -1).astype(np.intp)]
            for end in (np.floor, np.ceil)
        )
        return np.asarray(below + (above - below) * (place % 1))

    @cached_property
    def ties(self) -> tuple[Array, Array]:
        """For each value in order, the number of its run of equal values, and whether it starts one."""
        values, ids = self.values[self.order], self.ids[self.order]
        new = np.ones(len(ids), bool)
        new[1:] = (ids[1:] != ids[:-1]) | ~close(values[1:], values[:-1])
        return new.cumsum() - 1, new

    def ranks(self) -> Array:
        run, places = self.ties[0], np.arange(1, len(self.ids) + 1) - self.starts[self.ids[self.order]]
        found = np.empty(len(run))
        found[self.order] = (np.bincount(run, places) / np.bincount(run))[run]
        return found

    def statistic(self, name: str, settings: Mapping[str, Any]) -> Array:
        match name:
            case "mean":
                return self.mean
            case "sd":
                return self.sd
            case "sum":
                return self.total(self.values)
            case "count":
                return np.bincount(self.ids, self.values, self.count).astype(float)
            case "distinct":
                return np.bincount(self.ids[self.order], self.ties[1], self.count).astype(float)
            case "spread":
                return np.asarray(self.quantile(1) - self.quantile(0))
            case "mad":
                distances = np.abs(self.values - self.quantile(0.5)[self.ids])
                return NORMAL_MAD * _Groups(distances, self.ids, self.count).quantile(0.5)
        return self.quantile(
            {"min": 0, "all": 0, "median": 0.5, "max": 1, "any": 1}.get(name, settings.get("share", 0))
        )


def across_rows(name: str, x: Column, by: Sequence[Column], present: Array, settings: Mapping[str, Any]) -> Column:
    """Each row's result, from its group's `present` rows. It passes over a missing value, and not a broken one."""
    if name == "count":
        x = x if x.kind == "truth" else Column(1 + 0 * x.data, faults=x.faults)
    elif name not in ("lag", "distinct"):
        x = numeric(x)
    shape = np.broadcast_shapes(present.shape, x.data.shape, *(key.data.shape for key in by))
    ids, count, keyed = _group_of_each(by, shape)
    values, present = np.broadcast_to(x.data, shape).ravel(), np.broadcast_to(present, shape).ravel() & keyed
    if name == "lag":
        return _lagged(x, shape, ids, present, settings["rows"]).spoiled(merged(key.faults for key in by))
    counted = present & ~np.isnan(values)
    groups = _Groups(values[counted], ids[counted], count)
    if name == "zscore":
        found = (values - groups.mean[ids]) / np.where(groups.sd > 0, groups.sd, np.nan)[ids]
    elif name in ("trim", "winsorize"):
        found = np.clip(values, groups.quantile(settings["low"])[ids], groups.quantile(settings["high"])[ids])
        if name == "trim":
            found = np.where(close(found, values), values, np.nan)
    elif name == "rank":
        found = np.full(len(ids), np.nan)
        found[counted] = groups.ranks()
    else:
        found = groups.statistic(name, settings)[ids]
    broken = {
        cause: (np.bincount(ids, np.broadcast_to(mask, shape).ravel() & present, count) > 0)[ids].reshape(shape)
        for cause, mask in x.faults.items()
    }
    kind = x.kind if name in ("min", "max", "all", "any") else "integer" if name in ("count", "distinct") else "number"
    column = Column(np.where(keyed, found, np.nan).reshape(shape), kind)
    return column.spoiled(merged([broken, *(key.faults for key in by)]))


def _group_of_each(by: Sequence[Column], shape: tuple[int, ...]) -> tuple[Array, int, Array]:
    """The group of each row of each data set, how many groups there are, and whether the row has every key."""
    own = (max((len(key.data) for key in by), default=1), shape[1])
    keys = [np.broadcast_to(key.data, own).ravel() for key in by]
    ids, count = group_ids(keys, own[0] * own[1])
    keyed = ~np.isnan(keys).any(axis=0).reshape(own) if keys else np.ones(own, bool)
    apart = ids.reshape(own) + count * np.arange(shape[0])[:, None]
    return apart.ravel(), count * shape[0], np.broadcast_to(keyed, shape).ravel()


def _lagged(x: Column, shape: tuple[int, ...], ids: Array, present: Array, rows: int) -> Column:
    places = np.flatnonzero(present)
    order = places[np.argsort(ids[places], kind="stable")]
    later, earlier = order[rows:], order[: max(len(order) - rows, 0)]
    same = ids[later] == ids[earlier]

    def moved(values: Array, empty: Any) -> Array:
        found = np.full(len(ids), empty)
        found[later[same]] = np.broadcast_to(values, shape).ravel()[earlier[same]]
        return found.reshape(shape)

    return replace(x, data=moved(x.data, np.nan), faults={cause: moved(m, False) for cause, m in x.faults.items()})
