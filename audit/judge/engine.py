"""Computes a protocol's endpoints, for one data set or for a batch of them."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property
from importlib import import_module

import numpy as np

from audit.expressions import operators
from audit.expressions.evaluation import Scope
from audit.expressions.syntax import Node, names_in
from audit.judge.bootstrap import Bootstrap
from audit.judge.context import Context
from audit.judge.dependence import Lineage, pooled_pairs, with_errors_of_pairs, without_shared_trials
from audit.judge.expected import UNKNOWN, expected_groups, expected_points
from audit.judge.samples import NO_SPREAD, Results, Sample, Setting
from audit.judge.sampling import draw_sample, over_pairs
from audit.methods import endpoints as methods
from audit.protocol.model import Protocol
from audit.protocol.typecheck import factors_in
from audit.stopping.adjustment import Adjustment
from audit.tables.arrays import Array, quiet
from audit.tables.columns import Column, Table, column_of, group_ids, members, unknown_column


class Engine:
    """`records` may hold a batch: columns of shape (batch, n), and weights of 0 for records that a data set lacks.

    Raises:
        VariesError: A column that groups rows differs within the batch. Judge those data sets one by one.
    """

    def __init__(
        self, protocol: Protocol, records: Table, context: Context | None = None, adjust: Adjustment | None = None
    ) -> None:
        self.protocol, self.context, self.adjust = protocol, context or Context(), adjust
        self.tables: dict[str, Table] = {}
        self.scope = Scope(protocol.constants, self.tables, designed=self._designed)
        records = self._derived(records)
        rules = {name: self.scope.rows(rule, records) for name, rule in protocol.exclude.items()}
        self.excluded = {name: int((rule.data[0] == 1).sum()) for name, rule in rules.items()}
        included = operators.negate(operators.logical("or", list(rules.values()))) if rules else None
        self.records = replace(records, included=included)
        self._lineages: dict[str | None, Lineage] = {}
        if self.trial_columns():
            units = self._numbered(self.trial_columns())
            trials = self._numbered(self.trial_columns(joining_pairs=False)) if protocol.design.paired else None
            self.records = replace(self.records, units=units, trials=trials)
            self._lineages[None] = Lineage.of_records(units if trials is None else trials)

    def _numbered(self, columns: list[str]) -> Array:
        size = self.records.size
        return group_ids([self.records.keys[name].fixed for name in columns] or [np.arange(size)], size)[0]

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
        table = self.estimate(name, sample, self.scope)
        tested = any(map(methods.is_inferential, endpoint.own_results))
        if tested and isinstance(endpoint, methods.Reducing) and (pooled := pooled_pairs(endpoint, sample)).any():
            pairs = self.estimate(name, over_pairs(endpoint, sample), self.scope)
            table = with_errors_of_pairs(endpoint, table, pairs, pooled)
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
        return ["replicate", *(name for name in design.names if name not in paired)]

    def source(self, endpoint: methods.Method, scope: Scope) -> Table:
        if isinstance(endpoint, methods.Family) and endpoint.tests:
            tests = [operators.numeric(scope.series(test).column) for test in endpoint.tests.values()]
            data = np.concatenate(np.broadcast_arrays(*(test.data for test in tests)), axis=1)
            p = Column(data)
            for index, test in enumerate(tests):
                p = p.spoiled({cause: mask & (np.arange(len(tests)) == index) for cause, mask in test.faults.items()})
            return Table(len(tests), {"test": column_of(list(endpoint.tests))}, {"p": p})
        return scope.endpoints[endpoint.source] if endpoint.source else self.records

    def sample(self, endpoint: methods.Method, source: Table, scope: Scope) -> Sample:
        if endpoint.unit == ["trial"] and "trial" not in source.columns:
            endpoint = endpoint.model_copy(update={"unit": self.trial_columns(joining_pairs=False) or ["record"]})
        drop = (endpoint.missing or self.protocol.missing) == "drop"
        groups, points = (expected(self, endpoint, source, scope) for expected in (expected_groups, expected_points))
        return draw_sample(endpoint, source, groups, points, scope, drop)

    @quiet
    def estimate(self, name: str, sample: Sample, scope: Scope, estimate_only: bool = False) -> Table:
        endpoint, adjust = self.protocol.endpoints[name], self.adjust
        setting = Setting(
            name,
            self.protocol.root_seed,
            scope,
            self.context,
            self.confidence(name),
            endpoint.side,
            estimate_only,
            adjust.sequence(name) if adjust else None,
        )
        notes = [note] if adjust and (note := adjust.note(name)) else []
        sample = replace(sample, faults=dict(sample.faults), notes=notes, dropped=[])
        found = import_module(f"audit.judge.estimators.{endpoint.method}").compute(endpoint, sample, setting)
        results = _completed(endpoint, found, sample)
        sample.notes.extend(_no_spread(endpoint, found))
        if adjust and not isinstance(endpoint, methods.Family | methods.Select):
            for result, column in results.items():
                if result.rpartition(".")[2] in ("p", "margin_p") and column.labels is None:
                    side = "greater" if result == "margin_p" else endpoint.side
                    results[result] = replace(column, data=adjust.p(name, column.data, side))
        dropped = sample.groups.dropped + sum(sample.dropped)
        return replace(sample.groups, results=results, dropped=dropped, notes=list(dict.fromkeys(sample.notes)))

    def confidence(self, name: str) -> float:
        endpoint = self.protocol.endpoints[name]
        return self.adjust.confidence(name, endpoint.confidence, endpoint.side) if self.adjust else endpoint.confidence

    @cached_property
    def cells(self) -> Table:
        """The design's cells, with the columns that follow from the factors alone. The others are unknown."""
        design = self.protocol.design
        factors = {name: column_of([c[name] for c in design.cells], levels) for name, levels in design.levels.items()}
        return self.knowing_only(factors, len(design.cells))

    def knowing_only(self, known: Mapping[str, Column], size: int) -> Table:
        """Records with these columns and what follows from them."""
        unknown = dict.fromkeys(self.protocol.record_columns, unknown_column(size, UNKNOWN))
        return self._derived(Table(size, {**unknown, **known}), known)

    def _derived(self, table: Table, given: Collection[str] = ()) -> Table:
        for name, source in self.protocol.derive.items():
            if name not in given:
                table = replace(table, keys={**table.keys, name: self.scope.rows(source, table)})
        return table

    def _designed(self, node: Node) -> Table:
        """A factor, or a section's formula, over the levels of the factors that it mentions."""
        path = node.value
        source = self.protocol.formulas[path] if path[1:] else path[0]
        keys = {name: self.cells.keys[name] for name in factors_in(self.protocol, source or "0", node.keys)}
        rows = members(*group_ids((key.fixed for key in keys.values()), self.cells.size))
        table = Table(len(rows), {name: key.take(rows) for name, key in keys.items()})
        if source is None:
            return replace(table, results={"value": unknown_column(table.size, f"`{'.'.join(path)}` is unknown")})
        return replace(table, results={"value": Scope(self.protocol.constants).rows(source, table)})


