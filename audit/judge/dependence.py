"""Keeps rows that share a trial, and trials that share a seed, from passing for independent evidence."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from audit.caveats import Caveat
from audit.expressions.results import beside
from audit.judge.no_spread import is_no_spread
from audit.judge.term_rows import for_each_row
from audit.methods.contract import Method
from audit.methods.samples import Sample
from audit.protocol.model import Protocol
from audit.tables.arrays import Array, group_sums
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

    def over_terms(self, endpoint: Method) -> "Lineage":
        """Where each group has a row for each term, every one of them has the group's units."""
        terms = len(endpoint.term_rows) or 1
        return Lineage((self.rows[:, None] * terms + np.arange(terms)).ravel(), self.units.repeat(terms))


def _repeats(endpoint: Method, sample: Sample, items: Array, owners: Array) -> Array:
    """(1, groups): whether one owner stands behind several units that are pooled. Sides of a comparison may share."""
    sides = [sample.items.splits[name] for name in endpoint.sides]
    groups = sample.group_of_item[items]
    ids, count = group_ids([groups, *(side[items] for side in sides), owners], len(items))
    units = sample.items.units[items]
    return np.isin(np.arange(sample.groups.size), groups[units != units[members(ids, count)][ids]])[None]


def without_shared_trials(endpoint: Method, table: Table, sample: Sample, trials: Lineage) -> Table:
    """Leaves no error, interval or test where rows of an earlier endpoint are pooled though they share trials."""
    if endpoint.unit or endpoint.traits.relays or endpoint.traits.runs_study_code:
        return table
    cause = (
        f"the rows of `{endpoint.source}` share trials or units; analyse the records, take `low` and `high` from a "
        "`bootstrap`, or give a `unit`"
    )
    return without_repeats(endpoint, table, sample, trials, cause)


def without_repeats(endpoint: Method, table: Table, sample: Sample, owners: Lineage, cause: str) -> Table:
    faults = {cause: for_each_row(_repeats(endpoint, sample, *owners.among(sample)), table)}
    results = {name: c.spoiled(faults) if table.declared[name].inferential else c for name, c in table.results.items()}
    return replace(table, results=results)


def copied_trials(protocol: Protocol, sample: Sample) -> Lineage | None:
    """The rows of those cells whose trials all gave the endpoint the same values, each with its cell."""
    records, rows = sample.source, sample.used
    cells, count = group_ids((records.keys[name].fixed[rows] for name in protocol.design.crossed), len(rows))
    trials, total = group_ids([cells, records.keys["replicate"].fixed[rows]], len(rows))
    read = [values[0, sample.item_of_row] for values in sample.items.inputs.values()]
    read = read or [np.nan_to_num(records.keys[name].fixed[rows]) for name in protocol.columns]
    cell = cells[members(trials, total)]
    alike = np.bincount(cell, minlength=count) > 1
    for values in (np.ones(len(rows)), *read, *map(np.square, read)):
        sums = group_sums(values, trials, total)
        alike[cell[sums != sums[members(cell, count)][cell]]] = False
    return Lineage(rows[alike[cells]], cells[alike[cells]]) if alike.any() else None


def pooled_pairs(endpoint: Method, sample: Sample) -> Array:
    """(1, groups): whether trials that `design.paired` gave one seed count there as several units."""
    if sample.source.units is None or sample.source.trials is None or endpoint.unit or not endpoint.counts_trials:
        return np.zeros((1, sample.groups.size), bool)
    return _repeats(endpoint, sample, np.arange(len(sample.items.rows)), sample.source.units[sample.items.rows])


def with_errors_of_pairs(endpoint: Method, trials: Table, pairs: Table, pooled: Array) -> Table:
    """Estimates and counts stay over trials. Errors, intervals and tests come from the same method over pairs."""
    results, pooled = dict(trials.results), for_each_row(pooled, trials)
    for name, declared in trials.declared.items():
        if not declared.inferential:
            continue
        own, joined = trials.results[name], pairs.results[name]
        data, faults = joined.data, joined.faults
        if endpoint.traits.tests_trials_and_pairs:
            # What varies only within pairs has no test over them, and shared seeds then make this one cautious.
            data, faults = np.where(np.isnan(own.data), np.nan, np.fmax(own.data, data)), {}
        elif declared.role in ("low", "high") and (value := beside(name, "value")) in results:
            # Incomplete pairs make the two estimates differ, and the interval allows for either.
            shift = trials.results[value].data - pairs.results[value].data
            data = (data + (np.minimum if declared.role == "low" else np.maximum)(shift, 0)).clip(*declared.range)
        faults = merged([own.faults, {cause: mask & pooled for cause, mask in faults.items()}])
        results[name] = Column(np.where(pooled, data, own.data)).spoiled(faults)
    caveats = [*trials.caveats, *filter(is_no_spread, pairs.caveats), Caveat("paired-seeds")]
    return replace(trials, results=results, caveats=list(dict.fromkeys(caveats)))
