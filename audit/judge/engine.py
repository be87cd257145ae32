"""Computes a protocol's endpoints in order, for one data set or for a batch of them."""

from collections.abc import Collection, Mapping
from functools import cached_property

from audit.judge.bootstrap import Bootstrap
from audit.judge.clusters import clustering_columns, widened
from audit.judge.dependence import Lineage, pooled_pairs, with_errors_of_pairs, without_shared_trials
from audit.judge.estimator import Estimator
from audit.judge.sampling import over_pairs
from audit.tables.columns import Table


class Engine(Estimator):
    """Adds what one pass cannot know: the trials that rows share, and the bootstrap."""

    @cached_property
    def _lineages(self) -> dict[str | None, Lineage]:
        """Of the records, under None, and of the endpoints computed so far."""
        trials = self.records.units if self.records.trials is None else self.records.trials
        return {} if trials is None else {None: Lineage.of_records(trials)}

    def compute(self, only: Collection[str] | None = None) -> Mapping[str, Table]:
        """Computes all endpoints, or some and those that they use. They then stand in `scope`."""
        for name in self.protocol.endpoints if only is None else self.chain(only):
            if name not in self.tables:
                self.tables[name] = self._analysed(name)
                if self.protocol.endpoints[name].bootstrap:
                    self.tables[name] = Bootstrap.intervals(self, name)
        return self.tables

    def _analysed(self, name: str) -> Table:
        endpoint = self.protocol.endpoints[name]
        source = self.source(endpoint, self.scope)
        sample = self.sample(endpoint, source, self.scope)
        table = self.fitted(name, sample, self.scope)
        tested = any(result.inferential for result in endpoint.own_results.values())
        if tested and endpoint.treats_units == "reduce" and (pooled := pooled_pairs(endpoint, sample)).any():
            pairs = self.fitted(name, over_pairs(sample), self.scope)
            table = with_errors_of_pairs(endpoint, table, pairs, pooled)
        if columns := clustering_columns(self, endpoint, sample):
            table = widened(self, name, sample, table, columns)
        table = self.for_looks(name, table)
        trials = self._lineages.get(endpoint.source) if endpoint.source or source is self.records else None
        # A `unit` that is the record, or that each row of the results lies within, takes the place of the trial.
        replaced = endpoint.unit == ["record"] or (endpoint.unit and table.units is not None)
        if not replaced and any(other.source == name for other in self.protocol.endpoints.values()):
            if endpoint.unit and set(endpoint.unit) <= set(source.columns):
                self._lineages[name] = Lineage(sample.group_of_item, sample.items.units)
            elif trials is not None:
                self._lineages[name] = trials.through(sample)
        if trials is None or not endpoint.source:
            return table
        return without_shared_trials(endpoint, table, sample, trials)
