"""The tryouts that came before a filing, and how much of its run they have shown. This loads nothing heavy."""

from collections import defaultdict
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
    inputs: frozenset[str]
    records: list[dict[str, Any]]  # none if they are kept out of git
    places: set[tuple[Any, ...]]


def shown_by_tryouts(
    ledger: Ledger, filing: str | None, design: Design, plan: Plan, line: Collection[str], items: Collection[str] = ()
) -> list[Shown]:
    """`items` are the run's, where they are known."""
    found = []
    for each in tryouts_before(ledger, filing):
        if each.begun.recipe and each.ended and each.ended.finished:
            kinship = Kinship.of(plan, Plan(each.begun.protocol, each.begun.recipe, None), line)
            if kinship.related and (shown := _shown(ledger, each, kinship, design, items)).places:
                found.append(shown)
    return found


def _shown(ledger: Ledger, tryout: Listed, kinship: Kinship, design: Design, items: Collection[str]) -> Shown:
    assert tryout.ended is not None
    inputs = frozenset(tryout.begun.inputs.values())
    if not tryout.ended.records:
        return Shown(tryout.digest, kinship, inputs, [], {(place,) for place in range(tryout.ended.finished)})
    records = msgspec.json.Decoder(dict[str, Any]).decode_lines(ledger.read_object(tryout.ended.records))
    levels = {name: set(own) for name, own in design.levels.items() if name in records[0]}
    records = [record for record in records if not items or record.get("item") in items]
    records = [record for record in records if all(record[name] in own for name, own in levels.items())]
    places = {tuple(record.get(name) for name in (*levels, *design.item_columns, "replicate")) for record in records}
    return Shown(tryout.digest, kinship, inputs, records, places)


def beyond_the_free_share(shown: Sequence[Shown], design: Design) -> list[Shown]:
    """Trying the same trials again shows nothing more, and nor does trying other inputs, such as a development set."""
    places: dict[frozenset[str], set[tuple[Any, ...]]] = defaultdict(set)
    for each in shown:
        places[each.inputs] |= each.places
    return [each for each in shown if len(places[each.inputs]) > FREE_SHARE * design.trial_count]
