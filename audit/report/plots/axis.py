"""A scale from values to places, with round numbers to mark it."""

import math
from collections.abc import Iterable
from itertools import pairwise

from audit.report.plots.scene import LETTER, Line, Scene, Text

_LARGEST = 1e300  # so that no span overflows


def finite(values: Iterable[float | None]) -> list[float]:
    return [value for value in values if isinstance(value, int | float) and math.isfinite(value)]


class Axis:
    """It takes in every finite value, with a margin. It is logarithmic if they span the ratio `log_from`."""

    def __init__(
        self, values: Iterable[float | None], start: float, end: float, log_from: float = math.inf, margin: float = 0.08
    ) -> None:
        self.start, self.end = start, end
        self._values = sorted({min(max(value, -_LARGEST), _LARGEST) for value in finite(values)}) or [0.0]
        least, most = self._values[0], self._values[-1]
        self.is_log = least > 0 and most > least * log_from * (1 - 1e-9)
        low, high = self._scaled(least), self._scaled(most)
        spare = margin * (high - low) if high - low > max(1e-13 * abs(high), 1e-300) else abs(high) / 10 + 1e-3
        self._low, self._high = low - spare, high + spare

    def _scaled(self, value: float) -> float:
        return (math.log10(value) if value > 0 else -math.inf) if self.is_log else value

    def __call__(self, value: float) -> float:
        """What lies beyond an end is put at that end."""
        share = (self._scaled(value) - self._low) / (self._high - self._low)
        return self.start + min(max(share, 0), 1) * (self.end - self.start)

    def ticks(self, *, at_values: bool = False) -> dict[float, str]:
        """`at_values` marks the values themselves, if they leave room."""
        own = {value: f"{value:,.6g}" for value in self._values} if at_values and len(self._values) < 10 else {}
        if own and self._roomy(own):
            return own
        for count in (6, 4, 3, 2):
            if self._roomy(ticks := self._round_numbers(count)):
                break
        return ticks

    def _roomy(self, ticks: dict[float, str]) -> bool:
        def room(tick: float) -> float:
            return LETTER * (len(ticks[tick]) + 1) / 2 if self.end > self.start else 8  # text stacks on an upright axis

        return all(abs(self(b) - self(a)) >= room(a) + room(b) for a, b in pairwise(ticks))

    def _round_numbers(self, count: int) -> dict[float, str]:
        rough = (self._high - self._low) / count
        if self.is_log:
            powers = range(math.floor(self._low), min(math.ceil(self._high), 308) + 1, math.ceil(rough))
            found = (step * 10.0**power for power in powers for step in ((1, 2, 5) if rough < 0.4 else (1,)))
            return {tick: f"{tick:,.6g}" for tick in found if self._low <= self._scaled(tick) <= self._high}
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(unit * each for each in (1, 2, 5, 10, 20) if unit * each >= rough)
        marks = (index * step for index in range(math.ceil(self._low / step), math.floor(self._high / step) + 1))
        digits = math.ceil(math.log10(max(abs(self._low), abs(self._high), step) / step)) + 1
        return {tick: f"{tick:,.{max(digits, 6)}g}" for tick in marks}


def draw_below(scene: Scene, axis: Axis, title: str, *, at_values: bool = False) -> None:
    y = scene.height
    scene.add(Line([(axis.start, y), (axis.end, y)], "dim"))
    for tick, text in axis.ticks(at_values=at_values).items():
        scene.add(Line([(axis(tick), y), (axis(tick), y + 3)], "dim"), Text(axis(tick), y + 14, text, "middle", "dim"))
    scene.height += 18
    scene.write(title + " (log scale)" * axis.is_log, "middle")
    scene.height += 2
