"""A closed run's entry says what its files show: its trials, its ending, its model calls and its standing."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, zip_longest
from typing import Any

import msgspec

from audit.corrections import errata
from audit.corrections.components import UnavailableError
from audit.corrections.old_looks import departure
from audit.errors import Breach
from audit.items.completeness import item_problem
from audit.privacy.checks import row_breaches
from audit.protocol.design import Trials
from audit.protocol.model import Protocol
from audit.runner.executor import Job
from audit.sources.contract import source_of
from audit.sources.external.keys import size_problem
from audit.sources.reuse import added_from_files, scores_anew
from audit.standing.rule import derive_again
from audit.standing.today import newer_rules
from audit.steps.loading import trials_of
from audit.stopping.unit_checks import unit_size_problem
from audit.store import layout
from audit.store.entries import Close, Progress
from audit.store.ledger import Ledger, Run
from audit.tables.decoding import record_decoder


def close_breaches(ledger: Ledger, run: Run, close: Close, protocol: Protocol) -> Iterator[Breach]:
    """The run's files are here, and have their hashes."""
    count = sum(1 for _ in _lines(run, close))
    if count != close.records:
        yield "records-miscounted", f"Run {run.name} claims {close.records:,} records, and has {count:,}."
    yield from row_breaches(run)
    if not run.erasures:
        yield from _standing(ledger, run, close, protocol)
        yield from _only_appended(ledger, run, close)
    if origin := run.origin:
        # One that was abandoned before it took any record claims nothing.
        yield from _reused(run, close, protocol, origin) if close.records or close.ending != "abandoned" else ()
        return
    if run.erasures:
        return  # the other checks need every record
    trials, newer = trials_of(run, protocol), errata.since(run.filed.entry, run.start.components)
    # By the rule that gives the run its caveat, so that no earlier revision can be claimed without one.
    before = [each.revision - 1 for each in newer if each.component == f"source/{protocol.acquire.name}"]
    folder = run.readable
    job = Job(protocol, trials, folder, ledger.root, folder, first_revision=min(before, default=None))
    for code, problem in source_of(protocol).verify(job, close):
        yield code, f"Run {run.name}: {problem}"
    if close.ending == "complete":
        yield from _completeness(run, close, protocol, count)
        if mistake := item_problem(protocol, _lines(run, close)):
            yield "wrong-items", f"Run {run.name} claims to be complete. {mistake}"
    if (found := departure(run, close, protocol)) and not found.errata:
        yield found.code, found.problem


