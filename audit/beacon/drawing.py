"""Fixing, at filing, a round that is still to come."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime

from audit.beacon.chain import QUICKNET, current_round, due
from audit.beacon.relay import chain_at, named_relay, signed_round
from audit.errors import RefusalError
from audit.protocol.base import Finding
from audit.protocol.design import Design
from audit.protocol.model import Protocol
from audit.store.entries import Chain, Draw, Entry, Filing, Start, Witness
from audit.store.ledger import Ledger

WAIT = 60
# An amendment keeps a round only if it will be committed before that is out.
_TIME_TO_COMMIT = 5


def fix_round(ledger: Ledger, design: Design, filing: Filing) -> Draw | None:
    """For the public chain this needs no network. A slow clock is overruled by whatever is signed."""
    if design.seed != "beacon":
        return None
    url, wait = named_relay(), design.beacon_wait or WAIT
    chain = chain_at(url) if url else QUICKNET
    latest = signed_round(url, chain).round if url else 0
    past = max(latest, known_round(ledger, chain, ledger.entries.values()))
    now = max(time.time(), due(chain, past))
    earlier = earlier_draws(ledger, filing)
    number = current_round(chain, now + wait) + 1
    if earlier and (earlier[0].chain, earlier[0].wait) == (chain, wait):
        number = earlier[0].round if due(chain, earlier[0].round) > now + _TIME_TO_COMMIT else number
    return Draw(chain=chain, round=number, wait=wait, given_up=given_up(earlier, chain, number))


def earlier_draws(ledger: Ledger, filing: Filing) -> list[Draw]:
    """Those of the revisions that this one replaces, the newest first."""
    draws = []
    while filing.revises and isinstance(revised := ledger.entries[filing.revises.filing], Filing):
        filing = revised
        draws += [filing.beacon] if filing.beacon else []
    return draws


def given_up(earlier: list[Draw], chain: Chain, number: int) -> int:
    """Each was a chance to try the seeds elsewhere, and to amend for new ones."""
    return len({(draw.chain.key, draw.round) for draw in earlier} - {(chain.key, number)})


def known_round(ledger: Ledger, chain: Chain, entries: Iterable[Entry]) -> int:
    """The last round that these entries show to be out, by a round's signature or an authority's timestamp."""
    rounds = [0]
    for entry in entries:
        if isinstance(entry, Witness):
            from audit.verify.timestamp import Timestamp

            # A damaged timestamp shows nothing, and `verify` reports it.
            with suppress(ValueError, RefusalError):
                stamped = datetime.fromisoformat(Timestamp(ledger.read_object(entry.token)).time)
                rounds.append(current_round(chain, stamped.timestamp()))
        elif isinstance(entry, Start) and isinstance(filing := ledger.entries[entry.filing], Filing):
            rounds += [filing.beacon.round] if filing.beacon and filing.beacon.chain == chain else []
    return max(rounds)


def beacon_findings(protocol: Protocol) -> Iterator[Finding]:
    design = protocol.design
    if design.seed == "beacon" and (protocol.imported or protocol.origin):
        problem = "These records come from no seeds, so a beacon would prove nothing about them."
        yield Finding(("design", "seed"), "bad-value", problem, "Remove `seed`.")
    if design.beacon_wait and design.seed != "beacon":
        yield Finding(("design", "beacon_wait"), "bad-value", "There is no beacon to wait for.", "Add `seed: beacon`.")
