"""Nothing reads sealed bytes without a look.

A filed protocol goes through `take_looks`, which covers all of `Filing.inputs`. A draft has no look to take, and goes
through `require_unsealed`.
"""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from audit.errors import RefusalError
from audit.protocol.base import Finding
from audit.store import layout
from audit.store.entries import Look
from audit.store.ledger import Filed, Ledger
from audit.store.writer import Writer


def take_looks(writer: Writer, filed: Filed, files: Iterable[Path] = ()) -> None:
    """Commit a look at each seal on the filing's inputs or these files, or refuse. Call it before they are read."""
    looks, name = writer.ledger.looks, filed.entry.protocol
    seals = looks.covering([*filed.entry.reads, *_digests(writer.ledger, files)])
    new = [seal for seal in seals if looks.reader(filed.digest) not in looks.taken[seal]]
    for status in map(looks.status, new):
        if len(status.taken) >= status.looks:
            raise RefusalError("no-look-left", f"{name} would be one look too many. {status}", "Use data that are new.")
    for seal in new:
        writer.append(Look(seal=seal, about=filed.digest))
    if new:
        writer.commit(f"look at {', '.join(looks.seals[seal].name for seal in new)} for {name}")


def require_unsealed(ledger: Ledger, files: Iterable[Path]) -> None:
    for file in files:
        for seal in ledger.looks.covering(_digests(ledger, [file])):
            raise RefusalError(
                "sealed",
                f"{file.name} is sealed as {ledger.looks.seals[seal].name}, and only a filed protocol can take a look.",
                "Try the draft on development data.",
            )


def seal_findings(ledger: Ledger, protocol: str, pins: Mapping[str, bytes], inputs: list[str]) -> Iterator[Finding]:
    """For a draft: a pin that would put sealed bytes into git, and an input with no look left."""
    looks = ledger.looks
    for path, content in pins.items() if looks.seals else ():
        if looks.covering([layout.sha256(content)]):
            yield Finding(("pins",), "sealed", f"`{path}` is sealed, and pins go into git.", "List it under `inputs`.")
    for status in map(looks.status, looks.covering(_digests(ledger, (ledger.root / path for path in inputs)))):
        if len(status.taken) >= status.looks and protocol not in status.taken:
            problem = f"Its run will be refused. {status}"
            yield Finding(("inputs",), "no-look-left", problem, "Use data that are new.", warning=True)


def _digests(ledger: Ledger, files: Iterable[Path]) -> list[str]:
    """A study with no seal pays nothing."""
    return [layout.file_sha256(file) for file in files if file.is_file()] if ledger.looks.seals else []
