"""jsPsych, as CSV or JSON. Its CSV spells out `null`, and holds a survey's answers as JSON in one cell."""

import re
from collections.abc import Iterator

from audit.formats.cells import Cells
from audit.formats.exports.export import Export, Top
from audit.formats.files import DataFile
from audit.formats.json_records import Json, JsonLines, decode, gather, looks_like_json

_OWN = {"trial_type", "trial_index", "time_elapsed", "internal_node_id", "plugin_version"}
_USUAL = _OWN | {"rt", "response", "responses", "stimulus", "key_press"}
_MARKED = re.compile("(?i)trial.index|time.elapsed|internal.node.id|plugin.version")
_ALL_QUOTED = re.compile(r'("[^"\n]*",)*"[^"\n]*"\r?\n("([^"]|"")*+",)*+"')
_LIST_A_LINE = re.compile(r"\s*\[[^\n]*\]\s*\n\s*\[")


class JsPsych(Export):
    title, missing = "jsPsych", ("null", "undefined")
    suffixes = (*Export.suffixes, *Json.suffixes, *JsonLines.suffixes)

    def starts(self, top: Top) -> bool:
        if "trial_type" in top.names and len(_OWN.intersection(top.names)) > 1:
            return True
        return len(top.names) > 1 and _USUAL.issuperset(top.names)

    def recognises(self, file: DataFile) -> bool:
        if looks_like_json(file):
            return '"trial_type"' in file.opening and '"trial_index"' in file.opening
        # Without its own columns it is known by its quotes, which stand around numbers too.
        signs = (_MARKED.search, _ALL_QUOTED.match)
        return super().recognises(file) and (not file.is_text or any(sign(file.opening) for sign in signs))

    def batches(self, file: DataFile) -> Iterator[Cells]:
        if not looks_like_json(file):
            yield from super().batches(file)
        elif _LIST_A_LINE.match(file.text):  # JATOS writes a line for each participant
            lists = (decode(line, number) for number, line in enumerate(file.text.split("\n"), 1) if line.strip())
            trials = (trial for each in lists for trial in (each if isinstance(each, list) else [each]))
            yield gather(enumerate(trials, 1), file.wanted)
        else:
            yield Json().read(file)
