"""Getting the filed round before a run starts. The ledger is not locked meanwhile."""

import time
from collections.abc import Callable
from datetime import datetime
from typing import TypeVar

from audit.beacon.chain import due, is_signed, published
from audit.beacon.relay import relay_for, signed_round
from audit.errors import InputError, RefusalError
from audit.runner.sitting import Observer
from audit.store.entries import Draw, Filing
from audit.store.ledger import Filed, Ledger

GRACE = 20  # seconds by which a relay may be late
_LONGEST_NAP = 1.0
_POLL = 0.5

Result = TypeVar("Result")


class _RoundNeededError(Exception):
    def __init__(self, filing: Filing) -> None:
        self.filing = filing


def with_round(start: Callable[[str | None], Result], observer: Observer) -> Result:
    """Calls `start` with no signature, so that the gate refuses before any wait; and again with one, if it asks."""
    signature = None
    while True:
        try:
            return start(signature)
        except _RoundNeededError as needed:
            filing = needed.filing
        signature = _await_round(filing, observer)


def signature_for(ledger: Ledger, filed: Filed, fetched: str | None) -> str | None:
    """For a run that starts under `with_round`. A repeat takes its first run's, and needs no relay."""
    if not (draw := filed.entry.beacon):
        return None
    stored = (run.start.signature for run in ledger.runs_of(filed.entry.protocol) if run.filed.digest == filed.digest)
    # The protocol may have been amended during the wait.
    for signature in filter(None, (*stored, fetched)):
        if is_signed(draw.chain, draw.round, signature):
            return signature
    raise _RoundNeededError(filed.entry)


def _await_round(filing: Filing, observer: Observer) -> str:
    assert filing.beacon is not None
    draw, url = filing.beacon, relay_for(filing.beacon.chain)
    # Asking at once finds a dead relay before the wait, and not after it.
    latest = signed_round(url, draw.chain).round
    slow_by = max(0.0, due(draw.chain, latest) - time.time())
    if datetime.fromisoformat(filing.time).timestamp() + slow_by >= due(draw.chain, draw.round):
        raise RefusalError(
            "clock-behind",
            f"This clock is {slow_by:,.0f} s behind the beacon, so round {draw.round} was already out at filing.",
            "Set the clock. Then change `beacon_wait` and amend the protocol, which fixes a new round.",
        )
    if latest < draw.round:
        _count_down(draw, due(draw.chain, draw.round) - slow_by, observer)
    deadline = time.monotonic() + GRACE
    while latest < draw.round and (latest := signed_round(url, draw.chain).round) < draw.round:
        if time.monotonic() > deadline:
            problem = f"Round {draw.round} was due at {published(draw)}, and the relay has only round {latest}."
            raise InputError("beacon-failed", problem, "Nothing was recorded. Check this clock, and try again.")
        time.sleep(_POLL)
    return signed_round(url, draw.chain, draw.round).signature


def _count_down(draw: Draw, until: float, observer: Observer) -> None:
    while (left := until - time.time()) > 0:
        observer.waiting(f"beacon round {draw.round}", left)
        time.sleep(min(left, _LONGEST_NAP))
    observer.waiting(f"beacon round {draw.round}", 0)
