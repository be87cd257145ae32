"""The folder that study code runs in: the frozen files and the hashed inputs, and nothing else."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from audit.errors import RefusalError
from audit.store import gate, layout
from audit.store.ledger import Filed, Ledger

_LARGEST_TEXT = 200 << 20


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
        # Each worker puts a copy of its own beside this one.
        (copy := Path(folder).resolve() / "study").mkdir()
        _unpack(copy, files)
        for path in inputs:
            if source := layout.plain_file(study, path):
                shutil.copy(source, _target(copy, path))
        yield copy


def _as_filed(file: Path, digest: str) -> bool:
    """Whether the file has the filed bytes, once any change that git made to its line endings is undone."""
    if not file.exists() or layout.file_sha256(file) == digest:
        return file.exists()
    if file.stat().st_size < _LARGEST_TEXT:
        unix = file.read_bytes().replace(b"\r\n", b"\n")
        for content in (unix, unix.replace(b"\n", b"\r\n")):
            if layout.sha256(content) == digest:
                return bool(file.write_bytes(content))
    file.unlink()
    return False


@contextmanager
def private_copy(ledger: Ledger, filed: Filed, *, needs_inputs: bool = True) -> Iterator[Path]:
    """Without `needs_inputs`, inputs that have changed are left out, and only code that reads one fails."""
    inputs = filed.entry.inputs
    with copy_of(ledger.root, frozen_files(ledger, filed), inputs) as copy:
        # The copy is what gets hashed, so a later edit cannot reach the trials.
        intact = {path for path, digest in inputs.items() if _as_filed(_target(copy, path), digest)}
        if needs_inputs:
            gate.require_inputs(filed, intact)
        yield copy
