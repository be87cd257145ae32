"""What the exports share: each is a table in delimited text or in a workbook, laid out in its tool's own way."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from itertools import islice
from typing import Any, ClassVar, NamedTuple

from audit.formats.cells import Cells, TableError, whole
from audit.formats.contract import Format
from audit.formats.delimited import Delimited, text_grid
from audit.formats.files import DataFile
from audit.formats.grid import Grid, Layout, read_table
from audit.formats.json_records import looks_like_json
from audit.formats.names import fold_name, identifier
from audit.formats.notes import Row, is_blank
from audit.formats.workbook import WORKBOOKS

Times = Mapping[str, Callable[[str], str]]


class Top(NamedTuple):
    """A row that may be the header, and what stands under it."""

    at: int
    header: Row
    names: list[str]  # the header in lower case, with `_` for spaces and hyphens
    below: list[Row]  # the next two rows that are not empty
    heights: list[int]  # of the header, with none, one and both of those

    def layout(self, extra: int = 0, **more: Any) -> Layout:
        return Layout(self.at, tuple(self.header), self.heights[extra])._replace(**more)

    def under(self, names: Collection[str]) -> list[str]:
        """The next row's cells in the columns of these names."""
        cells = zip(self.names, self.below[0] if self.below else (), strict=False)
        return [cell.strip() for name, cell in cells if name in names]


class Export(Format):
    suffixes: ClassVar[tuple[str, ...]] = (*Delimited.suffixes, *(end for book in WORKBOOKS for end in book.suffixes))
    # The tool's words for a missing value.
    missing: ClassVar[tuple[str, ...]] = ()
    # Rows that it writes above the header.
    preamble: ClassVar[int] = 0

    def starts(self, top: Top) -> bool:
        """The signature: whether such an export starts here."""
        raise NotImplementedError

    def layout(self, top: Top) -> Layout:
        return top.layout()

    def times(self, top: Top) -> Times:
        """For columns of time stamps that only this tool explains, by their `Top.names`: how each becomes ISO 8601."""
        return {}

    def mend(self, cells: Cells) -> None:
        """Undo what the tool does to its values."""

    def recognises(self, file: DataFile) -> bool:
        return any(map(self.starts, _tops(file, self.preamble)))

    def read(self, file: DataFile) -> Cells:
        return whole(self.batches(file))

    def batches(self, file: DataFile) -> Iterator[Cells]:
        grid = grid_of(file)
        top = next(filter(self.starts, _tops(file, self.preamble)), None) or _top(grid, grid.header_at)
        times = self.times(top)
        for cells in read_table(grid, _with_identifiers(self.layout(top)), file.wanted):
            cells.missing = self.missing
            cells.times = {name: times[fold_name(name)] for name in cells.columns if fold_name(name) in times}
            self.mend(cells)
            yield cells


def _tops(file: DataFile, preamble: int) -> list[Top]:
    """Each row down to the one with the wanted names, which may be a second row of the header."""
    key = f"tops within {preamble}"
    if key not in file.memo:
        file.memo[key] = []
        with suppress(TableError):  # for the file's own format to report
            if not looks_like_json(file) if file.is_text else any(book.recognises(file) for book in WORKBOOKS):
                grid = grid_of(file)
                # A tool's own preamble starts with a title.
                last = max(grid.header_at, preamble if is_blank(grid.top[0][1:]) else 0)
                file.memo[key] = [_top(grid, at) for at, row in enumerate(grid.top[: last + 1]) if row]
    tops: list[Top] = file.memo[key]
    return tops


def _top(grid: Grid, at: int) -> Top:
    filled = list(islice((index for index in range(at + 1, len(grid.top)) if not is_blank(grid.top[index])), 2))
    heights = [index - at + 1 for index in (at, *filled)]
    return Top(at, grid.top[at], list(map(fold_name, grid.top[at])), [grid.top[index] for index in filled], heights)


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
