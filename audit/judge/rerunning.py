"""Computes an endpoint's source again on altered records, for a method that shuffles labels or imputes."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from audit.expressions.evaluation import Scope
from audit.judge.estimator import Estimator
from audit.methods.samples import Rerun
from audit.tables.arrays import Array
from audit.tables.columns import Column, Table, VariesError, group_ids

MOST_AT_ONCE = 1 << 18  # records in one batch

Recompute = Callable[[Table, list[str]], Estimator]  # computes these endpoints from other records


def rerun_for(engine: Estimator, name: str, recompute: Recompute) -> Rerun:
    """Raises VariesError for a batch, whose data sets must each be altered by themselves."""
    records, endpoints = engine.records, engine.protocol.endpoints
    if records.batch > 1:
        raise VariesError
    included = np.ones(records.size, bool) if records.included is None else records.included.fixed == 1
    included = included if records.weight is None else included & (records.weight[0] > 0)
    analysis = endpoints[endpoints[name].source or name]
    options = analysis.confidence, analysis.side
    return Rerun(records, included, _nesting(engine, name), options, partial(_sources, engine, name, recompute))


def _nesting(engine: Estimator, name: str) -> list[Array]:
    """The clusters and units of the endpoints behind this one, from the largest."""
    records = engine.records
    found = []
    for endpoint in (engine.protocol.endpoints[each] for each in engine.chain([name])):
        if not (endpoint.source or endpoint.gathered):
            unit = engine.with_trial_spelt_out(endpoint, records).unit or engine.trial_columns()
            for columns in [*([each] for each in endpoint.cluster), unit]:
                keys = [records.keys[each].fixed for each in columns if each in records.keys]
                found.append(group_ids(keys or [np.arange(records.size)], records.size))
    return [ids for ids, _ in sorted(found, key=lambda each: each[1])]


def _sources(
    engine: Estimator, name: str, recompute: Recompute, columns: Mapping[str, Column]
) -> Iterator[tuple[Table, Scope]]:
    protocol, records = engine.protocol, engine.records
    recorded = {key: column for key, column in records.keys.items() if key not in protocol.derive}

    def computed(start: int, count: int) -> tuple[Table, Scope]:
        own = {key: replace(column, data=column.data[start : start + count]) for key, column in columns.items()}
        other = recompute(replace(records, keys=recorded | own), engine.uses(name))
        source = other.source(protocol.endpoints[name], other.scope)
        ones = np.ones((len(next(iter(own.values())).data), source.size))
        return replace(source, weight=ones if source.weight is None else ones * source.weight), other.scope

    total, step, start = len(next(iter(columns.values())).data), max(1, MOST_AT_ONCE // max(records.size, 1)), 0
    while start < total:
        try:
            found = computed(start, step)
        except VariesError:
            if step == 1:
                raise
            step = 1
            continue
        yield found
        start += step
