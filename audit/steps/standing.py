"""What the record shows about the order of a run and its filing."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from audit.protocol.model import Protocol
from audit.store import layout
from audit.store.entries import Progress, Standing
from audit.store.ledger import Ledger, Run

_BEYOND_CHANCE = 8  # shared records


def derive_standing(
    ledger: Ledger, run: Run, protocol: Protocol, state: Progress, records: Path | None
) -> tuple[Standing, str | None]:
    """The standing, and the start of the earlier run whose records these repeat."""
    repeats = run.filed.entry.reuses or next(_repeated(ledger, run, protocol, state, records), None)
    if repeats:
        return "post-hoc", repeats
    if protocol.foreknowledge == "seen" or state.known_to_git:
        return "retrospective", None
    return "declared" if protocol.imported else "prospective", None


def _repeated(ledger: Ledger, run: Run, protocol: Protocol, state: Progress, records: Path | None) -> Iterator[str]:
    for other in ledger.started.values() if state.records else ():
        if not ledger.precedes(other.digest, run.filed.digest):
            continue
        theirs = other.latest
        if theirs and (set(theirs.sources) & set(state.sources) or _records(theirs) == _records(state)):
            yield other.digest
        # Seeds from different roots meet only by chance.
        elif records and not protocol.imported and other.start.seed == run.start.seed:
            earlier = other.file(layout.RECORDS)
            if earlier and _same_on_shared_seeds(protocol, records, earlier):
                yield other.digest


def _records(state: Progress) -> str | None:
    return state.files[layout.RECORDS].sha256 if layout.RECORDS in state.files else None


def _rows(file: Path) -> Iterator[dict[str, Any]]:
    with file.open("rb") as stream, suppress(msgspec.DecodeError):
        yield from (msgspec.json.decode(line, type=dict) for line in stream)


def _same_on_shared_seeds(protocol: Protocol, records: Path, earlier: Path) -> bool:
    """Whether the trials that both runs have gave the same values: in every column, or in one that chance moves.

    One is enough, whatever it is called, since a column of timings would otherwise hide a repeat.
    """
    fields = list(next(_rows(earlier), {}))
    if "seed" not in fields:
        return False
    keys = ["seed", *(name for name in protocol.design.names if name in fields)]

    def trials(file: Path) -> dict[tuple[Any, ...], list[dict[str, Any]]]:
        found = defaultdict(list)
        for row in _rows(file):
            found[tuple(row.get(key) for key in keys)].append(row)
        return found

    ours, theirs = trials(records), trials(earlier)
    shared = [rows for key in ours.keys() & theirs.keys() for rows in zip(ours[key], theirs[key], strict=False)]

    def agree(name: str, other: str) -> bool:
        return all(new.get(name) == old.get(other) for new, old in shared)

    def varies_within_a_cell(name: str) -> bool:
        cells = [tuple(new.get(factor) for factor in protocol.design.names) for new, _ in shared]
        return len({(cell, new.get(name)) for cell, (new, _) in zip(cells, shared, strict=True)}) > len(set(cells))

    others = fields[fields.index("seed") + 1 :]
    repeated = [name for name in protocol.columns if shared and any(agree(name, other) for other in others)]
    enough = len(shared) >= _BEYOND_CHANCE
    return len(repeated) == len(protocol.columns) or (enough and any(map(varies_within_a_cell, repeated)))
