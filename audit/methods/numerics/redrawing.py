"""Bootstrap draws as a count for each unit, and the two estimates that most draws are taken for."""

import math

from audit.lazy import np
from audit.methods.numerics.summaries import count, quantiles, weighted_mean
from audit.tables.arrays import Array, floats, quiet
from audit.tables.streams import Stream

BLOCK = 1 << 16  # counts that stay in the processor's cache
MOST_COUNTED = 8  # a higher Poisson count is rarer than one value of 16 bits


class Redraws:
    """Redraws each stratum, a run of `sizes` units, to its own size. Drawing in chunks changes nothing.

    Independent Poisson counts, given their total, are multinomial, and stay so when uniform picks top them up. They
    cost a few comparisons of 16 bits, where picking every unit costs 32 bits and a scattered write.
    """

    def __init__(self, stream: Stream, sizes: Array) -> None:
        self._counts, self._picks = (Stream(stream.seed(), part) for part in ("counts", "picks"))
        self._sizes, self._starts, self.units = sizes, sizes.cumsum() - sizes, int(sizes.sum())
        rates = np.maximum(0, 1 - 1.75 / np.sqrt(sizes))  # about one total in 30 overshoots, and is picked afresh
        chances = [np.exp(-rates) * rates**k / math.factorial(k) for k in range(MOST_COUNTED)]
        bars = (np.rint(np.cumsum(chances, axis=0) * 2**16) - 1).astype(np.uint16)
        self._alike = len(set(sizes.tolist())) == 1
        self._bars = [bar[0] if self._alike else bar.repeat(sizes) for bar in bars if (bar < 2**16 - 1).any()]
        self._total = np.uint16 if sizes.max(initial=0) < 2**14 else np.uint32

    def draw(self, draws: int) -> Array:
        """How often each unit is drawn, as (draws, units) bytes."""
        counts = np.zeros((draws, self.units), np.uint8)
        step = max(1, 2 * BLOCK // self.units)
        for start in range(0, draws, step):
            self._fill(counts[start : start + step])
        return counts

    def _fill(self, counts: Array) -> None:
        draws, sizes = len(counts), self._sizes
        words = self._counts.bits((draws, (self.units + 3) // 4)).astype("<u8", copy=False).view("<u2")[:, : self.units]
        for bar in self._bars:
            counts += (words > bar).view(np.uint8)
        short = sizes - np.add.reduceat(counts, self._starts, axis=1, dtype=self._total)
        over = short < 0
        rows = np.flatnonzero(over.any(axis=1))
        counts[rows] *= (~over[rows]).repeat(sizes, axis=1)
        short = np.where(over, sizes, short).ravel()
        picks = self._picks.bits(int(short.sum()))
        picks >>= 32
        picks = picks.view(np.int64)
        picks *= sizes[0] if self._alike else np.tile(sizes, draws).repeat(short)
        picks >>= 32
        picks += (self._starts + np.arange(0, counts.size, self.units)[:, None]).repeat(short)
        np.add.at(counts.ravel(), picks, np.uint8(1))


def _is_redrawn(values: Array, weights: Array) -> bool:
    return len(values) == 1 and weights.dtype == np.uint8 and values.size > 0 and bool(np.isfinite(values).all())


@quiet
def means_and_counts(values: Array, weights: Array | None) -> dict[str, Array]:
    """`value` and `n` over the last axis. Counts of a draw become floats a block at a time."""
    if weights is None or not _is_redrawn(values, weights):
        return {"value": weighted_mean(values, weights), "n": count(values, weights)}
    columns, step = np.stack([values, np.ones(values.shape)]), max(1, BLOCK // values.size)
    blocks = (floats(weights[start : start + step]) for start in range(0, len(weights), step))
    totals, n = np.concatenate([np.vecdot(block, columns) for block in blocks], axis=1)
    return {"value": totals / n, "n": n}


def medians_and_counts(values: Array, weights: Array | None) -> dict[str, Array]:
    """The same for the median, of (batch, n) values. They are sorted once for all draws."""
    if weights is None or not _is_redrawn(values, weights):
        return {"value": quantiles(values, weights, [0.5])[0], "n": count(values, weights)}
    order = np.argsort(values[0], kind="stable")
    reached = weights.take(order, axis=1).cumsum(dtype=np.uint32).reshape(weights.shape)
    ends = reached[:, -1].astype(np.intp)
    n = np.diff(ends, prepend=0)
    ranks = (ends - n + np.stack([(n - 1) // 2, n // 2])).astype(np.uint32)
    middle = values[0, order[np.searchsorted(reached.ravel(), ranks, side="right") % len(order)]]
    return {"value": np.where(n > 0, middle.mean(axis=0), np.nan), "n": floats(n)}
