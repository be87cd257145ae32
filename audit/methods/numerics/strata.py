"""The rows among which labels move, and their part of a permutation statistic under each arrangement."""

from collections.abc import Callable
from functools import reduce

from audit.lazy import np
from audit.methods.numerics.arrangements import MOST_WORDS, arrangement_count, chunks, combined, label_sums, masked_sums
from audit.tables.arrays import Array, codes_of, floats, group_sums
from audit.tables.streams import CHUNK, Stream, as_words, dealt_masks, set_bits, shuffles

Part = Callable[[Array, Array], Array]

# Changing any of these changes the draws, and so the p-values of runs already recorded.
LONGEST_LIST = 2048
FEWEST_FOR_MASKS = 64
RAREST_FOR_MASKS = 0.1


class Stratum:
    """Its parts are the labels' sums, as (labels, arrangements)."""

    def __init__(self, values: Array, labels: Array, label_count: int) -> None:
        self.values, self.labels = values, labels
        self.sizes = np.bincount(labels, minlength=label_count)
        self.count = arrangement_count(self.sizes.tolist())

    def observed(self) -> Array:
        return np.bincount(self.labels, self.values, len(self.sizes))[:, None]

    def listed(self) -> Array:
        return label_sums(self.values, tuple(self.sizes.tolist()))

    def drawn(self, stream: Stream, draws: int) -> Array:
        n, sizes = len(self.labels), self.sizes.tolist()
        if n >= FEWEST_FOR_MASKS and min(sizes) >= RAREST_FOR_MASKS * n:
            found = [self._of_masks(dealt_masks(stream, sizes, own)) for own in chunks(draws, 64 * MOST_WORDS // n)]
        else:
            found = [self._of_labels(shuffles(stream, self.labels, own)) for own in chunks(draws, 2 * CHUNK // n)]
        return np.concatenate(found, axis=1)

    def _of_labels(self, arranged: Array) -> Array:
        if len(self.sizes) == 2:
            second = floats(arranged) @ self.values
            return np.stack([self.values.sum() - second, second])
        return group_sums(self.values, arranged.astype(np.intp), len(self.sizes)).T

    def _of_masks(self, masks: list[Array]) -> Array:
        sums = [masked_sums(self.values, own) for own in masks[:-1]]
        return np.stack([*sums, self.values.sum() - sum(sums)])


class SquaresStratum(Stratum):
    """Its parts are the labels' sums, and then their sums of squares."""

    def __init__(self, values: Array, labels: Array, label_count: int) -> None:
        super().__init__(values, labels, label_count)
        self.powers = [Stratum(own, labels, label_count) for own in (values, values**2)]

    def observed(self) -> Array:
        return np.concatenate([own.observed() for own in self.powers])

    def listed(self) -> Array:
        return np.concatenate([own.listed() for own in self.powers])

    def _of_labels(self, arranged: Array) -> Array:
        return np.concatenate([own._of_labels(arranged) for own in self.powers])

    def _of_masks(self, masks: list[Array]) -> Array:
        return np.concatenate([own._of_masks(masks) for own in self.powers])


class CategoryStratum(Stratum):
    """Its parts are its own share of the statistic, as (1, arrangements)."""

    def __init__(self, values: Array, labels: Array, label_count: int, part: Part) -> None:
        codes, self.kinds = codes_of(values)
        super().__init__(codes, labels, label_count)
        self.part = part

    def observed(self) -> Array:
        return self._of_counts(self._counts(self.labels[None]))

    def listed(self) -> Array:
        sizes = tuple(self.sizes.tolist())
        counts = (label_sums(floats(self.values == kind), sizes) for kind in range(self.kinds))
        return floats(sum(self.part(own, self.sizes[:, None]) for own in counts))[None]

    def _counts(self, arranged: Array) -> Array:
        shape = (len(self.sizes), self.kinds, len(arranged))
        slots = arranged.astype(np.intp)
        slots *= self.kinds * len(arranged)
        slots += self.values * len(arranged)
        slots += np.arange(len(arranged))[:, None]
        return np.bincount(slots.ravel(), minlength=int(np.prod(shape))).reshape(shape)

    def _of_counts(self, counts: Array) -> Array:
        """From (labels, categories, arrangements)."""
        return floats(self.part(counts, self.sizes[:, None, None]).sum(axis=0, keepdims=True))

    def _of_labels(self, arranged: Array) -> Array:
        if len(self.sizes) > 2 or self.kinds > 32:
            return self._of_counts(self._counts(arranged))
        kinds = (self.values == np.arange(self.kinds)[:, None]).astype(np.float32)
        second = floats(kinds @ arranged.astype(np.float32).T)
        return self._of_counts(np.stack([np.bincount(self.values)[:, None] - second, second]))

    def _of_masks(self, masks: list[Array]) -> Array:
        def part(members: Array) -> Array:
            counts = [set_bits(own & as_words(members)) for own in masks[:-1]]
            return self.part(np.stack([*counts, members.sum() - sum(counts)]), self.sizes[:, None])

        return floats(sum(part(self.values == kind) for kind in range(self.kinds)))[None]


def listed_parts(strata: list[Stratum]) -> Array:
    return reduce(combined, (stratum.listed() for stratum in strata))


def drawn_parts(strata: list[Stratum], stream: Stream, draws: int) -> Array:
    """Small strata are listed together, so that one random number arranges several of them."""
    groups: list[list[Stratum]] = []
    length = LONGEST_LIST + 1
    for stratum in strata:
        if stratum.count <= LONGEST_LIST:
            if (length := length * stratum.count) > LONGEST_LIST:
                groups.append([])
                length = stratum.count
            groups[-1].append(stratum)
    lists = (own.take(stream.below(own.shape[1], draws), axis=1) for own in map(listed_parts, groups))
    return floats(sum(lists) + sum(stratum.drawn(stream, draws) for stratum in strata if stratum.count > LONGEST_LIST))
