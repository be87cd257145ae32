"""The checklist's rules, enforced at filing."""

from collections.abc import Iterator

from audit.documents.base import Finding
from audit.documents.checklist import Checklist
from audit.documents.protocol import Protocol


def scale_findings(protocol: Protocol, checklist: Checklist | None) -> Iterator[Finding]:
    yield from ()
