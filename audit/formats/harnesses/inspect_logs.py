"""Inspect's logs: `.eval`, which is a zip archive of JSON files, and plain JSON."""

import io
import re
import struct
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any

from audit.formats.cells import Cells, TableError
from audit.formats.contract import Format
from audit.formats.files import LARGEST_FILE, DataFile
from audit.formats.harnesses.rows import as_table, decoded, spread

_ZIP, _ZSTANDARD = b"PK\x03\x04", 93
_JSON_START = re.compile(r'\s*\{\s*"version":\s*\d+,\s*"status":\s*"\w+",\s*"eval":')
# As Inspect's own metrics count them.
_GRADES = {"C": 1, "P": 0.5, "I": 0, "N": 0}
_WORDS = {"yes": 1, "true": 1, "no": 0, "false": 0}
# A summary has neither of these, and cuts long values short.
_IN_SAMPLES_ONLY = ("output", "stop")
_CUT = ("Key removed from summary", "(content truncated)")
_LONG = 900


class InspectLog(Format):
    title, suffixes = "an Inspect log", (".eval", ".json")
    beside = (r".*\.eval|\d{4}-\d\d-\d\dT.*\.json", r"(logs|listing|eval-set)\.json")

    def recognises(self, file: DataFile) -> bool:
        if file.start.startswith(_ZIP):
            return file.suffix == ".eval" or file.start.startswith(b"_journal/", 30)
        return bool(_JSON_START.match(file.opening))

    def read(self, file: DataFile) -> Cells:
        if not file.start.startswith(_ZIP):
            log = decoded(file.text)
            return _table(_finished(log), log.get("samples") or [], file)
        archive = _Archive(file.data)
        header = _finished(archive.read("header.json") if "header.json" in archive.members else {"status": "started"})
        named = {name for name in _IN_SAMPLES_ONLY if name in file.wanted.names}
        if "summaries.json" in archive.members and not named:
            table = _table(header, archive.read("summaries.json"), file)
            if file.wanted.rest or not any(map(_may_be_cut, (v for column in table.columns.values() for v in column))):
                return table
        return _table(header, (archive.read(name) for name in archive.members if name.startswith("samples/")), file)


@contextmanager
def _damage_named() -> Iterator[None]:
    """zipfile and each decompressor have errors of their own."""
    try:
        yield
    except (ValueError, TableError, ImportError, MemoryError):
        raise
    except Exception as error:
        raise ValueError(f"its archive is damaged ({error})") from error


class _Archive:
    def __init__(self, data: bytes) -> None:
        with _damage_named():
            self._data, self._zip = data, zipfile.ZipFile(io.BytesIO(data))
        self.members = {member.filename: member for member in self._zip.infolist()}

    @_damage_named()
    def read(self, name: str) -> Any:
        member = self.members[name]
        if member.file_size > LARGEST_FILE:
            raise ValueError(f"its {name} holds more than 1 GB")
        if member.compress_type != _ZSTANDARD:
            return decoded(self._zip.read(member))
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        start = member.header_offset + 30 + sum(struct.unpack_from("<2H", self._data, member.header_offset + 26))
        packed = self._data[start : start + member.compress_size]
        content = zstd.ZstdFile(io.BytesIO(packed)).read(member.file_size)
        if zlib.crc32(content) != member.CRC:
            raise ValueError(f"its {name} is damaged")
        return decoded(content)


def _finished(header: dict[str, Any]) -> dict[str, Any]:
    """A retry's log repeats the samples of the log that failed."""
    if header["status"] != "success":
        problem = f"This evaluation did not finish: its status is `{header['status']}`."
        raise TableError("unfinished-log", problem, "Complete it with `inspect eval-retry`, and import only that log.")
    return header


def _may_be_cut(value: Any) -> bool:
    return isinstance(value, str) and (len(value) > _LONG or value.endswith("...") or any(cut in value for cut in _CUT))


def _table(header: dict[str, Any], samples: Iterator[Any] | list[Any], file: DataFile) -> Cells:
    about = header["eval"]
    # A sample that was run again supersedes its first attempt.
    rows = {(sample["epoch"], str(sample["id"])): _row(about, sample) for sample in samples}
    if not rows:
        raise TableError("no-samples", "This log holds no samples.", "Run the task without `--no-log-samples`.")
    # Samples finish in any order.
    place = {str(name): at for at, name in enumerate(about.get("dataset", {}).get("sample_ids") or ())}
    order = sorted(rows, key=lambda key: (place.get(key[1], len(place)), key[1], key[0]))
    scorers = list({name: None for row in rows.values() for name in row.pop("")})
    aliases = {"id": ["item"], "sample_id": ["item"], **({"score": scorers} if scorers else {})}
    return as_table([rows[key] for key in order], file.wanted, aliases)


def _row(about: dict[str, Any], sample: dict[str, Any]) -> dict[str, Any]:
    """Under "" are the names of its scores."""
    usage, output = sample.get("model_usage", {}).get(about["model"], {}), sample.get("output") or {}
    error, limit = sample.get("error"), sample.get("limit")
    row = {
        **about.get("task_args", {}),
        **(sample.get("metadata") or {}),
        "model": about["model"],
        "task": about["task"],
        "item": sample["id"],
        "task_item": f"{about['task']}/{sample['id']}",
        "epoch": sample["epoch"],
        "target": sample.get("target"),
        "tokens_in": usage.get("input_tokens"),
        "tokens_out": usage.get("output_tokens"),
        "seconds": sample.get("total_time"),
        "error": bool(error),
        "limit": limit.get("type") if isinstance(limit, dict) else limit,
    }
    if choices := output.get("choices"):
        row |= {"output": output.get("completion"), "stop": choices[0].get("stop_reason")}
    row[""] = scored = list[str]()
    for scorer, score in (sample.get("scores") or {}).items():
        for name, value in spread(scorer, score.get("value")).items():
            row[name], row[f"{name}_value"] = _number(value) if isinstance(value, str) else value, value
            scored.append(name)
    return row


@lru_cache(256)
def _number(grade: str) -> Any:
    with suppress(ValueError):
        return float(grade)
    return _GRADES.get(grade, _WORDS.get(grade.lower(), grade))
