"""The scale audit as a section of the protocol. Its checks and its judgement load only when they are used."""

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from audit.judge.section import Assessment
from audit.protocol.base import Finding
from audit.protocol.model import Protocol
from audit.scale.keys import ScaleAudit
from audit.scale.path_table import PathTable
from audit.store.judgement import WORST_FIRST, Outcome, PredictionVerdict, Verdict

if TYPE_CHECKING:
    from audit.judge.engine import Engine


class ScaleSection(ScaleAudit):
    revision = 2

    def check(self, protocol: Protocol) -> Iterator[Finding]:
        from audit.scale.checks import scale_findings

        return scale_findings(protocol, self.codes)

    def assess(self, engine: "Engine", outcome: Callable[[str], Outcome]) -> Assessment:
        from audit.scale.judging import ScaleJudge

        judge = ScaleJudge(engine, self.codes, outcome)
        return Assessment({name: judge.prediction(name) for name in self.predictions}, judge.report())

    def levels(self, protocol: Protocol, verdicts: Mapping[str, PredictionVerdict]) -> dict[str, Verdict | None]:
        levels: dict[str, Verdict | None] = {}
        for level in (1, 2):
            found = {verdicts[name].verdict for name, claim in self.predictions.items() if claim.level == level}
            levels[str(level)] = next((verdict for verdict in WORST_FIRST if verdict in found), None)
        table = PathTable(protocol)
        return levels | {"2": "unidentified"} if table.applies and table.obstacles else levels
