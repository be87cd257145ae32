"""Exact tests: the chance of a table that is no likelier than the one seen. Each returns None if there are too many."""

from collections import defaultdict

from audit.lazy import np, special
from audit.methods.numerics.arrangements import chunks
from audit.tables.arrays import Array, floats, group_sums
from audit.tables.streams import CHUNK, Stream, shuffles

MOST_AT_ONCE, MOST_IN_ALL = 500_000, 10_000_000
TIE = 1e-7  # between logarithms of chances


def _log_factorials(counts: Array) -> Array:
    return floats(special.gammaln(np.arange(counts.max() + 1) + 1)[counts].sum(axis=-1))


def _splits(total: int, limits: Array) -> Array | None:
    """Every way to deal out `total`, with no part above its limit."""
    parts, left = np.zeros((1, 0), np.intp), np.array([total])
    for index, limit in enumerate(limits):
        least = np.maximum(left - limits[index + 1 :].sum(), 0)
        choices = np.minimum(left, limit) - least + 1
        if choices.sum() > MOST_AT_ONCE:
            return None
        owner = np.repeat(np.arange(len(left)), choices)
        taken = least[owner] + np.arange(len(owner)) - (choices.cumsum() - choices)[owner]
        parts, left = np.column_stack([parts[owner], taken]), left[owner] - taken
    return parts


def fisher_p(table: Array) -> float | None:
    """Fisher's test, as Freeman and Halton extend it. A table's cost, the sum of its cells' log factorials, is its
    log chance but for the sign and a constant. Partial tables that leave the same margins are carried on together."""
    table = table if table.shape[0] <= table.shape[1] else table.T
    rows, columns = table.sum(axis=1), np.sort(table.sum(axis=0))
    constant = _log_factorials(rows) + _log_factorials(columns) - special.gammaln(table.sum() + 1)
    bar, work, p = _log_factorials(table.ravel()) - TIE, 0, 0.0
    paths = {tuple(np.sort(rows)): (np.zeros(1), np.ones(1))}  # for each remainder, the costs and how many have each
    for total in columns[:-2]:
        longer = defaultdict(list)
        for left, (costs, ways) in paths.items():
            if (splits := _splits(total, np.array(left))) is None:
                return None
            if (work := work + len(splits) * (len(costs) + 50)) > MOST_IN_ALL:
                return None
            for rest, cost in zip(np.sort(left - splits).tolist(), _log_factorials(splits), strict=True):
                longer[tuple(rest)].append((costs + cost, ways))
        paths = {left: _merged(*map(np.concatenate, zip(*own, strict=True))) for left, own in longer.items()}
    for left, (costs, ways) in paths.items():
        if (splits := _splits(columns[-2], np.array(left))) is None or (work := work + len(splits)) > MOST_IN_ALL:
            return None
        ends = np.sort(_log_factorials(splits) + _log_factorials(left - splits))
        beyond = np.append(np.exp(ends[0] - ends)[::-1].cumsum()[::-1], 0)
        p += ways * np.exp(constant - costs - ends[0]) @ beyond[np.searchsorted(ends, bar - costs)]
    return min(float(p), 1)


def _merged(costs: Array, ways: Array) -> tuple[Array, Array]:
    _, first, back = np.unique(costs.round(10), return_index=True, return_inverse=True)
    return costs[first], np.bincount(back, ways)


def sampled_fisher_p(table: Array, stream: Stream, draws: int) -> float:
    rows, columns = (np.repeat(np.arange(len(margin)), margin) for margin in (table.sum(axis=1), table.sum(axis=0)))
    bar, beyond = _log_factorials(table.ravel()) - TIE, 0
    for count in chunks(draws, CHUNK // max(len(rows), table.size)):
        cells = rows * table.shape[1] + shuffles(stream, columns, count).astype(np.intp)
        beyond += int((_log_factorials(group_sums(np.ones(1), cells, table.size).astype(np.intp)) >= bar).sum())
    return (beyond + 1) / (draws + 1)


def _log_chance(counts: Array, shares: Array) -> Array:
    return floats(special.gammaln(counts.sum(axis=-1) + 1) - _log_factorials(counts) + counts @ np.log(shares))


def multinomial_p(counts: Array, shares: Array) -> float | None:
    if (splits := _splits(counts.sum(), np.full(len(counts), counts.sum()))) is None:
        return None
    chances = _log_chance(splits, shares)
    return min(float(np.exp(chances[chances <= _log_chance(counts, shares) + TIE]).sum()), 1)


def sampled_multinomial_p(counts: Array, shares: Array, stream: Stream, draws: int) -> float:
    bar, beyond = _log_chance(counts, shares) + TIE, 0
    for count in chunks(draws, CHUNK // max(counts.sum(), len(counts))):
        cells = np.searchsorted(shares.cumsum()[:-1], stream.uniform((count, counts.sum())))
        beyond += int((_log_chance(group_sums(np.ones(1), cells, len(counts)).astype(np.intp), shares) <= bar).sum())
    return (beyond + 1) / (draws + 1)
