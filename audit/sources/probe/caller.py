"""Carries a call through its attempts: within the caps, on the journal, and never again once it has finished."""

import asyncio
import hashlib
import random
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from audit.errors import BrokenOffError
from audit.protocol.base import Level
from audit.protocol.model import Protocol
from audit.runner.executor import CapReachedError
from audit.sources.probe.budget import Budget, worst_cost
from audit.sources.probe.journal import Tally, parser_of
from audit.sources.probe.journal_file import LONGEST_TEXT, Fault, Journal, Reply, Sent
from audit.sources.probe.keys import probe_of
from audit.sources.probe.providers import Provider

_LONGEST_BACKOFF = 60
_LONGEST_WAIT = 900
_POLL = 0.02
_WAIT = "Wait until the provider has recovered."


class Halted(BaseException):
    """No more calls will be made. Not an Exception, so that a trial's `except Exception` cannot hide it."""


@dataclass
class Trial:
    index: int
    seed: int
    level: str
    temperature: float | None
    system: str | None
    tally: Tally = field(default_factory=Tally)


@dataclass(slots=True)
class _Past:
    """A call from an earlier sitting."""

    wording: int
    replies: list[tuple[str, str | None]] = field(default_factory=list)  # text and model


def derived_seed(*parts: object) -> int:
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=4).digest()) >> 1


