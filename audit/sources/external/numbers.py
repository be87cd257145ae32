"""Numbers as they are written in different countries, and lists of options that only look like them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import polars as pl

_SPACES = "[ '\u2019]"
# One mark before exactly three digits: a fraction in one country, and thousands in the next.
EITHER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
# A fraction, or two ticked options.
_PAIR = r"^\d{1,2},[1-9]\d?$"
_MOST_OPTIONS = 30


class Mark(NamedTuple):
    """How a column writes its fractions."""

    decimal: str | None = "."  # None if nothing shows it
    stated: bool = False
    lists: bool = False  # its commas may separate options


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


def decimal_marks(columns: Mapping[str, pl.Series], separator: str, stated: str | None) -> dict[str, Mark]:
    """A column has the mark that most of its own numbers show, or else the one that most of its file's show."""
    marked = {name: text.filter(text.str.contains("[.,]")) for name, text in columns.items()}
    commas = {name: text.filter(text.str.contains(",", literal=True)) for name, text in marked.items()}
    lead = {name: _lead_of_commas(text) for name, text in marked.items()}
    if stated:
        # A tool such as REDCap writes what was typed with commas, and what it calculates with points.
        return {name: Mark(".", True) if lead[name] < 0 == len(commas[name]) else Mark(stated, True) for name in lead}
    lists = {name for name, text in commas.items() if _may_be_lists(text, columns[name], separator)}
    shown = sum(count for name, count in lead.items() if name not in lists)
    if shown > 0 and separator != ",":
        lists.clear()
    usual = "." if separator != ";" else "," if any(map(len, commas.values())) else None
    return {name: Mark(_mark(own) or _mark(shown) or usual, lists=name in lists) for name, own in lead.items()}


def only_decimal_commas(columns: Sequence[pl.Series], separator: str, stated: str | None) -> bool:
    """A quick answer for the commonest case, in which `decimal_marks` gives every column the comma."""
    if not (separator == ";" or stated == ",") or any(text.str.contains(".", literal=True).any() for text in columns):
        return False
    return stated == "," or any(text.str.contains(r"^-?(0,\d{3,}|\d+,0\d?|\d+,\d{4,})$").any() for text in columns)


def _mark(lead: int) -> str | None:
    return "," if lead > 0 else "." if lead < 0 else None


def _lead_of_commas(marked: pl.Series) -> int:
    """How many more cells can only have a decimal comma than can only have a point. A draw goes to the point."""
    if marked.is_empty():
        return 0
    clear = _tidy(marked.filter(~marked.str.contains(EITHER)))
    points, commas = (_read(clear, mark).count() for mark in ".,")
    return commas - points or -bool(points)


def _may_be_lists(commas: pl.Series, column: pl.Series, separator: str) -> bool:
    """Whether each cell with a comma could be two options, in a column that gives reason to think so."""
    if commas.is_empty() or not commas.str.contains(_PAIR).all():
        return False
    pairs = [tuple(map(int, cell.split(","))) for cell in commas.unique()]
    in_order = all(first < second <= _MOST_OPTIONS for first, second in pairs)
    whole = int(column.str.contains(r"^\d+$").sum())
    if separator == ";":
        # Such a file is expected to have decimal commas, and halves are the commonest fractions.
        return in_order and whole > 0 and any(second != 5 for _, second in pairs)
    return in_order or whole >= len(commas)


def read_numbers(text: pl.Series, mark: Mark, whole: bool) -> tuple[pl.Series, pl.Series | None]:
    """Each cell's number or null, and which cells could be read in two ways."""
    if mark.decimal == "." and (mark.stated or not (whole and text.str.ends_with(".000").any())):
        numbers = text.cast(pl.Float64, strict=False)
        if numbers.null_count() == text.null_count():
            return numbers, None
    if mark.decimal == "," and not whole and not text.str.contains(".", literal=True).any():
        numbers = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        if numbers.null_count() == text.null_count():
            return numbers, None
    text = _tidy(text)
    numbers, either = _read(text, mark.decimal or "."), text.str.contains(EITHER)
    if mark.stated:
        return numbers, None
    if not mark.decimal:
        return numbers, either
    # Only a cell such as 1,234.5 shows that its column groups thousands. Few write a whole number as 1.000.
    grouped = text.str.contains(_other(mark.decimal), literal=True) & numbers.is_not_null()
    return numbers, either & ((grouped & (not (grouped & ~either).any())) | (~grouped & whole))
