"""Whether a filing provably came before its beacon seeds. This loads nothing heavy unless one may have."""

from collections.abc import Callable

from msgspec import Struct

from audit.beacon.chain import QUICKNET, published
from audit.store.ledger import Filed, Ledger


class BeaconOrder(Struct, kw_only=True):
    protocol: str
    filing: str
    round: int
    published: str
    public: bool  # if not, whoever keeps the chain knows its rounds beforehand
    given_up: int  # rounds that earlier revisions had fixed
    filed_by: str | None  # on the word of an authority that the reader trusts
    proven: bool  # the filing came before the round, and so before its seeds

    def __str__(self) -> str:
        seeds = f"beacon round {self.round} of {self.published}"
        if self.proven:
            words = f"Order proven: {self.protocol} was filed by {self.filed_by}, before its seeds ({seeds})."
        elif self.filed_by and self.filed_by < self.published:
            words = f"Order not proven: {self.protocol} has a timestamp in time, but the rest did not verify."
        elif self.filed_by:
            words = f"Order not proven: {self.protocol} has no timestamp from before its seeds ({seeds})."
        else:
            words = f"Order not proven: {self.protocol} has seeds from {seeds}, and no timestamp under your roots."
        if not self.public:
            words += " This is not the public beacon: whoever keeps it knows its rounds beforehand."
        if self.given_up:
            words += f" This is draw {self.given_up + 1}: amendments gave up the others."
        return words


def orders(ledger: Ledger, filed_by: Callable[[str], str | None], *, sound: bool) -> list[BeaconOrder]:
    """`filed_by` gives an entry's earliest trusted time. Nothing is proven of a ledger that is not `sound`."""
    found = []
    for filed in map(ledger.in_force, list(ledger.filings)):
        if draw := filed.entry.beacon:
            stamped = filed_by(filed.digest)
            found.append(
                BeaconOrder(
                    protocol=filed.entry.protocol,
                    filing=filed.digest,
                    round=draw.round,
                    published=published(draw),
                    public=draw.chain == QUICKNET,
                    given_up=draw.given_up,
                    filed_by=stamped,
                    proven=sound and stamped is not None and stamped < published(draw) and _seeded(ledger, filed),
                )
            )
    return found


def _seeded(ledger: Ledger, filed: Filed) -> bool:
    from audit.beacon.checks import seed_breaches
    from audit.corrections.components import UnavailableError

    runs = (run for run in ledger.runs_of(filed.entry.protocol) if run.filed.digest == filed.digest)
    try:
        return not any(breach for run in runs for breach in seed_breaches(run))
    except UnavailableError:
        return False
