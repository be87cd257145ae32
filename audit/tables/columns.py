"""Columns and tables with a leading batch axis, so that one pass serves many bootstrap draws or simulated data sets."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from audit.caveats import Caveat
from audit.corrections.marks import mark
from audit.expressions.kinds import TOLERANCE, WIDEST_ROUNDING, type_of_levels
from audit.expressions.results import Result
from audit.lazy import np
from audit.protocol.base import LARGEST_INTEGER, Level
from audit.tables.arrays import Array

Faults = Mapping[str, Array]


class VariesError(Exception):
    """A column that groups rows differs within the batch, so its data sets cannot be handled in one pass."""


class SeenLabels(tuple[Level, ...]):
    """The labels of free text: whatever the records hold, so filing could not check a rule's spelling against them."""


@dataclass(frozen=True)
class Column:
    """`data` is float64 of shape (batch or 1, rows). With `labels` it holds their positions.

    NaN is missing. Where it is instead the trace of a broken computation, which nothing may drop, `faults` has a mask
    under the cause.
    """

    data: Array
    kind: str = "number"
    labels: tuple[Level, ...] | None = None
    faults: Faults = field(default_factory=dict)

    def take(self, rows: Array | slice) -> "Column":
        faults = {cause: mask[:, rows] for cause, mask in self.faults.items()}
        return Column(self.data[:, rows], self.kind, self.labels, faults)

    def data_set(self, index: int) -> "Column":
        faults = {cause: one_of(mask, index) for cause, mask in self.faults.items()}
        return Column(one_of(self.data, index), self.kind, self.labels, faults)

    def spoiled(self, faults: Faults) -> "Column":
        faults = merged([faults])
        data = np.where(any_fault(faults), np.nan, self.data) if faults else self.data
        return Column(data, self.kind, self.labels, merged([self.faults, faults]))

    @property
    def fixed(self) -> Array:
        """The values, which must be the same throughout the batch."""
        if len(self.data) > 1 and not np.array_equal(self.data[1:], self.data[:-1], equal_nan=True):
            raise VariesError
        return np.asarray(self.data[0])

    def values(self, index: int = 0) -> list[Any]:
        """One data set as JSON values. What is missing or infinite is None."""
        data = one_of(self.data, index)[0]
        known = np.isfinite(data)
        present = data[known]
        values = np.full(len(data), None, object)
        if self.labels is not None:
            values[known] = np.array(self.labels, object)[present.astype(np.intp)]
        elif self.kind == "time":
            values[known] = [datetime.fromtimestamp(x, UTC).isoformat().replace("+00:00", "Z") for x in present]
        else:
            values[known] = present.astype({"integer": np.int64, "truth": bool}.get(self.kind, float))
        return list(values.tolist())


@dataclass(frozen=True)
class Table:
    """Records, whose columns are all `keys`, or an endpoint's rows in the order of their keys."""

    size: int
    keys: Mapping[str, Column]
    results: Mapping[str, Column] = field(default_factory=dict)
    weight: Array | None = None  # (batch, rows): how often each row occurs
    included: Column | None = None  # whether each record escapes `exclude`
    units: Array | None = None  # each row's independent unit, if rows can share one
    trials: Array | None = None  # each row's trial, if a unit can be several paired trials
    dropped: int = 0
    caveats: Sequence[Caveat] = ()
    declared: Mapping[str, Result] = field(default_factory=dict)  # what each result is for
    withheld: Mapping[str, Column] = field(default_factory=dict)  # errors known to be too small: the least noise it has
    sparse: Collection[str] = ()  # a source's own columns that may be empty, where nothing has been lost

    @property
    def columns(self) -> dict[str, Column]:
        return {**self.results, **self.keys}

    @property
    def batch(self) -> int:
        weights = [] if self.weight is None else [self.weight]
        return max(map(len, [*weights, *(column.data for column in self.columns.values())]), default=1)

    def data_set(self, index: int) -> "Table":
        return replace(
            self,
            keys={name: column.data_set(index) for name, column in self.keys.items()},
            results={name: column.data_set(index) for name, column in self.results.items()},
            weight=None if self.weight is None else one_of(self.weight, index),
            included=self.included and self.included.data_set(index),
        )


def one_of(batch: Array, index: int) -> Array:
    return batch if len(batch) == 1 else batch[index : index + 1]


def as_slice(rows: Array) -> Array | slice:
    """A slice takes rows without copying them."""
    return slice(rows[0], rows[-1] + 1) if len(rows) and (np.diff(rows) == 1).all() else rows


def merged(several: Iterable[Faults]) -> Faults:
    found: dict[str, Array] = {}
    for faults in several:
        for cause, mask in faults.items():
            if mask.any():
                found[cause] = found[cause] | mask if cause in found else mask
    return found


def any_fault(faults: Faults) -> Array:
    found = np.zeros((1, 1), bool)
    for mask in faults.values():
        found = found | mask
    return found


def unknown_column(size: int, cause: str) -> Column:
    return Column(np.full((1, size), np.nan), faults={cause: np.ones((1, size), bool)})


