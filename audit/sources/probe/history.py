"""A journal's calls, each reply with the reading that it was given when it came.

Revision 1 kept no readings. They are worked out from what it did next, and from its records, not by its rules.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from audit.errors import RefusalError
from audit.protocol.base import Level
from audit.protocol.design import Trials
from audit.protocol.model import Protocol
from audit.sources.probe.journal_file import INVALID, Attempt, Journal, Reading, Reply, Sent
from audit.sources.probe.keys import probe_of
from audit.sources.probe.reading.reader import Reader
from audit.sources.probe.reading.reasoning import without_reasoning
from audit.store import layout


def recorded_trials(path: Path, trials: Trials) -> Iterator[tuple[int | None, dict[str, Any]]]:
    """Each record with its trial, which is None if it belongs to none."""
    if not path.is_file():
        return
    with path.open("rb") as lines:
        for line in lines:
            try:
                record = msgspec.json.decode(line)
                trial = trials.index_of(record)
            except (msgspec.DecodeError, ValueError, RecursionError):
                trial, record = None, {}
            yield trial, {} if trial is None else record


class History:
    def __init__(self, folder: Path, protocol: Protocol, journal: Journal | None = None) -> None:
        self._folder, self._protocol, self._journal = folder, protocol, journal or Journal(folder)
        self._probe = probe_of(protocol)
        self.inferred: _Inference | None = None

    def __iter__(self) -> Iterator[Attempt]:
        """Raises RefusalError if the journal was edited."""
        readings: Iterator[Reading] = iter(())
        for sent, outcome in self._journal.attempts():
            unread = isinstance(outcome, Reply) and outcome.read is None
            if sent.level not in self._probe.callees or (
                unread and (len(self._probe.fields) != 1 or self._probe.score)
            ):
                problem = "The journal belongs to another protocol."
                raise RefusalError("journal-edited", problem, "Restore the run's own.")
            if isinstance(outcome, Reply) and unread:
                if not self.inferred:
                    self.inferred = _Inference(self._folder, self._protocol)
                    readings = self.inferred.readings()
                outcome.read, outcome.revision = next(readings), 1
            yield sent, outcome


@dataclass(slots=True)
class _Unread:
    today: Reading
    likely: Reading  # what it gave, if it was readable
    text: int  # its hash
    time: str
    attempt: int
    asked_again: bool = False


class _Inference:
    def __init__(self, folder: Path, protocol: Protocol) -> None:
        self._probe = probe_of(protocol)
        self._reader, self._key = Reader(self._probe, protocol.columns), self._probe.fields[0]
        self._order: list[_Unread] = []
        self._trials: dict[int, list[_Unread]] = defaultdict(list)
        self._last_request: dict[int, str] = {}
        self._rejected: set[int] = set()  # texts after which it asked again
        self._invalid_since: Counter[int] = Counter()  # by trial, among the replies of later revisions
        # Closed loops with several last attempts, of which the record says how many were unreadable and not which.
        self.undecided: set[int] = set()
        self._follow(Journal(folder))
        # Revision 1 had no items, so no seed is needed to place a record.
        recorded = recorded_trials(folder / layout.RECORDS, Trials(protocol.design, 0))
        records = {trial: (record.get("invalid"), record.get(self._key)) for trial, record in recorded}
        for trial, replies in self._trials.items():
            self._settle(trial, replies, records.get(trial))

    def readings(self) -> Iterator[Reading]:
        return (reply.likely for reply in self._order)

    def _follow(self, journal: Journal) -> None:
        latest: dict[tuple[int, int], _Unread] = {}
        same_revision = True
        for sent, outcome in journal.attempts():
            if isinstance(outcome, Reply) and outcome.read:
                same_revision = False
                self._invalid_since[sent.trial] += outcome.read.stage == "invalid"
            if before := latest.get((sent.trial, sent.call)):
                before.asked_again = True
                self._rejected.update([before.text] if same_revision else [])
            if same_revision and sent.trial in self._trials:
                self._last_request[sent.trial] = max(sent.time, self._last_request.get(sent.trial, ""))
            if isinstance(outcome, Reply) and not outcome.read:
                readings = self._reader.read(sent, outcome), self._quoted(sent, outcome)
                reply = _Unread(*readings, hash(outcome.text), outcome.time, before.attempt + 1 if before else 1)
                latest[sent.trial, sent.call] = reply
                self._order.append(reply)
                self._trials[sent.trial].append(reply)

    def _quoted(self, sent: Sent, reply: Reply) -> Reading:
        """The one answer that the reply holds, however it ended."""
        parser = self._reader.parser
        assert parser is not None
        if (plain := parser.read(reply.text, None, sent.prompts)).values:
            return plain
        final, whole = (
            parser.quoted(text, sent.prompts)[self._key] for text in (without_reasoning(reply.text), reply.text)
        )
        answers = set(final or whole[-1:])
        return self._giving(answers.pop() if len(answers) == 1 else None)

    def _giving(self, answer: Level | None) -> Reading:
        return INVALID if answer is None else Reading("rescued", {self._key: answer})

    def _settle(self, trial: int, replies: list[_Unread], record: tuple[Any, Any] | None) -> None:
        for reply in replies:
            if reply.asked_again:
                reply.likely = INVALID
        last = [reply for reply in replies if not reply.asked_again and reply.likely.stage != "strict"]
        if not record:
            for reply in last:
                if self._last_request.get(trial, "") < reply.time:
                    reply.likely = reply.today  # nothing rests on it yet
                elif reply.text in self._rejected:
                    reply.likely = INVALID
        elif not self._probe.trial:
            for reply in last:
                reply.likely = self._giving(record[1])
        elif type(invalid := record[0]) is int:
            known = self._invalid_since[trial] + sum(not reply.likely.values for reply in replies)
            doubtful = [reply for reply in last if reply.attempt == self._probe.attempts and reply.likely.values]
            self._reject(trial, doubtful, invalid - known)

    def _reject(self, trial: int, doubtful: list[_Unread], count: int) -> None:
        """The record says that this many of the trial's last attempts were unreadable."""
        doubtful.sort(key=lambda reply: (reply.text not in self._rejected, bool(reply.today.values)))
        for reply in doubtful[: max(count, 0)]:
            reply.likely = INVALID
        if 0 < count < len(doubtful) and count != sum(reply.text in self._rejected for reply in doubtful):
            self.undecided.add(trial)
