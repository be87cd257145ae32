"""PsychoPy and Pavlovia. Cells are Python's or JavaScript's way of printing a value."""

import re

from audit.formats.cells import Cells, rewritten
from audit.formats.exports.export import Export, Times, stamps
from audit.formats.grid import Layout
from audit.formats.notes import Row

_OWN = (".thisN", ".thisTrialN", ".thisRepN", "thisRow.t", "psychopyVersion")
_RESPONSES = (".keys", ".rt", ".corr", ".duration", ".clicked_name", ".time")
_LIST_OF_ONE = re.compile(r"""\[\s*(?:'([^']*)'|"([^"]*)"|([^,'"\[\]]+))\s*\]""")
_STAMPS = ("%Y-%m-%d_%Hh%M.%S.%f", "%Y-%m-%d %Hh%M.%S.%f %z", "%Y-%m-%d_%Hh%M.%S", "%Y_%b_%d_%H%M", "%Y-%m-%d_%Hh%M")


class PsychoPy(Export):
    title, missing = "PsychoPy", ("None", "[]", "--")

    def starts(self, header: Row, below: list[Row]) -> bool:
        keyboards = (name.removesuffix("keys") + "rt" for name in header if name.endswith(".keys"))
        return any(name.endswith(_OWN) or name.startswith("key_resp.") for name in header) or any(
            name in header for name in keyboards
        )

    def layout(self, at: int, header: Row, below: list[Row]) -> Layout:
        return Layout(at, tuple(header), appendix="extraInfo")

    def times(self, header: Row, below: list[Row]) -> Times:
        return dict.fromkeys(("date", "expStart"), stamps(*_STAMPS))

    def mend(self, cells: Cells) -> None:
        """A component that stores all responses writes even one as a list."""
        lists = {name: rewritten(text, _only) for name, text in cells.columns.items() if name.endswith(_RESPONSES)}
        cells.columns = {**cells.columns, **lists}


def _only(cell: str) -> str:
    found = _LIST_OF_ONE.fullmatch(cell)
    return "".join(found.groups("")) if found else cell
