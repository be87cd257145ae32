"""Errors for any method's estimate, from leaving out one cluster at a time (MacKinnon, Nielsen and Webb's CV3)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from audit.expressions.results import SHARE, beside
from audit.judge.estimator import Estimator
from audit.methods.contract import Method
from audit.methods.numerics.inference import tail
from audit.methods.samples import Sample
from audit.tables.arrays import Array, group_sums, quiet
from audit.tables.columns import Column, Table, constant_within, group_ids, matches, members, numeric

# Clusters are left out several at a time where there are more than this allows, so that time grows with the rows alone.
FEWEST_BLOCKS, MOST_WEIGHTS = 200, 20_000_000
CHUNK = 1 << 21


def can_jackknife(table: Table, result: str) -> bool:
    """Whether the result belongs to an estimate whose own interval shows what error the method assumed."""
    estimate = table.declared.get(beside(result, "value"))
    ends = all(beside(result, end) in table.declared for end in ("low", "high"))
    return bool(estimate and estimate.role == "estimate" and ends)


@quiet
def jackknifed(
    engine: Estimator, name: str, sample: Sample, own: Table, column: str, results: Sequence[str]
) -> dict[str, Column]:
    endpoint = engine.protocol.endpoints[name]
    cells = _cells(endpoint, sample)
    blocks, count = _blocks(sample.source.columns[column].fixed[sample.used], cells)
    present, df = _degrees_of_freedom(sample, cells, blocks)
    squares = dict.fromkeys((beside(result, "value") for result in results), np.zeros((1, own.size)))
    for table, stacked in _without_each(engine, name, sample, blocks, count):
        ours, theirs = matches(own.keys, table.keys, (own.size, table.size))
        for estimate in squares:
            refit = numeric(table.results[estimate]).data
            moved = np.full((len(refit), own.size), np.nan)
            moved[:, ours] = refit[:, theirs]
            moved = np.square(moved - own.results[estimate].data)
            squares[estimate] = squares[estimate] + (moved.sum(axis=0, keepdims=True) if stacked else moved)
    errors = {estimate: np.sqrt(total * (present - 1) / present) for estimate, total in squares.items()}
    chance = tail(engine.confidence(name), endpoint.side)
    units = np.maximum(np.diff(sample.bounds), 2)[None]
    return {
        result: Column(_result(endpoint, own, result, errors[beside(result, "value")], df, units, chance))
        for result in results
    }


def _cells(endpoint: Method, sample: Sample) -> Array:
    """For each used row, its group and side."""
    sides = [sample.items.splits[name] for name in endpoint.sides]
    return group_ids([sample.group_of_item, *sides], len(sample.items.rows))[0][sample.item_of_row]


def _blocks(clusters: Array, cells: Array) -> tuple[Array, int]:
    ids, count = group_ids([clusters], len(clusters))
    most = max(FEWEST_BLOCKS, MOST_WEIGHTS // len(clusters))
    if count <= most:
        return ids, count
    # Dealt out cell by cell, so that no cell has its clusters in a few blocks.
    return members(np.argsort(cells[members(ids, count)], kind="stable"), count)[ids] % most, most


def _degrees_of_freedom(sample: Sample, cells: Array, blocks: Array) -> tuple[Array, Array]:
    """For each group: its clusters, and one less than their effective number, which a few large ones lower."""
    item, groups = sample.item_of_row, sample.group_of_item[sample.item_of_row]
    weights = (1.0 if sample.items.weights is None else sample.items.weights[:, item]) / np.bincount(item)[item][None]
    shares = weights / group_sums(weights, cells, cells.max() + 1)[:, cells]
    parts, count = group_ids([cells, blocks], len(cells))
    rows = members(parts, count)
    clusters, total = group_ids([groups[rows], blocks[rows]], count)
    pull = group_sums(np.square(group_sums(np.nan_to_num(shares), parts, count)), clusters, total)
    group = groups[rows][members(clusters, total)]
    present, first, second = (group_sums(x, group, sample.groups.size) for x in (pull > 0, pull, np.square(pull)))
    return present, np.where(present > 1, np.maximum(np.square(first) / second - 1, 1), np.nan)


def _without_each(
    engine: Estimator, name: str, sample: Sample, blocks: Array, count: int
) -> Iterator[tuple[Table, bool]]:
    """The estimates without each block, and whether the batch axis runs over blocks instead of data sets."""
    source, items = sample.source, len(sample.items.rows)
    whole_items = constant_within(blocks, sample.item_of_row, items)
    if whole_items:
        owners = blocks[members(sample.item_of_row, items)]
    else:
        owners = np.full(source.size, -1)
        owners[sample.used] = blocks
    stacked = max(sample.batch, source.batch) == 1
    step = max(1, CHUNK // len(owners)) if stacked else 1
    for start in range(0, count, step):
        kept = (owners != np.arange(start, min(start + step, count))[:, None]).astype(float)
        if whole_items:
            rest = sample.redrawn(kept)
        else:
            weighted = replace(source, weight=kept if source.weight is None else kept * source.weight)
            rest = engine.sample(engine.protocol.endpoints[name], weighted, engine.scope)
        yield engine.fitted(name, rest, engine.scope, estimate_only=True), stacked


def _result(endpoint: Method, own: Table, result: str, se: Array, df: Array, units: Array, chance: float) -> Array:
    declared, data = own.declared[result], own.results[result].data
    value, low, high = (own.results[beside(result, part)].data for part in ("value", "low", "high"))
    critical, plain_critical = -special.stdtrit(df, chance), -special.stdtrit(units - 1, chance)
    if own.declared[beside(result, "value")].range == SHARE:
        # Korn and Graubard (1998): exact ends on the number of independent units that would have this error.
        size = np.fmin(value * (1 - value) / np.square(se), units) * np.minimum(plain_critical / critical, 1) ** 2
        hits, misses = np.where(np.isnan(se), np.nan, size) * value, size * (1 - value)
        below = value - np.where(hits == 0, 0, special.betaincinv(hits, misses + 1, chance))
        above = np.where(misses == 0, 1, special.betaincinv(hits + 1, misses, 1 - chance)) - value
        ratio = np.sqrt(size / units) * critical / plain_critical
    else:
        below = above = critical * np.where(se > 0, se, np.nan)
        ratio = np.fmin(value - low, high - value) / plain_critical / np.where(se > 0, se, np.nan)
    if declared.role == "p":
        # The method's null is not known here, so its p is turned back into a t, which shrinks as the error grows.
        tails = 2 if endpoint.side == "both" and not declared.one_sided else 1
        t = -special.stdtrit(units - 1, np.clip(data / tails, 1e-100, 0.5))
        return np.asarray(tails * special.stdtr(df, -t * ratio))
    found = {"low": value - below, "high": value + above, "error": se, "statistic": data * ratio}
    return np.asarray(found[declared.role])
