"""The records of an earlier run, analysed again."""

from pydantic import Field

from audit.protocol.base import Text
from audit.protocol.model import Protocol
from audit.sources.contract import Source


class ReuseSource(Source):
    reuse: Text = Field(description="Analyses this earlier run's records again, as post-hoc.")

    caps = ()
    runs_trials = False

    @property
    def reused_run(self) -> str:
        return self.reuse

    def describe(self, protocol: Protocol) -> str:
        return f"The records are those of run {self.reuse}."
