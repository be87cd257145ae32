"""Data gathered elsewhere, which wait for `audit import`."""

from collections.abc import Collection, Iterator
from typing import Any

from pydantic import Field

from audit.protocol.base import Finding
from audit.protocol.model import Protocol
from audit.sources.contract import Source
from audit.sources.external.checks import external_findings
from audit.sources.external.keys import External


class ExternalSource(Source):
    external: External = Field(description="Waits for `audit import`.")

    revision = 2
    imported = True
    caps = ()
    runs_trials = False

    @property
    def withheld_columns(self) -> Collection[str]:
        return self.external.private

    @property
    def hashed(self) -> bool:
        return self.external.records == "hashed"

    def check(self, protocol: Protocol) -> Iterator[Finding]:
        return external_findings(protocol)

    def describe(self, protocol: Protocol) -> str:
        return "The data are gathered elsewhere and imported."

    @property
    def selection(self) -> dict[str, Any]:
        return self.external.model_dump(include={"where", "unique"}, exclude_none=True)
