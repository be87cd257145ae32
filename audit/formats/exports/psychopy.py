"""PsychoPy and Pavlovia. Cells are Python's or JavaScript's way of printing a value."""

import re

from audit.formats.cells import Cells, rewritten
from audit.formats.exports.export import Export, Times, Top, stamps
from audit.formats.grid import Layout

_OWN = (".thisn", ".thistrialn", ".thisrepn", "thisrow.t", "psychopyversion")
_RESPONSES = (".keys", ".rt", ".corr", ".duration", ".clicked_name", ".time")
_LIST_OF_ONE = re.compile(r"""\[\s*(?:'([^']*)'|"([^"]*)"|([^,'"\[\]]+))\s*\]""")
_STAMPS = ("%Y-%m-%d_%Hh%M.%S.%f", "%Y-%m-%d %Hh%M.%S.%f %z", "%Y-%m-%d_%Hh%M.%S", "%Y_%b_%d_%H%M", "%Y-%m-%d_%Hh%M")


class PsychoPy(Export):
    title, missing = "PsychoPy", ("None", "[]", "--")

    def starts(self, top: Top) -> bool:
        keyboards = {name.removesuffix("keys") + "rt" for name in top.names if name.endswith(".keys")}
        return any(name.endswith(_OWN) or name.startswith("key_resp.") or name in keyboards for name in top.names)

    def layout(self, top: Top) -> Layout:
        return top.layout(appendix="extrainfo")

    def times(self, top: Top) -> Times:
        return dict.fromkeys(("date", "expstart"), stamps(*_STAMPS))

    def mend(self, cells: Cells) -> None:
        """A component that stores all responses writes even one as a list."""
        responses = (name for name in cells.columns if name.lower().endswith(_RESPONSES))
        lists = {name: rewritten(cells.columns[name], _only) for name in responses}
        cells.columns = {**cells.columns, **lists}


def _only(cell: str) -> str:
    found = _LIST_OF_ONE.fullmatch(cell)
    return "".join(found.groups("")) if found else cell
