"""The `samples_TASK_DATE.jsonl` that lm-evaluation-harness writes in a folder named after the model.

It has a line for each document under each of the task's filters.
"""

import re
from collections import Counter, defaultdict
from typing import Any

from audit.formats.cells import Cells, TableError
from audit.formats.contract import Format
from audit.formats.files import DataFile
from audit.formats.harnesses.rows import as_table, decoded, spread

_DATE = r"\d{4}-\d\d-\d\dT[\d.:-]+"
_NAME = re.compile(rf"samples_(.+?)(?:_{_DATE})?\.jsonl(?:\.gz)?")
_START = re.compile(r'\s*\{\s*"doc_id":\s*\d+,\s*"doc":')
_NO_METRIC = {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter", "metrics"}


class LmEvalSamples(Format):
    title, suffixes = "lm-evaluation-harness samples", (".jsonl",)
    beside = (_NAME.pattern, rf".+_{_DATE}\.json")

    def recognises(self, file: DataFile) -> bool:
        named = _NAME.fullmatch(file.path.name) and '"doc_id"' in file.opening
        return bool(named or (_START.match(file.opening) and '"filtered_resps"' in file.text))

    def read(self, file: DataFile) -> Cells:
        named = _NAME.fullmatch(file.path.name)
        task, folder = named[1] if named else None, file.path.absolute().parent.name
        shared = {"model": folder.replace("__", "/"), "task": task, "epoch": 1}
        # A protocol that names the column `filter` gets the lines as they are.
        apart = "filter" in file.wanted.names
        rows: dict[tuple[Any, ...], dict[str, Any]] = {}
        times: Counter[tuple[Any, Any]] = Counter()
        meanings: dict[str, dict[str, None]] = defaultdict(dict)
        for number, line in enumerate(file.text.split("\n"), 1):
            if not line.strip():
                continue
            sample = _sample(line, number)
            item, named_filter = sample["doc_id"], sample.get("filter")
            times[item, named_filter] += 1
            if named_filter and times[item, named_filter] > 1:
                problem = f"Document {item} comes twice under the filter `{named_filter}`."
                raise TableError("repeated-sample", problem, "Import the file as the harness wrote it.", number)
            # In older logs a line does not say which filter it is of.
            which = named_filter or str(times[item, None])
            own = {"item": item, "doc_id": item, "task_item": f"{task}/{item}", "target": sample.get("target")}
            fields = sample["doc"] if isinstance(sample.get("doc"), dict) else {}
            row = rows.setdefault((item, which) if apart else (item,), {**fields, "doc": fields, **shared, **own})
            for name, value in _metrics(sample).items():
                row.pop(name, None)
                full = name if apart else next(iter(spread(name, {which: None})))
                row[full] = value
                meanings[name][full] = None
            row |= {"filter": which} if apart else {}
        aliases = {name: list(columns) for name, columns in meanings.items() if not apart}
        table = as_table(list(rows.values()), file.wanted, aliases)
        table.labels = {"model": {shared["model"]: folder}}
        return table


def _sample(line: str, number: int) -> dict[str, Any]:
    try:
        sample = decoded(line)
    except ValueError:
        sample = None
    if not isinstance(sample, dict) or "doc_id" not in sample:
        raise TableError("bad-json", f"Line {number} is not a sample.", "Mend or remove the line.", number)
    return sample


def _metrics(sample: dict[str, Any]) -> dict[str, Any]:
    names = sample.get("metrics") or [name for name in sample if name not in _NO_METRIC and not name.endswith("_hash")]
    return {part: value for name in names for part, value in spread(name, sample.get(name)).items()}
