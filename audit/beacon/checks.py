"""What `verify` finds of beacon seeds, with no network."""

from collections.abc import Iterator
from datetime import datetime

from audit.beacon.chain import due, is_signed, seed_from
from audit.beacon.drawing import earlier_draws, given_up, known_round
from audit.corrections.components import UnavailableError
from audit.errors import Breach, InputError
from audit.protocol.model import Protocol
from audit.store.ledger import Filed, Ledger, Run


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
