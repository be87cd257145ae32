"""The list of a run's artefacts. It is sealed with the records, and the artefacts themselves stay out of git."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from audit.store.entries import RunFile

FOLDER = "artefacts"
MANIFEST = "artefacts.jsonl"


class Kept(msgspec.Struct, omit_defaults=True):
    """One line. A trial that was carried out again has a later one too."""

    trial: dict[str, Any]  # what its records start with
    folder: str
    files: dict[str, RunFile]
    failed: bool = False


def listed(manifest: Path) -> Iterator[tuple[str, RunFile]]:
    """Each file's path from the run's folder. Raises msgspec.DecodeError."""
    with manifest.open("rb") as lines:
        for kept in (msgspec.json.decode(line, type=Kept) for line in lines if line.endswith(b"\n")):
            yield from ((f"{FOLDER}/{kept.folder}/{name}", file) for name, file in kept.files.items())
