"""Widens a method's errors for `cluster`, and for a `unit` of crossed columns. Estimates stay as they are.

Each column gives a width for every error, interval and test. Crossed columns add their squared widths, less the part
that each has counted (Cameron, Gelbach and Miller, 2011). No result comes out narrower than the method's own.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from audit.caveats import Caveat
from audit.expressions.results import beside
from audit.expressions.syntax import names_in
from audit.judge.estimator import Estimator
from audit.judge.jackknife import can_jackknife, jackknifed
from audit.lazy import special
from audit.methods.contract import Method
from audit.methods.samples import Sample
from audit.tables.arrays import Array, quiet
from audit.tables.columns import Column, Table, any_fault, constant_within, group_ids, merged, numeric

FEWEST_SAMPLED = 5  # a factor or a declared list with fewer levels holds conditions, and is no sample
_LEAST_P = 1e-300


def _nested(sample: Sample, inner: Sequence[str], outer: str) -> bool:
    """Whether rows that agree on the `inner` columns also agree on the `outer` one."""
    columns, rows = sample.source.columns, sample.used
    return constant_within(columns[outer].fixed[rows], *group_ids((columns[n].fixed[rows] for n in inner), len(rows)))


def _crossed_units(engine: Estimator, endpoint: Method, sample: Sample) -> list[str]:
    """The columns of `unit` that were each sampled. Those that the endpoint compares only tell units apart."""
    predictors = (name for item in endpoint.inputs.values() if not item.outcome for name in names_in(item.source))
    labels = {*endpoint.by, *endpoint.splits.values(), *predictors}
    sampled = [name for name in endpoint.unit if name not in labels]
    names_trials = "replicate" in sampled and set(sampled) <= set(engine.trial_columns(joining_pairs=False))
    if len(sampled) < 2 or names_trials:
        return []
    if any(all(_nested(sample, [name], other) for other in sampled) for name in sampled):
        return []  # one column alone tells the units apart
    declared = engine.protocol.record_columns.items()
    conditions = {name for name, levels in declared if isinstance(levels, list) and len(levels) < FEWEST_SAMPLED}
    return [name for name in sampled if name not in conditions]


def clustering_columns(engine: Estimator, endpoint: Method, sample: Sample) -> list[str]:
    """Those that errors must allow for. One that lies within another adds nothing."""
    if endpoint.traits.relays or endpoint.traits.runs_study_code:
        return []
    found = list(dict.fromkeys([*endpoint.cluster, *_crossed_units(engine, endpoint, sample)]))
    for name in list(found):
        if any(_nested(sample, [name], other) for other in found if other != name):
            found.remove(name)
    return [] if endpoint.traits.allows_for.issuperset(found) else found


def widened(engine: Estimator, name: str, sample: Sample, own: Table, columns: Sequence[str]) -> Table:
    endpoint = engine.protocol.endpoints[name]
    tested = [result for result, declared in endpoint.own_results.items() if declared.inferential]
    counts = {column: len(np.unique(sample.source.columns[column].fixed[sample.used])) for column in columns}
    caveat = Caveat.of("clusters", clusters=[f"{count:,} of `{column}`" for column, count in counts.items()])
    own = replace(own, caveats=[*own.caveats, *[caveat] * bool(tested or endpoint.bootstrap)])
    if not (tested and len(sample.used)):
        return own

    def refitted(unit: Sequence[str]) -> Table:
        needed = [column for column in (*endpoint.unit, *columns) if column in sample.source.columns]
        other = endpoint.model_copy(update={"unit": list(unit), "cluster": needed})
        return engine.fitted(name, engine.sample(other, sample.source, engine.scope), engine.scope)

    def over(column: str) -> Table:
        generic = [result for result in tested if endpoint.treats_units != "cluster" and can_jackknife(own, result)]
        table = own if generic == tested else refitted([column])
        if not generic:
            return table
        table = replace(table, results={**table.results, **jackknifed(engine, name, sample, own, column, generic)})
        if endpoint.traits.is_quantile or (endpoint.traits.averages and endpoint.traits.bounds_constant_data):
            # A few events say little of how they gather in clusters, which a rate over whole clusters allows for.
            # Nor is leaving out one cluster a sure guide to a quantile's error.
            whole = refitted([column])
            ends = crossed(endpoint, table, [whole], whole, ["low", "high"])
            table = replace(table, results={**table.results, **ends})
        return table

    ways, shared = [over(column) for column in columns], own
    units = sample.items.units[sample.item_of_row]
    if not all(
        constant_within(sample.source.columns[column].fixed[sample.used], *group_ids([units], len(units)))
        for column in columns
    ):
        # The units cut across the clusters, so they are one more way in which rows depend on each other.
        unit = [column for column in endpoint.unit if column in sample.source.columns] or engine.trial_columns()
        ways = [*ways, own]
        shared = refitted([column for column in (*unit, *columns) if column in sample.source.columns])
    results = crossed(endpoint, own, ways, shared, tested)
    for degrees in {beside(result, "df") for result in tested} & set(own.results):
        fewest = reduce(np.fmin, (way.results[degrees].data for way in ways), own.results[degrees].data)
        results[degrees] = replace(own.results[degrees], data=fewest)
    return replace(own, results={**own.results, **results})


def _tails(endpoint: Method, table: Table, result: str) -> int:
    return 2 if endpoint.side == "both" and not table.declared[result].one_sided else 1


def _width(endpoint: Method, table: Table, result: str) -> Array:
    """A result on a scale that grows in step with the standard error."""
    role, data = table.declared[result].role, numeric(table.results[result]).data
    if role in ("low", "high"):
        return np.asarray(np.abs(data - table.results[beside(result, "value")].data))
    if role == "p":
        data = np.maximum(-special.ndtri(np.maximum(data, _LEAST_P) / _tails(endpoint, table, result)), 0)
    return np.asarray(data if role == "error" else 1 / np.abs(data))


@quiet
def crossed(
    endpoint: Method, own: Table, ways: Sequence[Table], shared: Table, results: Sequence[str]
) -> dict[str, Column]:
    """Results that allow for all the `ways`, each of which has counted the error that `shared` shows."""
    found = {}
    for result in results:
        declared, column = own.declared[result], numeric(own.results[result])
        if declared.role in ("low", "high") and beside(result, "value") not in own.results:
            found[result] = column.spoiled(
                {"an interval without an estimate cannot be widened": ~np.isnan(column.data)}
            )
            continue
        each = np.stack(np.broadcast_arrays(*(_width(endpoint, table, result) for table in (own, *ways))))
        overlap = (len(ways) - 1) * np.nan_to_num(np.square(_width(endpoint, shared, result)), posinf=0)
        width = np.maximum(np.sqrt(np.maximum(np.square(each[1:]).sum(axis=0) - overlap, 0)), each.max(axis=0))
        if declared.role == "p":
            data = np.maximum(_tails(endpoint, own, result) * special.ndtr(-1 / width), column.data)
        elif declared.role in ("low", "high"):
            data = own.results[beside(result, "value")].data + (width if declared.role == "high" else -width)
        else:
            data = width if declared.role == "error" else np.sign(column.data) / width
        faults = merged([column.faults, *(way.results[result].faults for way in ways)])
        too_few = np.isnan(data) & ~np.isnan(column.data) & ~any_fault(faults)
        found[result] = Column(data.clip(*declared.range)).spoiled(
            {**faults, "the clusters are too few, or too alike, to show an error": too_few}
        )
    return found
