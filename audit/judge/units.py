"""Enforces how a method says that it treats units, so that no author can forget them."""

from typing import NamedTuple

import numpy as np

from audit.caveats import Caveat
from audit.methods.contract import Method
from audit.methods.samples import Items, Sample
from audit.tables.arrays import Array, group_sums
from audit.tables.columns import Faults, constant_within, group_ids, members, merged

_REPEATED = (
    "a unit has several rows, which this method cannot allow for; "
    "reduce them in an earlier endpoint, or give `unit: record` if they are independent"
)


class Arranged(NamedTuple):
    items: Items  # sorted by group
    group: Array  # of each item
    several: Array  # for each group, whether some item of it stands for several rows
    item_of_row: Array


def _reduces(endpoint: Method) -> bool:
    """Categories have no mean, so a method that asks for one is held to independent rows instead."""
    return endpoint.treats_units == "reduce" and all(item.want != "anything" for item in endpoint.inputs.values())


def refusals(endpoint: Method, units: Array, group: Array, groups: int) -> Faults:
    """The groups in which a method would take the rows of one unit for independent evidence."""
    if endpoint.treats_units == "cluster" or _reduces(endpoint):
        return {}
    ids, count = group_ids([group, units], len(units))
    distinct = np.bincount(group[members(ids, count)], minlength=groups)
    return merged([{_REPEATED: (distinct < np.bincount(group, minlength=groups))[None]}])


def arranged_by_unit(endpoint: Method, items: Items, group: Array, groups: int, shared: bool) -> Arranged:
    """Sorts by group, and reduces the rows of each unit if the method wants that and any can be `shared`."""
    if shared and _reduces(endpoint):
        return reduced_to_units(endpoint.reduction, items, group, groups)
    # With each side of a comparison in one piece, the bootstrap need not copy it.
    sides = [items.splits[endpoint.compared[0]]] if endpoint.compared else []
    ids, count = group_ids([group, *sides], len(group)) if sides else (group, groups)
    if (ids[1:] >= ids[:-1]).all():
        return Arranged(items, group, np.zeros(groups, bool), np.arange(len(group)))
    order = np.argsort(ids.astype(np.min_scalar_type(count)), kind="stable")
    return Arranged(items.take(order), group[order], np.zeros(groups, bool), members(order, len(order)))


def reduced_to_units(how: str, items: Items, group: Array, groups: int) -> Arranged:
    several = np.zeros(groups, bool)
    ids, count = group_ids([group, *items.splits.values(), items.units], len(group))
    examples = members(ids, count)
    if count == len(group):
        return Arranged(items.take(examples), group[examples], several, ids)
    assert items.weights is not None
    total = group_sums(items.weights, ids, count)
    inputs = {name: _reduced(how, values, items.weights, ids, total) for name, values in items.inputs.items()}
    several[group[examples][(total > 1).any(axis=0)]] = True
    reduced = items.take(examples)._replace(inputs=inputs, weights=(total > 0).astype(float))
    return Arranged(reduced, group[examples], several, ids)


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


def what_was_reduced(endpoint: Method, sample: Sample) -> list[Caveat]:
    """Units of unequal size give another estimate than their records would, so the reader is told."""
    if not (sample.several.any() and endpoint.unit):
        return []
    sizes, unit = np.bincount(sample.item_of_row), " and ".join(f"`{name}`" for name in endpoint.unit)
    code = "reduced-unequal-units" if sizes.min() < sizes.max() else "reduced-units"
    how = "averaged" if endpoint.reduction == "mean" else f"reduced by `{endpoint.reduction}`"
    return [Caveat.of(code, unit=unit, how=how, fewest=int(sizes.min()), most=int(sizes.max()))]


def inherited_units(units: Array, group: Array, groups: int) -> Array | None:
    """Result rows that each come from one unit still belong to it, so later endpoints cannot count it twice."""
    if not constant_within(units, group, groups):
        return None
    inherited = units.max(initial=0) + 1 + np.arange(groups)
    inherited[group] = units
    return np.asarray(inherited)
