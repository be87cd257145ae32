"""What every format is read into: the wanted columns as text, before any type is applied."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

import polars as pl
from msgspec.structs import replace

from audit.errors import InputError, Problem

# No declared name can start with `#`.
ROW = "#row"
# Starts a cell that no type accepts, such as a spreadsheet's error. The rest describes it.
UNREADABLE = "\0"
# Stands for a missing value in a column of any type.
ABSENT = "\0\0"


class Notation(NamedTuple):
    """What a file does not say about itself."""

    encoding: str = "utf-8"
    sheet: str | None = None
    decimal: Literal[".", ","] | None = None
    dates: Literal["day-first", "month-first"] | None = None


class Cells(NamedTuple):
    frame: pl.DataFrame  # ROW, and each wanted column that the file has
    header: Sequence[str]  # every name in the file
    left_out: dict[str, int]
    separator: str | None = None  # of delimited text
    quotes_text: bool = False  # the format tells the text "NA" from a missing value
    keyed: bool = False  # each row names its own columns, as in JSON
    total_row: int | None = None  # a last row that looks like a sum of the others
    gaps: Sequence[int] = ()  # rows of `frame` that are empty: spacing, or else records with no answer


class TableError(Exception):
    """A file cannot be read. Whoever knows its name turns this into an InputError."""

    def __init__(self, code: str, problem: str, remedy: str, row: int | None = None) -> None:
        self.found = Problem(code, problem, remedy, line=row)

    def in_file(self, name: str) -> InputError:
        return refusal([replace(self.found, file=name)])


def refusal(problems: Sequence[Problem], total: int = 1) -> InputError:
    shown = f" Here are {len(problems)} of {total:,} faults." if total > len(problems) else ""
    return InputError(problems[0].code, f"The data cannot be imported.{shown}", "Nothing was recorded.", problems)


def as_text(value: object) -> str:
    """A typed value of JSON or of a workbook, as a CSV file would hold it."""
    if isinstance(value, str):
        # JSON can spell half of a surrogate pair, which UTF-8 cannot hold.
        return value.encode(errors="replace").decode()
    return str(value).lower().removesuffix(".0")


def fold(text: str) -> str:
    """One spelling for labels that differ in letter case, spacing or width."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def fold_name(text: str) -> str:
    return re.sub(r"[ _-]+", "_", fold(text.lstrip("\ufeff")))


def locate(header: Sequence[str], wanted: Collection[str]) -> dict[str, list[int]]:
    """Where each wanted name stands. An exact spelling wins, so `n` and `N` can be different columns."""
    found = {}
    stripped = [cell.strip() for cell in header]
    folded = ["" if cell in wanted else fold_name(cell) for cell in stripped]
    for name in wanted:
        key = fold_name(name)
        places = [at for at, cell in enumerate(stripped) if cell == name]
        if not places and sum(fold_name(other) == key for other in wanted) == 1:
            places = [at for at, cell in enumerate(folded) if cell == key]
        if places:
            found[name] = places
    return found


def positions(header: Sequence[str], wanted: Collection[str], row: int) -> dict[str, int]:
    found = locate(header, wanted)
    for name, places in found.items():
        if len(places) > 1:
            problem = f"Columns {places[0] + 1} and {places[1] + 1} are both called `{name}`."
            raise TableError("duplicate-column", problem, "Rename or remove one of them.", row)
    return {name: places[0] for name, places in found.items()}
