"""Calls an R function on many tables in one process. Values cross as bytes, which need no R package."""

import math
import shutil
import struct
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from audit.errors import InputError
from audit.expressions.kinds import seconds, type_of_levels
from audit.methods.r.method import INSTALL_R, NO_R, RFunction
from audit.protocol.base import as_list

DRIVER = Path(__file__).with_name("driver.R")


class RError(Exception):
    """What R said as it stopped."""


class Replies(NamedTuple):
    answers: list[dict[str, Any]]
    versions: dict[str, str]  # of `R`, and of each package as `R:name`


def _count(number: int) -> bytes:
    return struct.pack("<i", number)


def _numbers(values: Sequence[float | None]) -> bytes:
    return _count(len(values)) + struct.pack(f"<{len(values)}d", *(math.nan if own is None else own for own in values))


def _texts(values: Sequence[object]) -> bytes:
    """R's text cannot hold a null character."""
    encoded = [str(value).replace("\0", "\ufffd").encode(errors="replace") for value in values]
    return _count(len(values)) + b"".join(_count(len(own)) + own for own in encoded)


def _vector(values: Sequence[Any], kind: str, levels: Sequence[Any] | None = None) -> bytes:
    if kind == "time":
        values = [None if value is None else seconds(value) for value in values]
    if kind not in ("text", "mixed"):
        return _texts([kind]) + _numbers(values)
    labels = {label: index + 1 for index, label in enumerate(levels or sorted(set(values) - {None}, key=str))}
    return _texts(["factor" if levels else "text"]) + _numbers([*map(labels.get, values)]) + _texts([*labels])


def _request(request: Mapping[str, Any]) -> Iterator[bytes]:
    yield _count(request["seed"] % (1 << 31))
    yield _texts([*request["columns"]])
    for name, values in request["columns"].items():
        yield _vector(values, request["kinds"][name], request["levels"].get(name))
    yield _texts([*request.get("arguments", {})])
    for given in request.get("arguments", {}).values():
        values = as_list(given)
        yield _vector(values, type_of_levels(values).kind if values else "number")


def _value(kind: str, text: str) -> Any:
    """A longer or deeper value is a list, which is a mistake only if the protocol uses it."""
    if kind == "number":
        return float(text) if text.lstrip("-") in ("Inf", "NaN") else float.fromhex(text)
    return {"text": text, "truth": text == "TRUE", "missing": None}.get(kind, [])


def _mappings(written: bytes) -> Iterator[dict[str, Any]]:
    words = iter(written.decode(errors="replace").split("\0")[:-1])
    for size in words:
        entries = [(next(words), next(words), next(words)) for _ in range(int(size))]
        yield {name: _value(kind, text) for name, kind, text in entries}


def call_r(copy: Path, function: RFunction, requests: Sequence[Mapping[str, Any]]) -> Replies:
    """Raises RError. `copy` is the private copy of the study."""
    if not (program := shutil.which("Rscript")):
        raise InputError("no-r", NO_R, f"{INSTALL_R} The records are safe.")
    with tempfile.TemporaryDirectory(prefix="audit-") as folder:
        given, taken = Path(folder, "requests"), Path(folder, "replies")
        with given.open("wb") as stream:
            stream.writelines([_texts([function.path, function.name]), _count(len(requests))])
            for request in requests:
                stream.writelines(_request(request))
        # A profile is code that no filing has pinned.
        command: list[str | Path] = [program, "--no-init-file", "--no-site-file", DRIVER, given, taken]
        done = subprocess.run(command, cwd=copy, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        if done.returncode or not taken.exists():
            said = done.stderr.decode(errors="replace").replace(str(copy), ".").removesuffix("Execution halted\n")
            raise RError(said.strip()[-4000:] or f"R ended with status {done.returncode} before it returned.")
        *answers, versions = _mappings(taken.read_bytes())
    return Replies(answers, versions)