def _completeness(run: Run, close: Close, protocol: Protocol, count: int) -> Iterator[Breach]:
    least, most = protocol.stopping.record_range or (0, count)
    factors, sequential = protocol.design.names, protocol.stopping.sequential
    if not least <= count <= most:
        yield "outside-rule", f"Run {run.name} claims to be complete with {count:,} records, against its rule."
    elif not protocol.imported:
        trials = trials_of(run, protocol)
        indexes: Iterable[int] = range(trials.count)
        if sequential:
            # The looks say how far each cell had to go. Up to there, none of its trials may be lacking.
            last = {key[1:]: key[0] for key in _labels(run, close, ["replicate", *factors])}
            reach = [last.get(tuple(cell.values()), -1) for cell in trials.cells]
            indexes = (index for index in indexes if index // len(reach) <= reach[index % len(reach)])
        yield from _trials(run, close, trials, indexes)
    elif not sequential:
        problem = size_problem(protocol, count, Counter(_labels(run, close, factors)))
        if problem := problem or unit_size_problem(protocol, run.records if count else b""):
            yield "outside-rule", f"Run {run.name} claims to be complete. {problem}"


def _lines(run: Run, close: Close) -> Iterator[bytes]:
    if records := run.closed_records:
        with records.open("rb") as stream:
            yield from (line for line in stream if line.endswith(b"\n") or close.ending != "abandoned")


def _labels(run: Run, close: Close, names: list[str]) -> Iterator[tuple[Any, ...]]:
    decoder = record_decoder(dict.fromkeys(names, Any))
    return map(msgspec.structs.astuple, map(decoder.decode, _lines(run, close)))


def _trials(run: Run, close: Close, trials: Trials, indexes: Iterable[int]) -> Iterator[Breach]:
    """The records are those of exactly these trials, in order."""
    names = list(trials.label(0))
    recorded = groupby(_labels(run, close, names))
    cells = [tuple(cell.values()) for cell in trials.cells]
    planned = ((*cells[cell], replicate, seed) for cell, replicate, seed in map(trials.place, indexes))
    for wanted, found in zip_longest(planned, (key for key, _ in recorded)):
        if wanted != found:
            has, needs = (dict(zip(names, each, strict=True)) if each else "no more" for each in (found, wanted))
            yield "wrong-trials", f"Run {run.name} claims to be complete, and has {has} where its design has {needs}."
            return


def _standing(ledger: Ledger, run: Run, close: Close, protocol: Protocol) -> Iterator[Breach]:
    standing, repeats = derive_again(run, protocol, close, run.closed_records)
    if newer_rules(run):
        run.standing_today = standing
        return
    if standing == close.standing:
        return
    # The other run's records must be here as they were when this one closed.
    other = ledger.started.get(repeats or close.repeats or "")
    if other and not run.filed.entry.reuses and ledger.precedes(other.digest, run.filed.digest):
        settled = other.close_digest and run.close_digest and ledger.precedes(other.close_digest, run.close_digest)
        if not settled or (other.close and other.close.hashed and not repeats):
            return
    yield "standing-differs", f"Run {run.name} is recorded as {close.standing}, and the ledger shows it {standing}."


def _only_appended(ledger: Ledger, run: Run, close: Close) -> Iterator[Breach]:
    """Each sitting's files begin the final ones."""
    if not run.progress or close.ending == "abandoned":
        return
    for digest, state in ledger.entries.items():
        if type(state) is Progress and state.start == run.digest and ledger.precedes(digest, run.close_digest or ""):
            for name, was in state.files.items():
                now = run.file(name) if name in close.files else None
                if name != layout.WORKLOG and (not now or layout.file_sha256(now, was.size) != was.sha256):
                    yield "records-changed", f"{name} of run {run.name} was changed between two sittings."


def _reused(run: Run, close: Close, protocol: Protocol, origin: Run) -> Iterator[Breach]:
    assert origin.close is not None
    same_records = not origin.close.records or close.files.get(layout.RECORDS) == origin.close.files.get(layout.RECORDS)
    if origin.close.records and scores_anew(protocol):
        same_records = True
        # Its account of calls is of the journal as it was before any erasure.
        yield from () if run.erasures else _rescored(run, close, protocol, origin)
    elif added_from_files(protocol):
        from audit.sources.external.widening import only_adds_columns

        old = origin.file(layout.RECORDS)
        same_records = not old or only_adds_columns(old.read_bytes(), run.records.read_bytes())
    elif close.calls != origin.close.calls:
        same_records = False
    same_account = (close.records, close.labels) == (origin.close.records, origin.close.labels)
    if not (same_records and same_account) or (close.ending == "complete" and origin.close.ending != "complete"):
        yield "reuse-differs", f"Run {run.name} does not have the records, labels and ending of run {origin.name}."


def _rescored(run: Run, close: Close, protocol: Protocol, origin: Run) -> Iterator[Breach]:
    from audit.sources.probe.rescoring import rescoring_fault

    assert origin.close is not None
    if not (origin.file(layout.RECORDS) and origin.acquired.file(layout.RECORDS)):
        raise UnavailableError("not-here", f"The scores of run {run.name} rest on files that are not here.", "")
    calls = origin.close.calls, close.calls
    trials = trials_of(origin.acquired, protocol)
    if fault := rescoring_fault(protocol, trials, origin.records, origin.acquired.readable, run.records, calls):
        yield "reuse-differs", f"Run {run.name} is not run {origin.name} scored anew. {fault}"
