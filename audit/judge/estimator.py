"""One pass of one endpoint: from its source to a sample, and from the sample to results."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from audit.expressions.evaluation import Scope
from audit.expressions.results import hidden
from audit.expressions.syntax import names_in
from audit.judge.context import Context
from audit.judge.exclusion import Exclusion, present_in
from audit.judge.expected import Expectations
from audit.judge.no_spread import no_spread
from audit.judge.residue import without_residue
from audit.judge.sampling import draw_sample
from audit.judge.term_rows import with_term_rows
from audit.methods.contract import Method
from audit.methods.samples import Results, Sample, Setting
from audit.protocol.model import Protocol
from audit.stopping.adjustment import Adjustment
from audit.tables.arrays import Array, quiet
from audit.tables.columns import Column, Table, column_of, group_ids, numeric


class Estimator:
    """`records` may hold a batch: columns of shape (batch, n), and weights of 0 for records that a data set lacks.

    Raises:
        VariesError: A column that groups rows differs within the batch. Judge those data sets one by one.
    """

    def __init__(
        self, protocol: Protocol, records: Table, context: Context | None = None, adjust: Adjustment | None = None
    ) -> None:
        self.protocol, self.context, self.adjust = protocol, context or Context(), adjust
        self.tables: dict[str, Table] = {}
        self.expected = Expectations(protocol, self.context.read)
        self.scope = replace(self.expected.scope, endpoints=self.tables)
        records = self.expected.derived(records, replace(self.expected.scope, present=present_in(records)))
        self.exclusion = Exclusion(protocol.exclude, records, self.scope)
        self.excluded, self.undecided = self.exclusion.counts, self.exclusion.undecided
        self.records = replace(records, included=self.exclusion.included)
        if self.trial_columns():
            units = self._numbered(self.trial_columns())
            trials = self._numbered(self.trial_columns(joining_pairs=False)) if protocol.design.paired else None
            self.records = replace(self.records, units=units, trials=trials)

    def _numbered(self, columns: list[str]) -> Array:
        size = self.records.size
        return group_ids([self.records.keys[name].fixed for name in columns] or [np.arange(size)], size)[0]

    def uses(self, name: str) -> list[str]:
        """The earlier endpoints that one reads from or names."""
        endpoint, names = self.protocol.endpoints[name], list(self.protocol.endpoints)
        source = self.tables.get(endpoint.source or "", self.records if endpoint.source is None else None)
        named = {endpoint.source}
        for expression in endpoint.expressions:
            named |= set(names_in(expression, hidden=source.columns if source else ()))
        return [other for other in names[: names.index(name)] if other in named]

    def chain(self, last: Collection[str]) -> list[str]:
        needed = set(last)
        for name in reversed(self.protocol.endpoints):
            if name in needed:
                needed.update(self.uses(name))
        return [name for name in self.protocol.endpoints if name in needed]

    def trial_columns(self, joining_pairs: bool = True) -> list[str]:
        """The columns that name a trial, or none if each record is one. Paired trials share their randomness."""
        design = self.protocol.design
        paired = design.paired if joining_pairs else []
        if self.protocol.imported and not (paired and "replicate" in self.protocol.record_columns):
            return []
        return ["replicate", *(name for name in design.crossed if name not in paired)]

    def source(self, endpoint: Method, scope: Scope) -> Table:
        if endpoint.gathered:
            tests = [numeric(scope.series(test).column) for test in endpoint.gathered.values()]
            data = np.concatenate(np.broadcast_arrays(*(test.data for test in tests)), axis=1)
            p = Column(data)
            for index, test in enumerate(tests):
                p = p.spoiled({cause: mask & (np.arange(len(tests)) == index) for cause, mask in test.faults.items()})
            return Table(len(tests), {"test": column_of(list(endpoint.gathered))}, {"p": p})
        if not endpoint.source:
            return self.records
        source = scope.endpoints[endpoint.source]
        if gone := hidden(source.declared, {*self.protocol.constants, *self.protocol.endpoints}):
            results = {name: column for name, column in source.results.items() if name not in gone}
            return replace(source, results=results, declared={name: source.declared[name] for name in results})
        return source

    def with_trial_spelt_out(self, endpoint: Method, source: Table) -> Method:
        if endpoint.unit == ["trial"] and "trial" not in source.columns:
            return endpoint.model_copy(update={"unit": self.trial_columns(joining_pairs=False) or ["record"]})
        return endpoint

    def sample(self, endpoint: Method, source: Table, scope: Scope) -> Sample:
        endpoint = self.with_trial_spelt_out(endpoint, source)
        drop = self.protocol.drops(endpoint)
        groups, points = self.expected.groups(endpoint, source, scope), self.expected.points(endpoint, source, scope)
        return draw_sample(endpoint, source, groups, points, scope, drop)

    def estimate(self, name: str, sample: Sample, scope: Scope, estimate_only: bool = False) -> Table:
        return self.for_looks(name, self.fitted(name, sample, scope, estimate_only))

    @quiet
    def fitted(self, name: str, sample: Sample, scope: Scope, estimate_only: bool = False) -> Table:
        """Its p-values do not yet allow for the looks."""
        endpoint, adjust = self.protocol.endpoints[name], self.adjust
        setting = Setting(
            name,
            self.protocol.root_seed,
            scope,
            self.context.call,
            self.context.read,
            self.confidence(name),
            endpoint.side,
            estimate_only,
            adjust.sequence(name) if adjust else None,
            bool(adjust and adjust.interim),
        )
        caveats = [caveat] if adjust and (caveat := adjust.caveat(name)) else []
        sample = replace(sample, faults=dict(sample.faults), caveats=caveats, dropped=[])
        found = endpoint.fit_groups(sample, setting)
        sample = with_term_rows(sample, endpoint.term_rows) if endpoint.term_rows else sample
        declared = endpoint.results_over(sample.source.declared)
        results = _completed(endpoint, found, sample)
        if not (estimate_only or endpoint.traits.relays or endpoint.traits.runs_study_code):
            results = without_residue(results, declared, sample)
        caveats = list(dict.fromkeys([*sample.caveats, *no_spread(endpoint, found)]))
        dropped = sample.groups.dropped + sum(sample.dropped)
        return replace(sample.groups, results=results, declared=declared, dropped=dropped, caveats=caveats)

    @quiet
    def for_looks(self, name: str, table: Table) -> Table:
        endpoint, results = self.protocol.endpoints[name], dict(table.results)
        if not self.adjust or endpoint.traits.relays:
            return table
        for result, column in table.results.items():
            if table.declared[result].role == "p" and column.labels is None:
                side = "greater" if table.declared[result].one_sided else endpoint.side
                results[result] = replace(column, data=self.adjust.p(name, column.data, side))
        return replace(table, results=results)

    def confidence(self, name: str) -> float:
        endpoint = self.protocol.endpoints[name]
        return self.adjust.confidence(name, endpoint.confidence, endpoint.side) if self.adjust else endpoint.confidence


def _completed(endpoint: Method, found: Results, sample: Sample) -> dict[str, Column]:
    """Every declared result, unknown wherever the sample has a fault. The count of usable units is always known."""
    blank = np.full((1, sample.groups.size), np.nan)
    declared, results = endpoint.all_results, {}
    # A method that declares none passes on those of its source.
    for name in declared or found:
        column = found.get(name, blank)
        if isinstance(column, Column):
            results[name] = column.spoiled(sample.faults)
        elif declared[name].role == "count":
            results[name] = Column(np.nan_to_num(column), "integer")
        elif declared[name].role == "text":
            results[name] = Column(column, "text", declared[name].labels).spoiled(sample.faults)
        else:
            results[name] = Column(column).spoiled(sample.faults)
    return results
