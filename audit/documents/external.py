"""Options for data gathered elsewhere."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from audit.documents.base import Finding, Model

if TYPE_CHECKING:
    from audit.documents.protocol import Protocol


class External(Model):
    records: Literal["stored", "hashed"] = Field("stored", description="The same as the protocol's own `records`.")


def external_findings(protocol: "Protocol") -> Iterator[Finding]:
    if protocol.acquire.external and not (protocol.design.replicates or protocol.stopping.records):
        yield Finding(
            ("acquire",),
            "no-stopping-rule",
            "Imported data need a planned size.",
            "Give `design.replicates`, or `stopping: {records: N}`.",
        )
