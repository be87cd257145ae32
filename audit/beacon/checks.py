"""What `verify` finds of beacon seeds, with no network."""

from collections.abc import Callable, Iterator
from datetime import datetime

from msgspec import Struct

from audit.beacon.chain import QUICKNET, due, is_signed, published, seed_from
from audit.beacon.drawing import earlier_draws, given_up, known_round
from audit.corrections.components import UnavailableError
from audit.errors import InputError
from audit.protocol.model import Protocol
from audit.store.ledger import Filed, Ledger, Run

Breach = tuple[str, str]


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


def draw_breaches(ledger: Ledger, filed: Filed, protocol: Protocol) -> Iterator[Breach]:
    filing, draw = filed.entry, filed.entry.beacon
    if bool(draw) != (protocol.design.seed == "beacon"):
        yield "filing-differs", "The entry departs from its frozen document in: beacon."
    if not draw:
        return
    if draw.given_up != given_up(earlier_draws(ledger, filing), draw.chain, draw.round):
        yield "filing-differs", "The entry miscounts the rounds that its earlier revisions had fixed."
    before = (entry for digest, entry in ledger.entries.items() if ledger.precedes(digest, filed.digest))
    claimed = datetime.fromisoformat(filing.time).timestamp()
    if draw.round <= known_round(ledger, draw.chain, before) or due(draw.chain, draw.round) <= claimed:
        yield "round-not-new", f"Beacon round {draw.round} was already out when {filing.protocol} was filed."


def seed_breaches(run: Run) -> Iterator[Breach]:
    """For a run of a filing with a beacon. Raises UnavailableError if the signature cannot be checked here."""
    draw, signature = run.filed.entry.beacon, run.start.signature
    assert draw is not None
    try:
        genuine = signature and is_signed(draw.chain, draw.round, signature)
    except InputError as error:
        raise UnavailableError(error.code, error.problem, error.remedy) from None
    if not (signature and genuine):
        yield "bad-beacon", f"Run {run.name} does not hold the signature of beacon round {draw.round}."
    elif run.start.seed != (seed := seed_from(run.filed.entry, signature)):
        yield "wrong-seed", f"Run {run.name} has the seed {run.start.seed}, and its beacon round gives {seed}."


def _seeded(ledger: Ledger, filed: Filed) -> bool:
    runs = (run for run in ledger.runs_of(filed.entry.protocol) if run.filed.digest == filed.digest)
    try:
        return not any(breach for run in runs for breach in seed_breaches(run))
    except UnavailableError:
        return False
