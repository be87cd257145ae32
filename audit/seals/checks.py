"""What `verify` finds of seals. Unlike the gate's other rules, the count of looks holds across branches."""

from collections.abc import Iterator

from audit.errors import Problem
from audit.store import layout
from audit.store.entries import Look
from audit.store.ledger import Ledger


def seal_faults(ledger: Ledger) -> Iterator[Problem]:
    looks = ledger.looks
    for digest, seal in looks.seals.items():
        readings = list(looks.taken[digest].values())
        for reading in readings[seal.looks :]:
            problem = f"{ledger.name_of(reading)} is one look too many. {looks.status(digest)}"
            remedy = "Read the results on these data as those of several tries."
            yield Problem("too-many-looks", problem, remedy, layout.entry_path(reading))
        for reading in readings:
            if ledger.precedes(digest, reading) and not isinstance(ledger.entries[reading], Look):
                problem = f"{ledger.name_of(reading)} read the sealed {seal.name}, and recorded no look first."
                yield Problem("look-unrecorded", problem, "Ask the authors why.", layout.entry_path(reading))