def column_of(values: Sequence[Level | None], levels: Sequence[Level] = ()) -> Column:
    """Plain values as a column. If there is text among them, they sort as `levels` do, and then as they come."""
    labels = tuple(dict.fromkeys([*levels, *(value for value in values if value is not None)]))
    kind = type_of_levels(labels).kind
    if kind in ("text", "mixed"):
        codes: dict[Level | None, int] = {label: code for code, label in enumerate(labels)}
        return Column(np.array([[codes.get(value) for value in values]], float), kind, labels)
    whole = kind == "number" and all(isinstance(label, int) for label in labels)
    return Column(np.array([values], float), "integer" if whole else kind)


def decoded(data: Array, meanings: Sequence[float]) -> Array:
    return np.array([*meanings, np.nan])[np.where(np.isnan(data), -1, data).astype(np.intp)]


def numeric(column: Column) -> Column:
    """Only a custom result can turn out to be text where a number is needed."""
    if column.labels is None:
        return column
    data = decoded(column.data, [np.nan if isinstance(label, str) else label for label in column.labels])
    text = np.isnan(data) & ~np.isnan(column.data)
    return Column(data, faults=merged([column.faults, {"a result is text where a number is needed": text}]))


def close(a: Array, b: Array) -> Array:
    """Equal but for rounding, which never runs whole numbers together."""
    gap, size = np.abs(a - b), np.maximum(np.abs(a), np.abs(b))
    near = np.asarray((a == b) | (np.isfinite(gap) & (gap <= TOLERANCE * size)))
    if np.fmax.reduce(size, axis=None, initial=0) * TOLERANCE >= WIDEST_ROUNDING:
        distinct = near & (gap >= WIDEST_ROUNDING) & (size <= LARGEST_INTEGER)
        if distinct.any():
            mark("whole-numbers")
            return np.asarray(near & ~distinct)
    return near


def alike(columns: Sequence[Column]) -> list[Column]:
    """The same columns, with one list of labels among them if any has labels."""
    if all(column.labels == columns[0].labels for column in columns):
        return list(columns)
    labelled = []
    for column in columns:
        if column.labels is None:
            numbers = np.unique(column.data[~np.isnan(column.data)])
            data = np.where(np.isnan(column.data), np.nan, np.searchsorted(numbers, column.data))
            column = replace(column, data=data, labels=tuple(numbers.tolist()))
        labelled.append(column)
    labels = tuple(dict.fromkeys(label for column in labelled for label in column.labels or ()))
    codes = {label: code for code, label in enumerate(labels)}
    return [
        Column(decoded(column.data, [codes[label] for label in column.labels or ()]), "text", labels, column.faults)
        for column in labelled
    ]


def stacked(columns: Sequence[Column]) -> Column:
    """The rows of several key columns, one after another."""
    columns = alike(columns)
    return Column(np.concatenate([column.fixed for column in columns])[None], columns[0].kind, columns[0].labels)


def _ranks(values: Array) -> tuple[Array, int]:
    """Counting is several times faster than sorting, and serves whole numbers that lie close together."""
    if len(values) > 64 and (span := values.max() - (least := values.min())) < 4 * len(values):
        offsets = (values - least).astype(np.intp)
        if values.dtype.kind != "f" or np.array_equal(offsets + least, values):
            used = np.zeros(int(span) + 1, bool)
            used[offsets] = True
            return (offsets if used.all() else (used.cumsum() - 1)[offsets]), int(used.sum())
    distinct, ranks = np.unique(values, return_inverse=True)
    return ranks, len(distinct)


def group_ids(columns: Iterable[Array], size: int) -> tuple[Array, int]:
    """Numbers the distinct rows of some (rows,) arrays in sorted order, NaN last. Also gives how many there are."""
    ids, count = np.zeros(size, np.intp), min(size, 1)
    for values in columns:
        ranks, distinct = _ranks(values)
        ids, count = _ranks(ids * distinct + ranks) if count > 1 else (ranks, distinct)
    return ids, count


def members(ids: Array, count: int) -> Array:
    """One row of each group."""
    rows = np.zeros(count, np.intp)
    rows[ids] = np.arange(len(ids))
    return rows


def constant_within(values: Array, ids: Array, count: int) -> bool:
    return not len(ids) or bool(np.array_equal(values[members(ids, count)][ids], values, equal_nan=True))


def matches(left: Mapping[str, Column], right: Mapping[str, Column], sizes: tuple[int, int]) -> tuple[Array, Array]:
    """Every pair of rows that agree on the keys which both sides have, in the order of the left side."""
    shared = [stacked([left[name], right[name]]).fixed for name in right if name in left]
    ids, count = group_ids(shared, sum(sizes))
    ours, theirs = ids[: sizes[0]], ids[sizes[0] :]
    counts = np.bincount(theirs, minlength=count)
    lefts = np.repeat(np.arange(sizes[0]), counts[ours])
    starts = counts.cumsum() - counts
    within = np.arange(len(lefts)) - (counts[ours].cumsum() - counts[ours])[lefts]
    return lefts, np.argsort(theirs, kind="stable")[starts[ours][lefts] + within]
