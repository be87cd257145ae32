"""Numbers as they are written in different countries."""

from collections.abc import Sequence

import polars as pl

_SPACES = "[ '\u2019]"
# One mark before exactly three digits: a fraction in one country, and thousands in the next.
_EITHER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"


def _tidy(text: pl.Series) -> pl.Series:
    return text.str.normalize("NFKC").str.replace_all("\u2212", "-")


def _other(mark: str) -> str:
    return "," if mark == "." else "."


def _grouped(mark: str) -> str:
    return rf"^[+-]?[1-9]\d{{0,2}}(?:(?:[{_other(mark)}]\d{{3}})+|(?:{_SPACES}\d{{3}})+)(?:[{mark}]\d+)?$"


def _read(text: pl.Series, mark: str) -> pl.Series:
    plain = text.str.replace_all(f"{_SPACES}|[{_other(mark)}]", "").zip_with(
        text.str.contains(_grouped(mark)), text.str.replace_all(_other(mark), "?", literal=True)
    )
    return plain.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def decimal_mark(columns: Sequence[pl.Series], separator: str) -> str | None:
    """The mark that most of a file's numbers show. None if a semicolon file shows none, and has a number like 1.234."""
    marked = [column.filter(column.str.contains(",", literal=True)) for column in columns]
    if separator != ";" and not any(map(len, marked)):
        return "."
    cells = pl.concat(
        [column.filter(column.str.contains("[.,]")) for column in columns] or [pl.Series([], dtype=pl.String)]
    )
    clear = _tidy(cells.filter(~cells.str.contains(_EITHER)))
    points, commas = (_read(clear, mark).count() for mark in ".,")
    if points or commas:
        return "," if commas > points else "."
    if separator != ";":
        return "."
    return "," if any(map(len, marked)) else None


def read_numbers(text: pl.Series, mark: str | None, stated: bool, whole: bool) -> tuple[pl.Series, pl.Series | None]:
    """Each cell's number or null, and which cells could be read in two ways. The user may have `stated` the mark."""
    if mark == "." and not (whole and text.str.ends_with(".000").any()):
        numbers = text.cast(pl.Float64, strict=False)
        if numbers.null_count() == text.null_count():
            return numbers, None
    text = _tidy(text)
    numbers, either = _read(text, mark or "."), text.str.contains(_EITHER)
    if stated:
        return numbers, None
    if not mark:
        return numbers, either
    # Only a cell such as 1,234.5 shows that its column groups thousands. Few write a whole number as 1.000.
    grouped = text.str.contains(_other(mark), literal=True) & numbers.is_not_null()
    return numbers, either & ((grouped & (not (grouped & ~either).any())) | (~grouped & whole))
