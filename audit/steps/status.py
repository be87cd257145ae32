"""Where each protocol of a study stands. This reads only the entries, so it stays quick."""

import os
from pathlib import Path
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from audit.corrections import errata
from audit.corrections.in_force import pending_errata, predictions_in_force
from audit.display.table import Table, Tabular
from audit.seals.looks import SealStatus
from audit.standing.today import labels_of
from audit.steps.reverted import require_nothing_reverted
from audit.store.cache import Cached
from audit.store.entries import Standing
from audit.store.graph import entry_names
from audit.store.judgement import Verdict
from audit.store.ledger import Ledger, Run
from audit.tryouts.listing import TryoutStatus, tryouts_of

_CACHED_ABOVE = 500


class RunStatus(Tabular, kw_only=True):
    run: str
    protocol: str
    state: Literal["open", "complete", "outside-rule", "abandoned"]
    counts: bool  # False for a repeat
    records: int
    standing: Standing | None = None
    reason: str | None = None
    again: str | None = None
    void: bool = False
    failed_trials: int = 0
    labels: list[str] = []
    calls: dict[str, Any] | None = None
    verdicts: dict[str, Verdict] = {}  # in force
    recorded: dict[str, Verdict] = {}
    marks: dict[str, list[str]] = {}  # beside a verdict: the other one after a correction, and the caveats' codes

    def marked(self, prediction: str) -> str:
        marks = self.marks.get(prediction)
        return f" ({', '.join(marks)})" if marks else ""


class ProtocolStatus(Struct, kw_only=True):
    id: str
    title: str
    sha256: str
    runs: list[RunStatus]
    next: str | None  # the command that would move it on
    tryouts: list[TryoutStatus] = []


class _FromEntries(NamedTuple):
    protocols: list[ProtocolStatus]
    seals: list[SealStatus]


class Status(Tabular, kw_only=True):
    protocols: list[ProtocolStatus]
    drafts: list[str]
    entries: int
    seals: list[SealStatus] = []

    def table(self) -> Table:
        rows: list[list[Any]] = []
        for protocol in self.protocols:
            rows += [] if protocol.runs else [[protocol.id, None, "filed", None, None, None, protocol.next]]
            for run in protocol.runs:
                verdicts = ", ".join(f"{name} {verdict}{run.marked(name)}" for name, verdict in run.verdicts.items())
                standing = ", ".join(filter(None, (run.standing, *run.labels)))
                rows.append([protocol.id, run.run, run.state, standing, run.records, verdicts, protocol.next])
        return Table("Status", ["Protocol", "Run", "State", "Standing", "Records", "Verdicts", "Next"], rows)


def run_status(run: Run) -> RunStatus:
    latest, predictions = run.latest, predictions_in_force(run)
    return RunStatus(
        run=run.name,
        protocol=run.protocol,
        state=run.close.ending if run.close else "open",
        counts=run.counts,
        records=latest.records if latest else 0,
        standing=run.close.standing if run.close else None,
        reason=latest.reason if latest else None,
        again=run.start.again,
        void=run.void is not None,
        failed_trials=latest.failed_trials if latest else 0,
        labels=labels_of(run),
        calls=latest.calls if latest else None,
        verdicts={name: prediction.verdict for name, prediction in predictions.items()},
        recorded={name: prediction.recorded for name, prediction in predictions.items()},
        marks={name: marks for name, prediction in predictions.items() if (marks := prediction.marks)},
    )


def next_command(ledger: Ledger, protocol: str) -> str | None:
    runs = [run for run in ledger.runs_of(protocol) if not run.false_start]
    if not runs and ledger.disowned(ledger.filings[protocol].digest):
        return None
    if not runs or not all(run.close for run in runs):
        return ledger.filings[protocol].entry.command
    waiting = (run for run in runs if not run.adjudication and run.close and run.close.ending != "abandoned")
    return next((f"audit adjudicate --run {run.name}" for run in waiting), None)


def status(root: Path) -> Status:
    require_nothing_reverted(root)
    names = entry_names(root)
    protocols, seals = _kept_or_read(root, names) if len(names) > _CACHED_ABOVE else _read(Ledger.read(root).sound())
    filed = {f"{protocol.id}.yaml" for protocol in protocols}
    files = os.listdir(root / "protocols") if (root / "protocols").is_dir() else []
    drafts = sorted(f"protocols/{name}" for name in files if name.endswith(".yaml") and name not in filed)
    return Status(protocols=protocols, drafts=drafts, entries=len(names), seals=seals)


def _kept_or_read(root: Path, names: list[str]) -> _FromEntries:
    """Reading many thousands of entries takes longer than starting does. Their names fix their content."""
    cached = Cached(root, "status", *(erratum.id for erratum in errata.built_in()), *names)
    if found := cached.recall(_FromEntries):
        return found
    found = _read(ledger := Ledger.read(root).sound())
    if names == entry_names(root) and all(map(_rests_on_entries_alone, ledger.runs.values())):
        cached.keep(found)
    return found


def _rests_on_entries_alone(run: Run) -> bool:
    """A run that is judged again needs its records to be here, and a plug-in may gain an erratum at any time."""
    plugged_in = any(used.distribution for used in run.filed.entry.components.values())
    return not (plugged_in or run.erasures or pending_errata(run))


def _read(ledger: Ledger) -> _FromEntries:
    protocols = [
        ProtocolStatus(
            id=name,
            title=filed.entry.title,
            sha256=filed.entry.document,
            runs=[run_status(run) for run in ledger.runs_of(name)],
            next=next_command(ledger, name),
            tryouts=tryouts_of(ledger, filed.entry),
        )
        for name, filed in ledger.filings.items()
    ]
    return _FromEntries(protocols, list(map(ledger.looks.status, ledger.looks.seals)))
