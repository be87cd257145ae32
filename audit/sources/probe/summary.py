"""What a run's journal adds up to: its totals, who answered, and what could not be used. Runs no study code."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from audit.protocol.model import Protocol
from audit.runner.executor import Summary
from audit.sources.probe.budget import Budget
from audit.sources.probe.history import History
from audit.sources.probe.journal_file import Fault, Journal, Reply
from audit.sources.probe.keys import COUNTS, probe_of
from audit.sources.probe.model_keys import LanguageModel
from audit.sources.probe.providers.redaction import without_folders
from audit.sources.probe.reading.endings import ending_of

_SNAPSHOT = r"(?:[-@](?:\d{4}-\d\d-\d\d|\d{8}|\d{3,4}))?"


@dataclass
class _Answerer:
    replies: int = 0
    deployed: bool = False
    times: list[str] = field(default_factory=list)  # the first and the last

    def add(self, reply: Reply) -> None:
        self.replies += 1
        self.deployed |= reply.deployed
        self.times = [self.times[0] if self.times else reply.time, reply.time]


def has_replies(folder: Path) -> bool:
    return any(isinstance(outcome, Reply) for _, outcome in Journal(folder).attempts())


def replies_in(folder: Path) -> list[dict[str, Any]]:
    """For a tryout to show."""
    found = []
    for sent, outcome in sorted(Journal(folder).attempts(), key=lambda each: (each[0].trial, each[0].call)):
        shown: dict[str, Any] = {"trial": sent.trial, "prompt": sent.as_one_text}
        if isinstance(outcome, Reply):
            shown |= {"reply": outcome.text, "stop": outcome.stop, "read": outcome.read and outcome.read.stage}
        elif isinstance(outcome, Fault):
            shown["error"] = outcome.error
        found.append(shown)
    return found


def summarise(folder: Path, protocol: Protocol) -> Summary:
    """Raises RefusalError if the journal was edited."""
    probe, budget = probe_of(protocol), Budget(protocol.stopping)
    totals = Counter(dict.fromkeys((*COUNTS, "interrupted", "input_tokens", "output_tokens"), 0))
    faults: Counter[str] = Counter()
    answerers: dict[tuple[str, str], _Answerer] = defaultdict(_Answerer)
    unusable: dict[str, Counter[str]] = defaultdict(Counter)
    replies: Counter[str] = Counter()
    for sent, outcome in History(folder, protocol):
        budget.charge(probe.callees[sent.level], sent, outcome)
        if outcome is None:
            totals["interrupted"] += 1
        elif isinstance(outcome, Fault):
            faults[outcome.kind] += 1
        elif outcome.read:
            totals[outcome.read.stage] += 1
            replies[sent.level] += outcome.revision > 1
            if outcome.usage:
                totals["input_tokens"] += outcome.usage[0]
                totals["output_tokens"] += outcome.usage[1]
            # Revision 1 did not count these, and an error that a filter sends names no model.
            if outcome.revision > 1 and outcome.read.stage == "invalid":
                unusable[sent.level][ending_of(outcome.stop)] += 1
            if outcome.revision == 1 or outcome.model or ending_of(outcome.stop) == "normal":
                answerers[sent.level, outcome.model or ""].add(outcome)
    calls: dict[str, Any] = {"calls": budget.calls, **totals, "faults": dict(faults)}
    calls["cost"] = round(budget.cost, 9) if probe.priced else None
    calls["models"] = [_entry(level, probe.callees[level], name, each) for (level, name), each in answerers.items()]
    # Models under study are compared, so if one has losses, all are listed.
    compared = probe.roster if any(level in probe.roster for level in unusable) else {}
    if shown := [level for level in probe.callees if level in compared or level in unusable]:
        calls["unusable"] = [losses(level, probe.callees[level], replies[level], unusable[level]) for level in shown]
    labels = []
    for level, model in probe.callees.items():
        own = {name: answerer for (at, name), answerer in answerers.items() if at == level}
        labels += [
            f"{label}, as {level}" if level in probe.judges and label != "scripted" else label
            for label in _labels(model, own)
        ]
    return Summary(list(dict.fromkeys(labels)), calls)


def _entry(level: str, model: LanguageModel, name: str, answerer: _Answerer) -> dict[str, Any]:
    return {
        "level": level or None,
        "provider": model.provider,
        "asked": model.name,
        "answered": name or None,
        "replies": answerer.replies,
        "first": answerer.times[0],
        "last": answerer.times[1],
    }


def losses(level: str, model: LanguageModel, replies: int, endings: Counter[str]) -> dict[str, Any]:
    counts = {"unreadable": endings["normal"], "refused": endings["refused"], "cut_off": endings["cut_off"]}
    return {"model": level or model.name or model.provider, "replies": replies, **counts}


def _labels(model: LanguageModel, answerers: dict[str, _Answerer]) -> Iterator[str]:
    if model.provider == "scripted":
        yield "scripted"
        return
    for name, answerer in answerers.items():
        days = " to ".join(dict.fromkeys(time[:10] for time in answerer.times))
        if not name:
            yield f"model unconfirmed: asked for {model.name} ({days})"
        elif is_named_model(model.name or "", name):
            yield f"model {name} ({days})"
        elif answerer.deployed:
            yield f"model {name}, deployed as {model.name} ({days})"
        else:
            yield f"another model: asked for {model.name}, answered by {name} ({days})"
    if len(named := list(filter(None, answerers))) > 1:
        yield f"model changed during the run: {', '.join(named)}"


def is_named_model(asked: str, answered: str) -> bool:
    """An alias is answered by one of its dated snapshots. Any other difference makes it another model."""
    names = (without_folders(asked), answered)
    asked, answered = (re.sub(r"^models/|[-:]latest$", "", name.casefold()) for name in names)
    return bool(re.fullmatch(re.escape(asked) + _SNAPSHOT, answered))
