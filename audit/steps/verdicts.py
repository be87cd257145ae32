"""A run's recorded verdicts, with all that a reader must know beside them."""

from typing import Any

import msgspec

from audit.store.entries import Adjudication, Ending, Standing
from audit.store.judgement import Judgement, Verdict
from audit.store.ledger import Ledger, Run


class Verdicts(Judgement, kw_only=True):
    run: str
    protocol: str
    title: str
    standing: Standing
    ending: Ending
    reason: str | None
    records: int
    counts: bool  # False for a repeat: the first run's verdicts are the protocol's
    first_run: dict[str, Verdict] | None = None
    repeats: str | None = None  # the earlier run with the same records
    voided: str | None = None
    failed_trials: int = 0
    left_out: dict[str, int] = {}
    labels: list[str] = []
    calls: dict[str, Any] | None = None
    looks: list[dict[str, Any]] = []

    @property
    def held(self) -> bool:
        return all(prediction.verdict == "held" for prediction in self.predictions.values())


def judgement_of(ledger: Ledger, adjudication: Adjudication) -> Judgement:
    stored = msgspec.json.decode(ledger.read_object(adjudication.tables))
    tables = msgspec.convert({**stored, "predictions": {}, "levels": {}}, Judgement)
    return msgspec.structs.replace(tables, predictions=adjudication.predictions, levels=adjudication.levels)


def read_judgement(ledger: Ledger, run: Run) -> Judgement:
    assert run.adjudication is not None
    return judgement_of(ledger, run.adjudication)


def read_verdicts(ledger: Ledger, run: Run) -> Verdicts:
    close, first = run.close, ledger.runs.get(run.protocol)
    assert close is not None
    earlier = first.adjudication if first and first is not run else None
    repeated = ledger.started.get(close.repeats or "")
    void = ledger.disowned(run.digest) or ledger.disowned(run.filed.digest)
    shared = ("standing", "ending", "reason", "records", "failed_trials", "left_out", "labels", "calls", "looks")
    return Verdicts(
        **msgspec.structs.asdict(read_judgement(ledger, run)),
        **{name: getattr(close, name) for name in shared},
        run=run.name,
        protocol=run.protocol,
        title=run.filed.entry.title,
        counts=run.counts,
        first_run={name: each.verdict for name, each in earlier.predictions.items()} if earlier else None,
        repeats=repeated.name if repeated else None,
        voided=void.text if void else None,
    )
