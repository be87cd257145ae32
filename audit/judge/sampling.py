"""Turns a table into a method's sample: `where`, `by`, `unit`, and the rules for missing values."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from audit.expressions import operators
from audit.expressions.evaluation import Scope
from audit.methods.samples import Items, Sample
from audit.methods import endpoints as methods
from audit.protocol.typecheck import keys_of
from audit.tables.arrays import Array, group_sums, quiet
from audit.tables.columns import (
    Column,
    Table,
    any_fault,
    constant_within,
    group_ids,
    matches,
    members,
    merged,
    stacked,
)


@quiet
def draw_sample(
    endpoint: methods.Method, table: Table, planned: Sequence[Table], points: Sequence[Table], scope: Scope, drop: bool
) -> Sample:
    """`planned` has the keys of groups that keep their rows even when empty, and `points` those of a curve's points."""
    keep = _kept(endpoint, table, scope)
    possible = keep.data != 0 if table.weight is None else (keep.data != 0) & (table.weight > 0)
    rows = np.flatnonzero(possible.any(axis=0))
    chosen = slice(None) if len(rows) == table.size else rows
    possible, keep, columns = possible[:, chosen], keep.take(chosen), table.columns

    inputs = {name: _input(endpoint, item, table, scope).take(chosen) for name, item in endpoint.inputs.items()}
    by = {name: columns[name].take(chosen) for name in keys_of(endpoint, list(table.keys))}
    splits = {name: columns[name].take(chosen) for name in endpoint.splits.values()}
    unit = {name: columns[name].take(chosen) for name in endpoint.unit if name in columns}
    needed = {f"`{endpoint.inputs[name].source}`": column for name, column in inputs.items()}
    needed |= {f"`{name}`": columns[name].take(chosen) for name in _sent(endpoint, table)}
    needed |= {f"`{name}`": column for name, column in (by | splits | unit).items()}
    needed["the answer to `where` or `exclude`"] = keep

    gaps = merged([{what: np.isnan(column.data) & possible for what, column in needed.items()}])
    lost = any_fault(gaps)
    faults = merged({cause: mask & possible for cause, mask in column.faults.items()} for column in needed.values())
    droppable = lost & ~any_fault(faults)
    if not drop:
        cause = "{} is missing in some rows, and there is no `missing: drop`"
        faults = merged([faults, {cause.format(what): mask & droppable for what, mask in gaps.items()}])

    keyed = reduce(np.logical_and, (~np.isnan(column.fixed) for column in by.values()), np.ones(len(rows), bool))
    groups, group, by_design = _groups(by, keyed, planned)
    curves = None
    if isinstance(endpoint, methods.Crossing):
        curves = _groups(by | splits, keyed & ~np.isnan(splits[endpoint.along].fixed), points)[0]
    # A row that lacks its key could belong to any group.
    faults = {
        cause: (group_sums(mask[:, keyed], group[keyed], groups.size) > 0) | mask[:, ~keyed].any(axis=1, keepdims=True)
        for cause, mask in faults.items()
    }
    if len(possible) > 1 and not by_design.all():
        exists = by_design | (group_sums(possible[:, keyed], group[keyed], groups.size) > 0)
        groups = replace(groups, weight=None if exists.all() else exists.astype(float))

    present = possible & ~lost
    weights = present * table.weight[:, chosen] if table.weight is not None else present.astype(float)
    if unit:
        units = group_ids((column.fixed for column in unit.values()), len(rows))[0]
    else:
        default = table.trials if endpoint.counts_trials and table.trials is not None else table.units
        units = rows if default is None or endpoint.unit == ["record"] else default[chosen]
    data = {name: column.data for name, column in inputs.items()}
    items = Items(data, weights, {name: column.fixed for name, column in splits.items()}, units, rows)
    if not (usable := present.any(axis=0)).all():
        items, group = items.take(np.flatnonzero(usable)), group[usable]
    used = items.rows
    items, group, several, item_of_row = _by_unit(endpoint, items, group, groups.size, shared=units is not rows)
    if items.weights is not None and (items.weights == 1).all():
        items = items._replace(weights=None)
    bounds = np.searchsorted(group, np.arange(groups.size + 1))
    dropped = int(droppable[0].sum()) if drop else 0
    groups = replace(groups, dropped=dropped, units=_inherited_units(items.units, group, groups.size))
    if table.units is not None and table.trials is not None and not endpoint.unit:
        pairs, trials = (
            _inherited_units(of[used], group[item_of_row], groups.size) for of in (table.units, table.trials)
        )
        groups = replace(groups, units=pairs, trials=trials)
    return Sample(table, groups, bounds, items, several, faults, used, item_of_row, drop, curves)


