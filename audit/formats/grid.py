"""Rows and columns as people and tools lay them out: a title above the header, empty rows, notes underneath."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from audit.formats.cells import Cells, Column, Doubt, TableError
from audit.formats.names import Wanted, fold
from audit.formats.notes import Row, is_blank, under_table

HEADER_WITHIN = 100


class Layout(NamedTuple):
    """Where a table stands in its grid, and what its columns are called."""

    at: int  # the header's index
    names: tuple[str, ...]
    height: int = 1  # rows of header
    aliases: tuple[tuple[str, int], ...] = ()  # other names, each with its column's index
    footer: str | None = None  # in lower case, what marks a row of the tool's own
    appendix: str | None = None  # in lower case, what marks the row that ends the table
    shortest: int | None = None  # the fewest cells in a row, if the tool omits empty ones at the end


class Plain(NamedTuple):
    """Rows that need no tidying: none is empty, each has `width` cells, and none has one of `marks` at `key`."""

    width: int
    key: int
    marks: Collection[str]
    places: Sequence[int]  # the columns to read


class Grid:
    """Rows of text. This one holds them all, as a sheet does."""

    separator: str | None = None

    def __init__(self, rows: list[Row], header_at: int) -> None:
        self.top, self.header_at = rows, header_at

    def pieces(self, skip: int, plain: Plain | None) -> Iterator[tuple[list[Row] | pl.DataFrame, bool]]:
        """The rows after the first `skip`, and whether they are the last. Plain ones may come as a frame."""
        yield self.top[skip:], True


def find_header(rows: Sequence[Row], wanted: Wanted) -> tuple[int, int]:
    """How many wanted names the best row holds, and its index. If none has any, it is the first well-filled row."""
    best = (0, 0)
    for index, row in enumerate(rows[:HEADER_WITHIN] if wanted.names else ()):
        # A row of data can fit a pattern in many cells, so a pattern counts once.
        found = wanted.locate(tuple(row))
        named = len(found.keys() & wanted.names)
        named += named < len(found)
        if named > best[0]:
            best = named, index
        if named >= max(wanted.expected, 1):
            break
    if best[0]:
        return best
    # The first cell of a header may be empty, above row names.
    filled = [
        1 + sum(bool(cell.strip()) for cell in row[1:]) if not is_blank(row) else 0 for row in rows[:HEADER_WITHIN]
    ]
    most = max(filled, default=0)
    return 0, next((index for index, count in enumerate(filled) if count * 2 > most), 0)


def read_table(grid: Grid, layout: Layout, wanted: Wanted) -> Iterator[Cells]:
    names, aliases, places = _columns(layout.names, layout.aliases, wanted)
    rows = _Tidier(grid, layout)
    rows.left_out.update({"above the header": layout.at, "extra header": layout.height - 1})
    plain = Plain(len(layout.names), rows.key, rows.marks - {""}, sorted({rows.key, *places}))
    for piece, last in grid.pieces(layout.at + layout.height, None if layout.appendix or layout.footer else plain):
        columns: dict[str, Column]
        if isinstance(piece, pl.DataFrame):
            numbers: Sequence[int] = rows.count(piece)
            by_place = dict(zip(plain.places, piece.get_columns(), strict=True))
            columns = {names[at]: by_place[at] for at in places}
        else:
            numbers, kept = rows.tidy(piece, last)
            columns = {names[at]: [row[at] for row in kept] for at in places}
        left_out, gaps, doubts = rows.findings()
        yield Cells(
            columns,
            numbers,
            left_out,
            aliases=aliases,
            header=names,
            header_row=layout.at + 1,
            separator=grid.separator,
            gaps=gaps,
            doubts=doubts,
        )


@lru_cache(maxsize=16)
def _columns(
    header: tuple[str, ...], others: tuple[tuple[str, int], ...], wanted: Wanted
) -> tuple[list[str], Mapping[str, list[str]], list[int]]:
    """A name of its own for each column, the other names, and which to read. Repeats become `x (1)` and `x (2)`."""
    titles = [cell.strip() for cell in header[: _named(header)]]
    counts, seen, names = Counter(titles), Counter[str](), []
    for at, title in enumerate(titles):
        name = title or f"column {at + 1}"
        while counts[name] > (name == title):
            seen[title] += 1
            name = f"{title or 'column'} ({seen[title]})"
        names.append(name)
    places = defaultdict(list)
    for alias, at in [*((title, at) for at, title in enumerate(titles)), *others]:
        if alias and at < len(names) and alias != names[at]:
            places[alias].append(at)
    read = set(wanted.among(names)) | {names[at] for alias in wanted.among(list(places)) for at in places[alias]}
    aliases = {alias: [names[at] for at in found] for alias, found in places.items()}
    return names, aliases, [at for at, name in enumerate(names) if name in read]


def _named(header: Sequence[str]) -> int:
    """How many columns there are, without unnamed ones at the end."""
    return next((at + 1 for at in reversed(range(len(header))) if header[at].strip()), 0)


def _says(row: Row, text: str) -> bool:
    """Whether this is the row's first cell, or all that it holds."""
    return any(len(own) < 2 * len(text) + len(row) and fold(own) == text for own in (*row[:1], "".join(row)))


