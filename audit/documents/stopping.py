"""When a run ends."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from audit.documents.base import Count, Finding, Model

if TYPE_CHECKING:
    from audit.documents.protocol import Protocol

Positive = Annotated[float, Field(gt=0)]


class Stopping(Model):
    records: Count | Annotated[list[Count], Field(min_length=2, max_length=2)] | None = Field(
        None, description="How many records there must be: a total, or `[least, most]`."
    )
    max_calls: Count | None = Field(None, description="A cap on model calls, retries included.")
    max_cost: Positive | None = Field(None, description="A cap on cost, in the currency of the model's prices.")
    max_seconds: Positive | None = Field(None, description="A cap on running time, over all sittings.")

    @property
    def sequential(self) -> bool:
        """Whether the data decide when the run ends."""
        return False

    @property
    def record_range(self) -> tuple[int, int] | None:
        if isinstance(self.records, list):
            return self.records[0], self.records[1]
        return (self.records, self.records) if self.records else None


def stopping_findings(protocol: "Protocol") -> Iterator[Finding]:
    bounds = protocol.stopping.record_range
    if bounds and bounds[0] > bounds[1]:
        yield Finding(("stopping", "records"), "bad-range", "The least is above the most.", "Write `[least, most]`.")
