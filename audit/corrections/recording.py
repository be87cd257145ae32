"""Appending what a review found to the ledger."""

from collections.abc import Iterable

from audit.corrections.in_force import current_review
from audit.store.entries import Correction
from audit.store.ledger import Run
from audit.store.writer import Writer


def record_correction(writer: Writer, run: Run) -> bool:
    """Whether there was one to append. The caller commits. A difference that no erratum covers is not recorded."""
    review = current_review(run)
    if not review.today or review.unexplained:
        return False
    from audit.steps.judging import entry_fields
    from audit.steps.loading import load_protocol

    fields = entry_fields(writer, run, load_protocol(run.ledger, run.filed), review.today)
    writer.append(Correction(**fields, errata=review.by_prediction))
    return True


def correct_stages(writer: Writer, protocols: Iterable[str]) -> None:
    """A later stage goes by the verdicts in force, so any correction of them is recorded first."""
    for name in protocols:
        if (run := writer.ledger.runs.get(name)) and record_correction(writer, run):
            writer.commit(f"correct {name}")
