"""A trial's records, from a file that its script wrote. What no column names is passed over."""

import csv
import json
import re
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from audit.errors import InputError, suggest
from audit.runner.record import RecordMismatchError

Columns = Mapping[str, str | list[Any]]
_MISSING = ("", "na", "nan", "none", "null")


def read_results(file: Path, columns: Columns) -> list[dict[str, Any]]:
    suffix = file.suffix.lower()
    try:
        if suffix == ".json":
            document = json.loads(file.read_bytes())
            rows = document if isinstance(document, list) else [document]
        elif suffix == ".eval":
            rows = _samples(file)
        else:
            with file.open(encoding="utf-8-sig", errors="replace", newline="") as lines:
                rows = _last_row(lines, suffix) if suffix in (".csv", ".tsv") else _last_object(lines)
    except (ValueError, RecursionError, csv.Error) as error:
        raise RecordMismatchError(f"{file.name} cannot be read: {error}.") from None
    if not rows or not all(isinstance(row, dict) for row in rows):
        raise RecordMismatchError(f"{file.name} holds no result: a JSON object, or a row under a header.")
    return [_record(file.name, row, columns, all_text=suffix in (".csv", ".tsv")) for row in rows]


def _samples(file: Path) -> list[Any]:
    from audit.formats.reading import read_columns

    try:
        table = read_columns(file)
    except InputError as error:
        raise RecordMismatchError(str(error)) from None
    return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]


def _last_row(lines: Iterator[str], suffix: str) -> list[Any]:
    rows = list(deque(csv.DictReader(lines, delimiter="\t" if suffix == ".tsv" else ","), 1))
    if rows and (None in rows[0] or None in rows[0].values()):
        raise ValueError("its last row does not fit its header")
    return rows


def _last_object(lines: Iterator[str]) -> list[Any]:
    """A broken last one is an error, and never gives way to the one before."""
    return [json.loads(line) for line in deque((line for line in lines if line.lstrip().startswith("{")), 1)]


def _flat(row: Mapping[str, Any], above: str = "") -> Iterator[tuple[str, Any]]:
    """`val/acc`, and `acc` inside `val`, are both `val_acc`."""
    for key, value in row.items():
        name = above + re.sub(r"\W+", "_", key).strip("_")
        yield from _flat(value, f"{name}_") if isinstance(value, dict) else [(name, value)]


def _record(file: str, row: Mapping[str, Any], columns: Columns, *, all_text: bool) -> dict[str, Any]:
    flat, record = list(_flat(row)), {}
    for name, kind in columns.items():
        values = [row[name]] if name in row else [value for key, value in flat if key == name]
        if len(values) != 1:
            near = "Rename one." if values else suggest(name, dict(flat))
            raise RecordMismatchError(f"{file} has {'more than one' if values else 'no'} `{name}`. {near}")
        record[name] = _typed(_from_text(values[0], kind) if all_text else values[0], kind)
    return record


def _from_text(text: str, kind: str | list[Any]) -> Any:
    if kind in ("str", "datetime") or (isinstance(kind, list) and text in kind):
        return text or None
    if (word := text.strip().lower()) in (*_MISSING, "true", "false"):
        return {"true": True, "false": False}.get(word)
    with suppress(ValueError):
        return float(text)
    return text


def _typed(value: Any, kind: str | list[Any]) -> Any:
    if kind == "str" and type(value) is int:  # an id
        return str(value)
    return bool(value) if kind == "bool" and value in (0, 1) else value
