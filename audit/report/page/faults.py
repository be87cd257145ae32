"""Which runs verification's faults bear on, so that each run's own section can say so."""

from collections import defaultdict

from audit.errors import Problem
from audit.store import hashes, layout
from audit.store.ledger import Ledger, Run
from audit.verify.verifying import Verification


def faults_by_name(ledger: Ledger, verification: Verification) -> dict[str, list[Problem]]:
    """For runs, and for protocols that have none. A run shares the faults of its filing and of what it takes from."""
    if not verification.faults:
        return {}
    owners: dict[str, set[str]] = defaultdict(set)  # of each path: starts and filings
    for digest, entry in ledger.entries.items():
        protocol, run = ledger.subject(digest)
        if protocol in ledger.filings:
            owner = ledger.runs[run].digest if run else protocol or ""
            files = [layout.entry_path(digest), *map(layout.object_path, hashes.objects_of(entry))]
            for path in (*files, ledger.runs[run].path if run else layout.protocol_path(owner)):
                owners[path].add(owner)
    own: dict[str, list[Problem]] = defaultdict(list)
    for fault in verification.faults:
        # A run's folder is three deep.
        for owner in owners["/".join((fault.file or "").split("/")[:3])] | owners[fault.file or ""]:
            own[owner].append(fault)

    def of(run: Run) -> list[Problem]:
        inherited = (fault for source in run.sources for fault in of(source))
        return list(dict.fromkeys([*own[run.digest], *own[run.protocol], *inherited]))

    return {name: own[name] for name in ledger.filings} | {name: of(run) for name, run in ledger.runs.items()}
