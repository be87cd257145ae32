"""Turns a table into a method's sample: `where`, `by`, `unit`, and the rules for missing values."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from audit.expressions import operators
from audit.expressions.evaluation import Scope
from audit.judge.units import arranged_by_unit, inherited_units, reduced_to_units, refusals
from audit.methods.contract import Input, Method
from audit.methods.samples import Items, Sample
from audit.tables.arrays import Array, group_sums, quiet
from audit.tables.columns import (
    Column,
    Faults,
    Table,
    any_fault,
    group_ids,
    matches,
    members,
    merged,
    numeric,
    stacked,
)


class Rows(NamedTuple):
    """The rows that pass `where` and `exclude` in some data set, and what the endpoint reads on them."""

    places: Array  # in the source
    chosen: Array | slice  # the same, as a slice if that saves a copy
    possible: Array  # (batch or 1, rows): whether each may belong to each data set
    inputs: dict[str, Column]
    by: dict[str, Column]
    splits: dict[str, Column]
    unit: dict[str, Column]
    needed: dict[str, Column]  # all that must not be missing, by how a message names it


class _Losses(NamedTuple):
    """Each mask is (batch or 1, rows)."""

    present: Array
    faults: Faults
    dropped: int


@quiet
def draw_sample(
    endpoint: Method, table: Table, planned: Sequence[Table], points: Sequence[Table], scope: Scope, drop: bool
) -> Sample:
    """`planned` has the keys of groups that keep their rows even when empty, and `points` those of a curve's points."""
    rows = read_rows(endpoint, table, scope)
    losses = _losses(rows, drop)
    groups, group, faults = _grouped(rows, losses.faults, planned)
    items, shared = _items(endpoint, table, rows, losses.present)
    if not (usable := losses.present.any(axis=0)).all():
        items, group = items.take(np.flatnonzero(usable)), group[usable]
    unreduced, used, group_of_row = items, items.rows, group
    items, group, several, item_of_row = arranged_by_unit(endpoint, items, group, groups.size, shared)
    if items.weights is not None and (items.weights == 1).all():
        items = items._replace(weights=None)
    if shared:
        faults |= refusals(endpoint, items.units, group, groups.size)
    groups = replace(groups, dropped=losses.dropped, units=inherited_units(items.units, group, groups.size))
    if table.units is not None and table.trials is not None and not endpoint.unit:
        pairs, trials = (inherited_units(of[used], group_of_row, groups.size) for of in (table.units, table.trials))
        groups = replace(groups, units=pairs, trials=trials)
    return Sample(
        source=table,
        groups=groups,
        bounds=np.searchsorted(group, np.arange(groups.size + 1)),
        items=items,
        several=several,
        faults=faults,
        used=used,
        item_of_row=item_of_row,
        drop=drop,
        levels={name: column.labels for name, column in (rows.splits | rows.inputs).items() if column.labels},
        unreduced=unreduced if several.any() and endpoint.reduction == "mean" else None,
        side_of_row=_side_of_row(endpoint, table),
        points=_points(endpoint.axis, rows, points) if endpoint.axis else None,
    )


@quiet
def over_pairs(sample: Sample) -> Sample:
    """A sample of trials, with the mean of those that share a seed as one item."""
    items, size = sample.items, sample.groups.size
    assert sample.source.units is not None
    weights = np.ones((1, len(items.rows))) if items.weights is None else items.weights
    items = items._replace(units=sample.source.units[items.rows], weights=weights)
    items, group, several, pair = reduced_to_units("mean", items, sample.group_of_item, size)
    bounds, item_of_row = np.searchsorted(group, np.arange(size + 1)), pair[sample.item_of_row]
    return replace(
        sample, items=items, bounds=bounds, several=several | sample.several, item_of_row=item_of_row, of_pairs=True
    )


def read_rows(endpoint: Method, table: Table, scope: Scope) -> Rows:
    keep, columns = kept_rows(endpoint, table, scope), table.columns
    possible = keep.data != 0 if table.weight is None else (keep.data != 0) & (table.weight > 0)
    places = np.flatnonzero(possible.any(axis=0))
    chosen = slice(None) if len(places) == table.size else places

    def taken(names: Iterable[str]) -> dict[str, Column]:
        return {name: columns[name].take(chosen) for name in names}

    inputs = {name: _input(endpoint, item, table, scope).take(chosen) for name, item in endpoint.inputs.items()}
    by, splits = taken(endpoint.keys_over(list(table.keys))), taken(endpoint.splits.values())
    unit = taken(name for name in endpoint.unit if name in columns)
    named = taken([*endpoint.whole_columns(table), *endpoint.cluster]) | by | splits | unit
    needed = {f"`{endpoint.inputs[name].source}`": column for name, column in inputs.items()}
    needed |= {f"`{name}`": column for name, column in named.items()}
    needed["the answer to `where` or `exclude`"] = keep.take(chosen)
    return Rows(places, chosen, possible[:, chosen], inputs, by, splits, unit, needed)


def kept_rows(endpoint: Method, table: Table, scope: Scope) -> Column:
    conditions = [table.included or Column(np.ones((1, table.size)))]
    if endpoint.where:
        conditions.append(scope.rows(endpoint.where, table))
    if endpoint.compared:
        conditions.append(operators.logical("or", _on_each_side(endpoint, table)))
    return operators.logical("and", conditions) if len(conditions) > 1 else conditions[0]


