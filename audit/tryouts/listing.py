"""The tryouts in a ledger, and those that a filing must show."""

from typing import NamedTuple

from msgspec import Struct

from audit.display.text import counted
from audit.store.entries import Filing, Tried, Tryout
from audit.store.ledger import Ledger


class Listed(NamedTuple):
    digest: str
    begun: Tryout
    ended: Tried | None  # None if it was killed


class TryoutStatus(Struct, kw_only=True):
    entry: str
    protocol: str
    sha256: str  # the draft's
    blind: bool
    trials: int  # that finished
    error: str | None = None


def tryouts_before(ledger: Ledger, filing: str | None) -> list[Listed]:
    """All of them, without a filing."""
    found = (Listed(digest, begun, ledger.tried.get(digest)) for digest, begun in ledger.tryouts.items())
    return [each for each in found if not filing or ledger.precedes(each.digest, filing)]


def tryouts_of(ledger: Ledger, filing: Filing) -> list[TryoutStatus]:
    """Those under its id, and those of the same code under an id that was never filed."""
    pins = set(filing.pins.values())
    return [
        TryoutStatus(
            entry=digest,
            protocol=begun.protocol,
            sha256=begun.document,
            blind=not begun.trials,
            trials=ended.finished if ended else 0,
            error=ended.error if ended else "unfinished",
        )
        for digest, begun, ended in tryouts_before(ledger, None)
        if begun.protocol == filing.protocol
        or (begun.protocol not in ledger.filings and not pins.isdisjoint(begun.pins.values()))
    ]


def in_words(tryouts: list[TryoutStatus]) -> str:
    trials, blind = sum(each.trials for each in tryouts), sum(each.blind for each in tryouts)
    broken = sum(bool(each.error) for each in tryouts)
    facts = [f"{counted(trials, 'trial')} in all" * bool(trials), f"{blind} blind" * bool(blind)]
    detail = ", ".join(filter(None, [*facts, f"{broken} ended in an error" * bool(broken)]))
    return counted(len(tryouts), "tryout") + f" ({detail})" * bool(detail)


def summary_of(ledger: Ledger, entry: Tryout | Tried) -> str:
    """For the study's story."""
    if isinstance(entry, Tryout):
        how = f"on {counted(entry.trials, 'trial')}" if entry.trials else "blind, on data files"
        return f"Began a tryout of the draft {entry.protocol} ({entry.document[:12]}) {how}"
    begun = ledger.tryouts[entry.tryout]
    facts = [counted(entry.finished, "trial")] * bool(begun.trials) + [entry.error or "no error"]
    return f"Ended the tryout of {begun.protocol} ({', '.join(facts)})"
