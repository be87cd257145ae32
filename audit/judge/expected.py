"""The rows that an endpoint keeps even when they are empty, so that a lost condition cannot go unnoticed."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from audit.expressions.evaluation import Scope
from audit.methods import endpoints as methods
from audit.tables.arrays import Array
from audit.tables.columns import Column, Table, column_of, group_ids, members, unknown_column

if TYPE_CHECKING:
    from audit.judge.engine import Engine

UNKNOWN = "it depends on the data"


def expected_groups(engine: "Engine", endpoint: methods.Method, source: Table, scope: Scope) -> list[Table]:
    """Tables of keys. One that lacks some `by` columns asks only for some row with the others."""
    if isinstance(endpoint, methods.Filed):
        from audit.judge.estimators.filed import filed_table

        return [filed_table(endpoint, source, engine.context)]
    if isinstance(endpoint, methods.Family) or not endpoint.by:
        return []
    # Other columns may name participants or items, and to exclude one of those is to be rid of it.
    conditions = {name for name, declared in engine.protocol.record_columns.items() if isinstance(declared, list)}
    conditions |= {other.along for other in engine.protocol.endpoints.values() if isinstance(other, methods.Crossing)}
    return _expected(engine, endpoint, endpoint.by, source, scope, set(endpoint.by) <= conditions)


def expected_points(engine: "Engine", endpoint: methods.Method, source: Table, scope: Scope) -> list[Table]:
    """The same for the points of a crossing's curves."""
    if not isinstance(endpoint, methods.Crossing):
        return []
    return _expected(engine, endpoint, [*endpoint.by, endpoint.along], source, scope, True)


def _expected(
    engine: "Engine", endpoint: methods.Method, by: Sequence[str], source: Table, scope: Scope, beyond_design: bool
) -> list[Table]:
    protocol, found = engine.protocol, []
    if beyond_design and not endpoint.source and not set(by) <= set(protocol.design.names):
        levels = protocol.record_columns.get(by[0])
        if len(by) == 1 and isinstance(levels, list):
            found.append(_not_ruled_out(engine, endpoint, {by[0]: column_of(levels, levels)}, scope))
        elif source.included is not None:
            rows = np.intersect1d(
                np.flatnonzero((source.included.data == 0).any(axis=0)), _passing(endpoint, source, scope)
            )
            keys = [source.keys[name].take(rows).fixed for name in by]
            rows = rows[members(*group_ids(keys, len(rows)))]
            rows = rows[~np.isnan([source.keys[name].take(rows).fixed for name in by]).any(axis=0)]
            if len(rows):
                found.append(_not_ruled_out(engine, endpoint, {n: _key(source.keys[n].take(rows)) for n in by}, scope))
    if protocol.design.names:
        cells = engine.cells
        known = [name for name in by if name in cells.keys and UNKNOWN not in cells.keys[name].faults]
        if endpoint.source:
            cells = Table(source.size, source.keys, dict.fromkeys(source.results, unknown_column(source.size, UNKNOWN)))
        rows = _passing(endpoint, cells, scope)
        found.append(Table(len(rows), {name: cells.keys[name].take(rows) for name in known if name in cells.keys}))
    return found


def _key(column: Column) -> Column:
    return Column(column.fixed[None], column.kind, column.labels)


def _passing(endpoint: methods.Method, table: Table, scope: Scope) -> Array:
    if not endpoint.where:
        return np.arange(table.size)
    return np.flatnonzero((scope.rows(endpoint.where, table).data != 0).any(axis=0))


def _not_ruled_out(engine: "Engine", endpoint: methods.Method, keys: dict[str, Column], scope: Scope) -> Table:
    """Leaves out the groups that `where` or `exclude` rejects for their keys alone."""
    table = engine.knowing_only(keys, next(iter(keys.values())).data.shape[1])
    rows = _passing(endpoint, table, scope)
    for rule in engine.protocol.exclude.values():
        rows = rows[engine.scope.rows(rule, table).data[0, rows] != 1]
    return Table(len(rows), {name: key.take(rows) for name, key in keys.items()})
