"""Keeps rows that share a trial, and trials that share a seed, from passing for independent evidence."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from audit.methods.samples import NO_SPREAD, Sample
from audit.methods import endpoints as methods
from audit.tables.arrays import Array
from audit.tables.columns import Column, Table, group_ids, members, merged


class Lineage(NamedTuple):
    """Which units of the records lie behind a table: one entry for each row and each of its units."""

    rows: Array
    units: Array

    @classmethod
    def of_records(cls, units: Array) -> "Lineage":
        return cls(np.arange(len(units)), units)

    def among(self, sample: Sample) -> tuple[Array, Array]:
        """The same for the sample's items."""
        item = np.full(sample.source.size, -1)
        item[sample.used] = sample.item_of_row
        used = item[self.rows] >= 0
        return item[self.rows[used]], self.units[used]

    def through(self, sample: Sample) -> "Lineage":
        """The lineage of the sample's results."""
        items, units = self.among(sample)
        groups = sample.group_of_item[items]
        distinct = members(*group_ids([groups, units], len(units)))
        return Lineage(groups[distinct], units[distinct])


def _repeats(endpoint: methods.Method, sample: Sample, items: Array, owners: Array) -> Array:
    """(1, groups): whether one owner stands behind several units that are pooled. Sides of a comparison may share."""
    apart = sample.items.splits
    sides = [apart[endpoint.labels]] if isinstance(endpoint, methods.Permutation) else apart.values()
    groups = sample.group_of_item[items]
    ids, count = group_ids([groups, *(side[items] for side in sides), owners], len(items))
    units = sample.items.units[items]
    return np.isin(np.arange(sample.groups.size), groups[units != units[members(ids, count)][ids]])[None]


def without_shared_trials(endpoint: methods.Method, table: Table, sample: Sample, trials: Lineage) -> Table:
    """Leaves no error, interval or test where rows of an earlier endpoint are pooled though they share trials."""
    if endpoint.unit or isinstance(endpoint, methods.Family | methods.Select | methods.Custom):
        return table
    cause = (
        f"the rows of `{endpoint.source}` share trials or units; analyse the records, take `low` and `high` from a "
        "`bootstrap`, or give a `unit`"
    )
    faults = {cause: _repeats(endpoint, sample, *trials.among(sample))}
    results = {name: c.spoiled(faults) if methods.is_inferential(name) else c for name, c in table.results.items()}
    return replace(table, results=results)


def pooled_pairs(endpoint: methods.Method, sample: Sample) -> Array:
    """(1, groups): whether trials that `design.paired` gave one seed count there as several units."""
    if sample.source.units is None or sample.source.trials is None or endpoint.unit or not endpoint.counts_trials:
        return np.zeros((1, sample.groups.size), bool)
    return _repeats(endpoint, sample, np.arange(len(sample.items.rows)), sample.source.units[sample.items.rows])


def with_errors_of_pairs(endpoint: methods.Method, trials: Table, pairs: Table, pooled: Array) -> Table:
    """Estimates and counts stay over trials. Errors, intervals and tests come from the same method over pairs."""
    shift = trials.results["value"].data - pairs.results["value"].data
    results = dict(trials.results)
    for name in filter(methods.is_inferential, trials.results):
        own, joined = trials.results[name], pairs.results[name]
        data, faults = joined.data, joined.faults
        if isinstance(endpoint, methods.Spearman):
            # What varies only within pairs has no test over them, and shared seeds then make this one cautious.
            data, faults = np.where(np.isnan(own.data), np.nan, np.fmax(own.data, data)), {}
        elif name in ("low", "high"):
            # Incomplete pairs make the two estimates differ, and the interval allows for either.
            data = data + (np.minimum if name == "low" else np.maximum)(shift, 0)
            data = data.clip(0, 1) if isinstance(endpoint, methods.Rate) else data
        faults = merged([own.faults, {cause: mask & pooled for cause, mask in faults.items()}])
        results[name] = Column(np.where(pooled, data, own.data)).spoiled(faults)
    notes = [*trials.notes, *(note for note in pairs.notes if note.endswith(NO_SPREAD) and note not in trials.notes)]
    return replace(trials, results=results, notes=[*notes, "Errors allow for the seeds that paired trials share."])
