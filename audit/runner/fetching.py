"""Bringing the files that a trial left on a cluster's worker to the coordinator, a piece at a time."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from audit.scripts.keeper import Left
from audit.store.layout import file_sha256, stays_inside

_PIECE = 32 << 20


def _piece(folder: str, name: str, offset: int) -> bytes:
    with Path(folder, name).open("rb") as stream:
        stream.seek(offset)
        return stream.read(_PIECE)


def fetch(client: Any, worker: str, left: Left, below: Path) -> None:
    """Afterwards `left.folder` is on this machine. Raises OSError if the worker is gone, or a file came damaged."""
    if not left.folder:
        return
    here = Path(tempfile.mkdtemp(dir=below))
    for name, file in left.files.items():
        if not stays_inside(here, name):
            raise OSError(f"{name} is not a trial's file")
        (here / name).parent.mkdir(parents=True, exist_ok=True)
        with (here / name).open("wb") as stream:
            for offset in range(0, file.size, _PIECE):
                stream.write(client.run(_piece, left.folder, name, offset, workers=[worker]).get(worker, b""))
        if file_sha256(here / name) != file.sha256:
            raise OSError(f"{name} did not arrive as it was written")
    client.run(shutil.rmtree, left.folder, ignore_errors=True, workers=[worker])
    left.folder = str(here)
