"""Repeated inference: intervals and p-values that stay true whichever look a run stops at.

An interval at a look's nominal level is wrong at any of the looks with no more than the filed error rate. That holds
whatever made the run stop, so every endpoint gets one, and not only the endpoint that the rule watches.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np

from audit.caveats import Caveat
from audit.lazy import special
from audit.methods.numerics.inference import Estimate, Side, tail
from audit.protocol.model import Protocol
from audit.stopping import spending
from audit.stopping.betting import confidence_sequence
from audit.stopping.schedule import is_watched, look_sizes
from audit.tables.arrays import Array, floats

# A repeated p-value is interpolated between these one-sided error rates, which include the customary ones.
TAILS = (*special.ndtr(-np.arange(0, 7.1, 0.25)), 0.1, 0.05, 0.025, 0.01, 0.005, 0.0025, 0.001, 0.0005)


@lru_cache(maxsize=64)
def _boundaries(shape: spending.Spending, sizes: tuple[int, ...], tails: tuple[float, ...], like_sum: bool) -> Array:
    """As (looks, tails), for falling tails."""
    compute = spending.boundaries if like_sum else spending.separate_boundaries
    found = compute(shape, floats(tails), [size / sizes[-1] for size in sizes])
    return np.minimum.accumulate(found[:, ::-1], axis=1)[:, ::-1]


@dataclass(frozen=True)
class Adjustment:
    protocol: Protocol
    look: int  # counted from 1
    critical: float | None = None  # a z to test at instead, for the futility bound

    @property
    def interim(self) -> bool:
        """Whether a significant result would end the run before its last look."""
        return self.critical is None and self.look < len(look_sizes(self.protocol.acquirer))

    def _plain(self, name: str) -> bool:
        return name in self.protocol.stopping.unadjusted or self.sequence(name) is not None

    def _curve(self, name: str) -> tuple[Array, Array]:
        """Critical values of z for one look alone, and what they become at this look."""
        rule, sizes = self.protocol.acquirer.stopping.test, tuple(look_sizes(self.protocol.acquirer))
        filed = [1 - endpoint.confidence for endpoint in self.protocol.endpoints.values()]
        tails = {float(f"{chance:.12g}") for chance in (*TAILS, *filed, *(alpha / 2 for alpha in filed))}
        falling = tuple(sorted(tails, reverse=True))
        alone = -special.ndtri(floats(falling))
        if rule is None:
            return alone, -special.ndtri(floats(falling) / len(sizes))
        like_sum = self.protocol.endpoints[name].traits.tests_a_sum
        return alone, _boundaries(rule.spending, sizes, falling, like_sum)[self.look - 1]

    def boundary(self, name: str, chance: float) -> float:
        """The critical z at this look, for a one-sided error rate over all looks."""
        return float(np.interp(-special.ndtri(chance), *self._curve(name))) if self.critical is None else self.critical

    def confidence(self, name: str, confidence: float, side: Side) -> float:
        if self._plain(name):
            return confidence
        return float(1 - special.ndtr(-self.boundary(name, tail(confidence, side))) * (2 if side == "both" else 1))

    def p(self, name: str, p: Array, side: Side) -> Array:
        """The least error rate over all looks at which this look would reject."""
        if self._plain(name):
            return p
        sides = 2 if side == "both" else 1
        if self.critical is not None:
            return floats(p * (1 - self.protocol.endpoints[name].confidence) / sides / special.ndtr(-self.critical))
        alone, here = self._curve(name)
        z = np.interp(-special.ndtri(floats(p) / sides), here, alone, left=-np.inf)
        return floats(np.clip(sides * special.ndtr(-z), p, 1))

    def sequence(self, name: str) -> Callable[..., Estimate] | None:
        """The method that replaces this endpoint's own."""
        rule = self.protocol.acquirer.stopping.anytime
        if rule is None or not is_watched(self.protocol, name):
            return None
        least, most = rule.bounds or (0, 1)
        return partial(confidence_sequence, bounds=(least, most))

    def caveat(self, name: str) -> Caveat | None:
        if self.sequence(name):
            return Caveat("confidence-sequence")
        if not any(result.role in ("low", "p") for result in self.protocol.endpoints[name].all_results.values()):
            return None
        if self._plain(name):
            return Caveat("not-adjusted")
        looks = len(look_sizes(self.protocol.acquirer))
        return Caveat.of("repeated-inference", look=self.look, looks=looks)


def adjustment_at(protocol: Protocol, look: int) -> Adjustment | None:
    """None if the rule leaves plain results valid. Reused records stay under the rule that stopped them."""
    return Adjustment(protocol, look) if protocol.acquirer.stopping.adjusts else None


def adjustment(protocol: Protocol, looks: Sequence[dict[str, Any]]) -> Adjustment | None:
    """For a run that has made these looks."""
    return adjustment_at(protocol, max(len(looks), 1))
