"""Git history: what it once held is still here, what is here is committed, and filings came before their runs."""

from collections.abc import Iterator, Set

from audit.display.text import counted, first_few
from audit.errors import InputError, Problem
from audit.store import hashes, layout
from audit.store.git import Repository
from audit.store.history import History
from audit.store.ledger import Ledger
from audit.verify.section import Section


def check_history(ledger: Ledger, damaged: Set[str | None]) -> Section:
    """`damaged` names the files that have a fault already."""
    try:
        repository = Repository.find(ledger.root)
        if repository is None:
            return Section.skipped("This copy has no git history, so a deleted newest entry would not show.")
        history = History(repository)
    except InputError as error:
        return Section.skipped(error.problem)

    faults = list(_deleted(ledger, history))
    unchecked = []
    if not faults and not any(path.startswith(layout.ENTRIES) for path in history.blobs):
        return Section.skipped("The repository around this folder has no commit of its ledger.")
    if history.shallow:
        unchecked.append("This is a shallow clone. `git fetch --unshallow` brings the earlier commits.")
    elif together := _committed_together(ledger, history):
        unchecked.append(f"Git does not show the filing before the run, as after a squash merge: {together}.")
    uncommitted = list(_uncommitted(ledger, repository, history, damaged))
    if uncommitted and (repository.unfinished or (ledger.root / layout.PENDING).exists()):
        unchecked.append(f"A {repository.unfinished or 'step'} is not committed yet. Finish it, or run `audit repair`.")
    else:
        faults += uncommitted
    commits = {arrival.commit for digest, arrival in history.arrivals.items() if digest in ledger.entries}
    return Section.of(f"{counted(len(commits), 'commit')} added to the ledger", faults, unchecked)


def _deleted(ledger: Ledger, history: History) -> Iterator[Problem]:
    for digest, folder in history.lost(set(ledger.entries)).items():
        path, commit = layout.entry_path(digest), history.arrivals[digest].commit[:12]
        if not (ledger.root / path).is_file():
            source = "" if folder == history.folder else f", where the study was in {folder or 'the top folder'}"
            problem = f"Commit {commit} held this entry{source}, and it is gone."
            yield Problem("entry-deleted", problem, "Bring it back with `audit repair`.", path)


def _committed_together(ledger: Ledger, history: History) -> str:
    arrivals = history.arrivals
    names = [
        name
        for name, run in ledger.runs.items()
        if run.digest in arrivals and arrivals.get(run.filed.digest, arrivals[run.digest]) >= arrivals[run.digest]
    ]
    return first_few(names, 10)


def _uncommitted(
    ledger: Ledger, repository: Repository, history: History, damaged: Set[str | None]
) -> Iterator[Problem]:
    for path in [*hashes.expected(ledger), layout.HASHES]:
        if path not in damaged and history.blobs.get(path) != repository.blob_id(ledger.root / path):
            problem = "The commit at HEAD " + ("has other bytes for it." if path in history.blobs else "lacks it.")
            yield Problem("uncommitted", problem, "Commit it with `audit repair`.", path)
