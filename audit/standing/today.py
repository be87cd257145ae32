"""A run that closed under an older rule keeps its recorded standing, and shows today's beside it."""

from contextlib import suppress
from typing import get_args

from audit.caveats import Caveat
from audit.corrections import errata
from audit.errors import AuditError
from audit.store import layout
from audit.store.cache import Cached
from audit.store.entries import Standing
from audit.store.ledger import Run


def newer_rules(run: Run) -> list[str]:
    """The errata on standing since the run closed."""
    since = errata.since(run.filed.entry, run.close.components) if run.close else []
    return [erratum.id for erratum in since if erratum.component == errata.STANDING]


def standing_today(run: Run) -> Standing | None:
    """If it is not the recorded one. The answer is kept beside git's own files, where `verify` never looks."""
    if not (run.close and (newer := newer_rules(run))):
        return None
    if not run.standing_today:
        cached = Cached(run.root, f"standing-{run.digest}", run.close_digest, *newer)
        kept = cached.recall(str)
        run.standing_today = next((each for each in get_args(Standing) if each == kept), None) or _derived(run)
        if run.standing_today != kept:
            cached.keep(run.standing_today)
    return run.standing_today if run.standing_today != run.close.standing else None


def _derived(run: Run) -> Standing | None:
    """None while its records or its plug-in are absent."""
    from audit.standing.rule import derive_again
    from audit.steps.loading import load_protocol

    assert run.close is not None
    with suppress(AuditError):
        if records := run.file(layout.RECORDS):
            return derive_again(run, load_protocol(run.ledger, run.filed), run.close, records).standing
    return None


def standing_caveats(run: Run) -> list[Caveat]:
    if not (run.close and (today := standing_today(run))):
        return []
    return [Caveat.of("standing-today", recorded=run.close.standing, today=today, errata=newer_rules(run))]


def labels_of(run: Run) -> list[str]:
    """What must be shown beside the standing."""
    return [*([f"{today} by today's rule"] if (today := standing_today(run)) else []), *run.labels]
