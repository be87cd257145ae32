"""The usual kinds of chart, for context. None of them shades anything, as that is a criterion's picture's to do."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from audit.report.plots.axis import Axis, draw_below, finite
from audit.report.plots.scene import LEADING, LETTER, SERIES, WIDTH, Box, Dot, Line, Scene, Text, wrapped

_LABEL_WIDTH = 145
_HEIGHT = 150
_BINS = 30


class Point(NamedTuple):
    value: float | None
    low: float | None = None
    high: float | None = None
    filed: float | None = None

    @property
    def interval(self) -> tuple[float, float] | None:
        """A one-sided one runs off the plot."""
        if self.low is None and self.high is None:
            return None
        return -math.inf if self.low is None else self.low, math.inf if self.high is None else self.high


class Rows:
    """Labelled rows, one below another, with the plot to the right of `left`."""

    def __init__(self, labels: Sequence[str]) -> None:
        lines = [line for label in labels for line in wrapped(label, _LABEL_WIDTH, 4)]
        self.left = LETTER * max(map(len, lines), default=0) + 8

    def add(self, scene: Scene, label: str, least: float) -> tuple[float, float, float]:
        """The new row's top, middle and bottom."""
        lines, top = wrapped(label, _LABEL_WIDTH, 4), scene.height
        scene.height += max(least, LEADING * len(lines) + 5)
        middle = (top + scene.height) / 2
        for at, line in enumerate(lines):
            scene.add(Text(self.left - 8, middle + 4 + LEADING * (at - (len(lines) - 1) / 2), line, "end"))
        return top, middle, scene.height


def scattered(position: int, count: int) -> float:
    """From -5 to 5, so that the marks of one row lie apart."""
    return 10 * (position * 0.618 % 1 - 0.5) if count > 1 else 0


def forest(rows: Sequence[tuple[str, list[Point]]], title: str, *, zero: bool = False) -> Scene:
    """A row of one point shows its interval."""
    scene, layout = Scene(), Rows([label for label, _ in rows])
    ends = [end for _, own in rows for point in own for end in (point[:1] if own[1:] else point[:3])]
    axis = Axis([*ends, *[0] * zero], layout.left, WIDTH - 10)
    for label, own in rows:
        _, y, _ = layout.add(scene, label, 36 if own[1:] else 19)
        scene.add(Line([(axis.start, y), (axis.end, y)], "grid", 0.5))
        if not own[1:] and (interval := own[0].interval):
            scene.add(Line([(axis(end), y) for end in interval], "s0", 1.8))
        for at, value in enumerate(finite(point.value for point in own)):
            scene.add(Dot(axis(value), y + 2.6 * scattered(at, len(own)), "s0", 2.5 if own[1:] else 3.5, bool(own[1:])))
    if zero:
        scene.add(Line([(axis(0), 2), (axis(0), scene.height)], "dim", 0.8))
    draw_below(scene, axis, title)
    return scene


def _frame(
    scene: Scene, xs: Sequence[float], ys: Sequence[float | None], upright: str, log_from: float
) -> tuple[Axis, Axis]:
    scene.write(upright)
    y = Axis(ys, scene.height + 6 + _HEIGHT, scene.height + 6, margin=0.05)
    ticks = y.ticks()
    x = Axis(xs, LETTER * max(map(len, ticks.values()), default=0) + 5, WIDTH - 10, log_from, 0.05)
    for tick, text in ticks.items():
        scene.add(Line([(x.start, y(tick)), (x.end, y(tick))], "grid", 0.5))
        scene.add(Text(x.start - 4, y(tick) + 4, text, "end", "dim"))
    scene.height = y.start
    return x, y


def curves(
    series: Mapping[str, Mapping[float, Point]], across: str, upright: str, log_from: float, marked: Sequence[float]
) -> Scene:
    """`marked` are places along the bottom that get a dotted line."""
    scene, ys = Scene(), [end for own in series.values() for point in own.values() for end in point]
    x, y = _frame(scene, [at for own in series.values() for at in own], ys, upright, log_from)
    scene.add(*(Line([(x(at), y.start), (x(at), y.end)], "dim", 1, (1, 3)) for at in marked if x.start < x(at) < x.end))
    for ink, own in zip(SERIES, series.values(), strict=False):
        points = sorted(own.items())
        for field, width, dashes in (("filed", 1, (4, 3)), ("value", 1.4, ())):
            heights = [(x(at), getattr(point, field)) for at, point in points]
            # A line breaks where a value is missing.
            for missing, stretch in groupby(heights, lambda pair: pair[1] is None):
                scene.add(*() if missing else [Line([(a, y(b)) for a, b in stretch], ink, width, dashes)])
        for at, point in points:
            scene.add(*[Line([(x(at), y(end)) for end in point.interval], ink)] if point.interval else ())
            scene.add(*(Dot(x(at), y(value), ink, 2.4) for value in finite([point.value])))
    draw_below(scene, x, across, at_values=True)
    _legend(scene, [label for label in series if label])
    return scene


def _legend(scene: Scene, labels: list[str]) -> None:
    x = math.inf
    for ink, label in zip(SERIES, labels, strict=False):
        for at, line in enumerate(wrapped(label, WIDTH - 14, 3)):
            if at or x + 12 + LETTER * len(line) > WIDTH:
                x, scene.height = 0, scene.height + LEADING + 1
            scene.add(*[Dot(x + 4, scene.height - 7, ink, 3.5)] * (not at), Text(x + 12, scene.height - 3, line))
            x += 22 + LETTER * len(line)


def fitted_line(points: list[tuple[float, float]], intercept: float, slope: float, across: str, upright: str) -> Scene:
    scene, xs = Scene(), [a for a, _ in points]
    ends = [(a, intercept + slope * a) for a in (min(xs), max(xs))]
    x, y = _frame(scene, xs, [b for _, b in (*points, *ends)], upright, math.inf)
    scene.add(Line([(x(a), y(b)) for a, b in ends], "s0", 1.4), *(Dot(x(a), y(b), "s0") for a, b in points))
    draw_below(scene, x, across)
    return scene


def histogram(values: list[float], title: str) -> Scene:
    least, most, scene = min(values), max(values), Scene()
    step = most / _BINS - least / _BINS or 1
    counts = Counter(min(int(value / step - least / step), _BINS - 1) for value in values)
    x, y = _frame(scene, [least, max(most, least + step)], [0, *counts.values()], "Rows", math.inf)
    for at, count in counts.items():
        scene.add(Box(x(least + at * step), y(count), x(least + (at + 0.92) * step), y(0), "s0"))
    draw_below(scene, x, title)
    return scene


def heat_map(columns: list[str], rows: list[tuple[str, list[Point]]], across: str, title: str) -> Scene:
    scene, layout = Scene(), Rows([label for label, _ in rows])
    scene.write(title)
    depth = Axis((point.value for _, own in rows for point in own), 0.05, 0.6, margin=0)
    width = (WIDTH - layout.left) / len(columns)
    middles = [layout.left + (at + 0.5) * width for at in range(len(columns))]
    for label, own in rows:
        top, y, bottom = layout.add(scene, label, 24)
        for x, point in zip(middles, own, strict=True):
            for value in finite([point.value]):
                scene.add(Box(x - width / 2 + 1, top + 1, x + width / 2 - 1, bottom - 1, "s0", depth(value)))
                scene.add(Text(x, y + 4, f"{value:.3g}", "middle"))
    scene.height += 16
    scene.add(*(Text(x, scene.height - 4, text, "middle", "dim") for x, text in zip(middles, columns, strict=True)))
    scene.write(across, "middle")
    return scene
