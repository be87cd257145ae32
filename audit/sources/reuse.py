"""The records of an earlier run, analysed again."""

from collections.abc import Iterator

from pydantic import Field

from audit.caveats import Caveat
from audit.protocol.base import Finding, Name, Text
from audit.protocol.model import Protocol
from audit.sources.contract import Source, source_of
from audit.sources.probe.score_keys import Score
from audit.store.entries import Close


class ReuseSource(Source):
    reuse: Text = Field(description="Analyses this earlier run's records again, as post-hoc.")
    score: dict[Name, Score] = Field({}, description="Scores a probe's replies anew, from its journal.")

    caps = ()
    runs_trials = False

    @property
    def reused_run(self) -> str:
        return self.reuse

    def check(self, protocol: Protocol) -> Iterator[Finding]:
        if self.score:
            from audit.sources.probe.checks import rescoring_findings

            yield from rescoring_findings(self.score, protocol)

    def caveats(self, protocol: Protocol, close: Close) -> list[Caveat]:
        return source_of(protocol.acquirer).caveats(protocol.acquirer, close)

    def describe(self, protocol: Protocol) -> str:
        anew = f" Its replies are scored anew for `{'`, `'.join(self.score)}`." if self.score else ""
        return f"The records are those of run {self.reuse}.{anew}"


def scores_anew(protocol: Protocol) -> bool:
    return isinstance(protocol.acquire, ReuseSource) and bool(protocol.acquire.score)


def added_from_files(protocol: Protocol) -> list[str]:
    """The columns that a reuse reads from the imported files, since the earlier run did not declare them."""
    origin = protocol.origin
    return (
        [name for name in protocol.columns if name not in origin.record_columns] if origin and origin.imported else []
    )
