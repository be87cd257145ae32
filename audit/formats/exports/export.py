"""What the exports share: each is a table in delimited text or in a workbook, laid out in its tool's own way."""

from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from functools import lru_cache
from typing import ClassVar

from audit.formats.cells import Cells, TableError, whole
from audit.formats.contract import Format
from audit.formats.delimited import Delimited, text_grid
from audit.formats.files import DataFile
from audit.formats.grid import Grid, Layout, read_table
from audit.formats.json_records import looks_like_json
from audit.formats.names import identifier
from audit.formats.notes import Row
from audit.formats.workbook import WORKBOOKS

Times = Mapping[str, Callable[[str], str]]


class Export(Format):
    suffixes: ClassVar[tuple[str, ...]] = (*Delimited.suffixes, *(end for book in WORKBOOKS for end in book.suffixes))
    # The tool's words for a missing value.
    missing: ClassVar[tuple[str, ...]] = ()
    # Rows that it writes above the header.
    preamble: ClassVar[int] = 0

    def starts(self, header: Row, below: list[Row]) -> bool:
        """The signature: whether this row, with the two below it, starts such an export."""
        raise NotImplementedError

    def layout(self, at: int, header: Row, below: list[Row]) -> Layout:
        return Layout(at, tuple(header))

    def times(self, header: Row, below: list[Row]) -> Times:
        """For columns of time stamps that only this tool explains, how each becomes ISO 8601."""
        return {}

    def mend(self, cells: Cells) -> None:
        """Undo what the tool does to its values."""

    def recognises(self, file: DataFile) -> bool:
        if "export" not in file.memo:
            try:
                tabular = not looks_like_json(file) if file.is_text else any(b.recognises(file) for b in WORKBOOKS)
                file.memo["export"] = grid_of(file) if tabular else None
            except TableError:  # for the file's own format to report
                file.memo["export"] = None
        return file.memo["export"] is not None and self._start(file.memo["export"]) is not None

    def read(self, file: DataFile) -> Cells:
        return whole(self.batches(file))

    def batches(self, file: DataFile) -> Iterator[Cells]:
        grid = grid_of(file)
        at = grid.header_at if (start := self._start(grid)) is None else start
        header, below = grid.top[at], grid.top[at + 1 : at + 3]
        layout, times = self.layout(at, header, below), self.times(header, below)
        for cells in read_table(grid, _with_identifiers(layout), file.wanted):
            cells.missing, cells.times = self.missing, times
            self.mend(cells)
            yield cells

    def _start(self, grid: Grid) -> int | None:
        for at, row in enumerate(grid.top[: max(grid.header_at, self.preamble) + 1]):
            if row and self.starts(row, grid.top[at + 1 : at + 3]):
                return at
        return None


def grid_of(file: DataFile) -> Grid:
    book = None if file.is_text else next((book for book in WORKBOOKS if book.recognises(file)), None)
    return book.grid(file) if book else text_grid(file)


@lru_cache(maxsize=16)
def _with_identifiers(layout: Layout) -> Layout:
    """Tools choose names that a protocol cannot declare, so `key_resp.rt` is also `key_resp_rt`."""
    names = [*((name, at) for at, name in enumerate(layout.names)), *layout.aliases]
    more = [(identifier(name), at) for name, at in names if identifier(name) != name]
    return layout._replace(aliases=(*layout.aliases, *more))


def stamps(*forms: str) -> Callable[[str], str]:
    """Reads stamps of these `strptime` forms. Any other is left for the general reader of dates."""

    def to_iso(cell: str) -> str:
        for form in forms:
            try:
                return datetime.strptime(cell.strip(), form).isoformat()
            except ValueError:
                continue
        return cell

    return to_iso
