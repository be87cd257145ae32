"""What a bootstrap redraws: the units behind a chain of endpoints, in strata."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from audit.expressions.syntax import names_in, parse
from audit.judge.clusters import clustering_columns
from audit.judge.dependence import Lineage
from audit.judge.estimator import Estimator
from audit.tables.arrays import Array
from audit.tables.columns import (
    VariesError,
    constant_within,
    group_ids,
    members,
)


class Population(NamedTuple):
    owners: Array  # each record's unit
    sizes: Array  # of the strata into which the units fall in order
    what: str


class Chain:
    """Some endpoints and all that they use, in one data set."""

    def __init__(self, engine: Estimator, names: Sequence[str], index: int) -> None:
        self.engine, self.names, self.name = engine, names, names[-1]
        self.endpoints = {other: engine.protocol.endpoints[other] for other in engine.chain(names)}
        self.records = engine.records.data_set(index)
        self.tables = {other: engine.tables[other].data_set(index) for other in self.endpoints}
        scope = replace(engine.scope, endpoints=self.tables)
        self.samples = {
            other: engine.sample(endpoint, self.tables.get(endpoint.source or "", self.records), scope)
            for other, endpoint in self.endpoints.items()
            if not endpoint.gathered
        }
        sources = [source for endpoint in self.endpoints.values() for source in endpoint.expressions]
        words = {
            word for source in sources for node in parse(source).walk() if node.op == "name" for word in node.value
        }
        roles = {
            result.role
            for table in self.tables.values()
            for name, result in table.declared.items()
            if name.rpartition(".")[2] in words
        }
        # The draws of recorded runs depend on these two words counting wherever they stand.
        self.counted = "count" in roles or bool(words & {"n", "sum"})
        opaque = any(item.traits.runs_study_code and item.source for item in self.endpoints.values())
        self.in_full = opaque or bool(roles - {"estimate", "count"})

    @property
    def clusters(self) -> list[str]:
        """The columns on which any endpoint of the chain is clustered."""
        each = (clustering_columns(self.engine, self.endpoints[name], own) for name, own in self.samples.items())
        return list(dict.fromkeys(column for columns in each for column in columns))

    def _units_behind(self, name: str | None, owners: Array) -> Lineage | None:
        if name is None:
            return Lineage.of_records(owners)
        earlier = self._units_behind(self.endpoints[name].source, owners) if name in self.samples else None
        return earlier and earlier.through(self.samples[name])

    def _unit(self) -> list[str]:
        """The nearest `unit` up the chain; else sampled keys that the chain averages over; else the trial."""
        engine, name, implied = self.engine, self.name, list[str]()
        while True:
            endpoint = self.endpoints[name]
            source = self.tables.get(endpoint.source or "", self.records)
            if endpoint.unit == ["record"] and "record" not in source.columns:
                # Said of the whole protocol, it does not override the keys that the chain averages over.
                return list(source.keys) if endpoint.source else implied if engine.protocol.unit else []
            if endpoint.unit == ["trial"] and "trial" not in source.columns:
                return engine.trial_columns(joining_pairs=False)
            if endpoint.unit or not endpoint.source:
                return endpoint.unit or implied or engine.trial_columns()
            kept = {*self.tables[name].keys, *endpoint.splits.values()}
            kept.update(word for expression in endpoint.expressions for word in names_in(expression))
            declared = engine.protocol.columns
            sampled = [key for key in source.keys if key not in kept and declared.get(key) in ("str", "int", "id")]
            if not implied and not engine.trial_columns() and not endpoint.traits.relays:
                implied = sampled
            name = endpoint.source

    def population(self, unit: list[str] | None) -> Population:
        records, unit = self.records, self._unit() if unit is None else unit
        if not set(unit) <= set(records.keys):
            raise VariesError
        used = np.zeros(records.size, bool)
        for name, sample in self.samples.items():
            if not self.endpoints[name].source:
                used[sample.used] = True
        filtered = (item.where for item in self.endpoints.values() if item.where and not item.source)
        if self.counted or any(set(names_in(where, records.keys)) & set(self.endpoints) for where in filtered):
            # How many rows pass `where`, or which, is then part of the result, and must be free to vary.
            used[:] = True if records.weight is None else records.weight[0] > 0
        rows = np.flatnonzero(used)
        ids, count = group_ids([records.keys[name].fixed[rows] for name in unit] or [rows], len(rows))
        strata = self._strata(unit, rows, ids, count)
        owners = np.zeros(records.size, np.intp)
        order = np.argsort(strata, kind="stable")
        owners[rows] = members(order, count)[ids]
        what = "trials" if unit == self.engine.trial_columns() else "units of " + " and ".join(f"`{n}`" for n in unit)
        return Population(owners, np.bincount(strata), what if unit else "records")

    def _strata(self, unit: list[str], rows: Array, ids: Array, count: int) -> Array:
        """The cells that the chain compares, divided by other factors unless that leaves a unit alone."""
        factors, keys, last = self.engine.protocol.design.names, self.records.keys, self.endpoints[self.name]
        final = [name for name in (*last.by, *last.splits.values()) if name in keys]
        grouping = [name for item in self.endpoints.values() for name in (*item.by, *item.splits.values())]
        compared = [name for name in factors if name in grouping]
        strata, examples = np.zeros(count, np.intp), members(ids, count)
        for name in dict.fromkeys([*compared, *final, *factors]):
            values = keys[name].fixed[rows]
            names_the_unit = name in unit and set(unit) <= {*factors, name} and name not in final
            if not names_the_unit and constant_within(values, ids, count):
                finer = group_ids([strata, values[examples]], count)[0]
                if name in compared or (np.bincount(finer) == 1).sum() == (np.bincount(strata) == 1).sum():
                    strata = finer
        return strata
