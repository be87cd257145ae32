"""Excel workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from xml.etree import ElementTree

import polars as pl
from python_calamine import CalamineError, CalamineWorkbook

from audit.errors import suggest
from audit.formats.cells import ROW, UNREADABLE, Cells, TableError, as_text
from audit.formats.grid import find_header, text_schema, under_header

_LARGEST_UNPACKED = 1 << 30
_MOST_CELLS = 50_000_000
_PLACE = re.compile(rb'<(?:\w+:)?c\b[^>]*?\br="([A-Z]{1,3})(\d{1,7})"[^>]*(?<!/)>')
_ERROR = re.compile(rb'<(?:\w+:)?c\b[^>]*?\bt="e"[^>]*>')
_UNCOMPUTED = re.compile(
    rb'<c\b(?![^>]*\bt="str")[^>]*(?<!/)><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v\s*/>|<v></v>)?</c>',
)


def read_workbook(data: bytes, wanted: Collection[str], sheet: str | None) -> Cells:
    """The sheet asked for, or else the only one that names the most wanted columns."""
    try:
        sheets = dict(_sheets(data, sheet))
    except (CalamineError, zipfile.BadZipFile, zlib.error, KeyError, ElementTree.ParseError, RuntimeError) as error:
        problem = f"This is not a readable xlsx workbook ({error})."
        raise TableError("bad-workbook", problem, "Save it again as xlsx, or as CSV.") from None
    found = {name: find_header(rows, wanted) for name, rows in sheets.items()}
    named = max((count for count, _ in found.values()), default=0)
    if not named:
        header = next((row for rows in sheets.values() for row in rows if any(row)), [])
        return Cells(pl.DataFrame(schema={ROW: pl.Int64}), header, {})
    chosen, *others = [name for name in found if found[name][0] == named]
    if others:
        problem = f"The sheets {', '.join(f'`{name}`' for name in [chosen, *others])} each hold these columns."
        raise TableError("ambiguous-sheet", problem, "Choose one with `--sheet NAME`.")
    rows, above = sheets[chosen], found[chosen][1]
    body = [[cell or None for cell in row] for row in rows[above + 1 :]]
    grid = pl.DataFrame(body, schema=text_schema(len(rows[above])), orient="row")
    return under_header(rows[above], above + 1, grid, pl.int_range(above + 2, len(rows) + 1, eager=True), wanted)


def _sheets(data: bytes, only: str | None) -> Iterator[tuple[str, list[list[str]]]]:
    archive = zipfile.ZipFile(io.BytesIO(data))
    if sum(member.file_size for member in archive.infolist()) > _LARGEST_UNPACKED:
        raise TableError("too-large", "This workbook unpacks to over 1 GB.", "Save the sheet as CSV.")
    parts = _sheet_parts(archive)
    if only is not None and only not in parts:
        raise TableError("unknown-sheet", f"There is no sheet `{only}`.", suggest(only, parts))
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for name in parts if only is None else [only]:
        xml = archive.read(parts[name])
        _require_compact(name, xml)
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        rows = [list(map(as_text, row)) for row in sheet.to_python(skip_empty_area=False)]
        # calamine gives these cells as empty, and they must not pass for missing answers.
        for pattern, what in ((_ERROR, "a spreadsheet error"), (_UNCOMPUTED, "a formula with no saved result")):
            for cell in pattern.finditer(xml):
                if place := _PLACE.match(cell[0]):
                    _put(rows, int(place[2]) - 1, _column_index(place[1]), UNREADABLE + what)
        for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
            if left == right and top < len(rows) and left < len(rows[top]):
                for row in rows[top + 1 : bottom + 1]:
                    row[left] = rows[top][left]
        yield name, rows


def _sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    """Each worksheet's name, and its file in the archive."""
    targets = {
        link.attrib["Id"]: link.attrib["Target"]
        for link in ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        if link.attrib["Type"].endswith("/worksheet")
    }
    return {
        sheet.attrib["name"]: targets[value][1:] if targets[value].startswith("/") else f"xl/{targets[value]}"
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for key, value in sheet.attrib.items()
        if key.endswith("}id") and value in targets
    }


def _require_compact(name: str, xml: bytes) -> None:
    """calamine sets memory aside for the whole rectangle, so one stray cell far away could exhaust it."""
    columns, height = {b"A"}, 0
    for place in _PLACE.finditer(xml):
        columns.add(place[1])
        height = max(height, int(place[2]))
    if height * (max(map(_column_index, columns)) + 1) > _MOST_CELLS:
        problem = f"Sheet `{name}` spans more than {_MOST_CELLS:,} cells."
        raise TableError("too-large", problem, "Remove stray cells far from the table, or save it as CSV.")


def _column_index(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def _put(rows: list[list[str]], row: int, column: int, text: str) -> None:
    width = len(rows[0]) if rows else 0
    if column < width:
        rows.extend([""] * width for _ in range(row + 1 - len(rows)))
        rows[row][column] = text
