"""The failure ledger, derived from the entries."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from audit.caveats import Caveat
from audit.corrections.in_force import predictions_in_force
from audit.display.table import Table, Tabular
from audit.protocol.weak import WEAK_RULES
from audit.standing.today import labels_of, standing_today
from audit.store.entries import Filing, Note, Standing
from audit.store.judgement import PredictionVerdict, Verdict
from audit.store.ledger import Filed, Ledger, Run


class Failure(Struct, kw_only=True):
    protocol: str
    run: str | None = None
    prediction: str | None = None
    criterion: str | None = None
    # A verdict other than `held`; or abandoned, void, withdrawn, inadequate, audit-failure, weak or open.
    outcome: str
    recorded: Verdict | None = None
    errata: list[str] = []
    caveats: list[Caveat] = []
    claim: str = ""
    level: int | None = None
    standing: Standing | None = None
    labels: list[str] = []
    figures: list[str] = []
    audit_failures: list[str] = []
    explained: list[str] = []  # why, in the researchers' words
    followed: list[str] = []
    successors: list[str] = []  # the later runs and amendments that end `followed`, by name

    @property
    def subject(self) -> str:
        return " / ".join(filter(None, (self.run or self.protocol, self.prediction, self.criterion)))


class FailureLedger(Tabular):
    failures: list[Failure]

    def table(self) -> Table:
        rows = [
            [
                number,
                each.subject,
                "; ".join([each.outcome, *(f"audit failure: {why}" for why in each.audit_failures)]),
                ", ".join(filter(None, (each.standing, *each.labels))),
                each.claim,
                "; ".join(each.figures),
                "; ".join(each.explained),
                "; ".join(each.followed),
            ]
            for number, each in enumerate(self.failures, 1)
        ]
        columns = ["No.", "Entry", "Outcome", "Standing", "Claim", "Figures", "Explanation", "What followed"]
        return Table("Failure ledger", columns, rows)


def failure_ledger(ledger: Ledger) -> FailureLedger:
    amendments: dict[str, dict[str, str]] = defaultdict(dict)
    for filed in ledger.filings.values():
        amended = ledger.entries[filed.entry.amends.filing] if filed.entry.amends else None
        if isinstance(amended, Filing) and filed.entry.amends:
            first = ledger.runs.get(filed.entry.protocol)
            said = f"Amended by {filed.entry.protocol} ({_state(first)}): {filed.entry.amends.reason.strip()}"
            amendments[amended.protocol][filed.entry.protocol] = said
    failures: list[Failure] = []
    for name, filed in ledger.filings.items():
        runs = ledger.runs_of(name)
        shared = ledger.notes_on(name)
        if all(run.false_start for run in runs):
            failures += _followed_up(_unrun(filed, shared), shared, amendments[name])
        for rival in ledger.rivals(name):
            said = f"Filed on another branch under the same id, as {rival.entry.document[:12]}, and not run."
            failures.append(Failure(protocol=name, outcome="open", claim=rival.entry.title, figures=[said]))
        for position, run in enumerate(runs):
            notes = [*shared, *ledger.notes_about(run.digest)]
            repeats = {
                later.name: f"Run {'again as' if later.start.again else 'as'} {later.name} ({_state(later)})"
                + (f": {later.start.again}" if later.start.again else "")
                for later in runs[position + 1 :]
            }
            failures += _followed_up(_of_run(run, notes), notes, repeats | amendments[name])
    return FailureLedger(failures)


def _state(run: Run | None) -> str:
    if not run or not run.adjudication or not run.close:
        return "abandoned" if run and run.close and run.close.ending == "abandoned" else "no verdict yet"
    verdicts = dict.fromkeys([each.qualified for each in predictions_in_force(run).values()] or ["exploratory"])
    standing = standing_today(run) or run.close.standing
    marks = {standing: standing != "prospective", "scripted": "scripted" in run.labels, "void": run.void}
    return ", ".join([*verdicts, *(mark for mark, applies in marks.items() if applies)])


def _unrun(filed: Filed, notes: list[Note]) -> Iterator[Failure]:
    about = Failure(protocol=filed.entry.protocol, outcome="open", claim=filed.entry.title, figures=["Filed, not run."])
    yield from _noted(about, notes)
    if filed.entry.predictions and not any(note.disowns for note in notes):
        yield about


def _of_run(run: Run, notes: list[Note]) -> Iterator[Failure]:
    close = run.close

    def failure(outcome: str, figures: list[str], prediction: str | None = None) -> Failure:
        claim = run.filed.entry.predictions.get(prediction or "")
        return Failure(
            protocol=run.protocol,
            run=run.name,
            prediction=prediction,
            outcome=outcome,
            claim=(claim.claim if claim else run.filed.entry.title).strip(),
            level=claim.level if claim else None,
            standing=close.standing if close else None,
            labels=labels_of(run),
            figures=figures,
        )

    predictions = predictions_in_force(run)
    if close and close.ending == "abandoned":
        yield failure("abandoned", [f"After {close.records:,} records: {close.reason}"])
    elif not run.adjudication and run.filed.entry.predictions:
        yield failure("open", ["Closed, not adjudicated." if close else "Started, not finished."])
    for name, prediction in predictions.items():
        outside = any(note.outside_checklist and note.prediction in (None, name) for note in notes)
        named = any(note.outside_checklist and note.prediction == name for note in notes)
        if prediction.verdict != "held" or prediction.audit_failures or named:
            found = failure(prediction.verdict if prediction.verdict != "held" else "audit-failure", [], name)
            found.figures = [*figures_of(prediction), *map(str, prediction.caveats)]
            found.recorded, found.errata, found.caveats = prediction.recorded, prediction.errata, prediction.caveats
            found.audit_failures = [*prediction.audit_failures, *["explained from outside the checklist"] * outside]
            yield found
        if weak := [caveat for caveat in prediction.caveats if caveat.code in WEAK_RULES]:
            yield replace(failure("weak", list(map(str, weak)), name), caveats=weak)
    inherited = [run.void] if run.void and run.void not in notes else []
    for found in _noted(failure("", []), [*notes, *inherited]):
        judged = predictions.get(found.prediction or "")
        if judged and (outcome := judged.criteria.get(found.criterion or "")):
            found.claim = judged.claim.strip()
            found.figures = [f"{outcome.rule} ({outcome.result}): {outcome.explanation}", *found.figures]
        yield found


def figures_of(prediction: PredictionVerdict) -> list[str]:
    """Why a prediction did not hold."""
    wanted = (
        (prediction.requires, "pass"),
        (prediction.diagnostics, "pass"),
        (prediction.inconclusive_if, "fail"),
        (prediction.criteria, "pass"),
    )
    figures = [
        f"{name}: {outcome.explanation or outcome.result}"
        for conditions, good in wanted
        for name, outcome in conditions.items()
        if outcome.result != good
    ]
    reason = (
        [prediction.explanation] if prediction.explanation and (prediction.verdict != "failed" or not figures) else []
    )
    return [*reason, *figures, *([f"alternative: {prediction.alternative}"] if prediction.alternative else [])]


_LISTED = {"inadequate": "inadequate", "void": "void", "withdrawal": "withdrawn"}


def _noted(about: Failure, notes: list[Note]) -> Iterator[Failure]:
    for note in notes:
        if outcome := _LISTED.get(note.type):
            yield replace(
                about, outcome=outcome, prediction=note.prediction, criterion=note.criterion, figures=[note.text]
            )


def _followed_up(failures: Iterator[Failure], notes: list[Note], later: dict[str, str]) -> Iterator[Failure]:
    for failure in failures:
        said = defaultdict(list)
        for note in (note for note in notes if note.prediction in (None, failure.prediction)):
            said[note.type].append(note.text + (f" [{', '.join(note.codes)}]" if note.codes else ""))
        failure.explained = said["explanation"]
        failure.followed, failure.successors = [*said["followed"], *later.values()], list(later)
        yield failure
