"""Acquisition by calls to a language model."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from audit.documents.base import Finding, Model

if TYPE_CHECKING:
    from audit.documents.protocol import Protocol


class Probe(Model):
    @property
    def columns(self) -> dict[str, str]:
        """Columns that the probe adds to every record, with their types."""
        return {}


def probe_findings(protocol: "Protocol") -> Iterator[Finding]:
    yield from ()
