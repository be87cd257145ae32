"""`audit errata`: the known corrections, and which of a study's verdicts they touch."""

from msgspec import Struct

from audit.corrections import errata
from audit.corrections.in_force import current_review, predictions_in_force
from audit.display.table import Table, Tabular
from audit.store.judgement import Verdict
from audit.store.ledger import Ledger


class Touched(Struct, kw_only=True):
    run: str
    prediction: str | None = None  # None if only an endpoint that no prediction uses has changed
    verdict: Verdict | None = None
    recorded: Verdict | None = None
    recomputed: Verdict | None = None

    def __str__(self) -> str:
        if not self.prediction:
            return f"{self.run}: figures only"
        both = f", recorded as {self.recorded} and recomputed as {self.recomputed}" * (self.recorded != self.recomputed)
        return f"{self.run} / {self.prediction}: {self.verdict}{both}"


class Listed(Struct, kw_only=True):
    id: str
    component: str
    revision: int
    affects: str
    cause: str
    last_release: str
    touches: list[Touched]


class Errata(Tabular):
    errata: list[Listed]

    def table(self) -> Table:
        rows = [
            [each.id, each.component, each.affects, each.cause, each.last_release, "; ".join(map(str, each.touches))]
            for each in self.errata
        ]
        return Table("Errata", ["Erratum", "Component", "Affects", "Cause", "Last release", "Touches"], rows)


def list_errata(ledger: Ledger) -> Errata:
    shown = ("id", "component", "revision", "affects", "cause", "last_release")
    listed = {
        erratum.id: Listed(**{key: getattr(erratum, key) for key in shown}, touches=[])
        for erratum in (*errata.built_in(), *errata.of_plugins())
    }
    for run in ledger.runs.values():
        unnamed = set(current_review(run).errata)
        for name, each in predictions_in_force(run).items():
            verdicts = {"verdict": each.verdict, "recorded": each.recorded, "recomputed": each.recomputed}
            cited = [caveat.facts.get("errata", ()) for caveat in each.caveats]
            for erratum in listed.keys() & {erratum for own in cited for erratum in own}:
                listed[erratum].touches.append(Touched(run=run.name, prediction=name, **verdicts))
                unnamed.discard(erratum)
        for erratum in unnamed:
            listed[erratum].touches.append(Touched(run=run.name))
    return Errata(list(listed.values()))
