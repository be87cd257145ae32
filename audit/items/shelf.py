"""The items of a run, kept on disk beside its private copy, so that any process can take any one of them."""

import struct
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from audit.errors import RefusalError
from audit.items.keys import Items
from audit.items.values import LabelDigest

_OFFSET, _SPAN = struct.Struct("<Q"), struct.Struct("<2Q")


class Shelf:
    def __init__(self, keys: Items, constants: Mapping[str, Any], copy: Path) -> None:
        self._folder = copy.resolve().parent / "items"
        self._entry = lru_cache(256)(self._read)
        if not self._folder.exists():
            unfinished = Path(tempfile.mkdtemp(dir=self._folder.parent))
            _fill(unfinished, keys, constants, copy / keys.file)
            with suppress(OSError):  # another process may have been quicker
                unfinished.rename(self._folder)

    def _read(self, position: int) -> bytes:
        with open(self._folder / "offsets", "rb", 0) as offsets, open(self._folder / "items", "rb", 0) as items:
            offsets.seek(position * _OFFSET.size)
            start, end = _SPAN.unpack(offsets.read(_SPAN.size))
            items.seek(start)
            return items.read(end - start)

    def __getitem__(self, position: int) -> tuple[dict[str, Any], dict[str, Any]]:
        """The item's columns and its fields, in a copy that the caller may change."""
        label, fields = msgspec.json.decode(self._entry(position))
        return label, fields


def _fill(folder: Path, keys: Items, constants: Mapping[str, Any], file: Path) -> None:
    from audit.items.rows import Selection, batches, rows_of

    found = keys.found
    assert found is not None
    rows = (row for batch in batches(file, keys) for row in rows_of(batch))
    blank, labels, encode = dict.fromkeys(found.fields), LabelDigest(), msgspec.json.Encoder(enc_hook=str).encode
    # A kept field has its column's type, but a list stays a list.
    typed = [name for name in keys.keep if found.columns[name] not in ("str", "datetime")]
    with (folder / "offsets").open("wb") as offsets, (folder / "items").open("wb") as items:
        offsets.write(_OFFSET.pack(end := 0))
        for _, label, row in Selection(keys, found.columns, found.filtered, constants).taken(rows, found.last_draw):
            labels.add(list(label.values()))
            end += items.write(encode((label, blank | row | {name: label[name] for name in typed})))
            offsets.write(_OFFSET.pack(end))
    if str(labels) != found.labels:
        problem = f"{keys.file} no longer reads as the items that were filed."
        raise RefusalError("items-changed", problem, "Restore the file, and the version of audit that filed it.")
