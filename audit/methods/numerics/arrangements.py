"""Every way to deal values out to labels, as the sums that the labels get."""

import math
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

from audit.lazy import np
from audit.tables.arrays import Array
from audit.tables.streams import CHUNK

MOST_ARRANGEMENTS = 10**6
MOST_WORDS = 1 << 20  # of random masks at a time


def chunks(draws: int, most: int) -> Iterator[int]:
    """How many draws to make at a time: one at least, and otherwise no more than `most`."""
    step = max(most, 1)
    return (min(step, draws - done) for done in range(0, draws, step))


def arrangement_count(sizes: Iterable[int]) -> int:
    """How many ways there are to fill labels of these sizes. Past the limit, it is only some larger number."""
    ways, dealt = 1, 0
    for size in sizes:
        dealt += size
        if min(size, dealt - size) > 20 or ways > MOST_ARRANGEMENTS:
            return MOST_ARRANGEMENTS + 1
        ways *= math.comb(dealt, size)
    return ways


def combined(a: Array, b: Array) -> Array:
    """Each column of `a` added to each column of `b`."""
    if a.shape[1] > b.shape[1]:
        a, b = b, a  # NumPy is fastest with the long axis last
    return (a[:, :, None] + b[:, None, :]).reshape(len(a), -1)


def _parts(sizes: tuple[int, ...], wanted: int) -> Iterator[tuple[int, ...]]:
    """The ways to take so many places out of labels of these sizes."""
    if not sizes:
        yield ()
        return
    for taken in range(max(0, wanted - sum(sizes[1:])), min(sizes[0], wanted) + 1):
        for rest in _parts(sizes[1:], wanted - taken):
            yield (taken, *rest)


def label_sums(values: Array, sizes: tuple[int, ...]) -> Array:
    """(labels, arrangements). The order of the arrangements depends on the sizes alone."""
    return np.asarray(_membership(sizes) @ values) if len(values) <= 5 else _by_halves(values, sizes)


@lru_cache(maxsize=256)
def _membership(sizes: tuple[int, ...]) -> Array:
    """(labels, arrangements, items) of 0 and 1, which the many small strata of one design share."""
    return np.stack([_by_halves(item, sizes) for item in np.eye(sum(sizes))], axis=-1)


def _by_halves(values: Array, sizes: tuple[int, ...]) -> Array:
    @cache
    def deal(start: int, sizes: tuple[int, ...]) -> Array:
        n, most = sum(sizes), max(sizes)
        own, largest = values[start : start + n], sizes.index(most)
        if n - most < 2:
            sums = np.zeros((len(sizes), n if n > most else 1))
            sums[largest] = own.sum()
            if n > most:
                sums[largest] -= own
                sums[next(label for label, size in enumerate(sizes) if size and label != largest)] = own
            return sums
        halves = []
        for first in _parts(sizes, n // 2):
            second = tuple(size - taken for size, taken in zip(sizes, first, strict=True))
            halves.append(combined(deal(start, first), deal(start + n // 2, second)))
        return np.concatenate(halves, axis=1)

    return deal(0, sizes)


def subset_sums(values: Array) -> Array:
    """The sum over the last axis of every subset. Bit i of a subset's position says whether it has item i."""
    sums = np.zeros((*values.shape[:-1], 1 << values.shape[-1]))
    for item in range(values.shape[-1]):
        np.add(sums[..., : 1 << item], values[..., [item]], out=sums[..., 1 << item : 2 << item])
    return sums


def masked_sums(values: Array, masks: Array) -> Array:
    """The sum of the values whose bits are set, for each row of words. A byte picks one of eight values' 256 sums."""
    tables = subset_sums(np.pad(values, (0, -len(values) % 8)).reshape(-1, 8))
    picks = masks.astype("<u8", copy=False).view(np.uint8)[:, : len(tables)]
    starts, ones, step = np.arange(len(tables)) * 256, np.ones(len(tables)), max(1, CHUNK // len(tables))
    return np.concatenate([tables.take(picks[at : at + step] + starts) @ ones for at in range(0, len(picks), step)])
