"""A probe's pinned templates and functions, inside the worker process."""

import asyncio
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

from audit.protocol.base import PinnedFunction, walk
from audit.runner.executor import Job
from audit.runner.frozen_code import load_function
from audit.runner.seeding import SeededCalls
from audit.sources.probe.journal_file import Message, Sent
from audit.sources.probe.keys import probe_of
from audit.sources.probe.prompts import Conversation, load_wording
from audit.sources.probe.tally import Tally


class TrialError(Exception):
    """Study code failed in this trial. Its own error is the cause."""


@dataclass
class Trial:
    index: int
    arguments: dict[str, Any]  # its factors, constants, seed and item
    level: str
    system: str | None
    turns: list[Message]  # none in a closed loop
    tally: Tally = field(default_factory=Tally)

    @property
    def seed(self) -> int:
        return int(self.arguments["seed"])

    def target(self, name: str) -> Any:
        item = self.arguments.get("item")
        return item[name] if isinstance(item, Mapping) and name in item else self.arguments.get(name)


class Script:
    def __init__(self, job: Job, check_guard: Callable[[], None]) -> None:
        self._job, self._probe, self.check_guard = job, probe_of(job.protocol), check_guard
        probe, folder = self._probe, job.copy
        self._conversation = Conversation(probe, folder)
        self.loop = load_function(folder, probe.trial) if probe.trial else None
        self.rubrics = {name: load_wording(folder, score.prompt) for name, score in probe.score.items() if score.prompt}
        self.scorers = {
            name: scoring(load_function(folder, s.function)) for name, s in probe.score.items() if s.function
        }
        # A generator's stream depends on which others are loaded, so a replay loads what the run did.
        for model in probe.callees.values():
            if model.function:
                load_function(folder, model.function)
        check_guard()
        # No trial may be called a second time: its calls are paid for.
        self.seeded = SeededCalls(str(folder), always=True)
        # Templates alone can reach neither a generator nor a file.
        self._has_code = any(isinstance(value, PinnedFunction) for _, value in walk(probe))
        # Held while study code runs, so that no two pieces of it ever run at once.
        self.turn = asyncio.Lock()

    def call(self, index: int, function: Callable[..., Any], arguments: dict[str, Any]) -> Any:
        try:
            return self.seeded(function, arguments) if self._has_code else function(**arguments)
        except (Exception, SystemExit) as error:
            raise TrialError(index) from error
        finally:
            if self._has_code:
                self.check_guard()

    def begin(self, index: int) -> Trial:
        arguments = self._job.arguments(index)
        system, turns = self.call(index, lambda **_: self._conversation.write(arguments), arguments)
        return Trial(index, arguments, self._probe.level(arguments), system, turns)

    def request(self, trial: Trial, level: str, turns: list[Message], **more: Any) -> Sent:
        given = self._probe.callees[level].temperature
        temperature = trial.arguments[given] if isinstance(given, str) else given
        plain = len(turns) == 1 and turns[0].role == "user"
        wording: dict[str, Any] = {"prompt": turns[0].content} if plain else {"messages": turns}
        return Sent(trial=trial.index, level=level, temperature=temperature, **wording, **more)

    def opening(self, trial: Trial) -> Sent:
        """The request of a trial that makes one call."""
        names = (score.target for score in self._probe.score.values() if score.target)
        # As the journal will give them back: JSON has no NaN, for one.
        targets = msgspec.json.decode(msgspec.json.encode({name: trial.target(name) for name in names}))
        return self.request(trial, trial.level, trial.turns, system=trial.system, targets=targets)


def scoring(function: Callable[..., Any]) -> Callable[[str, dict[str, Any]], Any]:
    """Calls it with the text, and by name with what else it takes. A second parameter of any name gets the target."""
    others = [*inspect.signature(function).parameters.values()][1:]
    named = [each.name for each in others if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)]
    takes_all = any(each.kind is each.VAR_KEYWORD for each in others)

    def score(text: str, offered: dict[str, Any]) -> Any:
        given = {name: value for name, value in offered.items() if takes_all or name in named}
        if named and named[0] not in given and "target" in offered:
            given[named[0]] = offered["target"]
        return function(text, **given)

    return score
