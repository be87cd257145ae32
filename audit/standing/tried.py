"""The tryouts that came before a filing, and how much of its run they have shown. This loads nothing heavy."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import msgspec

from audit.protocol.design import Design
from audit.standing.plans import Kinship, Plan
from audit.store.ledger import Ledger
from audit.tryouts.listing import Listed, tryouts_before

FREE_SHARE = 0.1


class Shown(NamedTuple):
    """What one tryout showed of a design's trials."""

    entry: str
    kinship: Kinship
    records: list[dict[str, Any]]  # none if they are kept out of git
    places: set[tuple[Any, ...]]


def shown_by_tryouts(
    ledger: Ledger, filing: str | None, design: Design, plan: Plan, line: Collection[str]
) -> list[Shown]:
    found = []
    for each in tryouts_before(ledger, filing):
        if each.begun.recipe and each.ended and each.ended.finished:
            kinship = Kinship.of(plan, Plan(each.begun.protocol, each.begun.recipe, None), line)
            if kinship.related and (shown := _shown(ledger, each, kinship, design)).places:
                found.append(shown)
    return found


def _shown(ledger: Ledger, tryout: Listed, kinship: Kinship, design: Design) -> Shown:
    assert tryout.ended is not None
    if not tryout.ended.records:
        return Shown(tryout.digest, kinship, [], {(place,) for place in range(tryout.ended.finished)})
    records = msgspec.json.Decoder(dict[str, Any]).decode_lines(ledger.read_object(tryout.ended.records))
    levels = {name: set(own) for name, own in design.levels.items() if name in records[0]}
    records = [record for record in records if all(record[name] in own for name, own in levels.items())]
    places = {tuple(record.get(name) for name in (*levels, *design.item_columns, "replicate")) for record in records}
    return Shown(tryout.digest, kinship, records, places)


def is_too_much(shown: Sequence[Shown], design: Design) -> bool:
    """Trying the same trials again shows nothing more."""
    return len(set().union(*(each.places for each in shown))) > FREE_SHARE * design.trial_count
