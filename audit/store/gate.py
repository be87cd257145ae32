"""The rules of the gate. They take values, and touch no disk, clock or git."""

from collections.abc import Callable, Collection, Mapping, Sequence, Set
from typing import NamedTuple

from audit.errors import RefusalError
from audit.scripts.notebooks import has_same_code
from audit.store import hashes, layout
from audit.store.entries import Progress
from audit.store.graph import RESTORE
from audit.store.ledger import Filed, Run
from audit.store.parts import COPY_CHANGED


class Admission(NamedTuple):
    """Only `admit` makes one, and nothing is acquired or judged without one."""

    filed: Filed


def require_committed(present: Set[str], committed: Set[str]) -> None:
    """The entries on disk must be those at HEAD."""
    if removed := sorted(path for path in committed - present if path.endswith(".json")):
        raise RefusalError(
            "entry-removed", f"{removed[0]} is committed, and gone from this folder.", "Run `audit repair`."
        )
    if added := sorted(present - committed):
        raise RefusalError(
            "uncommitted",
            f"The ledger entry {added[0]} is not in the commit at HEAD.",
            "Commit it with `audit repair`.",
        )


def require_nothing_lost(lost: Collection[str]) -> None:
    if lost:
        problem = f"An earlier commit held the ledger entry {min(lost)[:12]}, and it is gone."
        raise RefusalError("entry-deleted", problem, "Bring back what was deleted with `audit repair`.")


def require_merged(manifest: bytes) -> None:
    if b"<<<<<<<" in manifest:
        raise RefusalError("hashes-conflict", "HASHES.txt holds a merge conflict.", "Settle it with `audit repair`.")


def admit(
    filed: Filed,
    in_force: Filed,
    *,
    committed_manifest: bytes,
    manifest: bytes,
    document: bytes | None,
    how_to_change: Callable[[], str],
) -> Admission:
    """Admit a committed filing whose hash stands in both manifests, and whose filed copy still has it."""
    path, digest = layout.protocol_path(filed.entry.protocol), filed.entry.document
    if document is None or layout.sha256(document) != digest:
        raise RefusalError(
            "protocol-changed",
            f"{path} {'is missing' if document is None else 'has changed since it was filed'}.",
            f"Restore it with `audit repair`, which keeps your edit as a draft. To change it, {how_to_change()}.",
        )
    for where, text in (("HASHES.txt", manifest), ("the committed HASHES.txt", committed_manifest)):
        if not hashes.lists(text, path, digest):
            raise RefusalError("hash-missing", f"The hash of {path} is not in {where}.", "Run `audit repair`.")
    return Admission(in_force)


def same_text(frozen: bytes, now: bytes | None) -> bool:
    """A pinned file's line endings may differ, as git's `autocrlf` makes them. So may all of a notebook but code."""
    if now is None:
        return False
    return frozen.replace(b"\r\n", b"\n") == now.replace(b"\r\n", b"\n") or has_same_code(frozen, now)


def require_pins(
    filed: Filed, frozen: Mapping[str, bytes], seen: Mapping[str, bytes | None], how_to_change: str
) -> None:
    if changed := [path for path, data in frozen.items() if not same_text(data, seen.get(path))]:
        name = filed.entry.protocol
        raise RefusalError(
            "changed-since-filing",
            f"{name} differs from its filing in {', '.join(changed)}.",
            f"Run the filed version with `--as-filed`, or {how_to_change}.",
        )


def require_inputs(filed: Filed, intact: Set[str]) -> None:
    if changed := [path for path in filed.entry.inputs if path not in intact]:
        raise RefusalError(
            "input-changed",
            f"{filed.entry.protocol} needs inputs that are missing or have changed since filing: {', '.join(changed)}.",
            "Put the filed bytes back (the ledger holds only their hashes), or file an amendment.",
        )


def open_run(protocol: str, runs: Sequence[Run], again: str | None) -> Run | None:
    """The run to resume, or None if a new one may start."""
    if unfinished := next((run for run in runs if not run.close), None):
        # The same command line resumes a repeat, too.
        if again and again != unfinished.start.again:
            raise RefusalError(
                "run-open",
                f"Run {unfinished.name} is unfinished.",
                f"Resume it without `--again`, or close it with `audit abandon {unfinished.name} REASON`.",
            )
        return unfinished
    if any(not run.false_start for run in runs) and not again:
        raise RefusalError(
            "already-run",
            f"{protocol} has been run, and its first run is the one that counts.",
            f"See it with `audit adjudicate --run {protocol}`. To add a repeat beside it, give `--again REASON`.",
        )
    return None


def require_closed(run: Run) -> None:
    if not run.close:
        raise RefusalError(
            "run-open",
            f"Run {run.name} is unfinished.",
            f"Resume it with `{run.filed.entry.command}`, or close it with `audit abandon {run.name} REASON`.",
        )


def require_files(run: Run, state: Progress, seen: Mapping[str, str | None]) -> None:
    """A run's files must have the digests that its entry gives."""
    for name, file in state.files.items():
        if seen.get(name) is None and state.hashed:
            raise RefusalError(
                "records-absent",
                f"{run.path}/{name} is kept out of git, and is not here.",
                "Get it from the study's authors, and put it there.",
            )
        if seen.get(name) != file.sha256:
            remedy = COPY_CHANGED if file.sha256 in state.parts else RESTORE
            raise RefusalError("records-changed", f"{run.path}/{name} is not as run {run.name} left it.", remedy)


def how_to_change(protocol: str, has_recorded: bool) -> str:
    if has_recorded:
        return f"file the change under another id, with `amends: {{id: {protocol}, reason: ...}}`"
    return f"file the change with `audit file {layout.protocol_path(protocol)} --amend REASON`"


def require_revisable(protocol: str, reason: str | None, has_recorded: bool) -> None:
    """An id takes a new revision only with a reason, and only until a run has recorded anything."""
    if has_recorded:
        raise RefusalError(
            "already-recorded" if reason else "id-taken",
            f"{protocol} is filed and a run has recorded data, so it cannot change.",
            f"Give the new version another id, and add `amends: {{id: {protocol}, reason: ...}}`.",
        )
    if not reason:
        raise RefusalError(
            "id-taken",
            f"{protocol} is already filed, with other text or code.",
            "File a new revision with `--amend REASON`, or choose another id.",
        )


def require_stage(protocol: str, needed: str, prediction: str, runs: Sequence[Run]) -> None:
    """A later stage runs only once a prediction has held in the run that counts."""
    first = next((run for run in runs if run.counts), None)
    found = first.verdicts.get(prediction) if first else None
    if found != "held" or (first and first.void):
        state = "its run is void" if first and first.void else f"it is {found}" if found else "it has no verdict"
        remedy = "This stage is not to be run." if found else f"Run and adjudicate {needed} first."
        raise RefusalError(
            "stage-not-reached", f"{protocol} needs `{prediction}` of {needed} to hold, and {state}.", remedy
        )
