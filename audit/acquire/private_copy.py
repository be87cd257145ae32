"""The folder that study code runs in: the frozen files and the hashed inputs, and nothing else."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from audit.errors import RefusalError
from audit.store import gate, layout
from audit.store.ledger import Filed, Ledger


def frozen_files(ledger: Ledger, filed: Filed) -> dict[str, bytes]:
    return {path: ledger.read_object(digest) for path, digest in filed.entry.pins.items()}


def _target(copy: Path, path: str) -> Path:
    if not layout.stays_inside(copy, path):
        raise RefusalError("outside-study", f"The filing names {path}, outside the study.", "See `audit verify`.")
    (copy / path).parent.mkdir(parents=True, exist_ok=True)
    return copy / path


def unpack(copy: Path, files: Mapping[str, bytes]) -> None:
    for path, content in files.items():
        # A shell cannot run a script that was pinned with Windows line endings.
        is_script = content.startswith(b"#!") or path.endswith(".sh")
        _target(copy, path).write_bytes(content.replace(b"\r\n", b"\n") if is_script else content)
        (copy / path).chmod(0o700)


@contextmanager
def private_copy(ledger: Ledger, filed: Filed) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="audit-", ignore_cleanup_errors=True) as folder:
        copy = Path(folder).resolve()
        unpack(copy, frozen_files(ledger, filed))
        seen = {}
        for path in filed.entry.inputs:
            if source := layout.plain_file(ledger.root, path):
                # The copy is what gets hashed, so a later edit cannot reach the trials.
                seen[path] = layout.file_sha256(Path(shutil.copy(source, _target(copy, path))))
        gate.require_inputs(filed, seen)
        yield copy
