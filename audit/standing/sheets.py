"""Records as plain columns of numbers, so that any two tables can be compared, whatever their names and types."""

import hashlib
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from audit.standing.chance import Tally
from audit.standing.roles import Roles
from audit.tables.arrays import Array

T = TypeVar("T")
Names = tuple[str, ...]

# Text, and the two marks, stand for themselves as numbers too large to be data.
LARGEST_NUMBER = 2.0**200
MISSING, AS_ITS_PARTNER = -LARGEST_NUMBER, -2 * LARGEST_NUMBER
_TRUTHS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


def numbers(column: Collection[Any]) -> Array:
    """`1`, `1.0`, `"1"` and `true` are one value, and so are floats that differ only by rounding."""
    try:
        found = np.fromiter(column, float, len(column))
    except (ValueError, TypeError, OverflowError):
        texts = ["nan" if value is None else str(value) for value in column]
        known = {text: _number(text.strip().lower()) for text in set(texts)}
        found = np.fromiter(map(known.__getitem__, texts), float, len(texts))
    values = np.nan_to_num(found, nan=MISSING, posinf=MISSING, neginf=MISSING) + 0.0
    return np.asarray(((values.view(np.int64) + 128) & -256).view(np.float64))


def _number(word: str) -> float:
    try:
        return float(_TRUTHS.get(word, word))
    except ValueError:
        digest = hashlib.blake2b(word.encode(errors="replace"), digest_size=5).digest()
        return (int.from_bytes(digest) + 1) * LARGEST_NUMBER


def mixed(size: int, columns: Iterable[Array]) -> Array:
    """One number for each row of these columns."""
    state = np.zeros(size, np.uint64)
    for column in columns:
        state = state + column.view(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((32, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            state = (state ^ state >> np.uint64(shift)) * np.uint64(factor)
        state ^= state >> np.uint64(31)
    return state


class Sheet:
    """It keeps what it works out, since one run is set beside many."""

    def __init__(self, columns: Mapping[str, Array], roles: Roles) -> None:
        self.columns = dict(columns)
        self.size = len(next(iter(columns.values()), ()))
        self.factors = tuple(name for name in roles.factors if name in columns)
        self.measures = [tuple(names) for names in roles.measures if set(names) <= columns.keys()]
        self.outcomes = {name for names in self.measures for name in names}
        self.labels = tuple(name for name in (*self.factors, *roles.labels) if name in columns)
        # What a trial or a file gave, as against the design's labels and the source's own accounts.
        self.values = tuple(name for name in columns if name not in (*self.factors, *roles.added))
        self._kept: dict[Hashable, Any] = {}

    @classmethod
    def of(cls, columns: Mapping[str, Collection[Any]], roles: Roles) -> "Sheet":
        return cls({name: numbers(column) for name, column in columns.items()}, roles)

    def _keep(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._kept:
            self._kept[key] = make()
        kept: T = self._kept[key]
        return kept

    def rows(self, names: Sequence[str]) -> Array:
        return mixed(self.size, (self.columns[name] for name in names))

    def distinct(self, name: str) -> Array:
        return self._keep(("distinct", name), lambda: np.unique(self.columns[name]))

    def tally(self, names: Names, within: Names = ()) -> Tally:
        def count() -> Tally:
            keys, first, counts = np.unique(self.rows((*within, *names)), return_index=True, return_counts=True)
            return Tally(keys, self.rows(within)[first], self.columns[names[0]][first], counts)

        return self._keep(("tally", names, within), count)

    def groups(self, names: Names) -> int:
        return len(self.tally(names).keys) if names else 1

    def is_settled_by(self, keys: Names, name: str) -> bool:
        """Whether rows that share these keys always share this value."""
        return len(self.tally((name,), keys).keys) == self.groups(keys)

    def index(self, keys: Names) -> tuple[Array, Array, Array]:
        """A sorted name for each row, from its keys and how many rows above have them; the rows; and those counts."""

        def build() -> tuple[Array, Array, Array]:
            order = np.argsort(group := self.rows(keys), kind="stable")
            turn = np.arange(self.size) - np.searchsorted(group[order], group[order])
            names = mixed(self.size, (group[order], turn))
            by_name = np.argsort(names)
            return names[by_name], order[by_name], turn[by_name]

        return self._keep(("index", keys), build)

    def apart_from(self, name: str, partners: Names) -> str:
        """A column in which only the departures from its partners show, as an answer's from the right one."""
        if not partners:
            return name
        own = self.columns[name]
        same = np.any([own == self.columns[partner] for partner in partners], axis=0)
        self.columns[derived := "\0".join((name, *partners))] = np.where(same, AS_ITS_PARTNER, own)
        return derived

    @cached_property
    def levels(self) -> Array:
        return np.unique(np.concatenate([[], *map(self.distinct, self.factors)]))
