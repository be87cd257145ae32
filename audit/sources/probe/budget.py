"""What calls cost, and whether one more fits under the filed caps."""

import msgspec

from audit.sources.probe.journal_file import Fault, Reply, Sent
from audit.sources.probe.model_keys import LanguageModel
from audit.stopping.keys import Stopping

# What a server adds to each turn, and to explain tools.
_TURN_TOKENS = 10
_TOOL_TOKENS = 600


def worst_cost(model: LanguageModel, sent: Sent) -> float:
    if not model.prices:
        return 0
    size = sum(len(text.encode()) for text in sent.texts) + _TURN_TOKENS * len(sent.messages)
    for message in sent.messages:
        if message.tool_calls:
            size += len(msgspec.json.encode(message.native or message.tool_calls))
    if sent.tools:
        size += len(msgspec.json.encode(sent.tools)) + _TOOL_TOKENS
    return model.worst_cost(size)


class Budget:
    def __init__(self, stopping: Stopping) -> None:
        self._max_calls, self._max_cost = stopping.max_calls, stopping.max_cost
        self.calls = 0
        self.cost = 0.0
        self.in_flight = 0
        self._reserved = 0.0
        self._excess = 0.0  # the most that a server has charged beyond the bound

    def cap_in_the_way(self, worst: float) -> str | None:
        """The cap that one more call could break, if all those in flight cost their worst."""
        if self._max_calls and self.calls + self.in_flight >= self._max_calls:
            return f"`max_calls` ({self._max_calls})"
        at_risk = self._reserved + worst + self._excess * (self.in_flight + 1)
        if self._max_cost and round(self.cost + at_risk, 12) > self._max_cost:
            return f"`max_cost` ({self._max_cost:g})"
        return None

    def overrun(self) -> str:
        """A sentence to add if `max_cost` was exceeded after all."""
        if not self._max_cost or round(self.cost, 12) <= self._max_cost:
            return ""
        return f" It exceeded the cap, at {self.cost:g}: the server billed more tokens than the requests allowed."

    def reserve(self, worst: float) -> None:
        self.in_flight += 1
        self._reserved += worst

    def release(self, worst: float) -> None:
        self.in_flight -= 1
        self._reserved -= worst

    def charge(self, model: LanguageModel, sent: Sent, outcome: Reply | Fault | None) -> None:
        kind = outcome.kind if isinstance(outcome, Fault) else None
        # A wrong key or a server that is down must not use up a run's allowance.
        if kind in ("unreachable", "refused", "too-long"):
            return
        self.calls += 1
        if kind in ("rate-limit", "server") and model.provider != "command":
            return
        # With no word of its usage, a call may have been billed in full.
        cost = worst = worst_cost(model, sent)
        if isinstance(outcome, Reply) and outcome.usage:
            cost = model.cost(*outcome.usage)
        self.cost += cost
        self._excess = max(self._excess, cost - worst)
