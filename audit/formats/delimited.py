"""CSV and TSV."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice

import polars as pl

from audit.formats.cells import ABSENT, ROW, Cells, TableError
from audit.formats.grid import HEADER_WITHIN, find_header, text_schema, under_header

_SEPARATORS = ",;\t|"
_LONGEST_CELL = 64 << 20
_ROWS_AT_ONCE = 20_000


def read_delimited(data: bytes, wanted: Collection[str]) -> Cells:
    """The separator is the one under which the header names the most wanted columns."""
    csv.field_size_limit(_LONGEST_CELL)
    tops = {separator: _top(data, separator) for separator in _SEPARATORS}
    found = {separator: find_header(top, wanted) for separator, top in tops.items()}
    separator = max(found, key=lambda each: (found[each][0], len(tops[each][found[each][1]])))
    named, above = found[separator]
    header = tops[separator][above]
    if not named:
        return Cells(pl.DataFrame(schema={ROW: pl.Int64}), header, {})
    if quotes_text := _written_by_r(data, separator):
        bare = re.compile(rb'"[^"]*"|(?<![^%s\n])NA(?![^%s\r\n])' % (separator.encode(), separator.encode()))
        if b"NA" in data:
            data = bare.sub(lambda match: ABSENT.encode() if match[0] == b"NA" else match[0], data)
    if not above and _is_regular(data, separator, len(header)):
        grid = pl.read_csv(data, has_header=False, separator=separator, schema=text_schema(len(header))).slice(1)
    else:
        grid = _tidy_grid(islice(_rows(data, separator, strict=True), above + 1, None), header, above + 1, separator)
    rows = pl.int_range(above + 2, above + 2 + grid.height, eager=True)
    return under_header(header, above + 1, grid, rows, wanted)._replace(separator=separator, quotes_text=quotes_text)


def _rows(data: bytes, separator: str, *, strict: bool) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline=None)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _top(data: bytes, separator: str) -> list[list[str]]:
    top: list[list[str]] = []
    with suppress(csv.Error):
        top.extend(islice(_rows(data, separator, strict=False), HEADER_WITHIN))
    return top or [[]]


def _written_by_r(data: bytes, separator: str) -> bool:
    """R's `write.csv` quotes the header and all text, and leaves a missing value as a bare NA."""
    header = re.match(rb'(?:"[^"\n]*"[%s]?)+\r?\n' % separator.encode(), data)
    return header is not None and data.find(b'"', header.end()) > 0


def _is_regular(data: bytes, separator: str, width: int) -> bool:
    """Whether every row has `width` cells and well-formed quotes. polars pads short rows without a word."""
    if width < 2 or (b"\r" in data and data.count(b"\r") != data.count(b"\r\n")):
        return False
    if b'"' not in data:
        outline = data.translate(None, bytes(set(range(256)) - {ord(separator), ord("\n")}))
        outline += b"" if data.endswith(b"\n") else b"\n"
        return outline == (separator.encode() * (width - 1) + b"\n") * (len(outline) // width)
    cell = rf'(?:(?:"[^"\r]*")+|[^"{separator}\r\n]*)'
    pattern = rf"\A(?:{cell}(?:[{separator}]{cell}){{{width - 1}}}(?:\r?\n|\z))*\z"
    return width <= 500 and bool(pl.Series([data]).cast(pl.String).str.contains(pattern).item())


def _tidy_grid(rows: Iterator[list[str]], header: list[str], number: int, separator: str) -> pl.DataFrame:
    """Any other file, row by row. Rows may all end in more or fewer empty cells than the header, but not some."""
    named = max(at for at, cell in enumerate(header) if cell.strip()) + 1
    schema, width = text_schema(named), None
    blocks, block = [], list[list[str] | list[None]]()
    try:
        for row in rows:
            number += 1
            if not "".join(row).strip() and (len(header) > 1 or len(row) != 1 or row[0]):
                # A line without the table's separators is only white space, and not a row of empty cells.
                block.append([" "] * named if len(header) > max(len(row), 1) else [None] * named)
                continue
            width = width or len(row)
            if len(row) != width or width < named or "".join(row[len(header) :]).strip():
                raise TableError(
                    "ragged-row",
                    f"Row {number} has {len(row)} cells, and the table has {width if len(row) != width else named}.",
                    f"Put quotes around any cell that holds {separator!r}, and remove lines that are not data.",
                    number,
                )
            block.append(row[:named])
            if len(block) >= _ROWS_AT_ONCE:
                blocks.append(pl.DataFrame(block, schema=schema, orient="row"))
                block = []
    except csv.Error as error:
        problem = f"Row {number + 1} has a quote that is out of place or never closed ({error})."
        raise TableError("bad-quote", problem, 'Inside a quoted cell, write " as "".', number + 1) from None
    return pl.concat([*blocks, pl.DataFrame(block, schema=schema, orient="row")])
