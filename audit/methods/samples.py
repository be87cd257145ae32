"""What a method works on: the usable rows of a table, reduced to units where it asks for that, and sorted by group."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from audit.caveats import Caveat
from audit.errors import AuditError, InputError
from audit.expressions.results import Result
from audit.lazy import np
from audit.methods.numerics.inference import Side, tail
from audit.methods.planning import Read
from audit.protocol.base import Level, PinnedCommand, PinnedFunction
from audit.tables.arrays import Array, group_sums
from audit.tables.columns import Column, Table, as_slice, column_of, group_ids, matches, one_of
from audit.tables.streams import Stream

if TYPE_CHECKING:
    from audit.expressions.evaluation import Scope

# A method's answer: (batch, groups) for each result.
Results = Mapping[str, Array | Column]
# Runs the study's own code on some requests, and returns one mapping for each.
Call = Callable[[PinnedFunction | PinnedCommand, list[dict[str, Any]]], list[dict[str, Any]]]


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
    scope: "Scope"
    call: Call
    read: Read
    confidence: float
    side: Side
    estimate_only: bool = False  # a bootstrap draw from which no error, interval or test is taken
    sequence: Callable[..., Any] | None = None  # a sequential rule's replacement for the kernel of a mean or rate
    interim: bool = False  # a look before the last, at which a significant result would stop the run

    @property
    def options(self) -> dict[str, Any]:
        return {"confidence": self.confidence, "side": self.side}

    def stream(self, group: int) -> Stream:
        return Stream(self.seed, self.name, str(group))


class Rerun(NamedTuple):
    """The records behind an endpoint's source, for a method that has `redrawn_columns`."""

    records: Table
    included: Array  # whether each escapes `exclude`
    nesting: list[Array]  # each record's clusters and units, from the largest
    analysis: tuple[float, Side]  # the confidence and side of the source
    # The source for each of many versions of some columns, in batches, each with the scope that it stands in.
    sources: Callable[[Mapping[str, Column]], Iterator[tuple[Table, "Scope"]]]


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
    levels: Mapping[str, tuple[Level, ...]]  # what the numbers of an input or a split stand for, if it is text
    side_of_row: Array | None = None  # which of the `compared` levels each row of the source has
    points: Table | None = None  # for a curve, the keys and `axis` of every point, empty ones included
    unreduced: Items | None = None  # the used rows, if the items are their units' means
    of_pairs: bool = False  # whether its items are means of paired trials
    rerun: Rerun | None = None  # absent in a bootstrap
    caveats: list[Caveat] = field(default_factory=list)
    dropped: list[int] = field(default_factory=list)  # what the method itself leaves out

    @property
    def batch(self) -> int:
        weights = [] if self.items.weights is None else [self.items.weights]
        return max(map(len, [*weights, *self.items.inputs.values()]), default=1)

    @property
    def group_of_item(self) -> Array:
        return np.repeat(np.arange(self.groups.size), np.diff(self.bounds))

    @property
    def finest(self) -> tuple[Array, Array, Array]:
        """The values, weights and groups of the rows whose means the items are, or else of the items."""
        weights = np.ones((1, len(self.items.rows))) if self.items.weights is None else self.items.weights
        if not self.unreduced:
            return self.items.values, weights, self.group_of_item
        own = 1 if self.unreduced.weights is None else self.unreduced.weights
        return self.unreduced.values, own * weights[:, self.item_of_row], self.group_of_item[self.item_of_row]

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

    def aligned(self, table: Table, values: Array) -> Array:
        """Values on the rows of a table with the same keys, as (its batch, groups)."""
        ours, theirs = matches(self.groups.keys, table.keys, (self.groups.size, table.size))
        found = np.full((table.batch, self.groups.size), np.nan)
        found[:, ours] = values[:, theirs]
        return found

    def parts(self) -> Iterator[tuple[int, Items]]:
        for group in range(self.groups.size):
            yield group, self.items.take(slice(self.bounds[group], self.bounds[group + 1]))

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
            self.store(found, (slice(None), groups), kernel(values, weights))
        return found

    def store(self, found: dict[str, Array], place: tuple[Any, Any], results: Mapping[str, Any]) -> None:
        for name, values in results.items():
            if name not in found:
                found[name] = np.full((self.batch, self.groups.size), np.nan)
            found[name][place] = values


