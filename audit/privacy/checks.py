"""What `verify` finds of salted rows and erasures. The run's records are here, and have their hash."""

from collections.abc import Iterator

from audit.display.text import counted
from audit.privacy.rows import rows_digest
from audit.store.ledger import Run


def row_breaches(run: Run) -> Iterator[tuple[str, str]]:
    if run.close and run.close.rows and run.close.rows != rows_digest(run.records, run.erased):
        yield "rows-changed", f"The rows of run {run.name} are not those that it closed with, less any erased."


def erasure_gaps(run: Run) -> Iterator[str]:
    """What cannot be checked."""
    if run.erasures and run.close and not run.close.rows:
        yield f"That the erasure left the other rows of {run.name} unchanged, since they have no salts."
    if any(not erasure.removed.keys() <= run.erased.keys() for erasure in run.erasures):
        yield f"Two branches erased from {run.name}, and its records reflect one. Repeat the other's erasure."


def erasure_summary(run: Run) -> str:
    return (
        f"{counted(len(run.erased), 'record')} erased from {run.name}, and its verdicts recomputed from the rest. "
        "Its size, its standing and its verdicts before the erasure are taken as recorded."
    )
