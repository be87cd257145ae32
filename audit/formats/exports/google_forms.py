"""Google Forms. Questions are named by their titles, which may repeat; a grid's rows are `Title [Row]`."""

import re

from audit.formats.exports.export import Export, Times, Top
from audit.formats.grid import Layout

# A stamp as the form's own download writes it, and as its sheet does.
_DOWNLOADED = re.compile(r"\d{4}/\d\d/\d\d \d\d?:\d\d:\d\d\s(?:[AaPp]\.?[Mm]\.? )?(?:GMT|UTC|[A-Z]{3,4}\b)")
_IN_A_SHEET = re.compile(r"\d\d?/\d\d?/\d{4} \d\d?:\d\d:\d\d$")
# Google's names for offsets. CST is not here, since it is used for both Chicago and China.
_ZONES = {"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CDT": -5, "EST": -5, "EDT": -4, "AST": -4}
_ZONES |= {"WET": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3}
_GRID_ROW = re.compile(r".* \[(.+)\]\s*", re.DOTALL)


class GoogleForms(Export):
    title = "Google Forms"

    def starts(self, top: Top) -> bool:
        return any(_DOWNLOADED.match(cell) or _IN_A_SHEET.match(cell) for cell in top.under(["timestamp"]))

    def layout(self, top: Top) -> Layout:
        titles = enumerate(map(_GRID_ROW.fullmatch, top.header))
        rows = tuple((found[1], index) for index, found in titles if found)
        return top.layout(aliases=rows)

    def times(self, top: Top) -> Times:
        return {"timestamp": _with_offset}


def _with_offset(cell: str) -> str:
    time, _, zone = cell.strip().rpartition(" ")
    return f"{time} GMT{_ZONES[zone]:+}" if zone in _ZONES else cell
