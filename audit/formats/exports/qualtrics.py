"""Qualtrics. Under the names come the questions and then, except in legacy files and workbooks, their import ids."""

import re
from datetime import datetime
from functools import partial
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from audit.formats.cells import UNREADABLE
from audit.formats.exports.export import Export, Times
from audit.formats.grid import Layout
from audit.formats.names import fold_name
from audit.formats.notes import Row

# Columns that Qualtrics adds, and what it writes under them.
_OWN = {
    "startdate": "startdate",
    "enddate": "enddate",
    "recordeddate": "recordeddate",
    "responseid": "responseid",
    "v1": "responseid",
}
_IMPORT_ID = re.compile(r"""\s*\{\s*["']ImportId["']""")
_ZONE = re.compile(r"""["']timeZone["']\s*:\s*["']([^"']+)""")


class Qualtrics(Export):
    title = "Qualtrics"

    def starts(self, header: Row, below: list[Row]) -> bool:
        if len(below) == 2 and _has_ids(below[1]):
            return True
        if not below or {"StartDate", "EndDate", "RecordedDate", "ResponseId", "ResponseID", "V1"}.isdisjoint(header):
            return False
        pairs = [(_OWN.get(_plain(name)), _plain(cell)) for name, cell in zip(header, below[0], strict=False)]
        # A header that is merely repeated has no questions in it.
        return _has_ids(below[0]) or (below[0] != header and any(own == cell for own, cell in pairs))

    def layout(self, at: int, header: Row, below: list[Row]) -> Layout:
        if below and _has_ids(below[0]):
            return Layout(at, tuple(header), 2)
        # A file whose questions were removed by hand has a date or an id under Qualtrics' own columns.
        own = [cell for name, cell in zip(header, below[0], strict=False) if _plain(name) in _OWN] if below else []
        if not below or any(re.search(r"\d|^R_", cell) for cell in own):
            return Layout(at, tuple(header))
        questions = tuple((text.strip(), index) for index, text in enumerate(below[0]))
        return Layout(at, tuple(header), 3 if _has_ids(below[-1]) else 2, questions)

    def times(self, header: Row, below: list[Row]) -> Times:
        """The import ids name the zone that the export's times are in."""
        cells = (pair for row in below if _has_ids(row) for pair in zip(header, row, strict=False))
        zones = {name.strip(): found[1] for name, cell in cells if (found := _ZONE.search(cell))}
        return {name: partial(_in_zone, zone) for name, zone in zones.items() if zone not in ("Z", "UTC")}


def _plain(name: str) -> str:
    return fold_name(name).replace("_", "")


def _has_ids(row: Row) -> bool:
    return any(map(_IMPORT_ID.match, row[:3]))


def _in_zone(zone: str, cell: str) -> str:
    if not any(map(str.isdigit, cell)):
        return cell
    try:
        moment = datetime.fromisoformat(cell.strip())
        moment = moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(zone))
    except (ValueError, ZoneInfoNotFoundError):
        return f"{UNREADABLE}a time in {zone} that is not as Qualtrics writes it, such as 2026-03-31 14:00:00"
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        return f"{UNREADABLE}a time at which the clocks changed in {zone}, which needs its offset, as in 01:30:00-06:00"
    return moment.isoformat()
