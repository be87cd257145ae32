"""JSON Lines and JSON."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import msgspec
import polars as pl

from audit.formats.cells import UNREADABLE, Cells, TableError, whole
from audit.formats.contract import Format
from audit.formats.files import DataFile
from audit.formats.names import Wanted, fold_name

_SMALL = 256 << 10
_SHAPES = "Give one object per line, or a list of objects."
_TWICE = UNREADABLE + "a key that the record gives twice"
_KEYS = msgspec.json.Decoder(dict[str, msgspec.Raw])
_RECORDS = re.compile(r"\s*(\[\s*)?\{")
_TWO_LINES = re.compile(r"\s*(\{[^\n]*\})\s*\n\s*\{")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        record |= {key: _TWICE for key, value in pairs if value != record[key]}
    return record


# Unlike faster readers, this one takes the NaN that Python writes and notices a repeated key.
_DECODER = json.JSONDecoder(parse_constant=lambda name: None if name == "NaN" else name, object_pairs_hook=_object)


class Json(Format):
    """A list, a table by columns, or an object with one list of records in it. Rows are numbered by record."""

    title, suffixes, general = "JSON", (".json",), True

    def read(self, file: DataFile) -> Cells:
        first = _TWO_LINES.match(file.text)
        if first and first[1].count("{") == first[1].count("}"):
            return JsonLines().read(file)
        return gather(enumerate(_records(decode(file.text, 1), file.wanted), 1), file.wanted)


class JsonLines(Format):
    title, suffixes, general = "JSON Lines", (".jsonl", ".ndjson"), True

    def recognises(self, file: DataFile) -> bool:
        return looks_like_json(file)

    def read(self, file: DataFile) -> Cells:
        return whole(self.batches(file))

    def batches(self, file: DataFile) -> Iterator[Cells]:
        if file.opening.lstrip().startswith("["):
            yield Json().read(file)
            return
        rest, before = "", 0
        for chunk in chain(file.chunks(), [""]):
            block, _, rest = (rest + chunk).rpartition("\n") if chunk else (rest, "", "")
            if not (block or _):
                continue
            count = block.count("\n") + 1
            numbers = range(before + 1, before + count + 1)
            if (cells := _plain_block(block, numbers, file.wanted)) is None:
                lines = zip(numbers, block.split("\n"), strict=True)
                cells = gather(((at, decode(line, at)) for at, line in lines if line.strip()), file.wanted)
                cells.left_out = {"empty row": count - len(cells.rows)}
            yield cells
            before += count


def looks_like_json(file: DataFile) -> bool:
    return bool(_RECORDS.match(file.opening))


def decode(text: str, line: int) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        problem = f"This is not JSON: {error.msg.removesuffix(' at')} at character {error.colno}."
        raise TableError("bad-json", problem, "Mend or remove the line.", line + error.lineno - 1) from None
    except RecursionError:
        raise TableError("too-deep", "This JSON is nested too deeply.", _SHAPES, line) from None


def decode_cell(cell: Any) -> Any:
    """The list or object that a cell's text spells. Any other cell stays as it is."""
    if isinstance(cell, pl.Series):
        return cell.to_list()
    if not (isinstance(cell, str) and (text := cell.removeprefix(UNREADABLE).lstrip()).startswith(("{", "["))):
        return cell
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError):
        return UNREADABLE + "text that is not JSON" if _RECORDS.match(text) else cell


def gather(records: Iterable[tuple[int, Any]], wanted: Wanted) -> Cells:
    """Numbered objects as columns. Each may spell a wanted key in its own way."""
    layouts: dict[tuple[str, ...], dict[str, str | None]] = {}
    as_wanted: set[tuple[str, ...]] = set()  # the layouts in which no key is spelled otherwise
    numbers, rows = [], []
    for number, record in records:
        if not isinstance(record, dict):
            raise TableError("not-a-record", f"Row {number} is not a JSON object.", _SHAPES, number)
        if (layout := layouts.get(keys := tuple(record))) is None:
            layout = layouts[keys] = _layout(keys, wanted)
            as_wanted |= {keys} if all(name == key for name, key in layout.items()) else set()
        numbers.append(number)
        rows.append(record if keys in as_wanted else _respelled(record, layout))
    names = dict.fromkeys(chain.from_iterable(layouts.values()))
    columns = {name: [row.get(name) for row in rows] for name in names}
    return Cells(columns, numbers, header=list(dict.fromkeys(chain.from_iterable(layouts))), typed=True, keyed=True)


