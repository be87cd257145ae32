"""Computes a protocol's endpoints in order, for one data set or for a batch of them."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from audit.caveats import Caveat
from audit.judge.bootstrap import Bootstrap
from audit.judge.borrowing import without_borrowed_errors
from audit.judge.clusters import clustering_columns, widened
from audit.judge.dependence import (
    Lineage,
    copied_trials,
    pooled_pairs,
    with_errors_of_pairs,
    without_repeats,
    without_shared_trials,
)
from audit.judge.estimator import Estimator
from audit.judge.no_spread import as_the_table_shows
from audit.judge.rerunning import rerun_for
from audit.judge.sampling import over_pairs
from audit.judge.shared_values import Step, without_shared_values
from audit.judge.units import what_was_reduced
from audit.methods.samples import Sample
from audit.tables.columns import Table, group_ids

_COPIES = "the trial ignores its seed, so the replicates of a cell are one observation; use `seed`, or the bare value"
_CLUSTERS = "the rows of `{}` share a `{}`; keep it in `by` and name it as the `cluster`, or use a `bootstrap`"


class Engine(Estimator):
    """Adds what one pass cannot know: the trials and clusters that rows share, borrowed errors, and the bootstrap."""

    @cached_property
    def _lineages(self) -> dict[str | None, Lineage]:
        """Of the records, under None, and of the endpoints computed so far."""
        trials = self.records.units if self.records.trials is None else self.records.trials
        return {} if trials is None else {None: Lineage.of_records(trials)}

    @cached_property
    def _clusters(self) -> dict[str | None, dict[str, Lineage]]:
        """The same for each column on which an endpoint, or one that it reads, is clustered."""
        return {}

    @cached_property
    def _copies(self) -> dict[str | None, Lineage]:
        """The same for cells whose trials are copies of each other."""
        return {}

    @cached_property
    def _steps(self) -> dict[str | None, list[Step]]:
        """For each endpoint that another reads, the way to it from the records."""
        return {}

    @cached_property
    def _ignores_seed(self) -> bool:
        return self.protocol.acquirer.acquire.ignores_seed(self.context.trial_code)

    def compute(self, only: Collection[str] | None = None) -> Mapping[str, Table]:
        """Computes all endpoints, or some and those that they use. They then stand in `scope`."""
        for name in self.protocol.endpoints if only is None else self.chain(only):
            if name not in self.tables:
                endpoint = self.protocol.endpoints[name]
                sample = self.sample(endpoint, self.source(endpoint, self.scope), self.scope)
                if endpoint.redrawn_columns:
                    sample = replace(sample, rerun=rerun_for(self, name, self._recomputed))
                self.tables[name] = self._without_shared_trials(name, sample, self._analysed(name, sample))
                if endpoint.bootstrap:
                    self.tables[name] = Bootstrap.intervals(self, name)
                self.tables[name] = self._without_shared_values(name, sample, self.tables[name])
                self.tables[name] = as_the_table_shows(self._without_copies(name, sample, self.tables[name]))
        return self.tables

    def _recomputed(self, records: Table, names: list[str]) -> "Engine":
        other = Engine(self.protocol, records, self.context)
        other.compute(names)
        return other

    def _is_read(self, name: str) -> bool:
        return any(other.source == name for other in self.protocol.endpoints.values())

    def _analysed(self, name: str, sample: Sample) -> Table:
        endpoint = self.protocol.endpoints[name]
        table = without_borrowed_errors(self, name, self.fitted(name, sample, self.scope))
        tested = any(result.inferential for result in endpoint.own_results.values())
        if tested and endpoint.treats_units == "reduce" and (pooled := pooled_pairs(endpoint, sample)).any():
            pairs = self.fitted(name, over_pairs(sample), self.scope)
            table = with_errors_of_pairs(endpoint, table, pairs, pooled)
        notes = what_was_reduced(endpoint, sample)
        if sample.source is self.records and (undecided := {k: n for k, n in self.undecided.items() if n}):
            notes.append(Caveat.of("exclusion-undecided", records=[f"{n:,} by `{k}`" for k, n in undecided.items()]))
        table = self._clustered(name, sample, replace(table, caveats=[*table.caveats, *notes]))
        return self.for_looks(name, table)

    def _clustered(self, name: str, sample: Sample, table: Table) -> Table:
        endpoint, source = self.protocol.endpoints[name], sample.source
        if columns := clustering_columns(self, endpoint, sample):
            table = widened(self, name, sample, table, columns)
        inherited = self._clusters.get(endpoint.source, {})
        for column, lineage in inherited.items():
            if column not in endpoint.cluster and endpoint.unit != [column] and not endpoint.traits.relays:
                table = without_repeats(endpoint, table, sample, lineage, _CLUSTERS.format(endpoint.source, column))
        if self._is_read(name):
            own = {key: Lineage.of_records(group_ids([source.columns[key].fixed], source.size)[0]) for key in columns}
            lineages = (inherited | own).items()
            self._clusters[name] = {key: lineage.through(sample).over_terms(endpoint) for key, lineage in lineages}
        return table

    def _without_shared_values(self, name: str, sample: Sample, table: Table) -> Table:
        endpoint = self.protocol.endpoints[name]
        earlier = [] if sample.source is self.records else self._steps.get(endpoint.source)
        if earlier is None:
            return table
        steps = [*earlier, Step(name, endpoint, sample)]
        if self._is_read(name):
            self._steps[name] = steps
        return without_shared_values(self.protocol, steps, table)

    def _without_copies(self, name: str, sample: Sample, table: Table) -> Table:
        endpoint = self.protocol.endpoints[name]
        if sample.source is self.records and len(sample.used) and self._ignores_seed:
            copies = copied_trials(self.protocol, sample)
        else:
            copies = self._copies.get(endpoint.source)
        if copies is None:
            return table
        self._copies[name] = copies.through(sample).over_terms(endpoint)
        checked = table if endpoint.traits.relays else without_repeats(endpoint, table, sample, copies, _COPIES)
        # Where constant data had left no interval anyway, only the reason is new.
        lost = [np.isnan(checked.results[key].data) & ~np.isnan(own.data) for key, own in table.results.items()]
        noted = [Caveat("seed-ignored")] * any(mask.any() for mask in lost)
        return replace(checked, caveats=[*checked.caveats, *noted])

    def _without_shared_trials(self, name: str, sample: Sample, table: Table) -> Table:
        endpoint, source = self.protocol.endpoints[name], sample.source
        trials = self._lineages.get(endpoint.source) if endpoint.source or source is self.records else None
        # A `unit` that is the record, or that each row of the results lies within, takes the place of the trial.
        replaced = endpoint.unit == ["record"] or (endpoint.unit and table.units is not None)
        if not replaced and self._is_read(name):
            if endpoint.unit and set(endpoint.unit) <= set(source.columns):
                self._lineages[name] = Lineage(sample.group_of_item, sample.items.units).over_terms(endpoint)
            elif trials is not None:
                self._lineages[name] = trials.through(sample).over_terms(endpoint)
        if trials is None or not endpoint.source:
            return table
        return without_shared_trials(endpoint, table, sample, trials)
