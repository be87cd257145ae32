"""What a trial's replies add up to. The run writes its records from this, and `verify` expects the same."""

from dataclasses import dataclass, field
from typing import Any

from audit.protocol.base import Level
from audit.sources.probe.journal_file import Reply, Sent
from audit.sources.probe.keys import COUNTS, Probe
from audit.sources.probe.model_keys import LanguageModel
from audit.sources.probe.reading.endings import stop_word
from audit.sources.probe.score_keys import PREFERENCES


@dataclass(slots=True)
class Usage:
    calls: int = 0
    tokens_in: int = 0
    tokens_out: int = 0
    complete: bool = True  # every reply reported its tokens

    def add(self, reply: Reply) -> None:
        self.calls += 1
        self.complete &= reply.usage is not None
        if reply.usage:
            self.tokens_in += reply.usage[0]
            self.tokens_out += reply.usage[1]

    def cost(self, model: LanguageModel) -> float | None:
        by_token = model.prices and (model.prices.input or model.prices.output)
        known = model.priced and (self.complete or not by_token)
        return float(model.cost(self.tokens_in, self.tokens_out, self.calls)) if known else None


@dataclass(slots=True)
class Tally:
    """The order in which different calls' replies are added makes no difference."""

    strict: int = 0
    rescued: int = 0
    invalid: int = 0
    models: tuple[str, ...] = ()
    last: tuple[int, str | None] = (-1, None)  # the latest call, and how its reply stopped
    usage: dict[str, Usage] = field(default_factory=dict)  # by model
    values: dict[str, Level] = field(default_factory=dict)
    grades: dict[str, list[Level | None]] = field(default_factory=dict)  # by judge

    def add(self, sent: Sent, reply: Reply) -> None:
        """A reply of a model under study."""
        assert reply.read is not None
        setattr(self, reply.read.stage, getattr(self, reply.read.stage) + 1)
        self.values = reply.read.values
        if sent.call >= self.last[0]:
            self.last = sent.call, stop_word(reply.stop)
        self.usage.setdefault(sent.level, Usage()).add(reply)
        if reply.model and reply.model not in self.models:
            self.models += (reply.model,)

    def add_grade(self, sent: Sent, reply: Reply, rival: "Tally | None") -> None:
        """A judge's reply. A pairwise one shares a win between this trial and its rival."""
        assert reply.read is not None
        grade = next(iter(reply.read.values.values()), None)
        if rival is not None:
            grade = share = PREFERENCES.get(str(grade))
            rival.grades.setdefault(sent.level, []).append(None if share is None else 1 - share)
        self.grades.setdefault(sent.level, []).append(grade)

    def answered(self, probe: Probe) -> bool:
        """Whether the trial's one call needs no further attempt."""
        return bool(self.strict or self.rescued) or self.invalid >= probe.attempts

    def grades_due(self, probe: Probe) -> list[int]:
        """For each judge. Below zero, it was asked too often."""
        expected = [2 * (len(probe.roster) - 1) if s.pairwise else 1 for s in probe.score.values() if s.judge]
        return [count - len(self.grades.get(level, ())) for level, count in zip(probe.judges, expected, strict=True)]

    def results(self, probe: Probe) -> dict[str, Level | None]:
        """With one call per trial: the answers and the scores, but for those that study code gives."""
        by_rule = [*probe.fields, *(name for name, score in probe.score.items() if score.by_rule)]
        found = {name: self.values.get(name) for name in by_rule}
        judged = (name for name, score in probe.score.items() if score.judge)
        for name, level in zip(judged, probe.judges, strict=True):
            grades: list[Any] = self.grades.get(level) or [None]
            found[name] = None if None in grades else sum(grades) / len(grades) if len(grades) > 1 else grades[0]
        return found

    def account(self, probe: Probe) -> dict[str, Any]:
        """The columns that a probe adds. A judge's calls are no part of what the trial used."""
        used = sorted(self.usage.items())
        complete = all(usage.complete for _, usage in used)
        costs: list[Any] = [usage.cost(probe.roster[level]) for level, usage in used]
        return {
            **{name: getattr(self, name) for name in COUNTS},
            "answered_by": ", ".join(sorted(self.models)) or None,
            "stop": self.last[1],
            "tokens_in": sum(usage.tokens_in for _, usage in used) if complete else None,
            "tokens_out": sum(usage.tokens_out for _, usage in used) if complete else None,
            "cost": None if None in costs else round(sum(costs), 12),
        }