class Caller:
    """With no providers it answers from the journal alone."""

    def __init__(self, protocol: Protocol, journal: Journal, indexes: Iterable[int]) -> None:
        self._probe, self._parser, self._journal = probe_of(protocol), parser_of(protocol), journal
        self._models = self._probe.roster
        self._not_before: dict[str, float] = defaultdict(float)
        self._replies: Counter[str] = Counter()
        self.providers: Mapping[str, Provider] = {}
        self.budget = Budget(protocol.stopping)
        self.halted_by: BaseException | None = None
        self.past: dict[int, dict[int, _Past]] = {}
        wanted = bytearray(protocol.design.trial_count)
        for index in indexes:
            wanted[index] = True
        accounted_for = wanted.copy()
        for sent, outcome in journal.attempts():
            self.budget.charge(self._models[sent.level], sent, outcome)
            if not isinstance(outcome, Reply):
                continue
            accounted_for[sent.trial] = True
            if wanted[sent.trial]:
                calls = self.past.setdefault(sent.trial, {})
                past = calls.setdefault(sent.call, _Past(hash((sent.system, sent.prompt))))
                past.replies.append((outcome.text, outcome.model))
        self.knows_every_other_trial = all(accounted_for)

    def halt(self, cause: BaseException) -> Halted:
        """Start no more requests. Those in flight are paid for, so they finish. The first cause is the one reported."""
        self.halted_by = self.halted_by or cause
        return Halted()

    async def answer(self, trial: Trial, call: int, prompt: str) -> Level | None:
        replies = self._past_replies(trial, call, prompt)
        for attempt in range(self._probe.attempts):
            if attempt < len(replies):
                text, model = replies[attempt]
            else:
                reply = await self._reply(trial, call, attempt, prompt)
                text, model = reply.text, reply.model
            reading = self._parser.read(text, prompt, trial.system)
            trial.tally.add(reading, model)
            if reading.answer is not None:
                return reading.answer
        return None

    def _past_replies(self, trial: Trial, call: int, prompt: str) -> list[tuple[str, str | None]]:
        past = self.past.get(trial.index, {}).pop(call, None)
        if past and past.wording != hash((trial.system, prompt)):
            problem = f"Call {call} of trial {trial.index} now has another prompt than the one in the journal."
            remedy = "Prompts may depend only on factors, constants, `seed` and earlier answers."
            raise self.halt(BrokenOffError("prompt-changed", problem, remedy))
        return past.replies if past else []

    async def _reply(self, trial: Trial, call: int, attempt: int, prompt: str) -> Reply:
        if not self.providers:
            problem = f"The journal has no reply to call {call} of trial {trial.index}."
            raise self.halt(BrokenOffError("not-in-journal", problem, "Verify the study."))
        level, model = trial.level, self._models[trial.level]
        # Paired trials share their draws, and not the model's sampling.
        seeded = model.send_seed or model.provider == "scripted"
        sent = Sent(
            trial=trial.index,
            call=call,
            level=level,
            seed=derived_seed(trial.seed, trial.index, call, attempt) if seeded else None,
            temperature=trial.temperature,
            system=trial.system,
            prompt=prompt,
        )
        faults = strikes = 0
        replies = self._replies[level]
        while isinstance(outcome := await self._send(sent), Fault):
            faults += 1
            # Being throttled while other calls get through is no sign that the provider is down.
            strikes += not (outcome.kind == "rate-limit" and self._replies[level] > replies)
            replies = self._replies[level]
            if error := self._hopeless(outcome, strikes, level):
                raise self.halt(error)
            if outcome.retry_after is None:
                wait = min(0.5 * 2 ** min(faults - 1, 10), _LONGEST_BACKOFF) * _jitter.uniform(0.75, 1.25)
            else:
                wait = outcome.retry_after
                self._not_before[level] = max(self._not_before[level], time.monotonic() + wait)
            await self._sleep_until(time.monotonic() + wait)
        self._replies[level] += 1
        return outcome

    def _hopeless(self, fault: Fault, strikes: int, level: str) -> BrokenOffError | None:
        said = f"{self._models[level].name}: {fault.error}"
        if fault.kind == "refused":
            remedy = "Check the key, the credit and the model's block."
            return BrokenOffError("provider-refused", f"The request was refused. {said}", remedy)
        if fault.kind == "unreachable" and (not self._replies[level] or strikes > self._probe.retries):
            return BrokenOffError("provider-unreachable", said, "Check `base_url`, and that the server is up.")
        if (fault.retry_after or 0) > _LONGEST_WAIT:
            problem = f"The provider asks for a wait of {fault.retry_after:.0f} s. {said}"
            return BrokenOffError("provider-failing", problem, _WAIT)
        if strikes > self._probe.retries:
            return BrokenOffError("provider-failing", f"One call failed {strikes} times. {said}", _WAIT)
        return None

    async def _sleep_until(self, moment: float) -> None:
        while not self.halted_by and (left := moment - time.monotonic()) > 0:
            await asyncio.sleep(min(left, 5 * _POLL))

    async def _send(self, sent: Sent) -> Reply | Fault:
        model, budget = self._models[sent.level], self.budget
        worst = worst_cost(model, sent.system, sent.prompt)
        await self._await_turn(sent.level, worst)
        budget.reserve(worst)
        try:
            self._journal.add_request(sent)
            outcome = await self.providers[sent.level].send(sent)
            self._journal.add_outcome(sent, outcome)
        except BaseException as error:
            raise self.halt(error) from None
        finally:
            budget.release(worst)
        budget.charge(model, sent, outcome)
        return outcome

    async def _await_turn(self, level: str, worst: float) -> None:
        while not self.halted_by:
            if self._not_before[level] > time.monotonic():
                await self._sleep_until(self._not_before[level])
            elif not (cap := self.budget.cap_in_the_way(worst)):
                return
            elif self.budget.in_flight:
                # They may turn out cheaper than their worst.
                await asyncio.sleep(_POLL)
            else:
                self.halt(CapReachedError(f"It reached {cap}.{self.budget.overrun()}"))
        raise Halted


def checked_prompt(prompt: object) -> str:
    if not isinstance(prompt, str) or not prompt.strip() or len(prompt) > LONGEST_TEXT:
        raise TypeError(f"A prompt is text, neither blank nor longer than {LONGEST_TEXT >> 20} MB. Got {prompt!r:.60}.")
    return str(prompt)


# Apart from the shared generator, which trials may be drawing from.
_jitter = random.Random()
