"""A table as the page shows it: without empty columns, and as a list of cards where it would not fit."""

from typing import Any, NamedTuple

from audit.display.table import Table
from audit.display.text import shown

_MOST_ROWS = 200
_FITS = {"phone": 44, "paper": 100}  # letters


class Grid(NamedTuple):
    title: str
    columns: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    too_wide_for: list[str]


def grid(table: Table) -> Grid:
    rows: list[list[Any]] = table.rows[:_MOST_ROWS]
    kept = [at for at in range(len(table.columns)) if any(row[at] not in (None, "") for row in rows)]
    columns, texts = [table.columns[at] for at in kept], [[shown(row[at]) for at in kept] for row in rows]
    words = ((word for text in column for word in text.split()) for column in zip(columns, *texts, strict=True))
    width = sum(max(map(len, own), default=0) + 1 for own in words)
    more = f" (the first {_MOST_ROWS} of {len(table.rows):,} rows)" if table.rows[_MOST_ROWS:] else ""
    narrower = [medium for medium, most in _FITS.items() if width > most]
    return Grid(table.title + more, columns, list(map(table.is_numeric, kept)), texts, narrower)