class _Tidier:
    """Goes through the rows under a header, and keeps the records."""

    def __init__(self, grid: Grid, layout: Layout) -> None:
        self._layout, self._separator = layout, grid.separator
        self._named = _named(layout.names)
        self._headers = [row[: self._named] for row in grid.top[layout.at : layout.at + layout.height] if row]
        self._number = layout.at + layout.height
        self._width: int | None = None
        self._ended = False
        self.key = next((at for at, cell in enumerate(layout.names) if cell.strip()), 0)
        firsts = [row[self.key].strip() for row in self._headers if len(row) > self.key]
        self.marks = {"", *firsts, *(f"\ufeff{cell}" for cell in firsts)}
        self.left_out: Counter[str] = Counter()
        self._gaps: list[int] = []
        self._doubts: dict[int, Doubt] = {}

    def findings(self) -> tuple[Counter[str], list[int], dict[int, Doubt]]:
        """What was found since the last call."""
        found = self.left_out, self._gaps, self._doubts
        self.left_out, self._gaps, self._doubts = Counter(), [], {}
        return found

    def count(self, plain: pl.DataFrame) -> range:
        if self._width not in (None, len(self._layout.names)):
            raise self._ragged(len(self._layout.names), self._number + 1)
        self._width, self._number = len(self._layout.names), self._number + plain.height
        return range(self._number - plain.height + 1, self._number + 1)

    def tidy(self, rows: list[Row], last: bool) -> tuple[list[int], list[Row]]:
        first, self._number = self._number + 1, self._number + len(rows)
        rows = self._without_footers(self._before_appendix(rows))
        if last:
            end, doubts = under_table(rows, self._named, self.marks - {""})
            self._doubts |= {first + at: doubt for at, doubt in doubts.items()}
            for row in rows[end:]:
                self.left_out["empty row" if self._is_empty(row) else "note under the table"] += 1
            rows = rows[:end]
        numbers, kept, key, marks, wide = [], [], self.key, self.marks, len(self._layout.names)
        for number, row in enumerate(rows, first):
            usual = len(row) == self._width and len(row) <= wide and row[key].strip() not in marks
            if record := row if usual else self._record(row, number):
                numbers.append(number)
                kept.append(record)
        return numbers, kept

    def _before_appendix(self, rows: list[Row]) -> list[Row]:
        if not self._layout.appendix:
            return rows
        starts = (at for at, row in enumerate(rows) if _says(row, self._layout.appendix))
        end = 0 if self._ended else next(starts, len(rows))
        self._ended |= end < len(rows)
        self.left_out["footer"] += len(rows) - end
        return rows[:end]

    def _without_footers(self, rows: list[Row]) -> list[Row]:
        """They become empty lines, so that the other rows keep their numbers."""
        if not (footer := self._layout.footer):
            return rows
        footers = {at for at, row in enumerate(rows) if _says(row, footer)}
        self.left_out.update({"footer": len(footers), "empty row": -len(footers)})
        return [[] if at in footers else row for at, row in enumerate(rows)]

    def _is_empty(self, row: Row) -> bool:
        # With one column, `""` is how a missing value is told from an empty line.
        return is_blank(row) and (len(self._layout.names) > 1 or row != [""])

    def _record(self, row: Row, number: int) -> Row | None:
        layout, named = self._layout, self._named
        if self._is_empty(row[:named] if len(row) == len(layout.names) else row):
            self.left_out["empty row"] += 1
            # A line without the table's separators is only white space, and not a row of empty cells.
            if max(len(row), 1) >= len(layout.names):
                self._gaps.append(number)
            return None
        if [row[0].lstrip("\ufeff"), *row[1:named]] in self._headers:
            self.left_out["repeated header"] += 1
            return None
        if number in self._doubts or (layout.shortest and len(row) >= layout.shortest):
            row = row + [""] * (len(layout.names) - len(row))
        # Rows may all end in more or fewer empty cells than the header, but not some.
        if number not in self._doubts:
            self._width = self._width or len(row)
            if len(row) != self._width or len(row) < named or not is_blank(row[len(layout.names) :]):
                raise self._ragged(len(row), number)
        return row

    def _ragged(self, cells: int, number: int) -> TableError:
        usual = self._width if cells != self._width else self._named
        return TableError(
            "ragged-row",
            f"Row {number} has {cells} cells, and the table has {usual}.",
            f"Put quotes around any cell that holds {self._separator!r}, and remove lines that are not data.",
            number,
        )
