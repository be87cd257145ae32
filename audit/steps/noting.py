"""Notes: what a researcher adds to the record afterwards. They are appended, and change no verdict."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from audit.display.table import Tabular
from audit.errors import InputError, suggest
from audit.options import require_choice
from audit.runner.worklog import has_recorded
from audit.store.entries import Note, NoteKind
from audit.store.ledger import Filed, Ledger, Run
from audit.store.writer import Writer, writing

LONGEST_NOTE = 100_000

# After Willroth and Atherton (2024), doi:10.1177/25152459231213802.
DEVIATION_CHOICES = {
    "type": (
        *("design", "exclusion", "question", "hypotheses", "sample-size"),
        *("preparation", "variables", "analysis", "covariates", "inference"),
    ),
    "reason": ("oversight", "collection-error", "plan-unsuitable", "new-knowledge", "reviewer", "miscommunication"),
}


class Noted(Tabular, kw_only=True):
    entry: str
    about: str
    kind: NoteKind
    outside_checklist: bool


def add_note(
    root: Path,
    about: str,
    text: str,
    *,
    kind: NoteKind = "remark",
    prediction: str | None = None,
    criterion: str | None = None,
    codes: Sequence[str] = (),
    fields: Mapping[str, str] | None = None,
) -> Noted:
    require_choice("kind", kind, NoteKind)
    if not text.strip() or len(text) > LONGEST_NOTE:
        raise InputError("bad-note", f"A note takes 1 to {LONGEST_NOTE:,} characters.", "Say what happened.")
    with writing(root) as writer:
        ledger = writer.ledger
        run = None if about in ledger.filings and about not in ledger.runs else ledger.run(about)
        filed = run.filed if run else ledger.filings[about]
        note = Note(about=run.digest if run else filed.digest, type=kind, text=text, codes=list(codes))
        note.prediction, note.criterion = _subject(ledger, filed, kind, prediction, criterion)
        note.fields = dict(fields or {})
        if kind == "unregistered" and "original" in note.fields:
            raise InputError("bad-note", "An unregistered step has no original wording.", "Use `--kind deviation`.")
        if kind in ("deviation", "unregistered"):
            _check_choices(note.fields)
            note.fields["timing"] = _timing(writer, run)
        if kind == "explanation" and filed.entry.checklist:
            from audit.scale.keys import audit_of
            from audit.steps.loading import load_protocol

            checklist = audit_of(load_protocol(ledger, filed)).codes
            note.outside_checklist = not codes or not checklist or any(code not in checklist.codes for code in codes)
        digest = next((done for done in writer.recovered if getattr(ledger.entries[done], "text", "") == text), None)
        if not digest:
            digest = writer.append(note)
            writer.commit(f"note on {about}")
        return Noted(entry=digest, about=about, kind=kind, outside_checklist=note.outside_checklist)


def _subject(
    ledger: Ledger, filed: Filed, kind: NoteKind, prediction: str | None, criterion: str | None
) -> tuple[str | None, str | None]:
    if prediction and prediction not in filed.entry.predictions:
        problem = f"{filed.entry.protocol} has no prediction `{prediction}`."
        raise InputError("unknown-prediction", problem, suggest(prediction, filed.entry.predictions))
    if not criterion:
        if kind == "inadequate":
            raise InputError("bad-note", "Which criterion is inadequate?", "Name it with `--criterion`.")
        return prediction, None
    from audit.steps.loading import load_protocol

    predictions = load_protocol(ledger, filed).predictions
    candidates = {name: each.criteria for name, each in predictions.items() if prediction in (None, name)}
    owners = [name for name, criteria in candidates.items() if criterion in criteria]
    if not owners:
        known = [name for criteria in candidates.values() for name in criteria]
        raise InputError("unknown-criterion", f"There is no criterion `{criterion}`.", suggest(criterion, known))
    if len(owners) > 1:
        raise InputError("bad-note", f"`{criterion}` is in {' and '.join(owners)}.", "Choose with `--prediction`.")
    return owners[0], criterion


def _check_choices(fields: Mapping[str, str]) -> None:
    for name, choices in DEVIATION_CHOICES.items():
        if name in fields and fields[name] not in choices:
            raise InputError(
                "bad-note", f"`{fields[name]}` is not a deviation's {name}.", suggest(fields[name], choices)
            )


def _timing(writer: Writer, run: Run | None) -> str:
    """The ledger knows this, so nobody is asked."""
    if run and run.adjudication:
        return "after results were known"
    if run and run.close:
        return "after data access"
    return "during collection" if run and has_recorded(run, writer.repository) else "before collection"
