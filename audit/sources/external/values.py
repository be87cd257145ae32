"""Text to values, by a column's declared type."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import polars as pl

from audit.errors import suggest
from audit.expressions.kinds import same_level
from audit.formats.cells import ABSENT, UNREADABLE, Notation, fold
from audit.protocol.base import LARGEST_INTEGER, ColumnType, Level
from audit.sources.external.dates import read_dates
from audit.sources.external.keys import kind_of
from audit.sources.external.numbers import read_numbers

_TRUTHS = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "wahr", "vrai", "verdadero"), True)
_TRUTHS |= dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso"), False)
# How R, Python and databases write a missing value. In a column of free text they are words like any other.
_MISSING = ("NA", "NaN", "nan", "NULL", "null")
_ELSE_MISSING = "If it means no answer, list it under `external.missing_values`."


class Fault(NamedTuple):
    """The cells of a column that have the same thing wrong with them."""

    cells: pl.Series
    code: str
    cause: str
    remedy: str | Callable[[str], str]


class Dialect(NamedTuple):
    """How one file writes its values."""

    notation: Notation
    mark: str | None
    unsure_of_na: bool  # NA stands for a missing number here, so it may stand for missing text


def data_type(declared: ColumnType) -> pl.DataType:
    if declared == "int" or (isinstance(declared, list) and all(type(level) is int for level in declared)):
        return pl.Int64()
    types = {"number": pl.Float64(), "truth": pl.Boolean(), "time": pl.Datetime("us")}
    return types.get(kind_of(declared), pl.String())


def present(cells: pl.Series, declared: ColumnType, missing_values: Sequence[str]) -> pl.Series:
    """The cells without surrounding spaces, and null where they say that nothing is there."""
    text = cells.str.strip_chars()
    spellings = ["", ABSENT, *missing_values, *(() if declared == "str" else _MISSING)]
    levels = [fold(str(level)) for level in declared] if isinstance(declared, list) else []
    absent = text.is_in([spelling for spelling in spellings if fold(spelling) not in levels])
    return text.set(absent.fill_null(False), None) if absent.any() else text


def convert(
    text: pl.Series, declared: ColumnType, labels: Collection[str], dialect: Dialect
) -> tuple[pl.Series, list[Fault]]:
    """Values, and what is wrong with them. A level that is not declared keeps its value, so that `where` can see it."""
    kind, faults = kind_of(declared), []
    if kind == "number":
        mark = dialect.mark
        values, unsure = read_numbers(
            text, mark, mark is not None and mark == dialect.notation.decimal, declared == "int"
        )
        if unsure is not None:
            cause = "has a mark that may be a decimal mark or may separate thousands"
            faults.append(Fault(unsure, "ambiguous-number", cause, "Name the decimal mark: `--decimal .` or `,`."))
        fits = values.is_finite()
        if declared == "int":
            fits &= (values == values.floor()) & (values.abs() < LARGEST_INTEGER)
        values = values if fits.all() else values.set(~fits.fill_null(False), None)
        wanted = "a whole number below 2^53" if declared == "int" else "a finite number"
        if unsure is not None and declared != "int" and text.str.contains(",", literal=True).any():
            wanted += f" with a decimal {'comma' if mark == ',' else 'point'}"
    elif kind == "time":
        values, unsure = read_dates(text, dialect.notation.dates)
        if unsure is not None:
            remedy = "Give `--dates day-first` or `--dates month-first`."
            faults.append(Fault(unsure, "ambiguous-date", "may give the day or the month first", remedy))
        wanted = "a date such as 2026-03-31 14:00, in the same order as the rest of its column"
    elif kind == "truth":
        values, wanted = _mapped(text, lambda cell: _TRUTHS.get(fold(cell)), pl.Boolean()), "true or false"
    else:
        known = [str(level) for level in declared] if isinstance(declared, list) else labels
        values, wanted = _labelled(text, known), "text"
        if declared == "str" and dialect.unsure_of_na:
            remedy = "Say which in the protocol: `missing_values: [NA]` under `external`, or `[]` to keep it as text."
            faults.append(Fault(text == "NA", "ambiguous-missing", "may be text or a missing value", remedy))
    if values.null_count() > text.null_count():
        unread = values.is_null() & text.is_not_null()
        faults.append(Fault(unread, "wrong-type", f"is not {wanted}", f"Correct the cell. {_ELSE_MISSING}"))
    if isinstance(declared, list):
        if kind == "number":
            values = _mapped(values, lambda x: next((float(y) for y in declared if same_level(x, y)), x), pl.Float64())
        outside = ~values.is_in(pl.Series(declared, dtype=values.dtype, strict=False).to_list())
        faults.append(Fault(outside, "unknown-level", "is not a declared level", lambda cell: suggest(cell, declared)))
    return values, [fault for fault in faults if fault.cells.any()]


def _mapped(values: pl.Series, function: Callable[[Any], Level | None], gives: pl.DataType) -> pl.Series:
    distinct = values.drop_nulls().unique()
    mapped = pl.Series([function(value) for value in distinct], dtype=gives)
    if mapped.dtype == distinct.dtype and mapped.equals(distinct):
        return values
    return values.replace_strict(distinct, mapped, default=None, return_dtype=gives)


def _labelled(text: pl.Series, labels: Collection[str]) -> pl.Series:
    """Text in the protocol's spelling, where it differs from just one of the labels in letter case or spacing."""
    if (unreadable := text.str.starts_with(UNREADABLE)).any():
        text = text.set(unreadable.fill_null(False), None)
    if not labels:
        return text.str.normalize("NFC")
    folded = [fold(label) for label in labels]
    spelling = {key: label for key, label in zip(folded, labels, strict=True) if folded.count(key) == 1}
    return _mapped(text, lambda cell: cell if cell in labels else spelling.get(fold(cell), cell), pl.String())
