"""A study as a zip archive that verifies without git. The same ledger always gives the same bytes."""

import gzip
import re
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from audit.display.table import Tabular
from audit.errors import InputError, RefusalError
from audit.report.output import replacing
from audit.store import hashes, layout
from audit.store.git import run_git
from audit.store.ledger import Ledger
from audit.verify.verifying import verify

_COMMENT = b"audit bundle"
# An organisation's or a project's id at a provider. Journals of format 1 kept the error texts that name them.
_ACCOUNT = re.compile(
    rb'"event":"fault"[^\n]{0,600}?\b((?:org|proj)[-_][A-Za-z0-9]{12,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})'
)
_README = b"""\
This is the ledger of a study made with `audit` (the Python package prereg-audit).

  protocols/       what was filed
  ledger/runs/     the records, as JSON Lines; `audit records RUN` also prints those of large or open runs
  ledger/objects/  the frozen code, named by hash in the filing entries
  ledger/entries/  each event, in a graph of hashes

In this folder:

  sha256sum -c --strict HASHES.txt   checks the bytes
  audit verify                       also recomputes every verdict
  audit report                       writes a page to read
"""


class Bundled(Tabular, kw_only=True):
    path: str
    sha256: str
    files: int
    left_out: list[str]  # runs whose records are only hashed, or that are open and may have more than they committed


def bundle(ledger: Ledger, target: Path, *, identified: bool) -> Bundled:
    root = ledger.root
    if not ledger.entries:
        raise InputError("no-study", "Nothing is filed here.", "Start with `audit file FILE`.")
    if faults := verify(root).faults:
        raise RefusalError("not-verified", "The study does not verify.", "See `audit verify`.", faults[:10])
    listed = hashes.expected(ledger)
    sizes: dict[str, int | None] = dict.fromkeys(listed)
    for run in ledger.runs.values():
        if not run.close and run.latest and not (run.latest.hashed or run.latest.parts):
            sizes |= {f"{run.path}/{name}": file.size for name, file in run.latest.files.items()}
    if not identified:
        # A part may be the middle of a compressed file, so the whole is read too.
        whole = {f"{run.path}/{name}": run.readable / name for run in ledger.runs.values() for name in run.in_parts}
        _require_anonymous(root, whole | {path: root / path for path in sizes})
    with replacing(root, target, _is_bundle) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.comment = _COMMENT
        archive.writestr(_member("README.txt"), _README)
        archive.writestr(_member(layout.HASHES), hashes.rendered(listed))
        for path, size in sorted(sizes.items()):
            large = (root / path).stat().st_size > 1 << 30
            with (root / path).open("rb") as source, archive.open(_member(path), "w", force_zip64=large) as stored:
                shutil.copyfileobj(source, stored) if size is None else stored.write(source.read(size))
    left_out = [name for name, run in ledger.runs.items() if not run.close or run.close.hashed]
    return Bundled(path=str(target), sha256=layout.file_sha256(target), files=len(sizes) + 2, left_out=left_out)


def _member(path: str) -> zipfile.ZipInfo:
    member = zipfile.ZipInfo(path)
    member.compress_type, member.create_system, member.external_attr = zipfile.ZIP_DEFLATED, 3, 0o100644 << 16
    return member


def _is_bundle(file: Path) -> bool:
    if not zipfile.is_zipfile(file):
        return False
    with zipfile.ZipFile(file) as archive:
        return archive.comment == _COMMENT


def _identifiers(root: Path) -> Iterator[str]:
    """Only what is specific enough not to occur by chance."""
    yield from (str(folder) for folder in (root, Path.home()) if len(folder.parts) > 2)
    if shutil.which("git"):
        settings = (run_git(root, "config", key).text for key in ("user.name", "user.email"))
        yield from (setting for setting in settings if " " in setting or "@" in setting)


def _require_anonymous(root: Path, files: dict[str, Path]) -> None:
    """The tool records no names, but a protocol, its code or its records may hold them, and are frozen."""
    sought = {text.encode() for found in _identifiers(root) for text in (found, found.replace("\\", "\\\\"))}
    for path, file in files.items():
        # A journal's last block may be torn.
        with (gzip.open if path.endswith(".gz") else open)(file, "rb") as stream, suppress(EOFError):
            while lines := stream.readlines(1 << 20):
                chunk = b"".join(lines)
                account = _ACCOUNT.search(chunk)
                if found := account[1] if account else next((text for text in sought if text in chunk), None):
                    raise InputError(
                        "not-anonymous",
                        f"{path} holds `{found.decode()}`, and its bytes are hashed, so it cannot be taken out.",
                        "If readers may know it, bundle with `--identified`.",
                    )
