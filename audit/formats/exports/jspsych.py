"""jsPsych, as CSV or JSON. Its CSV spells out `null`, and holds a survey's answers as JSON in one cell."""

import re
from collections.abc import Iterator

from audit.formats.cells import Cells
from audit.formats.exports.export import Export
from audit.formats.files import DataFile
from audit.formats.json_records import Json, JsonLines, decode, gather, looks_like_json
from audit.formats.notes import Row

_OWN = {"trial_type", "trial_index", "time_elapsed", "internal_node_id", "plugin_version"}
_USUAL = _OWN | {"rt", "response", "responses", "stimulus", "key_press"}
_ALL_QUOTED = re.compile(r'("[^"\n]*",)*"[^"\n]*"\r?\n("([^"]|"")*+",)*+"')
_LIST_A_LINE = re.compile(r"\s*\[[^\n]*\]\s*\n\s*\[")


class JsPsych(Export):
    title, missing = "jsPsych", ("null", "undefined")
    suffixes = (*Export.suffixes, *Json.suffixes, *JsonLines.suffixes)

    def starts(self, header: Row, below: list[Row]) -> bool:
        if "trial_type" in header and len(_OWN.intersection(header)) > 1:
            return True
        return len(header) > 1 and _USUAL.issuperset(header)

    def recognises(self, file: DataFile) -> bool:
        if looks_like_json(file):
            return '"trial_type"' in file.opening and '"trial_index"' in file.opening
        # Without its own columns it is known by its quotes, which stand around numbers too.
        marked = "trial_index" in file.opening or "time_elapsed" in file.opening or not file.is_text
        return super().recognises(file) and (marked or bool(_ALL_QUOTED.match(file.opening)))

    def batches(self, file: DataFile) -> Iterator[Cells]:
        if not looks_like_json(file):
            yield from super().batches(file)
        elif _LIST_A_LINE.match(file.text):  # JATOS writes a line for each participant
            lists = (decode(line, number) for number, line in enumerate(file.text.split("\n"), 1) if line.strip())
            trials = (trial for each in lists for trial in (each if isinstance(each, list) else [each]))
            yield gather(enumerate(trials, 1), file.wanted)
        else:
            yield Json().read(file)
