"""Reads any reply of a run by the protocol's rules. It runs no study code."""

from collections.abc import Mapping
from typing import Any

from audit.protocol.base import ColumnType, Level
from audit.sources.probe.journal_file import INVALID, Reading, Reply, Sent
from audit.sources.probe.keys import Probe
from audit.sources.probe.reading.endings import ending_of
from audit.sources.probe.reading.fields import Field
from audit.sources.probe.reading.matching import extracted
from audit.sources.probe.reading.parsing import Parser
from audit.sources.probe.reading.reasoning import without_reasoning
from audit.sources.probe.reading.scoring import Scorer
from audit.sources.probe.score_keys import PREFERENCES, Score, judge_level


def final_text(reply: Reply) -> str:
    return without_reasoning(reply.text).strip()


def finished_text(reply: Reply) -> str | None:
    """None if the reply is empty, refused or cut off."""
    return (final_text(reply) or None) if ending_of(reply.stop) == "normal" else None


def unscored(column: ColumnType) -> bool | None:
    """What stands for a function's score of a reply that is unreadable, refused or cut off."""
    return False if column == "bool" else None


class Reader:
    def __init__(self, probe: Probe, columns: Mapping[str, ColumnType]) -> None:
        self._probe = probe
        fields = [Field(key, probe.legal(key, columns) or [], probe.bounds(key)) for key in probe.fields]
        self.parser = Parser(fields, probe.rescue == "anywhere") if fields else None
        self.scorers = {name: Scorer(score, columns[name]) for name, score in probe.score.items() if score.by_rule}
        self._judges = {
            judge_level(name): _JudgeReader(name, score, columns[name])
            for name, score in probe.score.items()
            if score.judge
        }

    def schema(self, level: str) -> dict[str, Any] | None:
        parser = self._judges[level].parser if level in self._judges else self.parser
        return parser.schema if parser else None

    def parser_for(self, sent: Sent) -> Parser | None:
        """None unless the reply is a JSON answer of a model under study."""
        return None if sent.chat or sent.level in self._judges else self.parser

    def attempts(self, sent: Sent) -> int:
        """How many replies may be read for this call."""
        return 1 if sent.level in self._judges or sent.chat else self._probe.attempts

    def read(self, sent: Sent, reply: Reply) -> Reading:
        if sent.level in self._judges:
            return self._judges[sent.level].read(sent, reply)
        if sent.chat:
            said = reply.tool_calls or final_text(reply)
            return Reading("strict") if said and ending_of(reply.stop) == "normal" else INVALID
        if self.parser:
            reading = self.parser.read(reply.text, reply.stop, sent.prompts)
            return self._scored(sent, reply, reading) if self.scorers else reading
        return self._scored(sent, reply, Reading("strict") if finished_text(reply) else INVALID)

    def _scored(self, sent: Sent, reply: Reply, reading: Reading) -> Reading:
        values, readable = dict(reading.values), True
        for name, scorer in self.scorers.items():
            score = self._probe.score[name]
            scored = scorer(self._subject(score, reply, reading), sent.targets.get(score.target or ""))
            readable &= scored.readable
            if scored.value is not None:
                values[name] = scored.value
        return Reading(reading.stage if readable else "invalid", values)

    def for_function(self, score: Score, reply: Reply, reading: Reading) -> str | None:
        """The text that a scoring function gets. With none, it is not called."""
        text = self._subject(score, reply, reading)
        return extracted(score.extract, text) if text and score.extract else text

    def _subject(self, score: Score, reply: Reply, reading: Reading) -> str | None:
        """What a score looks at: the reply's text, or one field of its JSON answer."""
        if not self.parser:
            return finished_text(reply)
        value = reading.values.get(score.of or self._probe.fields[0])
        return None if value is None else str(value).lower() if isinstance(value, bool) else str(value)


class _JudgeReader:
    def __init__(self, name: str, score: Score, column: ColumnType) -> None:
        legal = list(PREFERENCES) if score.pairwise else column
        self._name, self._key = name, score.answer or ""
        self.parser = Parser([Field(self._key, legal, score.range)]) if score.answer else None
        self._scorer = Scorer(score, legal)

    def read(self, sent: Sent, reply: Reply) -> Reading:
        grade: Level | None
        if self.parser:
            reading = self.parser.read(reply.text, reply.stop, sent.prompts)
            stage, grade = reading.stage, reading.values.get(self._key)
        else:
            stage, grade = "strict", self._scorer(finished_text(reply)).value
        return INVALID if grade is None else Reading(stage, {self._name: grade})
