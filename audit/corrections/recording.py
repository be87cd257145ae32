"""Appending what a review found to the ledger."""

from collections.abc import Iterable

from msgspec.structs import replace

from audit.corrections.in_force import current_review
from audit.store.entries import Correction
from audit.store.judgement import Judgement
from audit.store.ledger import Run
from audit.store.writer import Writer


def record_correction(writer: Writer, run: Run) -> bool:
    """Whether there was one to append. The caller commits. A difference that no erratum covers is not recorded."""
    review = current_review(run)
    if not review.today or review.unexplained:
        return False
    if run.erased_since_judged:
        return _record_verdicts(writer, run, review.today)
    from audit.steps.judging import entry_fields
    from audit.steps.loading import load_protocol

    fields = entry_fields(writer, run, load_protocol(run.ledger, run.filed), review.today)
    writer.append(Correction(**fields, errata=review.by_prediction))
    return True


def _record_verdicts(writer: Writer, run: Run, today: Judgement) -> bool:
    """After an erasure no figure is recorded, so a correction restates the erasure with today's verdicts."""
    last, now = run.erasures[-1], {name: each.verdict for name, each in today.predictions.items()}
    if now != last.after:
        writer.append(replace(last, before=last.after, after=now))
    return now != last.after


def correct_stages(writer: Writer, protocols: Iterable[str]) -> None:
    """A later stage goes by the verdicts in force, so any correction of them is recorded first."""
    for name in protocols:
        if (run := writer.ledger.runs.get(name)) and record_correction(writer, run):
            writer.commit(f"correct {name}")
