"""Random draws made from raw PCG64 bits alone.

NumPy keeps those bits fixed across versions, but not what its `Generator` makes of them, and a recorded result has to
be recomputable years later.
"""

import hashlib

from audit.lazy import np
from audit.tables.arrays import Array

Shape = int | tuple[int, ...]

# Work on this many numbers at a time stays in the processor's cache.
CHUNK = 1 << 15


class Stream:
    """The draws that belong to a seed and some names, such as an endpoint's."""

    def __init__(self, seed: int, *names: str) -> None:
        key = hashlib.sha256("\0".join([str(seed), *names]).encode()).digest()
        self._source = np.random.PCG64(int.from_bytes(key))

    def bits(self, shape: Shape) -> Array:
        return self._source.random_raw(shape)

    def words(self, rows: int, width: int) -> Array:
        """32 bits each. A row starts on fresh bits, so drawing in chunks changes nothing."""
        return self.bits((rows, (width + 1) // 2)).astype("<u8", copy=False).view("<u4")[:, :width]

    def uniform(self, shape: Shape) -> Array:
        """Strictly between 0 and 1."""
        return ((self.bits(shape) >> 12) + 0.5) * 2.0**-52

    def below(self, bound: int | Array, shape: Shape) -> Array:
        return (self.uniform(shape) * bound).astype(np.intp)

    def seed(self) -> int:
        return int(self.bits(1)[0] >> 33)


def shuffles(stream: Stream, codes: Array, draws: int) -> Array:
    """Random rearrangements of small whole numbers, as (draws, n)."""
    # Each code rides in the low bits of a random key, since sorting keys is several times faster than `argsort`.
    spare = int(codes.max(initial=0)).bit_length()
    narrow = spare + len(codes).bit_length() <= 16  # then keys tie too seldom to matter
    keys: Array = (stream.words(draws, len(codes)) if narrow else stream.bits((draws, len(codes)))) << spare
    keys |= codes.astype(keys.dtype)
    keys.sort(axis=-1)
    keys &= (1 << spare) - 1
    return keys


def dealt_masks(stream: Stream, sizes: list[int], draws: int) -> list[Array]:
    """Deals items out to labels at random. Each label gets (draws, words), with a bit set for each of its items.

    A label first takes each free item by a coin that is about right, and then takes or returns single items until it
    has its number. Every step treats all items alike, so every outcome is equally likely. That needs about the square
    root of a shuffle's steps, if no label is rare.
    """
    n, masks = sum(sizes), []
    free = np.tile(as_words(np.ones(n, bool)), (draws, 1))
    digits, left = n.bit_length() // 2 + 2, n
    for size in sizes[:-1]:
        taken, chance = np.zeros_like(free), min(round(size / left * 2**digits), 2**digits - 1)
        for digit in range(digits):
            if chance % (2 << digit):
                (np.bitwise_or if chance >> digit & 1 else np.bitwise_and)(taken, stream.bits(free.shape), out=taken)
        taken &= free
        surplus = set_bits(taken) - size
        # A draw can flip the items that it has too many of, or the free ones that it lacks.
        swapped = free * (surplus < 0)[:, None]
        flippable = (taken ^ swapped).astype("<u8", copy=False).view(np.uint8).ravel()
        starts, needed = np.flatnonzero(surplus) * free.shape[1] * 8, np.abs(surplus[surplus != 0])
        while len(starts):
            items = stream.words(1, len(starts))[0].astype(np.int64) * n >> 32
            places = starts + (items >> 3)
            own = flippable[places]
            hit = own & (np.uint8(1) << (items & 7).astype(np.uint8))
            flippable[places] = own ^ hit
            needed -= hit != 0
            going = np.flatnonzero(needed)
            starts, needed = starts[going], needed[going]
        masks.append(flippable.view("<u8").reshape(free.shape) ^ swapped)
        free, left = free ^ masks[-1], left - size
    return [*masks, free]


def as_words(chosen: Array) -> Array:
    return np.packbits(np.pad(chosen, (0, -len(chosen) % 64)), bitorder="little").view("<u8")


def set_bits(masks: Array) -> Array:
    return np.asarray(np.einsum("ij->i", np.bitwise_count(masks).astype(np.int32)))