def _on_each_side(endpoint: Method, table: Table) -> list[Column]:
    name, levels = endpoint.compared or ("", ())
    return [operators.has_level(table.columns[name], level) for level in levels]


def _side_of_row(endpoint: Method, table: Table) -> Array | None:
    sides = [side.fixed == 1 for side in _on_each_side(endpoint, table)]
    return np.select(sides, range(len(sides)), -1) if sides else None


def _input(endpoint: Method, item: Input, table: Table, scope: Scope) -> Column:
    column = scope.rows(item.source, table)
    if item.want == "anything":
        return column
    column = numeric(column)
    faults = {f"`{item.source}` is not a finite number": np.isinf(column.data)}
    if column.kind != "truth" and (item.want == "binary" or endpoint.reduction in ("any", "all")):
        faults[f"`{item.source}` is neither 0 nor 1"] = np.abs(column.data * (1 - column.data)) > 0
    return column.spoiled(faults)


def _losses(rows: Rows, drop: bool) -> _Losses:
    """A missing value is dropped or is a fault. The trace of a broken computation is always a fault."""
    needed, possible = rows.needed, rows.possible
    gaps = merged([{what: np.isnan(column.data) & possible for what, column in needed.items()}])
    lost = any_fault(gaps)
    faults = merged({cause: mask & possible for cause, mask in column.faults.items()} for column in needed.values())
    droppable = lost & ~any_fault(faults)
    if drop:
        return _Losses(possible & ~lost, faults, int(droppable[0].sum()))
    cause = "{} is missing in some rows, and there is no `missing: drop`"
    faults = merged([faults, {cause.format(what): mask & droppable for what, mask in gaps.items()}])
    return _Losses(possible & ~lost, faults, 0)


def _keyed(columns: Iterable[Column], size: int) -> Array:
    return reduce(np.logical_and, (~np.isnan(column.fixed) for column in columns), np.ones(size, bool))


def _grouped(rows: Rows, faults: Faults, planned: Sequence[Table]) -> tuple[Table, Array, dict[str, Array]]:
    """The result's keys, each row's group, and the faults of each group."""
    keyed = _keyed(rows.by.values(), len(rows.places))
    groups, group, by_design = _groups(rows.by, keyed, planned)

    def in_groups(mask: Array) -> Array:
        return group_sums(mask[:, keyed], group[keyed], groups.size) > 0

    # A row that lacks its key could belong to any group.
    shared = {cause: in_groups(mask) | mask[:, ~keyed].any(axis=1, keepdims=True) for cause, mask in faults.items()}
    if len(rows.possible) > 1 and not by_design.all():
        exists = by_design | in_groups(rows.possible)
        groups = replace(groups, weight=None if exists.all() else exists.astype(float))
    return groups, group, shared


def _points(axis: str, rows: Rows, planned: Sequence[Table]) -> Table:
    keys = {**rows.by, axis: rows.splits[axis]}
    return _groups(keys, _keyed(keys.values(), len(rows.places)), planned)[0]


def _items(endpoint: Method, table: Table, rows: Rows, present: Array) -> tuple[Items, bool]:
    """The rows with their units, and whether any can share one."""
    weights = present.astype(float) if table.weight is None else present * table.weight[:, rows.chosen]
    if rows.unit:
        units = group_ids((column.fixed for column in rows.unit.values()), len(rows.places))[0]
    else:
        default = table.trials if endpoint.counts_trials and table.trials is not None else table.units
        units = rows.places if default is None or endpoint.unit == ["record"] else default[rows.chosen]
    inputs = {name: column.data for name, column in rows.inputs.items()}
    splits = {name: column.fixed for name, column in rows.splits.items()}
    return Items(inputs, weights, splits, units, rows.places), units is not rows.places


def _groups(by: Mapping[str, Column], keyed: Array, plans: Sequence[Table]) -> tuple[Table, Array, Array]:
    """The result's keys, each row's group, and which groups exist whatever the data."""
    if not by:
        return Table(1, {}), np.zeros(len(keyed), np.intp), np.ones(1, bool)
    chosen = slice(None) if keyed.all() else np.flatnonzero(keyed)
    ids, count = group_ids((column.fixed[chosen] for column in by.values()), int(keyed.sum()))
    examples = np.flatnonzero(keyed)[members(ids, count)]
    keys = {name: Column(column.fixed[None, examples], column.kind, column.labels) for name, column in by.items()}
    by_design = np.zeros(count, bool)
    for planned in plans:
        if not (known := {name: planned.keys[name] for name in by if name in planned.keys}):
            continue
        cells = np.arange(planned.size)
        if len(known) < len(by):
            cells = np.setdiff1d(cells, matches(known, keys, (planned.size, count))[0])
        blank = np.full((1, len(cells)), np.nan)
        keys = {
            name: stacked([key, known[name].take(cells) if name in known else replace(key, data=blank)])
            for name, key in keys.items()
        }
        places, total = group_ids((key.fixed for key in keys.values()), count + len(cells))
        keys = {name: key.take(members(places, total)) for name, key in keys.items()}
        by_design = np.isin(np.arange(total), [*places[:count][by_design], *places[count:]])
        ids, count = places[ids], total
    group = np.zeros(len(keyed), np.intp)
    group[chosen] = ids
    return Table(len(by_design), keys), group, by_design
