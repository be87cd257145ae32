"""JSON Lines and JSON."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import msgspec
import polars as pl

from audit.formats.cells import ROW, UNREADABLE, Cells, TableError, as_text, fold_name, locate

_BLOCK = 8 << 20
_SMALL = 256 << 10
_DEEPEST = 100
_SHAPES = "Give one object per line, or a list of objects."
_KEYS = msgspec.json.Decoder(dict[str, msgspec.Raw])


class _Twice:
    """The value of a key that an object gives twice."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        record |= {key: _Twice for key, value in pairs if value != record[key]}
    return record


# Unlike faster readers, this one takes the NaN that Python writes and notices a repeated key.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_constant=lambda name: None if name == "NaN" else name, object_pairs_hook=_object
)


def read_json(data: bytes, wanted: Collection[str]) -> Cells:
    """A list, a table by columns, or an object with one list of records in it. Rows are numbered by record."""
    first = re.match(rb"\s*(\{[^\n]*\})\s*\n\s*\{", data)
    if first and first[1].count(b"{") == first[1].count(b"}"):
        return read_json_lines(data, wanted)
    keys: dict[str, None] = {}
    return _cells([_gather(enumerate(_records(_decode(data, 1), wanted), 1), wanted, keys)], wanted, keys, 0)


def read_json_lines(data: bytes, wanted: Collection[str]) -> Cells:
    if re.match(rb"\s*\[", data):
        return read_json(data, wanted)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    keys: dict[str, None] = {}
    frames, start, lines = [], 0, 0
    while start < len(data):
        end = data.find(b"\n", start + _BLOCK) + 1 or len(data)
        block = data[start:end]
        count = block.count(b"\n") + (not block.endswith(b"\n"))
        if (frame := _plain_block(block, count, wanted, keys)) is not None:
            frames.append(frame.with_columns(pl.int_range(lines + 1, lines + count + 1).alias(ROW)))
        else:
            numbered = enumerate(block.split(b"\n"), lines + 1)
            frames.append(_gather(((at, _decode(line, at)) for at, line in numbered if line.strip()), wanted, keys))
        start, lines = end, lines + count
    return _cells(frames, wanted, keys, lines - sum(frame.height for frame in frames))


def _cells(frames: list[pl.DataFrame], wanted: Collection[str], keys: dict[str, None], empty: int) -> Cells:
    frame = pl.concat(frames, how="diagonal").select(ROW, *map(pl.selectors.by_name, locate(list(keys), wanted)))
    return Cells(frame, list(keys), {"empty row": empty}, quotes_text=True, keyed=True)


def _plain_block(block: bytes, count: int, wanted: Collection[str], keys: dict[str, None]) -> pl.DataFrame | None:
    """Lines that polars reads as `_gather` would, only faster. None for any others."""
    if len(block) < _SMALL:
        return None
    try:
        if _repeats_a_key(block, wanted):
            return None
        frame = pl.read_ndjson(block, schema=dict.fromkeys(wanted, pl.String))
        nested = pl.all().str.starts_with("[") | pl.all().str.starts_with("{")
        if frame.height != count or frame.select(pl.any_horizontal(nested).any()).item():
            return None
        # A gap may be a key in another spelling.
        gaps = frame.select(pl.any_horizontal(pl.all().is_null()).arg_true()).to_series()
        lines = block.split(b"\n") if len(gaps) else []
        seen = {key: None for at in gaps for key in _KEYS.decode(lines[at])}
    except (pl.exceptions.PolarsError, ValueError, AttributeError, msgspec.DecodeError, RecursionError):
        return None
    folded = {fold_name(name.partition(".")[0]) for name in wanted}
    if any(key not in wanted and fold_name(key) in folded for key in seen):
        return None
    keys |= seen | {column.name: None for column in frame if column.null_count() < count}
    return frame


def _repeats_a_key(block: bytes, wanted: Collection[str]) -> bool:
    """Decodes only the lines that spell a wanted key twice, or any key with an escape."""
    keys = [pl.escape_regex(json.dumps(name, ensure_ascii=False)) + r"[ \t]*:" for name in wanted]
    pattern = "|".join([*(f"{key}.*{key}" for key in keys), r'\\u[^"\n]*"[ \t]*:'])
    text = pl.Series([block]).cast(pl.String)
    if not text.str.contains(pattern).item():
        return False
    lines = text.str.split("\n").explode()
    return any(_Twice in _DECODER.decode(line).values() for line in lines.filter(lines.str.contains(pattern)))


def _decode(data: bytes, line: int) -> Any:
    try:
        return _DECODER.decode(data.decode())
    except json.JSONDecodeError as error:
        problem = f"This is not JSON: {error.msg.removesuffix(' at')} at character {error.colno}."
        raise TableError("bad-json", problem, "Mend or remove the line.", line + error.lineno - 1) from None
    except RecursionError:
        raise TableError("too-deep", "This JSON is nested too deeply.", _SHAPES, line) from None


def _records(document: Any, wanted: Collection[str]) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    names = [list(document)[places[0]] for places in locate(list(document), wanted).values()]
    columns = [document[name] for name in names]
    if columns and all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
    if columns and all(isinstance(column, dict) and column.keys() == columns[0].keys() for column in columns):
        return [{name: document[name][index] for name in names} for index in columns[0]]
    lists = [name for name, value in document.items() if isinstance(value, list) and value and type(value[0]) is dict]
    lists = [name for name in lists if locate(list(_flat(document[name][0])), wanted)]
    if len(lists) > 1:
        raise TableError("ambiguous-records", f"Both `{lists[0]}` and `{lists[1]}` hold records.", _SHAPES)
    return list(document[lists[0]]) if lists else [document]


def _flat(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """The record's own keys, and those of nested objects as `outer.inner`."""
    flat = {}
    for key, value in record.items():
        flat[prefix + key] = value
        if type(value) is dict and prefix.count(".") < _DEEPEST:
            flat = _flat(value, f"{prefix}{key}.") | flat
    return flat


def _gather(records: Iterable[tuple[int, Any]], wanted: Collection[str], keys: dict[str, None]) -> pl.DataFrame:
    layouts: dict[tuple[str, ...], dict[str, list[int]]] = {}
    dotted = any("." in name for name in wanted)

    def rows() -> Iterator[list[Any]]:
        for number, record in records:
            if not isinstance(record, dict):
                raise TableError("not-a-record", f"Row {number} is not a JSON object.", _SHAPES, number)
            record = _flat(record) if dotted else record
            if (layout := layouts.get(names := tuple(record))) is None:
                layout = layouts[names] = locate(names, wanted)
                keys.update(dict.fromkeys(names))
            values = list(record.values())
            yield [number, *(_text([values[at] for at in layout.get(name, ())]) for name in wanted)]

    return pl.DataFrame(list(rows()), schema={ROW: pl.Int64} | dict.fromkeys(wanted, pl.String), orient="row")


def _text(values: list[Any]) -> str | None:
    if not values or ((value := values[0]) is None and len(values) == 1):
        return None
    if len(values) > 1 or value is _Twice:
        return UNREADABLE + "a key that the record gives twice"
    if isinstance(value, list | dict):
        return UNREADABLE + ("a list" if isinstance(value, list) else "an object")
    return as_text(value)
