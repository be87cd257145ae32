"""The cells of a workbook that hold no value: errors, and formulas that were never computed."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import product
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from audit.formats.cells import TableError

Flaws = dict[tuple[int, int], str]  # by row and column, from 0

ERROR = "a spreadsheet error"
UNCOMPUTED = "a formula with no computed result"
# calamine lists the merged cells of Excel's workbooks, but not those of an ods file.
MERGED = "the value above"
_LARGEST_UNPACKED = 1 << 30
_MOST_CELLS = 50_000_000
_PLACE = re.compile(rb"""<(?:\w+:)?c\b[^>]*?\br=["']([A-Z]{1,3})(\d{1,7})["'][^>]*(?<!/)>""")
_SUSPECT = re.compile(rb"""\bt=["']e["']|<(?:\w+:)?f\b""")
_ERROR_TEXT = re.compile(r"#[A-Z/0]+[!?]|#N/A|Err:\d+")


def _archive(data: bytes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(data))
    if sum(member.file_size for member in archive.infolist()) > _LARGEST_UNPACKED:
        raise TableError("too-large", "This workbook unpacks to over 1 GB.", "Save the sheet as CSV.")
    return archive


def _require_compact(name: str, cells: int) -> None:
    """calamine sets memory aside for the whole rectangle, so one stray cell far away could exhaust it."""
    if cells > _MOST_CELLS:
        problem = f"Sheet `{name}` spans more than {_MOST_CELLS:,} cells."
        raise TableError("too-large", problem, "Remove stray cells far from the table, or save it as CSV.")


def xlsx_flaws(data: bytes, only: str | None) -> dict[str, Flaws]:
    archive = _archive(data)
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    # A library that cannot compute formulas stores 0 for each, and asks Excel to compute them on opening.
    stale = any(part.get("fullCalcOnLoad") in ("1", "true") for part in book.iterfind("{*}calcPr"))
    found = {}
    for name, part in _sheet_parts(archive, book).items():
        xml = archive.read(part) if only in (None, name) else b""
        columns, height = {b"A"}, 0
        for place in _PLACE.finditer(xml):
            columns.add(place[1])
            height = max(height, int(place[2]))
        _require_compact(name, height * (max(_column_index(letters.decode()) for letters in columns) + 1))
        found[name] = dict(_xlsx_cells(name, xml, stale)) if _SUSPECT.search(xml) else {}
    return found


def _sheet_parts(archive: zipfile.ZipFile, book: Element) -> dict[str, str]:
    """Each worksheet's name, and its file in the archive."""
    targets = {
        link.attrib["Id"]: link.attrib["Target"]
        for link in ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        if link.attrib["Type"].endswith("/worksheet")
    }
    return {
        sheet.attrib["name"]: targets[value][1:] if targets[value].startswith("/") else f"xl/{targets[value]}"
        for sheet in book.iterfind(".//{*}sheet")
        for key, value in sheet.attrib.items()
        if key.endswith("}id") and value in targets
    }


def _xlsx_cells(name: str, xml: bytes, stale: bool) -> Iterator[tuple[tuple[int, int], str]]:
    """A row or cell that does not give its place follows the one before it."""
    row = -1
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
        if element.tag.rpartition("}")[2] != "row":
            continue
        row, column = int(element.get("r", row + 2)) - 1, -1
        for cell in element.iterfind("{*}c"):
            row, column = _place(cell.attrib["r"]) if "r" in cell.attrib else (row, column + 1)
            formula, value = cell.find("{*}f"), cell.findtext("{*}v") or ""
            if cell.get("t") == "e":
                yield (row, column), ERROR
            elif formula is not None and (value in ("", "0") if stale else not value and cell.get("t") != "str"):
                span = formula.get("ref", "") if formula.get("t") == "array" else ""
                bottom, right = _place(span.rpartition(":")[2]) if span else (row, column)
                _require_compact(name, (bottom + 1) * (right + 1))
                yield from ((at, UNCOMPUTED) for at in product(range(row, bottom + 1), range(column, right + 1)))
        element.clear()


def _place(reference: str) -> tuple[int, int]:
    letters = reference.rstrip("0123456789")
    return int(reference[len(letters) :]) - 1, _column_index(letters)


def _column_index(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def ods_flaws(data: bytes, only: str | None) -> dict[str, Flaws]:
    found: dict[str, Flaws] = {}
    for table in ElementTree.fromstring(_archive(data).read("content.xml")).iterfind(".//{*}spreadsheet/{*}table"):
        name, row = _attributes(table)["name"], 0
        flaws = found[name] = {}
        for line in table.iterfind(".//{*}table-row") if only in (None, name) else ():
            rows, column = int(_attributes(line).get("number-rows-repeated", 1)), 0
            for cell in line:
                keys = _attributes(cell)
                columns = int(keys.get("number-columns-repeated", 1))
                if "value-type" in keys or "formula" in keys:
                    _require_compact(name, (row + rows) * (column + columns))
                if what := _ods_flaw(cell, keys):
                    flaws |= dict.fromkeys(product(range(row, row + rows), range(column, column + columns)), what)
                spanned, across = (int(keys.get(f"number-{way}-spanned", 1)) for way in ("rows", "columns"))
                if spanned > 1 and across <= 1:
                    _require_compact(name, (row + spanned) * (column + 1))
                    flaws |= {(below, column): MERGED for below in range(row + 1, row + spanned)}
                column += columns
            row += rows
    return found


def _attributes(element: Element) -> dict[str, str]:
    return {key.rpartition("}")[2]: value for key, value in element.attrib.items()}


def _ods_flaw(cell: Element, keys: dict[str, str]) -> str | None:
    if "error" in (value for key, value in cell.attrib.items() if key.endswith("value-type")):
        return ERROR
    if "formula" not in keys:
        return None
    if _ERROR_TEXT.fullmatch("".join(cell.itertext()).strip()):
        return ERROR
    # A formula that gives empty text has an empty paragraph, and one that was never computed has none.
    return UNCOMPUTED if not len(cell) and keys.get("value", "0") == "0" and not keys.get("string-value") else None


def xls_flaws(data: bytes, only: str | None) -> dict[str, Flaws]:
    import xlrd

    try:
        sheets = xlrd.open_workbook(file_contents=data, logfile=io.StringIO(), ragged_rows=True).sheets()
    except Exception as error:  # xlrd raises whatever a damaged file happens to cause
        raise RuntimeError(error) from None
    return {
        sheet.name: {
            (row, column): ERROR
            for row in range(sheet.nrows)
            for column, kind in enumerate(sheet.row_types(row))
            if kind == xlrd.XL_CELL_ERROR
        }
        for sheet in sheets
    }