@quiet
def over_pairs(endpoint: methods.Reducing, sample: Sample) -> Sample:
    """A sample of trials, with the mean of those that share a seed as one item."""
    items, size = sample.items, sample.groups.size
    assert sample.source.units is not None
    weights = np.ones((1, len(items.rows))) if items.weights is None else items.weights
    items = items._replace(units=sample.source.units[items.rows], weights=weights)
    averaging = endpoint.model_copy(update={"reduce": "mean"})
    items, group, several, pair = _by_unit(averaging, items, sample.group_of_item, size, shared=True)
    bounds, item_of_row = np.searchsorted(group, np.arange(size + 1)), pair[sample.item_of_row]
    return replace(
        sample, items=items, bounds=bounds, several=several | sample.several, item_of_row=item_of_row, of_pairs=True
    )


def _kept(endpoint: methods.Method, table: Table, scope: Scope) -> Column:
    conditions = [table.included or Column(np.ones((1, table.size)))]
    if endpoint.where:
        conditions.append(scope.rows(endpoint.where, table))
    if isinstance(endpoint, methods.Difference):
        for name, levels in (endpoint.between or {}).items():
            sides = [operators.has_level(table.columns[name], level) for level in levels]
            conditions.append(operators.logical("or", sides))
    return operators.logical("and", conditions) if len(conditions) > 1 else conditions[0]


def _input(endpoint: methods.Method, item: methods.Input, table: Table, scope: Scope) -> Column:
    column = scope.rows(item.source, table)
    if item.want == "anything":
        return column
    column = operators.numeric(column)
    faults = {f"`{item.source}` is not a finite number": np.isinf(column.data)}
    if column.kind != "truth" and (item.want == "binary" or getattr(endpoint, "reduce", None) in ("any", "all")):
        faults[f"`{item.source}` is neither 0 nor 1"] = np.abs(column.data * (1 - column.data)) > 0
    return column.spoiled(faults)


def _sent(endpoint: methods.Method, table: Table) -> list[str]:
    """The columns of a custom endpoint to which the rule for missing values applies."""
    if not isinstance(endpoint, methods.Custom) or endpoint.missing == "keep":
        return []
    if endpoint.columns is not None or endpoint.of:
        return endpoint.columns or []
    return [name for name in table.columns if name == "value" or not table.results]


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


def _by_unit(
    endpoint: methods.Method, items: Items, group: Array, groups: int, shared: bool
) -> tuple[Items, Array, Array, Array]:
    """Sorts by group, and reduces the rows of each unit if the method wants that."""
    several = np.zeros(groups, bool)
    if shared and isinstance(endpoint, methods.Reducing) and endpoint.want != "anything":
        ids, count = group_ids([group, *items.splits.values(), items.units], len(group))
        examples = members(ids, count)
        if count == len(group):
            return items.take(examples), group[examples], several, ids
        assert items.weights is not None
        total = group_sums(items.weights, ids, count)
        inputs = {
            name: _reduced(endpoint.reduce, values, items.weights, ids, total) for name, values in items.inputs.items()
        }
        several[group[examples][(total > 1).any(axis=0)]] = True
        reduced = items.take(examples)._replace(inputs=inputs, weights=(total > 0).astype(float))
        return reduced, group[examples], several, ids
    # With each side of a difference in one piece, the bootstrap need not copy it.
    sides = items.splits.values() if isinstance(endpoint, methods.Difference) else ()
    ids, count = group_ids([group, *sides], len(group)) if sides else (group, groups)
    if (ids[1:] >= ids[:-1]).all():
        return items, group, several, np.arange(len(group))
    order = np.argsort(ids.astype(np.min_scalar_type(count)), kind="stable")
    return items.take(order), group[order], several, members(order, len(order))


def _reduced(how: str, values: Array, weights: Array, ids: Array, total: Array) -> Array:
    if how in ("mean", "sum", "any", "all"):
        sums = group_sums(np.where(weights > 0, values * weights, 0), ids, total.shape[1])
        return np.asarray({"mean": sums / total, "sum": sums, "any": sums > 0, "all": sums == total}[how], float)
    values, weights = np.broadcast_arrays(values, weights)
    total = np.broadcast_to(total, (len(values), total.shape[1])).ravel()
    order = np.lexsort((values.ravel(), (ids + np.arange(len(values))[:, None] * (len(total) // len(values))).ravel()))
    reached, before = weights.ravel()[order].cumsum(), total.cumsum() - total
    rank = {"min": 0, "median": 0.5, "max": 1}[how] * (total - 1)
    places = np.searchsorted(reached, before + np.stack([np.floor(rank), np.ceil(rank)]), side="right")
    return np.asarray(values.ravel()[order][places.clip(max=len(order) - 1)].mean(axis=0).reshape(len(values), -1))


def _inherited_units(units: Array, group: Array, groups: int) -> Array | None:
    """Result rows that each come from one unit still belong to it, so later endpoints cannot count it twice."""
    if not constant_within(units, group, groups):
        return None
    inherited = units.max(initial=0) + 1 + np.arange(groups)
    inherited[group] = units
    return np.asarray(inherited)
