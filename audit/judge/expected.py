"""What is known of the records before they are seen, so that a lost condition cannot go unnoticed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from audit.expressions.evaluation import UNKNOWN, Scope
from audit.expressions.syntax import Node
from audit.methods.contract import Method
from audit.methods.planning import Read
from audit.protocol.model import Protocol
from audit.protocol.typecheck import factors_in
from audit.tables.arrays import Array
from audit.tables.columns import Column, Table, column_of, group_ids, members, unknown_column


def factor_columns(protocol: Protocol) -> dict[str, Column]:
    """Each factor's level in each of the design's cells."""
    design = protocol.design
    return {name: column_of([cell[name] for cell in design.cells], levels) for name, levels in design.levels.items()}


class Expectations:
    def __init__(self, protocol: Protocol, read: Read) -> None:
        self.protocol, self._read = protocol, read
        self.scope = Scope(protocol.constants, designed=self.designed)

    @cached_property
    def cells(self) -> Table:
        """The design's cells, with the columns that follow from the factors alone. The others are unknown."""
        return self.knowing_only(factor_columns(self.protocol), len(self.protocol.design.cells))

    def knowing_only(self, known: Mapping[str, Column], size: int) -> Table:
        """Records with these columns and what follows from them."""
        unknown = dict.fromkeys(self.protocol.record_columns, unknown_column(size, UNKNOWN))
        return self.derived(Table(size, {**unknown, **known}), self.scope, known)

    def derived(self, table: Table, scope: Scope, given: Collection[str] = ()) -> Table:
        for name, source in self.protocol.derive.items():
            if name not in given:
                table = replace(table, keys={**table.keys, name: scope.rows(source, table)})
        return table

    def designed(self, node: Node) -> Table:
        """A factor, or a section's formula, over the levels of the factors that it mentions."""
        path = node.value
        source = self.protocol.formulas[path] if path[1:] else path[0]
        keys = {name: self.cells.keys[name] for name in factors_in(self.protocol, source or "0", node.keys)}
        rows = members(*group_ids((key.fixed for key in keys.values()), self.cells.size))
        table = Table(len(rows), {name: key.take(rows) for name, key in keys.items()})
        if source is None:
            return replace(table, results={"value": unknown_column(table.size, f"`{'.'.join(path)}` is unknown")})
        return replace(table, results={"value": Scope(self.protocol.constants).rows(source, table)})

    def groups(self, endpoint: Method, source: Table, scope: Scope) -> list[Table]:
        """Keys of rows that stay even when empty. A table without some `by` columns asks for any such row."""
        if (own := endpoint.expected_rows(source, self._read)) is not None:
            return own
        if not endpoint.by:
            return []
        # Other columns may name participants or items, and to exclude one of those is to be rid of it.
        conditions = {name for name, declared in self.protocol.record_columns.items() if isinstance(declared, list)}
        conditions |= {other.axis for other in self.protocol.endpoints.values() if other.axis}
        return self._expected(endpoint, endpoint.by, source, scope, set(endpoint.by) <= conditions)

    def points(self, endpoint: Method, source: Table, scope: Scope) -> list[Table]:
        """The same for the points of its curves."""
        return self._expected(endpoint, [*endpoint.by, endpoint.axis], source, scope, True) if endpoint.axis else []

    def _expected(
        self, endpoint: Method, by: Sequence[str], source: Table, scope: Scope, beyond_design: bool
    ) -> list[Table]:
        protocol, found = self.protocol, []
        if beyond_design and not endpoint.source and not set(by) <= set(protocol.design.names):
            levels = protocol.record_columns.get(by[0])
            if len(by) == 1 and isinstance(levels, list):
                found.append(self._not_ruled_out(endpoint, {by[0]: column_of(levels, levels)}, scope))
            elif source.included is not None:
                rows = np.intersect1d(
                    np.flatnonzero((source.included.data == 0).any(axis=0)), _passing(endpoint, source, scope)
                )
                keys = [source.keys[name].take(rows).fixed for name in by]
                rows = rows[members(*group_ids(keys, len(rows)))]
                rows = rows[~np.isnan([source.keys[name].take(rows).fixed for name in by]).any(axis=0)]
                if len(rows):
                    found.append(self._not_ruled_out(endpoint, {n: _key(source.keys[n].take(rows)) for n in by}, scope))
        if protocol.design.names:
            cells = self.cells
            known = [name for name in by if name in cells.keys and UNKNOWN not in cells.keys[name].faults]
            if endpoint.source:
                cells = Table(
                    source.size, source.keys, dict.fromkeys(source.results, unknown_column(source.size, UNKNOWN))
                )
            rows = _passing(endpoint, cells, scope)
            found.append(Table(len(rows), {name: cells.keys[name].take(rows) for name in known if name in cells.keys}))
        return found

    def _not_ruled_out(self, endpoint: Method, keys: dict[str, Column], scope: Scope) -> Table:
        """Leaves out the groups that `where` or `exclude` rejects for their keys alone."""
        table = self.knowing_only(keys, next(iter(keys.values())).data.shape[1])
        rows = _passing(endpoint, table, scope)
        for rule in self.protocol.exclude.values():
            rows = rows[self.scope.rows(rule, table).data[0, rows] != 1]
        return Table(len(rows), {name: key.take(rows) for name, key in keys.items()})


def _key(column: Column) -> Column:
    return Column(column.fixed[None], column.kind, column.labels)


def _passing(endpoint: Method, table: Table, scope: Scope) -> Array:
    if not endpoint.where:
        return np.arange(table.size)
    return np.flatnonzero((scope.rows(endpoint.where, table).data != 0).any(axis=0))
