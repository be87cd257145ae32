"""The folder that study code runs in: the frozen files and the hashed inputs, and nothing else."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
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


def _unpack(copy: Path, files: Mapping[str, bytes]) -> None:
    for path, content in files.items():
        # A shell cannot run a script that was pinned with Windows line endings.
        is_script = content.startswith(b"#!") or path.endswith(".sh")
        _target(copy, path).write_bytes(content.replace(b"\r\n", b"\n") if is_script else content)
        (copy / path).chmod(0o700)


@contextmanager
def copy_of(study: Path, files: Mapping[str, bytes], inputs: Iterable[str] = ()) -> Iterator[Path]:
    """A temporary folder with these files, and with those of the study's `inputs` that exist."""
    with tempfile.TemporaryDirectory(prefix="audit-", ignore_cleanup_errors=True) as folder:
        copy = Path(folder).resolve()
        _unpack(copy, files)
        for path in inputs:
            if source := layout.plain_file(study, path):
                shutil.copy(source, _target(copy, path))
        yield copy


@contextmanager
def private_copy(ledger: Ledger, filed: Filed) -> Iterator[Path]:
    inputs = filed.entry.inputs
    with copy_of(ledger.root, frozen_files(ledger, filed), inputs) as copy:
        # The copy is what gets hashed, so a later edit cannot reach the trials.
        gate.require_inputs(filed, {path: layout.file_sha256(copy / path) for path in inputs if (copy / path).exists()})
        yield copy
