"""What a run's journal says: its totals, who answered, and whether the records follow from it. Runs no study code."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from audit.errors import RefusalError
from audit.protocol.base import Level
from audit.protocol.design import Trials
from audit.protocol.model import Protocol
from audit.runner.executor import Summary
from audit.sources.probe.budget import Budget
from audit.sources.probe.journal_file import Fault, Journal, Reply
from audit.sources.probe.keys import COUNTS, LanguageModel, probe_of
from audit.sources.probe.parsing import Parser, Reading
from audit.sources.probe.redaction import without_folders

_MOST_FAULTS = 20
_SNAPSHOT = r"(?:[-@](?:\d{4}-\d\d-\d\d|\d{8}|\d{3,4}))?"


def parser_of(protocol: Protocol) -> Parser:
    probe = probe_of(protocol)
    return Parser(probe.answer, probe.legal(protocol) or [], probe.range)


@dataclass(slots=True)
class Tally:
    """The replies to one call, or to all of a trial's."""

    strict: int = 0
    rescued: int = 0
    invalid: int = 0
    models: tuple[str, ...] = ()
    answer: Level | None = None

    def add(self, reading: Reading, model: str | None) -> None:
        setattr(self, reading.stage, getattr(self, reading.stage) + 1)
        self.answer = reading.answer
        if model and model not in self.models:
            self.models += (model,)

    def settled(self, attempts: int) -> bool:
        return self.answer is not None or self.invalid >= attempts

    def columns(self) -> dict[str, Any]:
        counts = {name: getattr(self, name) for name in COUNTS}
        return {**counts, "answered_by": ", ".join(sorted(self.models)) or None}


@dataclass
class _Answerer:
    replies: int = 0
    times: list[str] = field(default_factory=list)  # the first and the last


def has_replies(folder: Path) -> bool:
    return any(isinstance(outcome, Reply) for _, outcome in Journal(folder).attempts())


def summarise(folder: Path, protocol: Protocol) -> Summary:
    """Raises RefusalError if the journal was edited."""
    roster, parser, budget = probe_of(protocol).roster, parser_of(protocol), Budget(protocol.stopping)
    totals = Counter(dict.fromkeys((*COUNTS, "interrupted", "input_tokens", "output_tokens"), 0))
    faults: Counter[str] = Counter()
    answerers: dict[tuple[str, str], _Answerer] = defaultdict(_Answerer)
    for sent, outcome in Journal(folder).attempts():
        if sent.level not in roster:
            raise RefusalError("journal-edited", "The journal belongs to another protocol.", "Restore the run's own.")
        budget.charge(roster[sent.level], sent, outcome)
        if outcome is None:
            totals["interrupted"] += 1
        elif isinstance(outcome, Fault):
            faults[outcome.kind] += 1
        else:
            totals[parser.read(outcome.text, sent.prompt, sent.system).stage] += 1
            if outcome.usage:
                totals.update(input_tokens=outcome.usage[0], output_tokens=outcome.usage[1])
            answerer = answerers[sent.level, outcome.model or ""]
            answerer.replies += 1
            answerer.times = [answerer.times[0] if answerer.times else outcome.time, outcome.time]
    models = [
        {
            "level": level or None,
            "provider": roster[level].provider,
            "asked": roster[level].name,
            "answered": name or None,
            "replies": answerer.replies,
            "first": answerer.times[0],
            "last": answerer.times[1],
        }
        for (level, name), answerer in answerers.items()
    ]
    labels = [label for level, model in roster.items() for label in _labels(level, model, answerers)]
    cost = round(budget.cost, 9) if probe_of(protocol).priced else None
    calls = {"calls": budget.calls, **totals, "faults": dict(faults), "cost": cost, "models": models}
    return Summary(list(dict.fromkeys(labels)), calls)


def _labels(level: str, model: LanguageModel, answerers: dict[tuple[str, str], _Answerer]) -> Iterator[str]:
    if model.provider == "scripted":
        yield "scripted"
        return
    spans = {name: answerer.times for (at, name), answerer in answerers.items() if at == level}
    for name, times in spans.items():
        days = " to ".join(dict.fromkeys(time[:10] for time in times))
        if not name:
            yield f"model unconfirmed: asked for {model.name} ({days})"
        elif is_named_model(model.name or "", name):
            yield f"model {name} ({days})"
        else:
            yield f"another model: asked for {model.name}, answered by {name} ({days})"
    if len(named := list(filter(None, spans))) > 1:
        yield f"model changed during the run: {', '.join(named)}"


def is_named_model(asked: str, answered: str) -> bool:
    """An alias is answered by one of its dated snapshots. Any other difference makes it another model."""
    names = (without_folders(asked), answered)
    asked, answered = (re.sub(r"^models/|[-:]latest$", "", name.casefold()) for name in names)
    return bool(re.fullmatch(re.escape(asked) + _SNAPSHOT, answered))


def journal_faults(folder: Path, protocol: Protocol, trials: Trials, records_path: Path) -> list[str]:
    """Where the records differ from what the journal's replies read as.

    A closed loop's own columns come from study code, so only a replay can check those.
    """
    try:
        tallies, faults = _tallies(folder, protocol)
    except RefusalError as error:
        return [error.problem]
    probe, names = probe_of(protocol), protocol.design.names
    cells = {tuple(cell.values()): position for position, cell in enumerate(trials.cells)}
    with records_path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            if len(faults) >= _MOST_FAULTS:
                break
            try:
                record = msgspec.json.decode(line)
                trial = record["replicate"] * len(cells) + cells[tuple(record[name] for name in names)]
                tally = tallies.get(trial) or Tally()
            except (msgspec.DecodeError, ValueError, KeyError, TypeError, RecursionError):
                faults.append(f"Record {number} belongs to no trial of the design.")
                continue
            expected = tally.columns() | ({probe.answer: tally.answer} if probe.prompt else {})
            if probe.prompt and not tally.settled(probe.attempts):
                faults.append(f"Record {number} has no finished call in the journal.")
            elif name := next((name for name, value in expected.items() if record.get(name) != value), None):
                faults.append(
                    f"Record {number} has {name} = {record.get(name)!r:.60}, and the journal gives {expected[name]!r}."
                )
    return faults[:_MOST_FAULTS]


def _tallies(folder: Path, protocol: Protocol) -> tuple[dict[int, Tally], list[str]]:
    parser, probe = parser_of(protocol), probe_of(protocol)
    tallies: dict[int, Tally] = defaultdict(Tally)
    faults = []
    for sent, outcome in Journal(folder).attempts():
        if isinstance(outcome, Reply):
            if probe.prompt and tallies[sent.trial].settled(probe.attempts):
                faults.append(f"Trial {sent.trial} was asked again after its call had finished.")
            tallies[sent.trial].add(parser.read(outcome.text, sent.prompt, sent.system), outcome.model)
    return tallies, faults
