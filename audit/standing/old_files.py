"""Which of a protocol's own files could hold the data that its trials return. This loads nothing heavy."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from audit.protocol.pins import SCRIPTS
from audit.sources.contract import source_of
from audit.steps.loading import load_protocol
from audit.store import layout
from audit.store.ledger import Run

NUMBER = r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?|\b(?i:true|false)\b"
_A_LIST = re.compile(rf"(?:(?:{NUMBER})[^\w.]{{1,12}}(?:\w+\W{{1,4}}){{0,2}}?){{8}}".encode(), re.ASCII)
_LARGEST = 200 << 20


class OldFile(NamedTuple):
    path: str
    digest: str
    content: bytes | Path  # a pin's frozen bytes, or where an input lies

    @property
    def is_code(self) -> bool:
        return self.path.lower().endswith((*SCRIPTS, ".jinja", ".j2", ".md", ".ipynb"))

    def read(self) -> bytes:
        return self.content if isinstance(self.content, bytes) else self.content.read_bytes()


def old_files(run: Run) -> Iterator[OldFile]:
    """Inputs that are absent or have changed are left out."""
    ledger, filing = run.ledger, run.filed.entry
    protocol = load_protocol(ledger, run.filed) if filing.inputs else None
    items = protocol.design.items if protocol and source_of(protocol).only_asks_items else None
    for path, digest in filing.pins.items():
        pinned = OldFile(path, digest, content := ledger.read_object(digest))
        if not pinned.is_code or _A_LIST.search(content):
            yield pinned
    for path, digest in filing.inputs.items():
        file = layout.plain_file(ledger.root, path)
        if items and path == items.file:
            continue  # nothing could have copied it, and it may be large
        if file and file.stat().st_size <= _LARGEST and layout.file_sha256(file) == digest:
            yield OldFile(path, digest, file)
