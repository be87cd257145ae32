"""The records of an earlier run, analysed again."""

from pydantic import Field

from audit.caveats import Caveat
from audit.protocol.base import Text
from audit.protocol.model import Protocol
from audit.sources.contract import Source, source_of
from audit.store.entries import Close


class ReuseSource(Source):
    reuse: Text = Field(description="Analyses this earlier run's records again, as post-hoc.")

    caps = ()
    runs_trials = False

    @property
    def reused_run(self) -> str:
        return self.reuse

    def caveats(self, protocol: Protocol, close: Close) -> list[Caveat]:
        return source_of(protocol.acquirer).caveats(protocol.acquirer, close)

    def describe(self, protocol: Protocol) -> str:
        return f"The records are those of run {self.reuse}."
