"""Errors for any method's estimate, from leaving out one cluster at a time (MacKinnon, Nielsen and Webb's CV3)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from audit.expressions.results import SHARE, beside
from audit.judge.estimator import Estimator
from audit.lazy import special
from audit.methods.contract import Method
from audit.methods.numerics.inference import Estimate, critical, tail
from audit.methods.numerics.skew import Leaning, leaning_as_rows, leaning_mean
from audit.methods.samples import Sample
from audit.tables.arrays import Array, floats, group_sums, quiet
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
    present, df = _degrees_of_freedom(sample, cells, blocks, count)
    refits: dict[str, list[Array]] = {beside(result, "value"): [] for result in results}
    for table, stacked in _without_each(engine, name, sample, blocks, count):
        ours, theirs = matches(own.keys, table.keys, (own.size, table.size))
        for estimate, found in refits.items():
            refit = numeric(table.results[estimate]).data
            aligned = np.full((len(refit), own.size), np.nan)
            aligned[:, ours] = refit[:, theirs]
            found.append(aligned.T[None] if stacked else aligned[..., None])
    errors = {}
    for estimate, found in refits.items():
        value, clusters = own.results[estimate].data, present.sum(axis=-1)
        pulls = value[..., None] - np.concatenate(found, axis=-1)
        se = np.sqrt(np.square(pulls).sum(axis=-1) * (clusters - 1) / clusters)
        errors[estimate] = leaning_mean(pulls, present.astype(float))._replace(
            plain=Estimate.of(value=value, se=se, df=df)
        )
        if endpoint.traits.leans_as_rows:
            errors[estimate] = leaning_as_rows(errors[estimate], clusters, *sample.finest, "skewed-clusters")
    units = np.maximum(np.diff(sample.bounds), 2)[None]
    return {
        result: Column(_result(endpoint, own, result, errors[beside(result, "value")], units, engine.confidence(name)))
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


def _degrees_of_freedom(sample: Sample, cells: Array, blocks: Array, count: int) -> tuple[Array, Array]:
    """Which blocks each group has, and their effective number, which a few large ones or a thin side lower."""
    item, groups = sample.item_of_row, sample.group_of_item[sample.item_of_row]
    weights = (1.0 if sample.items.weights is None else sample.items.weights[:, item]) / np.bincount(item)[item][None]
    variances = np.nan_to_num(weights / np.square(group_sums(weights, cells, cells.max() + 1)[:, cells]))
    pull = group_sums(variances, groups * count + blocks, sample.groups.size * count).reshape(len(variances), -1, count)
    effective, clusters = np.square(pull.sum(axis=-1)) / np.square(pull).sum(axis=-1), (pull > 0).sum(axis=-1)
    return pull > 0, np.where(clusters > 1, np.minimum(effective, clusters - 1), np.nan)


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


def _result(endpoint: Method, own: Table, result: str, error: Leaning, units: Array, confidence: float) -> Array:
    declared, data = own.declared[result], own.results[result].data
    value, low, high = (own.results[beside(result, part)].data for part in ("value", "low", "high"))
    se, df, chance = error.plain.se, error.plain.df, tail(confidence, endpoint.side)
    bar, plain_bar = critical(df, chance), critical(floats(units - 1), chance)
    ends = error.estimate(confidence=1 - 2 * chance)
    lowest, highest = np.where(se > 0, [ends.low, ends.high], np.nan)
    ratio = np.fmin(value - low, high - value) / plain_bar / np.where(se > 0, se, np.nan)
    if own.declared[beside(result, "value")].range == SHARE:
        # Korn and Graubard (1998): exact ends on the number of independent units that would have this error.
        size = np.fmin(value * (1 - value) / np.square(se), units) * np.minimum(plain_bar / bar, 1) ** 2
        size = np.where(np.isnan(se), np.nan, size)
        hits, misses = size * value, size * (1 - value)
        lowest = np.where(hits == 0, 0, special.betaincinv(hits, misses + 1, chance))
        highest = np.where(misses == 0, 1, special.betaincinv(hits + 1, misses, 1 - chance))
        ratio = np.sqrt(size / units) * bar / plain_bar
    if declared.role == "p":
        # The method's null is not known here, so its p is turned back into a t, which shrinks as the error grows.
        tails = 2 if endpoint.side == "both" and not declared.one_sided else 1
        t = -special.stdtrit(units - 1, np.clip(data / tails, 1e-100, 0.5)) * ratio
        above = value > 0 if endpoint.side == "both" else endpoint.side == "greater"
        skew = np.where(above, error.left, error.right)
        return np.asarray(tails * Leaning(Estimate.of(value=t, se=1, df=df), skew, skew).estimate(side="greater").p)
    return np.asarray({"low": lowest, "high": highest, "error": se, "statistic": data * ratio}[declared.role])
