"""What a method works on: the usable rows of a table, reduced to units where it asks for that, and sorted by group."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from audit.expressions.evaluation import Scope
from audit.judge.context import Context
from audit.methods.inference import Side
from audit.tables.arrays import Array, group_sums
from audit.tables.columns import Column, Table, as_slice, group_ids, one_of
from audit.tables.streams import Stream

# A method's answer: (batch, groups) for each result.
Results = Mapping[str, Array | Column]
NO_SPREAD = ", so there is no interval or test; use the value."  # how the note on constant data ends


class Items(NamedTuple):
    """Rows or units. `inputs` and `weights` are (batch or 1, n); the rest is (n,)."""

    inputs: Mapping[str, Array]
    weights: Array | None
    splits: Mapping[str, Array]
    units: Array
    rows: Array  # where in the source table each one is, or one of its rows

    @property
    def values(self) -> Array:
        return self.inputs["of"]

    @property
    def shares_units(self) -> bool:
        return group_ids([self.units], len(self.units))[1] < len(self.units)

    def take(self, rows: Array | slice) -> "Items":
        rows = rows if isinstance(rows, slice) else as_slice(rows)
        return Items(
            {name: values[:, rows] for name, values in self.inputs.items()},
            None if self.weights is None else self.weights[:, rows],
            {name: values[rows] for name, values in self.splits.items()},
            self.units[rows],
            self.rows[rows],
        )

    def written_out(self, index: int) -> "Items":
        """One data set without weights: a unit that was drawn twice becomes two units."""
        one = self._replace(inputs={name: one_of(values, index) for name, values in self.inputs.items()}, weights=None)
        if self.weights is None:
            return one
        times = one_of(self.weights, index)[0].astype(np.intp)
        rows = np.repeat(np.arange(len(times)), times)
        copy = np.arange(len(rows)) - (times.cumsum() - times)[rows]
        return one.take(rows)._replace(units=self.units[rows] * times.max(initial=1) + copy)


class Setting(NamedTuple):
    """What a method may need besides its data."""

    name: str
    seed: int
    scope: Scope
    context: Context
    confidence: float
    side: Side
    estimate_only: bool = False  # a bootstrap draw from which no error, interval or test is taken
    sequence: Callable[..., Any] | None = None  # a sequential rule's replacement for the kernel of a mean or rate

    @property
    def options(self) -> dict[str, Any]:
        return {"confidence": self.confidence, "side": self.side}

    def stream(self, group: int) -> Stream:
        return Stream(self.seed, self.name, str(group))


@dataclass(frozen=True)
class Sample:
    source: Table
    groups: Table  # the result's rows, so far with keys alone
    bounds: Array  # group g has the items bounds[g]:bounds[g + 1]
    items: Items
    several: Array  # for each group, whether some unit of it stands for several rows
    faults: dict[str, Array]  # (batch or 1, groups)
    used: Array  # the rows of the source that it draws on
    item_of_row: Array  # the item that each of those went into
    drop: bool
    points: Table | None = None  # for a crossing, the keys and `along` of every point, empty ones included
    of_pairs: bool = False  # whether its items are means of paired trials
    notes: list[str] = field(default_factory=list)
    dropped: list[int] = field(default_factory=list)  # what the method itself leaves out

    @property
    def batch(self) -> int:
        weights = [] if self.items.weights is None else [self.items.weights]
        return max(map(len, [*weights, *self.items.inputs.values()]), default=1)

    @property
    def group_of_item(self) -> Array:
        return np.repeat(np.arange(self.groups.size), np.diff(self.bounds))

    def redrawn(self, weights: Array) -> "Sample":
        own = self.items.weights
        return replace(self, items=self.items._replace(weights=weights if own is None else weights * own))

    def spoil(self, cause: str, group: int, where: Array | bool = True) -> None:
        """Leaves a group undetermined, in some data sets or all."""
        mask = np.reshape(where, (-1, 1)) & (np.arange(self.groups.size) == group)
        self.faults[cause] = self.faults.get(cause, False) | mask

    def require_binary_units(self) -> None:
        shares = self.items.values
        partial = (shares > 0) & (shares < 1)
        if partial.any():
            cause = "the records of a unit disagree; give `reduce: any` or `all`, or `unit: record`"
            if self.of_pairs:
                cause = "an exact test cannot pool paired trials; keep them apart with `by`, or give `unit: trial`"
            self.faults[cause] = group_sums(partial, self.group_of_item, self.groups.size) > 0

    def parts(self) -> Iterator[tuple[int, Items]]:
        for group in range(self.groups.size):
            yield group, self.items.take(slice(self.bounds[group], self.bounds[group + 1]))

    def per_group(self, method: Callable[[int, Items], Mapping[str, Any]]) -> dict[str, Array]:
        """Calls a method with the number and the items of each group that has any. It returns (batch,) results."""
        found: dict[str, Array] = {}
        for group, items in self.parts():
            if len(items.rows):
                self._store(found, (slice(None), group), method(group, items))
        return found

    def per_data_set(self, method: Callable[[int, Items], Mapping[str, Any]]) -> dict[str, Array]:
        """The same for a method that takes neither a batch nor weights, and returns plain numbers."""
        found: dict[str, Array] = {}
        for group, items in self.parts():
            for index in range(self.batch):
                if len((one := items.written_out(index)).rows):
                    self._store(found, (index, group), {k: np.ravel(v)[0] for k, v in method(group, one).items()})
        return found

    def across_groups(self, kernel: Callable[[Array, Array | None], Mapping[str, Any]]) -> dict[str, Array]:
        """Calls a kernel on (batch, groups, n) values and weights, once for all groups of the same size."""
        found: dict[str, Array] = {}
        sizes = np.diff(self.bounds)
        for size in np.unique(sizes[sizes > 0]):
            groups = np.flatnonzero(sizes == size)
            rows = as_slice((self.bounds[groups, None] + np.arange(size)).ravel())
            values, weights = (
                None if part is None else part[:, rows].reshape(len(part), len(groups), size)
                for part in (self.items.values, self.items.weights)
            )
            assert values is not None
            self._store(found, (slice(None), groups), kernel(values, weights))
        return found

    def _store(self, found: dict[str, Array], place: tuple[Any, Any], results: Mapping[str, Any]) -> None:
        for name, values in results.items():
            if name not in found:
                found[name] = np.full((self.batch, self.groups.size), np.nan)
            found[name][place] = values
