"""Carries a call through its attempts: within the caps, on the journal, and never again once it has finished."""

import asyncio
import hashlib
import random
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from audit.errors import BrokenOffError
from audit.protocol.model import Protocol
from audit.runner.executor import CapReachedError
from audit.sources.probe.budget import Budget, worst_cost
from audit.sources.probe.history import History
from audit.sources.probe.journal_file import Fault, Journal, Reply, Sent
from audit.sources.probe.keys import REVISION, probe_of
from audit.sources.probe.providers.base import Provider
from audit.sources.probe.reading.reader import Reader

_LONGEST_BACKOFF = 60
_LONGEST_WAIT = 900
_POLL = 0.02
_WAIT = "Wait until the provider has recovered."
# Faults that sending again would not mend: their code, and the remedy.
_FINAL = {
    "refused": (
        "provider-refused",
        "Check the key, the credit, the model's `name`, and that `base_url` has its `/v1`.",
    ),
    "truncated": ("prompt-truncated", "Give the server a longer context: for Ollama, set OLLAMA_CONTEXT_LENGTH."),
    "too-long": ("prompt-too-long", "Give the server a longer context. If not, such prompts will count as cut off."),
}


class Halted(BaseException):
    """No more calls will be made. Not an Exception, so that a trial's `except Exception` cannot hide it."""


@dataclass(slots=True)
class _Past:
    """A call from an earlier sitting."""

    wording: int
    replies: list[Reply] = field(default_factory=list)


def derived_seed(*parts: object) -> int:
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=4).digest()) >> 1


def _wording(sent: Sent) -> int:
    asked = sent.level, sent.system, sent.prompt, sent.messages, sent.tools, sent.targets, sent.rival
    return hash(msgspec.json.encode(asked, order="sorted"))


class Caller:
    """With no providers it answers from the journal alone."""

    def __init__(self, protocol: Protocol, folder: Path, journal: Journal, indexes: Iterable[int]) -> None:
        self._probe, self._journal = probe_of(protocol), journal
        self._models = self._probe.callees
        self._not_before: dict[str, float] = defaultdict(float)
        self._replies: Counter[str] = Counter()
        self._slots = {pool: asyncio.Semaphore(self._probe.concurrency) for pool in self._probe.pools.values()}
        self._known_too_short: set[str] = set()  # models whose context an earlier sitting broke off for
        self.reader = Reader(self._probe, protocol.columns)
        self.providers: Mapping[str, Provider] = {}
        self.budget = Budget(protocol.stopping)
        self.halted_by: BaseException | None = None
        self.past: dict[int, dict[int, _Past]] = {}
        wanted = bytearray(protocol.design.trial_count)
        for index in indexes:
            wanted[index] = True
        accounted_for, history = wanted.copy(), History(folder, protocol, journal)
        for sent, outcome in history:
            self.budget.charge(self._models[sent.level], sent, outcome)
            if isinstance(outcome, Fault) and outcome.kind == "too-long":
                self._known_too_short.add(sent.level)
            if not isinstance(outcome, Reply):
                continue
            accounted_for[sent.trial] = True
            if wanted[sent.trial]:
                outcome.body = None
                self.past.setdefault(sent.trial, {}).setdefault(sent.call, _Past(_wording(sent))).replies.append(
                    outcome
                )
        self.knows_every_other_trial = all(accounted_for)
        self.undecided = history.inferred.undecided if history.inferred else set()

    def halt(self, cause: BaseException) -> Halted:
        """Start no more requests. Those in flight are paid for, so they finish. The first cause is the one reported."""
        self.halted_by = self.halted_by or cause
        return Halted()

    async def replies(self, request: Sent, trial_seed: int) -> list[Reply]:
        """Each attempt's reply, with its reading. All but the last were unreadable."""
        replies = self._past_replies(request)
        while len(replies) < self.reader.attempts(request) and all(map(_unreadable, replies[-1:])):
            model = self._models[request.level]
            # Paired trials share their draws, and not the model's sampling.
            seed = derived_seed(trial_seed, request.trial, request.call, len(replies))
            request.seed = seed if model.send_seed or model.provider == "scripted" else None
            replies.append(await self._reply(request))
        return replies

    def _past_replies(self, request: Sent) -> list[Reply]:
        past = self.past.get(request.trial, {}).pop(request.call, None)
        if past and past.wording != _wording(request):
            problem = (
                f"Call {request.call} of trial {request.trial} now has another prompt than the one in the journal."
            )
            remedy = "Prompts may depend only on factors, constants, `seed` and earlier answers."
            raise self.halt(BrokenOffError("prompt-changed", problem, remedy))
        return past.replies if past else []

    async def _reply(self, sent: Sent) -> Reply:
        if not self.providers:
            problem = f"The journal has no reply to call {sent.call} of trial {sent.trial}."
            raise self.halt(BrokenOffError("not-in-journal", problem, "Verify the study."))
        level, faults, strikes = sent.level, 0, 0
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
        said = f"{self._models[level].name}: {fault.error} {fault.said}".rstrip()
        if fault.kind in _FINAL:
            code, remedy = _FINAL[fault.kind]
            return BrokenOffError(
                code, said if fault.kind == "truncated" else f"The request was refused. {said}", remedy
            )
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
        worst = worst_cost(model, sent)
        async with self._slots[self._probe.pools[sent.level]]:
            await self._await_turn(sent.level, worst)
            budget.reserve(worst)
            try:
                self._journal.add_request(sent)
                outcome = self._read(sent, await self.providers[sent.level].send(sent))
                self._journal.add_outcome(sent, outcome)
            except BaseException as error:
                raise self.halt(error) from None
            finally:
                budget.release(worst)
        budget.charge(model, sent, outcome)
        return outcome

    def _read(self, sent: Sent, outcome: Reply | Fault) -> Reply | Fault:
        # The user was told, and has resumed. One long item must not keep the run from ever finishing.
        if isinstance(outcome, Fault) and outcome.kind == "too-long" and sent.level in self._known_too_short:
            outcome = Reply(text="", stop="context_length_exceeded", usage=(0, 0), body={"error": outcome.error})
        if isinstance(outcome, Reply):
            outcome.read, outcome.revision = self.reader.read(sent, outcome), REVISION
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


def _unreadable(reply: Reply) -> bool:
    return not reply.read or reply.read.stage == "invalid"


# Apart from the shared generator, which trials may be drawing from.
_jitter = random.Random()
