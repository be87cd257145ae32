"""Which records a look sees."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from audit.judge.engine import Engine
from audit.judge.expected import factor_columns
from audit.protocol.model import Protocol
from audit.stopping.schedule import counted_unit, counts_records, grouping_of
from audit.tables.arrays import Array, group_sums
from audit.tables.columns import Table, group_ids, matches


def _earlier(amounts: Array, groups: Array) -> Array:
    """For each row, the sum over the rows before it in its group."""
    order = np.argsort(groups, kind="stable")
    before = amounts[..., order].cumsum(axis=-1) - amounts[..., order]
    found: Array = np.empty_like(before)
    found[..., order] = before - before[..., np.searchsorted(groups[order], groups[order])]
    return found


class Layout:
    """A run's records, or a batch of simulated runs', in the order in which they were acquired."""

    def __init__(self, protocol: Protocol, records: Table) -> None:
        self.protocol, self.records = protocol, records
        self.cell_count = len(protocol.design.cells)

    @cached_property
    def cells(self) -> Array:
        """Each record's position in the design's cells."""
        rows, cells = matches(self.records.keys, factor_columns(self.protocol), (self.records.size, self.cell_count))
        found = np.zeros(self.records.size, np.intp)
        found[rows] = cells
        return found

    @cached_property
    def places(self) -> Array:
        """Each record's replicate. Imported records are numbered within their cells, by their units, or throughout."""
        if not self.protocol.imported:
            return self.records.keys["replicate"].fixed.astype(np.intp)
        if unit := counted_unit(self.protocol):
            return self._places_of_units(unit)
        if counts_records(self.protocol):
            return np.arange(self.records.size)
        return _earlier(np.ones(self.records.size, np.intp), self.cells)

    def _places_of_units(self, unit: str) -> Array:
        """Units are numbered in the order of their first records, within the groups that are counted apart."""
        keys, size = self.records.keys, self.records.size
        groups = group_ids((keys[name].fixed for name in grouping_of(self.protocol, unit)), size)[0]
        ids = group_ids([groups, keys[unit].fixed], size)[0]
        first = np.unique(ids, return_index=True)[1]
        return np.asarray(_earlier(np.bincount(first, minlength=size), groups)[first][ids])

    @property
    def reach(self) -> int:
        return int(self.places.max(initial=-1)) + 1

    @cached_property
    def trials(self) -> Array:
        return group_ids([self.places, self.cells], self.records.size)[0]

    @property
    def largest_trial(self) -> int:
        return int(np.bincount(self.trials).max(initial=1))

    @cached_property
    def valid(self) -> Array:
        """(batch, records) of 0 and 1."""
        rule, engine = self.protocol.stopping.valid, Engine(self.protocol, self.records)
        assert rule
        found = np.ones((self.records.batch, self.records.size), bool)
        if rule.where:
            found &= engine.scope.rows(rule.where, engine.records).data == 1
        for name in () if rule.where else self.protocol.columns.keys() & self.records.keys.keys():
            found &= ~np.isnan(self.records.keys[name].data)
        if engine.records.included:
            found &= engine.records.included.data == 1
        return found.astype(np.intp)

    @cached_property
    def _needed(self) -> Array:
        """Whether each record's cell still lacked valid records when its trial began."""
        rule = self.protocol.stopping.valid
        if rule is None:
            return np.ones((1, self.records.size), bool)
        return np.asarray(_earlier(self.valid, self.cells) - _earlier(self.valid, self.trials) < rule.per_cell)

    def wanted(self, size: int) -> Array:
        """(batch, records): which records the rule asks for, up to a size."""
        return np.asarray((self.places < size) & self._needed)

    def seen(self, size: int) -> Table:
        wanted = self.wanted(size)
        rows = np.flatnonzero(wanted.any(axis=0))
        keys = {name: column.take(rows) for name, column in self.records.keys.items()}
        weight = wanted[:, rows] * (1.0 if self.records.weight is None else self.records.weight[:, rows])
        plain = self.records.weight is None and weight.all()
        return replace(self.records, size=len(rows), keys=keys, weight=None if plain else weight)

    def lacking(self, size: int) -> Array:
        """(batch, cells): how many more valid records each cell needs at a size."""
        assert self.protocol.stopping.valid
        have = group_sums(self.valid * (self.places < size), self.cells, self.cell_count)
        return np.asarray(np.maximum(self.protocol.stopping.valid.per_cell - have, 0), np.intp)

    def has_reached(self, size: int) -> bool:
        """Whether the records are enough for a look."""
        have = np.bincount(self.cells[np.unique(self.trials, return_index=True)[1]], minlength=self.cell_count)
        reached = (self.reach if counts_records(self.protocol) else have) >= size
        return bool(np.all(reached | (self.lacking(size)[0] == 0) if self.protocol.stopping.valid else reached))
