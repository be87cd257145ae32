"""What calls cost, and whether one more fits under the filed caps."""

from audit.sources.probe.journal_file import Fault, Reply, Sent
from audit.sources.probe.keys import LanguageModel
from audit.stopping.keys import Stopping

# A token holds at least a byte. This covers what a server adds: role markers, a default system prompt, a schema.
_FRAMING_TOKENS = 100
_SCHEMA_TOKENS = 500


def worst_cost(model: LanguageModel, system: str | None, prompt: str) -> float:
    if not model.prices:
        return 0
    added = _FRAMING_TOKENS + _SCHEMA_TOKENS * model.structured
    return _cost(model, len(prompt.encode()) + len((system or "").encode()) + added, model.max_tokens or 0)


def _cost(model: LanguageModel, tokens_in: int, tokens_out: int) -> float:
    prices = model.prices
    return prices.call + (tokens_in * prices.input + tokens_out * prices.output) / 1e6 if prices else 0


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
        if kind in ("unreachable", "refused"):
            return
        self.calls += 1
        if kind in ("rate-limit", "server") and model.provider != "command":
            return
        # With no word of its usage, a call may have been billed in full.
        cost = worst = worst_cost(model, sent.system, sent.prompt)
        if isinstance(outcome, Reply) and outcome.usage:
            cost = _cost(model, *outcome.usage)
        self.cost += cost
        self._excess = max(self._excess, cost - worst)
