"""Trials of one call each: the question, the scores that study code gives, and the judges."""

import asyncio
import re
from collections.abc import Awaitable, Iterable
from typing import Any, TypeVar

from audit.runner.executor import Job
from audit.sources.probe.caller import Caller
from audit.sources.probe.draws import Draw
from audit.sources.probe.journal_file import Message, Reply, Sent
from audit.sources.probe.keys import probe_of
from audit.sources.probe.reading.reader import final_text, unscored
from audit.sources.probe.score_keys import judge_level
from audit.sources.probe.script import Script, Trial
from audit.sources.probe.template_checks import telling_factors

T = TypeVar("T")


class Rivals:
    """The trials that are carried out together: under a pairwise judge, those that differ only in their model."""

    def __init__(self, job: Job) -> None:
        pairwise = any(score.pairwise for score in probe_of(job.protocol).score.values())
        groups: dict[object, list[int]] = {}
        self._groups = []
        for position, cell in enumerate(job.trials.cells):
            key = tuple(level for name, level in cell.items() if name != "model") if pairwise else position
            self._groups.append(groups.setdefault(key, []))
            groups[key].append(position)

    def of(self, index: int) -> list[int]:
        """The trial itself among them."""
        cell = index % len(self._groups)
        return [index - cell + other for other in self._groups[cell]]


class Judging:
    """Words the judges' requests. Nothing in them says which model wrote a reply."""

    def __init__(self, job: Job, script: Script) -> None:
        self._probe, self._script = probe_of(job.protocol), script
        self._hidden = {*telling_factors(job.protocol), "seed"}
        # A model may sign its reply. A name that is a plain word is left, since hiding it would change the answer.
        names = {model.name for model in self._probe.roster.values() if model.name and not model.name.isalpha()}
        either = "|".join(map(re.escape, sorted((name for name in names if len(name) > 3), key=len, reverse=True)))
        self._signature = re.compile(rf"(?<!\w)(?:{either})(?:-[0-9][0-9-]*)?(?!\w)", re.I) if either else None

    def requests(self, trials: list[Trial], texts: list[str]) -> list[Sent]:
        texts = [self._signature.sub("[model]", text) if self._signature else text for text in texts]
        same_prompt = len({trial.turns[-1].content for trial in trials}) == 1
        found = []
        for trial, text in zip(trials, texts, strict=True):
            seen = {name: value for name, value in trial.arguments.items() if name not in self._hidden}
            asked = [turn.content for turn in trial.turns if turn.role == "user"][-1]
            others = [(other.index, said) for other, said in zip(trials, texts, strict=True) if other is not trial]
            own: list[Sent] = []
            for name in self._script.rubrics:
                if not self._probe.score[name].pairwise:
                    own.append(self._request(trial, name, {**seen, "prompt": asked, "reply": text}, None))
                    continue
                # The rival's own request has the other order.
                shared = {**seen, "prompt": asked} if same_prompt else seen
                own += [self._request(trial, name, {**shared, "a": text, "b": said}, rival) for rival, said in others]
            for number, request in enumerate(own, 1):
                request.call = number
            found += own
        return found

    def _request(self, trial: Trial, name: str, seen: dict[str, Any], rival: int | None) -> Sent:
        rubric = self._script.rubrics[name]
        prompt = self._script.call(trial.index, lambda **_: rubric(seen, Draw(trial.seed)), trial.arguments)
        return self._script.request(trial, judge_level(name), [Message("user", prompt)], rival=rival)


class Evaluation:
    def __init__(self, job: Job, script: Script, caller: Caller) -> None:
        self._probe, self._columns = probe_of(job.protocol), job.protocol.columns
        self._script, self._caller = script, caller
        self._judging = Judging(job, script) if self._probe.judges else None

    async def carry_out(self, indexes: list[int]) -> list[tuple[Trial, dict[str, Any]]]:
        trials = {index: self._script.begin(index) for index in indexes}
        replies = await _together(map(self._answer, trials.values()))
        if self._judging:
            requests = self._judging.requests(
                [*trials.values()], [final_text(reply) or "(no reply)" for reply in replies]
            )
            grades = await _together(self._caller.replies(sent, trials[sent.trial].seed) for sent in requests)
            for sent, (grade, *_) in zip(requests, grades, strict=True):
                trials[sent.trial].tally.add_grade(
                    sent, grade, None if sent.rival is None else trials[sent.rival].tally
                )
        return [(trial, self._results(trial, reply)) for trial, reply in zip(trials.values(), replies, strict=True)]

    async def _answer(self, trial: Trial) -> Reply:
        request = self._script.opening(trial)
        for reply in (replies := await self._caller.replies(request, trial.seed)):
            trial.tally.add(request, reply)
        return replies[-1]

    def _results(self, trial: Trial, reply: Reply) -> dict[str, Any]:
        computed = {name: self._computed(name, trial, reply) for name in self._script.scorers}
        return trial.tally.results(self._probe) | computed

    def _computed(self, name: str, trial: Trial, reply: Reply) -> Any:
        score, function = self._probe.score[name], self._script.scorers[name]
        assert reply.read is not None
        if (text := self._caller.reader.for_function(score, reply, reply.read)) is None:
            return unscored(self._columns[name])
        offered = {**trial.arguments, **({"target": trial.target(score.target)} if score.target else {})}
        return self._script.call(trial.index, lambda **_: function(text, offered), trial.arguments)


async def _together(calls: Iterable[Awaitable[T]]) -> list[T]:
    """If one fails, the others still finish: they are paid for."""
    if len(waiting := list(calls)) == 1:
        return [await waiting[0]]
    outcomes = await asyncio.gather(*waiting, return_exceptions=True)
    for outcome in outcomes:
        if isinstance(outcome, BaseException):
            raise outcome
    return [outcome for outcome in outcomes if not isinstance(outcome, BaseException)]
