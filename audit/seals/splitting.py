"""Splitting a table in two, whole groups at a time. Each row keeps its bytes and its place in the order."""

import csv
import hashlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from audit.errors import InputError, suggest
from audit.store import layout

_SEPARATORS = ",;\t|"
_JSON_LINES = (".jsonl", ".ndjson")
_LONGEST_CELL = 64 << 20


class Row(NamedTuple):
    text: bytes
    group: str


class Parts(NamedTuple):
    suffix: str
    development: bytes
    sealed: bytes
    rows: tuple[int, int]  # for development, and sealed


def split(file: Path, share: float, by: str | None) -> Parts:
    """The file's digest is the seed, so starting over gives the same split, and anyone with the file can check it."""
    if not 0 < share < 1:
        raise InputError("bad-option", f"A holdout of {share:g} is not between 0 and 1.", "For a fifth, give 0.2.")
    data, is_json = file.read_bytes(), file.suffix.lower() in _JSON_LINES
    if b"\0" in data or not (is_json or file.suffix.lower() in (".csv", ".tsv", ".txt")):
        remedy = "Save it as CSV or JSON Lines in UTF-8, or seal it whole."
        raise InputError("unknown-format", f"{file.name} cannot be split.", remedy)
    header, rows = (b"", list(_json_rows(file.name, data, by))) if is_json else _delimited_rows(file.name, data, by)
    if not is_json:
        _require_one_header(file, len(rows))
    seed = layout.sha256(data)
    groups = sorted({row.group for row in rows}, key=lambda group: hashlib.sha256(f"{seed} {group}".encode()).digest())
    count = int(share * len(groups) + 0.5)
    if not 0 < count < len(groups):
        problem = f"A holdout of {share:g} of {len(groups):,} {'groups' if by else 'rows'} leaves one part empty."
        raise InputError("too-few", problem, "Give another share, or more data.")
    held = set(groups[:count])
    free, sealed = ([row.text for row in rows if (row.group in held) == part] for part in (False, True))
    suffix = ".jsonl" if is_json else ".csv"
    return Parts(suffix, header + b"".join(free), header + b"".join(sealed), (len(free), len(sealed)))


def _require_one_header(file: Path, count: int) -> None:
    """A survey tool's further header rows would be dealt out as if they were data."""
    from audit.formats.reading import read_batches

    try:
        read = sum(len(next(iter(batch.values()), ())) for batch in read_batches(file))
    except InputError:
        return  # It may need `--encoding`, which only an import takes.
    if read < count:
        problem = f"{file.name} has rows that are not data, such as a second header."
        raise InputError("extra-rows", problem, "Remove them, or seal the file whole.")


def _ended(text: bytes) -> bytes:
    return text if text.endswith((b"\n", b"\r")) else text + b"\n"


def _group(name: str, line: int, by: str, value: object) -> str:
    if value is None or not str(value).strip():
        raise InputError("missing-value", f"{name}:{line}: `{by}` is empty.", "Every row needs its group.")
    return str(value).strip()


def _json_rows(name: str, data: bytes, by: str | None) -> Iterator[Row]:
    for line, text in enumerate(data.removeprefix(BOM_UTF8).splitlines(keepends=True), 1):
        if text.strip():
            try:
                record = msgspec.json.decode(text, type=dict)
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                raise InputError("bad-json", f"{name}:{line}: This is no JSON object.", "Mend the line.") from None
            yield Row(_ended(text), _group(name, line, by, record.get(by)) if by else str(line))


def _delimited_rows(name: str, data: bytes, by: str | None) -> tuple[bytes, list[Row]]:
    csv.field_size_limit(_LONGEST_CELL)
    lines = data.splitlines(keepends=True) or [b""]
    text = [line.removeprefix(BOM_UTF8).decode(errors="backslashreplace") for line in lines]
    separator = max(_SEPARATORS, key=lambda each: len(next(csv.reader(text[:1], delimiter=each), ())))
    reader, rows = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True), []
    try:
        names = [cell.strip() for cell in next(reader, ())]
        if by and by not in names:
            raise InputError("unknown-column", f"{name} has no column `{by}`.", suggest(by, names))
        header, column = b"".join(lines[: (done := reader.line_num)]), names.index(by) if by else 0
        for cells in reader:
            if "".join(cells).strip() or (cells and len(names) == 1):
                if len(cells) != len(names):
                    problem = f"{name}:{done + 1}: This row has {len(cells)} cells, and the header {len(names)}."
                    raise InputError("ragged-row", problem, "Remove lines that are not data.")
                group = _group(name, done + 1, by, cells[column]) if by else str(done + 1)
                rows.append(Row(_ended(b"".join(lines[done : reader.line_num])), group))
            done = reader.line_num
    except csv.Error as error:
        problem = f"{name}:{reader.line_num}: A quote is out of place or never closed ({error})."
        raise InputError("bad-quote", problem, 'Inside a quoted cell, write " as "".') from None
    return header, rows