def _respelled(record: dict[str, Any], layout: dict[str, str | None]) -> dict[str, Any]:
    return {name: _TWICE if key is None else record[key] for name, key in layout.items()}


def _layout(keys: tuple[str, ...], wanted: Wanted) -> dict[str, str | None]:
    """Each column's key in such a record, or None if it has two."""
    names = {at: (name, len(places)) for name, places in wanted.locate(keys).items() for at in places}
    found = ((key, *names.get(at, (key, 1))) for at, key in enumerate(keys) if wanted.rest or at in names)
    return {name: key if count == 1 else None for key, name, count in found}


def _records(document: Any, wanted: Wanted) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    names = [name for name in wanted.among(list(document)) if name not in wanted.holders]
    lists = [name for name, value in document.items() if isinstance(value, list) and value and type(value[0]) is dict]
    lists = [name for name in lists if wanted.locate(tuple(document[name][0])) or not wanted.names]
    columns = [] if lists else [document[name] for name in names]
    if columns and all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
    if columns and all(isinstance(column, dict) and column.keys() == columns[0].keys() for column in columns):
        return [{name: document[name][index] for name in names} for index in columns[0]]
    if len(lists) > 1:
        raise TableError("ambiguous-records", f"Both `{lists[0]}` and `{lists[1]}` hold records.", _SHAPES)
    if not lists:
        return [document]
    # What stands beside the list, such as a participant's id, holds for all its records, unless they have that key.
    records = document[lists[0]]
    own = {fold_name(key) for record in records if isinstance(record, dict) for key in record}
    shared = {key: value for key, value in document.items() if key != lists[0] and fold_name(key) not in own}
    return [shared | record if isinstance(record, dict) else record for record in records]


def _plain_block(block: str, numbers: range, wanted: Wanted) -> Cells | None:
    """Lines that polars reads as `gather` would, only faster. None for any others."""
    if len(block) < _SMALL or wanted.rest or wanted.patterns or not wanted.names:
        return None
    try:
        if _repeats_a_key(block, wanted):
            return None
        frame = pl.read_ndjson(block.encode(), schema=dict.fromkeys(wanted.names, pl.String))
        nested = pl.all().str.starts_with("[") | pl.all().str.starts_with("{")
        if frame.height != len(numbers) or frame.select(pl.any_horizontal(nested).any()).item():
            return None
        # A gap may be a key in another spelling.
        gaps = frame.select(pl.any_horizontal(pl.all().is_null()).arg_true()).to_series()
        lines = block.split("\n") if len(gaps) else []
        seen = {key: None for at in gaps for key in _KEYS.decode(lines[at])}
    except (pl.exceptions.PolarsError, ValueError, AttributeError, msgspec.DecodeError, RecursionError):
        return None
    folded = set(map(fold_name, [*wanted.names, *wanted.holders]))
    if any(key in wanted.holders or (key not in wanted.names and fold_name(key) in folded) for key in seen):
        return None
    columns = {column.name: column for column in frame if column.name in seen or column.null_count() < frame.height}
    return Cells(columns, numbers, header=list(seen | columns), typed=True, keyed=True)


def _repeats_a_key(block: str, wanted: Wanted) -> bool:
    """Decodes only the lines that spell a wanted key twice, or any key with an escape."""
    keys = [pl.escape_regex(json.dumps(name, ensure_ascii=False)) + r"[ \t]*:" for name in wanted.names]
    pattern = "|".join([*(f"{key}.*{key}" for key in keys), r'\\u[^"\n]*"[ \t]*:'])
    text = pl.Series([block])
    if not text.str.contains(pattern).item():
        return False
    lines = text.str.split("\n").explode()
    return any(_TWICE in _DECODER.decode(line).values() for line in lines.filter(lines.str.contains(pattern)))