def _no_spread(endpoint: methods.Method, found: Results) -> list[str]:
    """The note, if constant data leave an interval undefined."""
    prefix = "intercept." if isinstance(endpoint, methods.Regression) else ""
    se, low, n = (found.get(name) for name in (f"{prefix}se", f"{prefix}low", "n"))
    if not (isinstance(se, np.ndarray) and isinstance(low, np.ndarray) and isinstance(n, np.ndarray)):
        return []
    counts = np.unique(n[(se == 0) & np.isnan(low)])
    if not len(counts):
        return []
    every = f"All {counts[0]:.0f}" if len(counts) == 1 else "All"
    what = "The fit leaves no error" if prefix else f"{every} values are the same"
    if isinstance(endpoint, methods.Difference) and endpoint.between:
        paired = endpoint.test in methods.PAIRED_TESTS
        what = f"{every} differences are the same" if paired else "The values on each side are the same"
    return [("In some groups " + what[0].lower() + what[1:] if endpoint.by else what) + NO_SPREAD]


def _completed(endpoint: methods.Method, found: Results, sample: Sample) -> dict[str, Column]:
    """Every declared result, unknown wherever the sample has a fault. The count of usable units is always known."""
    blank = np.full((1, sample.groups.size), np.nan)
    results = {}
    for name in found if isinstance(endpoint, methods.Select) else endpoint.result_names:
        column = found.get(name, blank)
        if name == "n" and not isinstance(column, Column):
            results[name] = Column(np.nan_to_num(column), "integer")
        else:
            results[name] = (column if isinstance(column, Column) else Column(column)).spoiled(sample.faults)
    return results
