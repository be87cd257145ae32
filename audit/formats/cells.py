"""What every format is read into: columns of values or of text, before any declared type is applied."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import msgspec

from audit.errors import InputError, Problem
from audit.lazy import lazy_module

if TYPE_CHECKING:
    import polars as pl
else:
    pl = lazy_module("polars")  # a plug-in is loaded by commands that read no data

# Starts a cell that no type accepts, such as a spreadsheet's error. The rest describes it.
UNREADABLE = "\0"
# Stands for a missing value in a column of any type.
ABSENT = "\0\0"

Column: TypeAlias = "Sequence[Any] | pl.Series"


class Notation(NamedTuple):
    """What a file does not say about itself."""

    encoding: str = "utf-8"
    sheet: str | None = None
    decimal: Literal[".", ","] | None = None
    dates: Literal["day-first", "month-first"] | None = None


class Doubt(NamedTuple):
    """Why a row may be no record. It is refused if the protocol would keep it."""

    code: str
    cause: str
    remedy: str


@dataclass
class Cells:
    """A table, and what its file says about it. Only `columns` is needed."""

    columns: Mapping[str, Column]
    rows: Column = ()  # each row's number in the file, for messages; 1, 2, 3 if not given
    left_out: Mapping[str, int] = field(default_factory=dict)  # rows that are no records, by reason
    missing: tuple[str, ...] = ()  # the tool's own words for a missing value
    labels: Mapping[str, Mapping[Any, str]] = field(default_factory=dict)  # for a column, each code's label
    times: Mapping[str, Callable[[str], str]] = field(default_factory=dict)  # for a column, its stamps to ISO 8601
    aliases: Mapping[str, Sequence[str]] = field(default_factory=dict)  # another name, and the columns that have it
    header: Sequence[str] = ()  # every name in the file, if `columns` has only the wanted ones
    header_row: int | None = None
    separator: str | None = None  # of delimited text
    typed: bool = False  # the format tells the text "NA" from a missing value
    keyed: bool = False  # each row names its own columns, as in JSON
    gaps: Sequence[int] = ()  # the numbers of the rows of empty cells that were left out above a record
    doubts: Mapping[int, Doubt] = field(default_factory=dict)  # by the row's number

    def __post_init__(self) -> None:
        self.header = self.header or list(self.columns)
        if not len(self.rows):
            self.rows = range(1, 1 + max(map(len, self.columns.values()), default=0))


class TableError(Exception):
    """A file cannot be read. Whoever knows its name turns this into an InputError."""

    def __init__(self, code: str, problem: str, remedy: str, row: int | None = None) -> None:
        super().__init__(problem)
        self.found = Problem(code, problem, remedy, line=row)

    def in_file(self, name: str) -> InputError:
        return refusal([msgspec.structs.replace(self.found, file=name)])


def refusal(problems: Sequence[Problem], total: int = 1) -> InputError:
    count = f" There are {total:,} faults." if total > len(problems) else ""
    return InputError(problems[0].code, f"The data cannot be imported.{count}", "Nothing was recorded.", problems)


def as_text(value: object) -> str | None:
    """A typed value as a CSV file would hold it."""
    if isinstance(value, str):
        # JSON can spell half of a surrogate pair, which UTF-8 cannot hold.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, list | dict):
        return UNREADABLE + json.dumps(value, default=str)
    if isinstance(value, bytes):
        return UNREADABLE + "binary data"
    return None if value is None or value != value else str(value).lower().removesuffix(".0")


# Quicker for a list of one type.
_AS_TEXT: dict[frozenset[type], Callable[[Any], str | None]] = {
    frozenset([int]): str,
    frozenset([float]): lambda value: repr(value).removesuffix(".0") if value == value else None,
    frozenset([bool]): {True: "true", False: "false"}.get,
}


def text_of(column: Column) -> Column:
    """The same for a column. A list stays a list, since a series for each of many small files is slow."""
    if not isinstance(column, pl.Series):
        return list(map(_AS_TEXT.get(frozenset(map(type, column)), as_text), column))
    if column.dtype == pl.String:
        return column
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
        return text_of(column.to_list())
    if column.dtype == pl.Duration:
        column = column.dt.total_microseconds() / 1e6
    if isinstance(column.dtype, pl.Datetime):
        column = column.dt.cast_time_unit("us")
    if column.dtype.is_decimal():
        return column.cast(pl.String).str.replace(r"\.0+$", "")
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String)


def rewritten(text: Column, function: Callable[[str], str | None]) -> Column:
    """A column of text with a function applied, once for each distinct cell."""
    if not isinstance(text, pl.Series):
        new = {cell: function(cell) for cell in set(text) if cell is not None}
        return list(map(new.get, text))
    distinct = text.drop_nulls().unique()
    return text.replace(distinct, pl.Series(list(map(function, distinct)), dtype=pl.String))


def end_to_end(parts: Sequence[Column], *, numbers: bool = False) -> Column:
    """Several parts of a column as one: a list if they all are, and otherwise a series of text or `numbers`."""
    if len(parts) == 1:
        return parts[0]
    if not any(isinstance(part, pl.Series) for part in parts):
        return list(chain.from_iterable(parts))
    joined = pl.Series(dtype=pl.Int64 if numbers else pl.String)
    for part in parts if numbers else map(text_of, parts):
        joined.append(part if isinstance(part, pl.Series) else pl.Series(part, dtype=joined.dtype))
    return joined


def whole(batches: Iterable[Cells]) -> Cells:
    """One table from a file's batches."""
    parts = list(batches)
    if len(parts) == 1:
        return parts[0]
    names = dict.fromkeys(name for part in parts for name in part.columns)
    return replace(
        parts[0],
        columns={name: end_to_end([column_or_gaps(part, name) for part in parts]) for name in names},
        rows=end_to_end([part.rows for part in parts], numbers=True),
        left_out=sum((Counter(part.left_out) for part in parts), Counter()),
        header=list(dict.fromkeys(name for part in parts for name in part.header)),
        gaps=[row for part in parts for row in part.gaps],
        doubts={row: doubt for part in parts for row, doubt in part.doubts.items()},
    )


def column_or_gaps(cells: Cells, name: str) -> Column:
    return cells.columns[name] if name in cells.columns else [None] * len(cells.rows)
