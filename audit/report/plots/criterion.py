"""The one picture of a comparison: both sides on one scale, with the side that passes shaded."""

import math

from audit.judge.explaining import shown
from audit.protocol.labels import Labels
from audit.report.plots.axis import Axis, draw_below, finite
from audit.report.plots.charts import Rows, scattered
from audit.report.plots.comparisons import Comparison, Judged, State
from audit.report.plots.naming import in_words
from audit.report.plots.scene import LEADING, LETTER, WIDTH, Box, Dot, Line, Plot, Scene, Text

_MOST_ROWS = 12
_THINNEST = 0.03  # of the scale. A range that is thinner could not be seen.
_KEY = {"pass": "● passes", "fail": "✕ fails", "excused": "○ misses, which this rule allows"}


def picture(name: str, comparison: Comparison, labels: Labels) -> Plot:
    rows, title, notes = comparison.rows, in_words(comparison.subject, labels), []
    if _too_thin(rows):
        rows, title = list(map(_from_the_middle, rows)), f"{title}, minus its target"
    shared = len({(row.low, row.high) for row in rows}) == 1
    if len(rows) <= _MOST_ROWS:
        lanes = [(labels.cell(row.keys), [row]) for row in rows]
    elif shared:
        lanes = [(f"{len(rows):,} values", rows)]
    else:
        closest = set(sorted(range(len(rows)), key=lambda at: _margin(rows[at], comparison.outside))[:_MOST_ROWS])
        lanes = [(labels.cell(row.keys), [row]) for at, row in enumerate(rows) if at in closest]
        notes.append(f"These are the {_MOST_ROWS} worst of {len(rows):,}.")
    notes += [f"{comparison.missing:,} more have no value."] * bool(comparison.missing)
    scene = _drawn(lanes, title, comparison.outside, shared)
    states = {row.state for _, own in lanes for row in own}
    key = "; ".join(words for state, words in _KEY.items() if state in states)
    exact = rows[0].low == rows[0].high and not comparison.outside
    bound = "The line is what it must equal" if exact else "Shaded: where it passes"
    against = f", set by {comparison.against}" if comparison.against else ""
    return Plot(name, scene, " ".join([f"{_summary(title, rows)} {bound}{against}. {key}.", *notes]))


def _summary(title: str, rows: list[Judged]) -> str:
    if rows[1:]:
        return f"{title}: {sum(row.state == 'pass' for row in rows):,} of {len(rows):,} pass."
    return f"{title} is {_figure(rows[0])}."


def _figure(row: Judged) -> str:
    return shown(row.value, *finite((row.low, row.high)))


def _too_thin(rows: list[Judged]) -> bool:
    """Narrow ranges around targets that lie far apart."""
    ends = [end for row in rows for end in (row.low, row.high)]
    if len(finite(ends)) < len(ends):
        return False
    return 0 < max(row.high - row.low for row in rows) < _THINNEST * (max(ends) - min(ends))


def _from_the_middle(row: Judged) -> Judged:
    reach = float(f"{(row.high - row.low) / 2:.5g}")
    return row._replace(value=row.value - (row.low + row.high) / 2, low=-reach, high=reach)


def _margin(row: Judged, outside: bool) -> tuple[bool, float]:
    inside = min(row.value - row.low, row.high - row.value)
    return row.state == "excused", -inside if outside else inside


def _drawn(lanes: list[tuple[str, list[Judged]]], title: str, outside: bool, shared: bool) -> Scene:
    rows = [row for _, own in lanes for row in own]
    figures = [_figure(own[0]) if len(own) == 1 else "" for _, own in lanes]
    scene, layout = Scene(), Rows([label for label, _ in lanes])
    right = WIDTH - 8 - LETTER * max(map(len, figures))
    axis = Axis((end for row in rows for end in (row.value, row.low, row.high)), layout.left, right, 300, 0.15)
    if shared:
        _name_bounds(scene, axis, rows[0])
    for (label, own), figure in zip(lanes, figures, strict=True):
        top, middle, bottom = layout.add(scene, label, 44 if own[1:] else 19)
        _shade(scene, axis, own[0], outside, top + (not shared), bottom - (not shared))
        if not own[1:]:
            scene.add(Text(WIDTH, middle + 4, figure, "end", "bad" if own[0].state == "fail" else "ink"))
        # Failures are drawn last, and marks that would coincide once.
        places = ((round(axis(row.value)), round(scattered(at, len(own))), row.state) for at, row in enumerate(own))
        for x, rise, state in sorted(dict.fromkeys(places), key=lambda place: place[2] == "fail"):
            _mark(scene, x if own[1:] else axis(own[0].value), middle + 3 * rise, state, 2.5 if own[1:] else 4)
    draw_below(scene, axis, title)
    return scene


def _name_bounds(scene: Scene, axis: Axis, row: Judged) -> None:
    ends = list(dict.fromkeys(finite((row.low, row.high))))
    words = [shown(end, *ends) for end in ends]
    scene.height += LEADING
    if ends[1:] and axis(ends[1]) - axis(ends[0]) < LETTER * (len("".join(words)) / 2 + 2):
        ends, words = [sum(ends) / 2], [" to ".join(words)]
    for end, text in zip(ends, words, strict=True):
        half = LETTER * len(text) / 2
        scene.add(Text(min(max(axis(end), half), WIDTH - half), scene.height - 3, text, "middle", "good"))


def _shade(scene: Scene, axis: Axis, row: Judged, outside: bool, top: float, bottom: float) -> None:
    for low, high in ((-math.inf, row.low), (row.high, math.inf)) if outside else ((row.low, row.high),):
        if low < high:
            scene.add(Box(axis(low), top, axis(high), bottom, "band"))
    scene.add(*(Line([(axis(end), top), (axis(end), bottom)], "good", 1.2) for end in finite((row.low, row.high))))


def _mark(scene: Scene, x: float, y: float, state: State, size: float) -> None:
    if state == "fail":
        scene.add(*(Line([(x - size, y - tilt), (x + size, y + tilt)], "bad", size / 2) for tilt in (size, -size)))
    else:
        scene.add(Dot(x, y, "ink" if state == "pass" else "dim", size, hollow=state == "excused"))
