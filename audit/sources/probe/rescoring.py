"""Scores an earlier run's replies anew, from its journal. No model is asked."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from audit.errors import InputError
from audit.protocol.base import Level
from audit.protocol.design import Trials
from audit.protocol.model import Protocol
from audit.sources.probe.history import History, recorded_trials
from audit.sources.probe.journal_file import Reading, Reply, Sent
from audit.sources.probe.keys import COUNTS, Probe, probe_of
from audit.sources.probe.reading.endings import ending_of
from audit.sources.probe.reading.reader import Reader, unscored
from audit.sources.probe.score_keys import Score
from audit.sources.probe.summary import losses

# A pinned function's score, by the score's name, from the text and from what else it may take.
Compute = Callable[[str, str, dict[str, Any]], Any]


def new_scores(protocol: Protocol) -> dict[str, Score]:
    """Of a protocol that reuses a run."""
    scores: dict[str, Score] = dict(protocol.acquire.members())["score"]
    return scores


def scores_of(protocol: Protocol) -> dict[str, Score]:
    """Those in force: the acquiring probe's, and over them those of each reuse since."""
    if not protocol.origin:
        return probe_of(protocol).score
    return scores_of(protocol.origin) | new_scores(protocol)


class Rescoring:
    """`protocol` reuses a run whose records are at `records`. They are of `trials`, whose journal is in `folder`."""

    def __init__(self, protocol: Protocol, trials: Trials, records: Path, folder: Path) -> None:
        self._protocol, self._trials, self._records, self._folder = protocol, trials, records, folder
        self._new = new_scores(protocol)
        self._asked = probe_of(protocol.acquirer)
        keys: dict[str, Any] = dict(self._asked.members()) | {"score": scores_of(protocol), "attempts": 1}
        self._reader = Reader(Probe.model_construct(**keys), protocol.columns)
        self._endings: dict[str, Counter[str]] = defaultdict(Counter)
        self._replies: Counter[str] = Counter()

    def records(self, compute: Compute | None = None) -> Iterator[dict[str, Any]]:
        """Without `compute`, the scores that need study code are left out."""
        replies = self._first_replies()
        for trial, record in recorded_trials(self._records, self._trials):
            if trial is None or trial not in replies:
                raise InputError("not-in-journal", "A record has no reply in the run's journal.", "See `audit verify`.")
            sent, reply = replies.pop(trial)
            sent.targets = self._targets(sent, record)
            reading = self._reader.read(sent, reply)
            self._replies[sent.level] += 1
            self._endings[sent.level].update([ending_of(reply.stop)] if reading.stage == "invalid" else [])
            # A probe that asked again has counts of its own, which its records' loss rests on.
            counts = {name: int(name == reading.stage) for name in COUNTS if self._asked.attempts == 1}
            kept = {name: value for name, value in record.items() if name not in self._new}
            yield kept | counts | self._scores(sent, reply, reading, record, compute)

    def calls(self, earlier: Mapping[str, Any] | None) -> dict[str, Any]:
        """The earlier account, with the replies that these scores could not use. Call it after `records`."""
        account = dict(earlier or {})
        judges = [each for each in account.pop("unusable", ()) if each["model"] in self._asked.judges]
        roster = self._asked.roster.items()
        own = [losses(level, model, self._replies[level], self._endings[level]) for level, model in roster]
        shown = [*(own if any(self._endings.values()) else ()), *judges]
        return account | ({"unusable": shown} if shown else {})

    def _first_replies(self) -> dict[int, tuple[Sent, Reply]]:
        replies: dict[int, tuple[Sent, Reply]] = {}
        for sent, reply in History(self._folder, self._protocol.acquirer):
            if isinstance(reply, Reply) and sent.level in self._asked.roster and sent.trial not in replies:
                # Only a parser looks at the prompt.
                asked = sent if self._asked.fields else Sent(trial=sent.trial, level=sent.level, targets=sent.targets)
                replies[sent.trial] = asked, msgspec.structs.replace(reply, body=None)
        return replies

    def _targets(self, sent: Sent, record: dict[str, Any]) -> dict[str, Any]:
        return {**self._protocol.constants, **record, **sent.targets}

    def _scores(
        self, sent: Sent, reply: Reply, reading: Reading, record: dict[str, Any], compute: Compute | None
    ) -> dict[str, Level | None]:
        found = {name: reading.values.get(name) for name, score in self._new.items() if score.by_rule}
        for name, score in self._new.items():
            if not (score.function and compute):
                continue
            offered = {**self._protocol.constants, **record, "item": {**record, **sent.targets}}
            offered |= {"target": sent.targets.get(score.target)} if score.target else {}
            text = self._reader.for_function(score, reply, reading)
            found[name] = unscored(self._protocol.columns[name]) if text is None else compute(name, text, offered)
        return found


def rescoring_fault(
    protocol: Protocol, trials: Trials, records: Path, folder: Path, rescored: Path, calls: tuple[Any, Any]
) -> str | None:
    """How the `rescored` records, or the second account of `calls`, depart from the journal. Runs no study code."""
    rescoring = Rescoring(protocol, trials, records, folder)
    with rescored.open("rb") as lines:
        for number, (line, expected) in enumerate(zip(lines, rescoring.records(), strict=True), 1):
            record = msgspec.json.decode(line)
            if name := next((name for name, value in expected.items() if record.get(name) != value), None):
                return (
                    f"Record {number} has {name} = {record.get(name)!r:.60}, and the journal gives {expected[name]!r}."
                )
    return None if rescoring.calls(calls[0]) == calls[1] else "It miscounts the replies that could not be used."
