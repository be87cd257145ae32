"""Qualtrics. Under the names come the questions and then, except in legacy files and workbooks, their import ids."""

import re
from functools import partial

from audit.formats.exports.export import Export, Times, Top
from audit.formats.grid import Layout
from audit.formats.notes import Row

# Columns that Qualtrics adds, and its titles for them.
_OWN = ("startdate", "enddate", "recordeddate", "responseid", "v1")
_TITLE = re.compile(r"(?i)(start|end|recorded) ?date|response ?id")
_IMPORT_ID = re.compile(r"""\s*\{\s*["']ImportId["']""")
_ZONE = re.compile(r"""["']timeZone["']\s*:\s*["']([^"']+)""")


class Qualtrics(Export):
    title = "Qualtrics"

    def starts(self, top: Top) -> bool:
        # A header that is merely repeated has no questions in it.
        titled = any(map(_TITLE.fullmatch, top.under(_OWN))) and top.below[0] != top.header
        return titled or any(map(_has_ids, top.below))

    def layout(self, top: Top) -> Layout:
        if top.below and _has_ids(top.below[0]):
            return top.layout(1)
        # A file whose questions were removed by hand has a date or an id under Qualtrics' own columns.
        if not top.below or any(re.search(r"\d|^R_", cell) for cell in top.under(_OWN)):
            return top.layout()
        questions = tuple((text.strip(), index) for index, text in enumerate(top.below[0]))
        return top.layout(2 if _has_ids(top.below[-1]) else 1, aliases=questions)

    def times(self, top: Top) -> Times:
        """The import ids name the zone that the export's times are in."""
        cells = (pair for row in top.below if _has_ids(row) for pair in zip(top.names, row, strict=False))
        zones = {name: found[1] for name, cell in cells if (found := _ZONE.search(cell))}
        return {name: partial(_in_zone, zone) for name, zone in zones.items() if zone not in ("Z", "UTC")}


def _has_ids(row: Row) -> bool:
    return any(map(_IMPORT_ID.match, row[:3]))


def _in_zone(zone: str, cell: str) -> str:
    return f"{cell.strip()} [{zone}]" if ":" in cell else cell
