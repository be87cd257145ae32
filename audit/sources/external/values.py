"""Text to values, by a column's declared type."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from audit.errors import suggest
from audit.expressions.kinds import same_value
from audit.formats.cells import ABSENT, UNREADABLE
from audit.formats.names import fold
from audit.protocol.base import LARGEST_INTEGER, ColumnType, Level
from audit.sources.external.dates import read_dates
from audit.sources.external.faults import Fault, listed, shown
from audit.sources.external.keys import kind_of
from audit.sources.external.numbers import Mark, read_numbers

TRUTHS = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "checked", "wahr", "vrai", "verdadero"), True)
TRUTHS |= dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "unchecked", "falsch", "faux", "falso"), False)
# How R, Python and databases write a missing value. In a column of free text they are words like any other.
MISSING = ("NA", "NaN", "nan", "NULL", "null")
_NO_ANSWER = re.compile(r"(?i)\W*(n/?a|n\.a|none|nil|missing|unknown|unk|ni|undefined|skipped)?\W*")
_OPTIONS = re.compile(r"\d{1,2}([,;] ?\d{1,2})+")
_ELSE_MISSING = "If it means no answer, list it under `external.missing_values`."
_IF_OPTIONS = "If it lists ticked options, declare the column `str`."
_RECODE = "under `external`, as in `recode: {{COLUMN: {{{word}: {value}}}}}`"


class Reading(NamedTuple):
    """What is known about some cells besides their declared type."""

    labels: Collection[str] = ()  # the text that the protocol compares them with
    mark: Mark = Mark()
    dates: str | None = None
    unsure: Collection[str] = ()  # words that stand for a missing number here, and so may stand for missing text


def data_type(declared: ColumnType) -> pl.DataType:
    if declared == "int" or (isinstance(declared, list) and all(type(level) is int for level in declared)):
        return pl.Int64()
    types = {"number": pl.Float64(), "truth": pl.Boolean(), "time": pl.Datetime("us")}
    return types.get(kind_of(declared), pl.String())


def present(cells: pl.Series, declared: ColumnType, missing: Sequence[str]) -> tuple[pl.Series, set[str]]:
    """The cells without surrounding spaces and null where nothing is there, and the words of MISSING that said so."""
    text, spellings = cells.str.strip_chars(), ["", ABSENT, *missing]
    if kind_of(declared) == "number":
        spellings += [word + zeros for word in missing for zeros in (".0", ".00", ",0", ",00")]
    spellings += () if declared == "str" else MISSING
    levels = [fold(str(level)) for level in declared] if isinstance(declared, list) else []
    absent = text.is_in([spelling for spelling in spellings if fold(spelling) not in levels]).fill_null(False)
    if not absent.any():
        return text, set()
    return text.set(absent, None), set(text.filter(absent).unique()).intersection(MISSING)


def convert(text: pl.Series, declared: ColumnType, reading: Reading) -> tuple[pl.Series, list[Fault]]:
    """Values, and what is wrong with them. A level that is not declared keeps its value, so that `where` can see it."""
    kind, faults = kind_of(declared), []
    if (unreadable := text.str.starts_with(UNREADABLE)).any():
        faults += _unreadable(text, unreadable)
        text = text.set(unreadable.fill_null(False), None)
    if kind == "number":
        values, doubts, wanted = _numbers(text, declared == "int", reading.mark)
    elif kind == "time":
        values, unsure = read_dates(text, reading.dates)
        remedy = "Give `--dates day-first` or `--dates month-first`."
        doubts = (
            [] if unsure is None else [Fault(unsure, "ambiguous-date", "may give the day or the month first", remedy)]
        )
        wanted = "a date such as 2026-03-31 14:00, in the same order as the rest of its column"
    elif kind == "truth":
        values, doubts, wanted = _mapped(text, lambda cell: TRUTHS.get(fold(cell)), pl.Boolean()), [], "true or false"
    else:
        known = [str(level) for level in declared] if isinstance(declared, list) else reading.labels
        values, doubts, wanted = _labelled(text, known), [], "text"
        if declared == "str" and reading.unsure:
            cause = "may be text or a missing value"
            doubts = [Fault(text.is_in(list(reading.unsure)), "ambiguous-missing", cause, _say_which)]
    faults += doubts
    if values.null_count() > text.null_count():
        unread = values.is_null() & text.is_not_null()
        for doubt in doubts:
            unread &= ~doubt.cells.fill_null(False)
        faults.append(Fault(unread, "wrong-type", f"is not {wanted}", partial(_remedy, kind)))
    if isinstance(declared, list):
        if kind == "number":
            values = _mapped(values, lambda x: next((float(y) for y in declared if same_value(x, y)), x), pl.Float64())
        outside = ~values.is_in(pl.Series(declared, dtype=values.dtype, strict=False).to_list())
        cause = f"is not a declared level ({listed(list(map(str, declared)))})"
        faults.append(Fault(outside, "unknown-level", cause, partial(_level_remedy, declared)))
    return values, [fault for fault in faults if fault.cells.any()]


def _numbers(text: pl.Series, whole: bool, mark: Mark) -> tuple[pl.Series, list[Fault], str]:
    values, unsure = read_numbers(text, mark, whole)
    wanted, doubts = "a whole number below 2^53" if whole else "a finite number", []
    if mark.lists:
        cause = "may be a number with a decimal comma, or a list of two options"
        remedy = f"For a number, give `--decimal ,`. {_IF_OPTIONS}"
        doubts.append(Fault(text.str.contains(",", literal=True), "ambiguous-number", cause, remedy))
    elif unsure is not None:
        cause = "has a mark that may be a decimal mark or may separate thousands"
        doubts.append(Fault(unsure, "ambiguous-number", cause, "Name the decimal mark: `--decimal .` or `,`."))
    if unsure is not None and not whole and text.str.contains(r"\d,\d").any():
        wanted += f" with a decimal {'comma' if mark.decimal == ',' else 'point'}"
    fits = values.is_finite()
    if whole:
        fits &= (values == values.floor()) & (values.abs() < LARGEST_INTEGER)
    return values if fits.all() else values.set(~fits.fill_null(False), None), doubts, wanted


def _unreadable(text: pl.Series, unreadable: pl.Series) -> list[Fault]:
    what = text.str.slice(1).str.replace(r"(?s)^\[.*", "a list").str.replace(r"(?s)^\{.*", "an object")
    inside = "Name a value in it with `rename` under `external`, as in `outer.inner`."
    remedies = {"a list": inside, "an object": inside}
    remedies["a formula with no computed result"] = "Open the workbook in a spreadsheet program, and save it there."
    return [
        Fault(unreadable & (what == kind), "wrong-type", f"it holds {kind}", remedies.get(kind, "Correct the cell."))
        for kind in what.filter(unreadable).unique(maintain_order=True)
    ]


def _say_which(texts: Sequence[str]) -> str:
    return f"Say which in the protocol: `missing_values: [{texts[0]!r}]` under `external`, or `[]` to keep it as text."


def _remedy(kind: str, texts: Sequence[str]) -> str:
    """What the cells that cannot be read have in common shows what would mend them all."""
    if all(map(_NO_ANSWER.fullmatch, texts)):
        return _ELSE_MISSING
    if kind == "number" and all(map(_OPTIONS.fullmatch, texts)):
        return _IF_OPTIONS
    if kind == "number" and all(re.fullmatch(r"[+-]?\d*\.\d+", text) for text in texts):
        return "Correct the cell, or declare the column `float` if it is not."
    if kind == "time" and texts[0].endswith("]"):
        return "Correct the cell. If the clocks changed in that hour, add its offset, as in 01:30:00-06:00."
    if kind == "time" or (kind == "number" and not any(re.search(r"[^\W\d]{2}", text) for text in texts)):
        return f"Correct the cell. {_ELSE_MISSING}"
    example = _RECODE.format(word=shown(texts[0]), value="true" if kind == "truth" else 1)
    return f"Give each answer its value {example}, or correct the cell. {_ELSE_MISSING}"


def _level_remedy(levels: list[Level], texts: Sequence[str]) -> str:
    other = "Map other spellings with `recode` under `external`, or leave such rows out with `where`."
    return f"{suggest(texts[0][:100], levels)} {other}"


def _mapped(values: pl.Series, function: Callable[[Any], Level | None], gives: pl.DataType) -> pl.Series:
    distinct = values.drop_nulls().unique()
    mapped = pl.Series([function(value) for value in distinct], dtype=gives)
    if mapped.dtype == distinct.dtype and mapped.equals(distinct):
        return values
    return values.replace_strict(distinct, mapped, default=None, return_dtype=gives)


def _labelled(text: pl.Series, labels: Collection[str]) -> pl.Series:
    """Text in the protocol's spelling, where it differs from just one of the labels in letter case or spacing."""
    if not labels:
        return text.str.normalize("NFC")
    folded = [fold(label) for label in labels]
    spelling = {key: label for key, label in zip(folded, labels, strict=True) if folded.count(key) == 1}
    return _mapped(text, lambda cell: cell if cell in labels else spelling.get(fold(cell), cell), pl.String())