@dataclass(frozen=True)
class Group:
    """The rows behind one row of results. There is at least one, and no value is missing."""

    items: Items
    number: int
    sample: Sample
    setting: Setting

    @property
    def units(self) -> Array:
        """A whole number for each row. Rows that share one are not independent."""
        return self.items.units

    @property
    def confidence(self) -> float:
        """Use this and not the key: a sequential rule raises it."""
        return self.setting.confidence

    @property
    def side(self) -> Side:
        return self.setting.side

    @property
    def tails(self) -> tuple[float, float]:
        """The chances that `low` and that `high` may be wrong. An open end has 0."""
        chance = tail(self.confidence, self.side)
        return 0.0 if self.side == "less" else chance, 0.0 if self.side == "greater" else chance

    def split(self, column: str) -> Array:
        return self.items.splits[column]

    def levels(self, name: str) -> tuple[Level, ...] | None:
        """Text comes as positions in these. `name` is an input or a split."""
        return self.sample.levels.get(name)

    def stream(self) -> Stream:
        """Random draws that `verify` can repeat."""
        return self.setting.stream(self.number)

    def caveat(self, code: str, /, **facts: Any) -> None:
        self.sample.caveats.append(Caveat(code, facts))


@dataclass(frozen=True)
class Data(Group):
    """One plain table. A unit that a bootstrap drew twice is there twice, as two units."""

    index: int  # in the batch

    def __getitem__(self, name: str) -> Array:
        """An input, as one float for each row."""
        return np.array(self.items.inputs[name][0])

    def undetermined(self, cause: str) -> None:
        """Withholds every result but counts. `cause` completes "Undetermined where ..."."""
        self.sample.spoil(cause, self.number, np.arange(self.sample.batch) == self.index)


@dataclass(frozen=True)
class Batch(Group):
    """Many data sets with the same rows. A row of weight 0 is absent, whatever its value."""

    def __getitem__(self, name: str) -> Array:
        """An input, as (batch or 1, rows)."""
        return self.items.inputs[name]

    @property
    def weights(self) -> Array | None:
        """How often each row occurs, as (batch or 1, rows). None means once."""
        return self.items.weights

    def undetermined(self, cause: str, where: Array | bool = True) -> None:
        self.sample.spoil(cause, self.number, where)


def each_batch(fit: Callable[[Batch], Mapping[str, Any]], sample: Sample, setting: Setting) -> dict[str, Array]:
    found: dict[str, Array] = {}
    for group, items in sample.parts():
        if len(items.rows):
            sample.store(found, (slice(None), group), fit(Batch(items, group, sample, setting)))
    return found


def each_data_set(
    fit: Callable[[Data], Mapping[str, Any]], declared: Mapping[str, Result], sample: Sample, setting: Setting
) -> Results:
    shape = (sample.batch, sample.groups.size)
    found = {name: np.full(shape, None, object) for name in declared}
    for group, items in sample.parts():
        for index in range(shape[0]):
            if len((one := items.written_out(index)).rows):
                for name, value in _plain_results(fit, Data(one, group, sample, setting, index), declared).items():
                    found[name][index, group] = value
    results: dict[str, Array | Column] = {}
    for name, values in found.items():
        if declared[name].role == "text":
            labels = column_of(values.ravel().tolist(), declared[name].labels)
            results[name] = Column(labels.data.reshape(shape), "text", labels.labels or ())
        else:
            results[name] = values.astype(float)
    return results


def _plain_results(
    fit: Callable[[Data], Mapping[str, Any]], data: Data, declared: Mapping[str, Result]
) -> dict[str, float | str]:
    try:
        given = {name: value for name, value in fit(data).items() if name in declared and value is not None}
        return {name: str(value) if declared[name].role == "text" else float(value) for name, value in given.items()}
    except AuditError:
        raise
    except Exception as error:
        problem = f"The method of the endpoint `{data.setting.name}` failed: {error!r:.200}."
        raise InputError("method-failed", problem, "Tell the method's author. The records are safe.") from error
