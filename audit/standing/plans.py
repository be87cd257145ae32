"""What a protocol says about its records before there are any: the roles of their columns, and how they are made."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import msgspec

from audit.errors import AuditError
from audit.expressions.syntax import names_in
from audit.protocol.base import written_out
from audit.protocol.dependencies import endpoints_behind
from audit.protocol.derived import stored_behind
from audit.protocol.model import Protocol
from audit.runner.private_copy import frozen_files
from audit.sources.contract import source_of
from audit.standing.roles import Roles
from audit.steps.loading import load_protocol
from audit.store import layout
from audit.store.entries import Filing, Recipe
from audit.store.ledger import Ledger, Run


def roles_of(protocol: Protocol) -> Roles:
    """A measure is the outcomes behind one criterion, or behind one endpoint where there is no prediction."""
    columns, endpoints = protocol.record_columns, protocol.endpoints
    added = [name for name in columns if name in protocol.added_columns]
    added += [] if protocol.imported else ["replicate", "seed"]
    declared = columns.keys() - {*added, *protocol.design.crossed}

    def outcomes(used: Iterable[str]) -> tuple[str, ...]:
        chain = {each for name in used if name in endpoints for each in endpoints_behind(protocol, name)}
        measured = (column for name in chain for column in endpoints[name].outcomes(columns))
        return tuple(sorted(stored_behind(protocol, measured) & declared))

    rules = [rule for prediction in protocol.predictions.values() for rule in prediction.criteria.values()]
    measures = [each for rule in rules if (each := outcomes(names_in(rule)))]
    measures = measures or [each for name in endpoints if (each := outcomes([name]))]
    named = [name for each in endpoints.values() for name in (*each.by, *each.unit, *each.cluster)]
    named += [name for each in endpoints.values() for name in each.splits.values()]
    named += [name for each in endpoints.values() for source in each.expressions for name in names_in(source)]
    return Roles(
        factors=protocol.design.crossed,
        measures=[list(each) for each in dict.fromkeys(measures or [(name,) for name in protocol.columns])],
        labels=sorted(stored_behind(protocol, named) & declared - set(outcomes(endpoints))),
        added=added,
    )


def recipe_of(protocol: Protocol, pins: Mapping[str, bytes], inputs: Mapping[str, str]) -> Recipe:
    def digest(value: Any) -> str:
        return layout.sha256(msgspec.json.encode(written_out(value), order="sorted"))

    files = sorted(layout.sha256(content.replace(b"\r\n", b"\n")) for content in pins.values())
    return Recipe(
        entry=digest(source_of(protocol).identity),
        files=digest(files) if files else None,
        given=digest([protocol.constants, sorted(inputs.values())]),
        ignores_seed=source_of(protocol).is_deterministic(protocol, pins),
    )


class Plan(NamedTuple):
    """A draft, a filing or a tryout, as far as it fixes what its trials will give."""

    protocol: str
    recipe: Recipe
    seed: int | None  # the root


class Kinship(NamedTuple):
    related: bool  # one amends the other, or they call the same thing
    same_code: bool
    ignore_seeds: bool
    same_seeds: bool

    @classmethod
    def of(cls, ours: Plan, theirs: Plan, line: Collection[str]) -> "Kinship":
        own, other = ours.recipe, theirs.recipe
        related = theirs.protocol in line or own.entry == other.entry or (own.files and own.files == other.files)
        same_seeds = ours.seed is not None and ours.seed == theirs.seed
        return cls(bool(related), own == other, own.ignores_seed and other.ignores_seed, same_seeds)


_recipes: WeakKeyDictionary[Ledger, dict[str, Recipe | None]] = WeakKeyDictionary()


def plan_of(run: Run) -> Plan | None:
    """None if it ran no trials of its own, or its plug-in is not here."""
    ledger, (digest, filing) = run.ledger, run.filed
    known = _recipes.setdefault(ledger, {})
    if digest not in known:
        known[digest] = None
        with suppress(AuditError):
            if not (filing.waits_for_import or filing.reuses):
                protocol = load_protocol(ledger, run.filed)
                known[digest] = recipe_of(protocol, frozen_files(ledger, run.filed), filing.inputs)
    return Plan(run.protocol, recipe, run.start.seed) if (recipe := known[digest]) else None


def line_of(ledger: Ledger, filing: Filing) -> set[str]:
    """Its id, and those that it amends, however indirectly."""
    line = {filing.protocol}
    while filing.amends and isinstance(amended := ledger.entries.get(filing.amends.filing), Filing):
        line.add((filing := amended).protocol)
    return line
