"""Workbooks of Excel and of LibreOffice."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from xml.etree import ElementTree

from audit.errors import suggest
from audit.formats.cells import UNREADABLE, Cells, TableError, as_text, whole
from audit.formats.contract import Format
from audit.formats.files import DataFile
from audit.formats.grid import Grid, Layout, find_header, read_table
from audit.formats.notes import Row, is_blank
from audit.formats.workbook_flaws import MERGED, Flaws, ods_flaws, xls_flaws, xlsx_flaws

_ZIP = b"PK\x03\x04"
_OPEN_DOCUMENT = b"opendocument.spreadsheet"


class Workbook(Format):
    general = True

    def flaws(self, data: bytes, only: str | None) -> dict[str, Flaws]:
        """For each sheet, the cells that calamine gives as empty or as 0, and that must not pass for answers."""
        raise NotImplementedError

    def read(self, file: DataFile) -> Cells:
        grid = self.grid(file)
        return whole(read_table(grid, Layout(grid.header_at, tuple(grid.top[grid.header_at])), file.wanted))

    def grid(self, file: DataFile) -> Grid:
        """The sheet asked for, or else the only one that names the most wanted columns."""
        grid: Grid = file.memo.get(self.title) or file.memo.setdefault(self.title, self._chosen(file))
        return grid

    def _chosen(self, file: DataFile) -> Grid:
        from python_calamine import CalamineError

        try:
            sheets = {name: rows for name, rows in self._sheets(file) if not all(map(is_blank, rows))}
        except (CalamineError, zipfile.BadZipFile, zlib.error, KeyError, ElementTree.ParseError, RuntimeError) as error:
            problem = f"This is not a readable {self.title} workbook ({error})."
            raise TableError("bad-workbook", problem, "Save it again as xlsx, or as CSV.") from None
        found = {name: find_header(rows, file.wanted) for name, rows in sheets.items()}
        if not found:
            return Grid([[]], 0)
        named = max(count for count, _ in found.values())
        chosen, *others = [name for name in found if found[name][0] == named]
        if others and (named or file.wanted.rest):
            problem = f"The sheets {', '.join(f'`{name}`' for name in [chosen, *others])} could each be the table."
            raise TableError("ambiguous-sheet", problem, "Choose one with `--sheet NAME`.")
        # An empty row of one column is an empty line, and not the `""` that CSV has for a missing answer.
        return Grid([[] if row == [""] else row for row in sheets[chosen]], found[chosen][1])

    def _sheets(self, file: DataFile) -> Iterator[tuple[str, list[Row]]]:
        from python_calamine import CalamineWorkbook

        only = file.notation.sheet
        flaws = self.flaws(file.data, only)
        if only is not None and only not in flaws:
            raise TableError("unknown-sheet", f"There is no sheet `{only}`.", suggest(only, flaws))
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
        for name in flaws if only is None else [only]:
            sheet = book.get_sheet_by_name(name, load_merged_cells=not isinstance(self, Ods))
            rows = [[as_text(cell) or "" for cell in row] for row in sheet.to_python(skip_empty_area=False)]
            width = len(rows[0]) if rows else 0
            for (row, column), what in flaws[name].items():
                if column < width:
                    rows.extend([""] * width for _ in range(row + 1 - len(rows)))
                    rows[row][column] = rows[row - 1][column] if what == MERGED else UNREADABLE + what
            for (top, left), (bottom, right) in () if isinstance(self, Ods) else sheet.merged_cell_ranges or ():
                if left == right and top < len(rows) and left < width:
                    for cells in rows[top + 1 : bottom + 1]:
                        cells[left] = rows[top][left]
            yield name, rows


class Xlsx(Workbook):
    title, suffixes = "xlsx", (".xlsx", ".xlsm")
    flaws = staticmethod(xlsx_flaws)

    def recognises(self, file: DataFile) -> bool:
        return file.start.startswith(_ZIP) and b"xl/workbook.xml" in file.data


class Ods(Workbook):
    title, suffixes = "ods", (".ods",)
    flaws = staticmethod(ods_flaws)

    def recognises(self, file: DataFile) -> bool:
        return file.start.startswith(_ZIP) and _OPEN_DOCUMENT in file.start[:200]


class Xls(Workbook):
    title, suffixes, signature = "xls", (".xls",), b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
    flaws = staticmethod(xls_flaws)


WORKBOOKS = (Xlsx(), Ods(), Xls())
