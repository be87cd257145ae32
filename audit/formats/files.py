"""From a file's bytes to its cells."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Collection
from pathlib import Path

from audit.formats.cells import Cells, Notation, TableError
from audit.formats.delimited import read_delimited
from audit.formats.json_records import read_json, read_json_lines

LARGEST_FILE = 1 << 30
_PIECE = 1 << 20
_OTHER_FORMATS = (".xls", ".ods", ".parquet", ".feather", ".sav", ".dta", ".rds", ".rdata", ".pkl", ".zip", ".numbers")


def _too_large() -> TableError:
    return TableError("too-large", "This file holds more than 1 GB.", "Split it, and import the parts together.")


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise _too_large()
        return path.read_bytes()
    except OSError as error:
        raise TableError("unreadable-file", f"{error.strerror}.", "Give the path of a data file.") from None


def read_cells(name: str, data: bytes, wanted: Collection[str], notation: Notation) -> Cells:
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    if data.startswith(b"\x1f\x8b"):
        data = _unpack(data)
    if suffix in _OTHER_FORMATS:
        raise TableError("unknown-format", f"{suffix} files are not read.", "Save it as CSV, xlsx or JSON Lines.")
    if not data or data.isspace():
        raise TableError("empty-file", "This file is empty.", "Export the data again.")
    if suffix == ".xlsx" or data.startswith(b"PK\x03\x04"):
        from audit.formats.workbook import read_workbook

        return read_workbook(data, wanted, notation.sheet)
    data = _as_utf8(data, notation.encoding)
    if suffix == ".json":
        return read_json(data, wanted)
    if suffix in (".jsonl", ".ndjson") or (suffix not in (".csv", ".tsv") and re.match(rb"\s*(\[\s*)?\{", data)):
        return read_json_lines(data or b"\n", wanted)
    return read_delimited(data, wanted)


def _unpack(data: bytes) -> bytes:
    unpacked = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(data)) as packed:
            while piece := packed.read(_PIECE):
                if unpacked.tell() + unpacked.write(piece) > LARGEST_FILE:
                    raise _too_large()
    except (OSError, EOFError, zlib.error) as error:
        raise TableError("bad-gzip", f"This gzip file is damaged ({error}).", "Copy or pack it again.") from None
    return unpacked.getvalue()


def _as_utf8(data: bytes, encoding: str) -> bytes:
    """Piece by piece, since one emoji would make a whole decoded file four times its size."""
    text = io.BytesIO()
    try:
        b"\n".decode(encoding, "ignore")
        for piece in codecs.iterdecode((data[at : at + _PIECE] for at in range(0, len(data), _PIECE)), encoding):
            text.write(piece.encode())
    except LookupError:
        raise TableError("unknown-encoding", f"`{encoding}` is not a text encoding.", "Try cp1252 or utf-16.") from None
    except UnicodeError as error:
        before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
        row = text.getvalue().count(b"\n") + before.count(b"\n") + 1
        remedy = "Name its encoding, such as `--encoding cp1252` or `--encoding utf-16`."
        raise TableError("bad-encoding", f"Line {row} is not {encoding} text.", remedy, row) from None
    return text.getvalue().removeprefix(codecs.BOM_UTF8)
