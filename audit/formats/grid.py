"""Rows and columns as people lay them out: a title above the header, empty rows, a survey tool's extra headers."""

from collections.abc import Collection, Sequence

import polars as pl

from audit.formats.cells import ROW, Cells, fold, locate, positions

HEADER_WITHIN = 100
_TOTALS = ("total", "totals", "grand total", "sum")


def find_header(rows: Sequence[Sequence[str]], wanted: Collection[str]) -> tuple[int, int]:
    """How many wanted names the best row holds, and the index of the first such row."""
    best = (0, 0)
    for index, row in enumerate(rows[:HEADER_WITHIN]):
        if (named := len(locate(row, wanted))) > best[0]:
            best = named, index
        if named == len(wanted):
            break
    return best


def _survey_headers(first: Sequence[Sequence[str | None]], header: Sequence[str]) -> int:
    """Qualtrics puts the questions under the header and then, except in workbooks, their import ids."""
    if len(first) > 1 and any((cell or "").startswith('{"ImportId"') for cell in first[1]):
        return 2
    return int(bool(first) and (header[0], first[0][0]) == ("StartDate", "Start Date"))


def _total_row(grid: pl.DataFrame, rows: pl.Series) -> int | None:
    if grid.height < 2:
        return None
    column, label = next(((at, cell) for at, cell in enumerate(grid.row(-1)) if cell and cell.strip()), (0, ""))
    if fold(label).rstrip(":") in _TOTALS and (grid.to_series(column) == label).sum() == 1:
        return int(rows[-1])
    return None


def _rows_where(grid: pl.DataFrame, tests: Sequence[pl.Expr]) -> pl.Series:
    """The indices of rows that pass every test. Few pass the first, so the others cost nothing."""
    passing = grid.with_row_index(ROW)
    for test in tests:
        passing = passing.filter(test)
        if passing.is_empty():
            break
    return passing[ROW]


def under_header(
    header: Sequence[str], header_row: int, grid: pl.DataFrame, rows: pl.Series, wanted: Collection[str]
) -> Cells:
    """`grid` holds what stands under the header, as text, and `rows` gives its rows' numbers in the file."""
    places = positions(header, wanted, header_row)
    extra = _survey_headers(grid.head(2).rows(), header)
    grid, rows = grid.slice(extra), rows.slice(extra)
    left_out = {"above the header": header_row - 1, "extra header": extra}
    # With one column, `""` is how a missing value is told from an empty line.
    empty = [pl.nth(1).is_null()] if grid.width == 1 else [_blank(name) for name in grid.columns]
    repeated = [pl.col(name) == cell for name, cell in zip(grid.columns, header, strict=False) if cell]
    blank, headers = _rows_where(grid, empty), _rows_where(grid, repeated)
    gaps = blank
    if len(blank) or len(headers):
        keep = pl.repeat(True, grid.height, eager=True).scatter(pl.concat([blank, headers]), False)
        hollow = _rows_where(grid, [pl.col(name).is_null() for name in grid.columns])
        between = hollow.filter(hollow < keep.arg_true().max()) if keep.any() else hollow.clear()
        gaps, keep = rows.gather(between), keep.scatter(between, True)
        grid, rows = grid.filter(keep), rows.filter(keep)
    left_out |= {"empty row": len(blank) - len(gaps), "repeated header": len(headers)}
    frame = pl.DataFrame({ROW: rows.cast(pl.Int64)} | {name: grid.to_series(at) for name, at in places.items()})
    return Cells(frame, header, left_out, total_row=_total_row(grid, rows), gaps=gaps.to_list())


def _blank(name: str) -> pl.Expr:
    return pl.col(name).fill_null("").str.strip_chars() == ""


def text_schema(width: int) -> dict[str, type[pl.String]]:
    return {str(at): pl.String for at in range(width)}
