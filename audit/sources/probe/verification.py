"""Reads and scores a journal again, and compares the records with it. Runs no study code."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from audit.protocol.model import Protocol
from audit.runner.executor import Job
from audit.sources.probe.history import History, recorded_trials
from audit.sources.probe.journal_file import Reading, Reply, Sent
from audit.sources.probe.keys import REVISION, probe_of
from audit.sources.probe.reading.reader import Reader
from audit.sources.probe.summary import summarise
from audit.sources.probe.tally import Tally
from audit.store import layout
from audit.store.entries import Close
from audit.verify.agreement import differences


def run_faults(job: Job, close: Close) -> Iterator[tuple[str, str]]:
    """A code and a problem, for the first way in which a closed run departs from its journal."""
    summary, first_revision = summarise(job.folder, job.protocol), job.first_revision or REVISION
    recorded, now = (
        {"labels": labels, "calls": _blurred(calls) if first_revision == 1 else calls}
        for labels, calls in ((close.labels, close.calls), summary)
    )
    if found := differences(recorded, now, "Its account"):
        yield "calls-differ", f"{found[0]}, by its journal of model calls."
    elif fault := next(journal_faults(job, first_revision), None):
        yield "journal-differs", f"Its records depart from its journal of model calls: {fault}"


def _blurred(calls: dict[str, Any] | None) -> dict[str, Any] | None:
    """Nothing says how revision 1 read the last reply of a trial that never finished."""
    return calls and {**calls, "rescued": calls.get("rescued", 0) + calls.get("invalid", 0), "invalid": None}


def journal_faults(job: Job, first_revision: int = REVISION) -> Iterator[str]:
    """What study code gives, in a closed loop or a scoring function, only a replay can check.

    Raises:
        RefusalError: The journal was edited.
    """
    folder, protocol = job.folder, job.protocol
    probe = probe_of(protocol)
    reader, tallies = Reader(probe, protocol.columns), defaultdict[int, Tally](Tally)
    for sent, reply in _replies(folder, protocol):
        if problem := _misreading(reader, sent, reply, first_revision):
            yield f"The reply to call {sent.call} of trial {sent.trial} {problem}."
        tally = tallies[sent.trial]
        if sent.level in probe.judges:
            tally.add_grade(sent, reply, None if sent.rival is None else tallies[sent.rival])
            repeated = min(tally.grades_due(probe)) < 0
        else:
            repeated = not probe.trial and tally.answered(probe)
            tally.add(sent, reply)
        if repeated:
            yield f"Trial {sent.trial} was asked again after its call had finished."
    yield from _record_faults(job, tallies)


def _replies(folder: Path, protocol: Protocol) -> Iterator[tuple[Sent, Reply]]:
    return ((sent, outcome) for sent, outcome in History(folder, protocol) if isinstance(outcome, Reply))


def _misreading(reader: Reader, sent: Sent, reply: Reply, first_revision: int) -> str | None:
    assert reply.read is not None
    if reply.revision < first_revision:
        return f"claims revision {reply.revision} of the probe, and the run began under {first_revision}"
    today = reader.read(sent, reply)
    if today == reply.read or (reply.revision < REVISION and _could_have_read(reader, sent, reply, today)):
        return None
    return f"is recorded as {_worded(reply.read)}, and reads as {_worded(today)}"


def _could_have_read(reader: Reader, sent: Sent, reply: Reply, today: Reading) -> bool:
    """No revision overlooked a reply that is the bare object, or took an answer that the reply does not hold."""
    assert reply.read is not None
    if not (parser := reader.parser_for(sent)):
        return True
    quoted = parser.quoted(reply.text)
    given = reply.read.values.items()
    return today.stage != "strict" and all(value in quoted[key] for key, value in given if key in quoted)


def _worded(reading: Reading) -> str:
    return " ".join([reading.stage, *(f"{name} = {value!r:.60}" for name, value in reading.values.items())])


def _record_faults(job: Job, tallies: dict[int, Tally]) -> Iterator[str]:
    probe = probe_of(job.protocol)
    added = probe.account_columns(job.protocol)
    for number, (trial, record) in enumerate(recorded_trials(job.folder / layout.RECORDS, job.trials), 1):
        if trial is None:
            yield f"Record {number} belongs to no trial of the design."
            continue
        tally = tallies.get(trial) or Tally()
        expected = {name: value for name, value in tally.account(probe).items() if name in added}
        if not probe.trial:
            expected = tally.results(probe) | expected
        if not probe.trial and (not tally.answered(probe) or any(tally.grades_due(probe))):
            yield f"Record {number} has no finished call in the journal."
        elif name := next((name for name, value in expected.items() if record.get(name) != value), None):
            yield f"Record {number} has {name} = {record.get(name)!r:.60}, and the journal gives {expected[name]!r}."
