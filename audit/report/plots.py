"""Plots of a prediction's endpoints, chosen by their kind. They are drawn from recorded results, never from records."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from audit.display.text import shown
from audit.protocol.model import Protocol
from audit.report import drawing, filed_marks
from audit.report.drawing import BAND, COLOURS, FILED, Mark
from audit.report.filed_marks import Band, Row
from audit.scale.keys import audit_of
from audit.steps.verdicts import Verdicts

_MOST_PLOTS = 4
_MOST_ROWS = 36
_MOST_POINTS = 400
_ORDERED = ("t", "time", "round", "step", "epoch", "day", "generation", "k", "dose", "level")


class Plot(NamedTuple):
    name: str
    figure: Figure
    caption: str


def plots_of(protocol: Protocol, verdicts: Verdicts, name: str) -> Iterator[Plot]:
    """Call within `drawing.style()`."""
    prediction, audit = protocol.predictions[name], audit_of(protocol)
    claim = audit.claim(name)
    bands = filed_marks.bands(protocol, prediction)
    fitted: set[str | None] = set()
    for endpoint in filed_marks.endpoints_used(protocol, prediction, claim.observed)[:_MOST_PLOTS]:
        own = [band for band in bands if band.endpoint == endpoint]
        # A fit's plot shows the rows that it was fitted to.
        for plot in _Plotter(protocol, verdicts, name, endpoint, own).plots() if own or endpoint not in fitted else ():
            fitted |= {protocol.endpoints[endpoint].source} if plot.name.endswith("-fit") else set()
            yield plot
    if claim.level == 2 and (audit.effect or "").strip() not in protocol.endpoints:
        yield from _composition(verdicts, claim.size or "")


def _composition(verdicts: Verdicts, size: str) -> Iterator[Plot]:
    cells = [each for each in (verdicts.scale.composition if verdicts.scale else ()) if each.effect is not None]
    rows = [{**each.cell, "value": each.effect, "filed": each.predicted} for each in cells if size in each.cell]
    others = [key for key in cells[0].cell if key != size] if rows else []
    if rows and len(_groups(rows, others)) <= len(COLOURS):
        figure, axes = drawing.canvas()
        _lines(axes, rows, size, others, [])
        axes.set_ylabel("effect E")
        yield Plot("composition", figure, "The observed effect, and dashed, the sum over the filed paths.")


def _groups(rows: list[Row], keys: list[str]) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(_label(row, keys), []).append(row)
    return groups


def _counts_from_zero(key: str, levels: set[Any]) -> bool:
    return levels == set(range(len(levels))) and key not in _ORDERED


def _are_curves(groups: dict[str, list[Row]], along: str) -> bool:
    sizes = [len(group) for group in groups.values()]
    return max(sizes) > 2 and (along == "N" or 2 * sizes.count(1) < len(sizes))


def _label(row: Row, keys: list[str]) -> str:
    return ", ".join(shown(row[key]) if isinstance(row[key], str) else f"{key} = {shown(row[key])}" for key in keys)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _lines(axes: Axes, rows: list[Row], along: str, others: list[str], bands: list[Band]) -> None:
    groups = _groups(rows, others)
    for colour, (label, group) in zip(COLOURS, groups.items(), strict=False):
        group = sorted(group, key=lambda row: row[along])
        x = [row[along] for row in group]
        low, value, high, filed = (
            drawing.floats(row.get(key) for row in group) for key in ("low", "value", "high", "filed")
        )
        axes.vlines(x, low, high, color=colour, linewidth=1.1)
        axes.plot(x, value, "o-", color=colour, label=drawing.legible(label))
        if not all(map(math.isnan, filed)):
            axes.plot(x, filed, color=colour, **FILED)
    drawing.size_axis(axes, along, [row[along] for row in rows])
    bottom, top = drawing.include(axes, "y", [end for band in bands for end in (band.low, band.high)])
    for band in bands:
        if along in band.selection:
            sizes = sorted({row[along] for row in rows if band.covers(row)})
            least = (top - bottom) / 80  # so that an exact value shows
            low_end, high_end = max(band.low, bottom), min(band.high, top)
            spare = max(0, 2 * least - (high_end - low_end)) / 2
            axes.vlines(sizes, low_end - spare, high_end + spare, color=BAND, linewidth=14, zorder=0)
        else:
            drawing.shade(axes, "y", band.low, band.high)
    if len(groups) > 1:
        columns = max(1, min(len(groups), 60 // (max(map(len, groups)) + 5)))
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, columnspacing=1, borderaxespad=0.2)


class _Plotter:
    def __init__(self, protocol: Protocol, verdicts: Verdicts, prediction: str, name: str, bands: list[Band]) -> None:
        self._protocol, self._verdicts, self._prediction = protocol, verdicts, protocol.predictions[prediction]
        self._claim = audit_of(protocol).claim(prediction)
        self._name, self._bands = name, bands
        self._spec = protocol.endpoints[name]
        self._rows = filed_marks.rows_concerned(protocol, self._prediction, name, verdicts.endpoints[name].rows)
        self._keys = verdicts.endpoints[name].by
        self._kind = "the study's own analysis" if self._spec.traits.runs_study_code else self._spec.method
        of = self._spec.inputs["of"].source if "of" in self._spec.inputs else "value"
        self._measure = drawing.legible(f"{name} ({of})" if len(name + of) < 34 and of != "value" else name, 40)

    def _plot(self, figure: Figure, what: str, *more: str, suffix: str = "") -> Plot:
        bounded = any(key.endswith(("low", "high")) and value is not None for key, value in self._rows[0].items())
        interval = f", with {self._spec.confidence * 100:g}% intervals" if bounded else ""
        banded = ["Shaded: where the filed rule wants it."] if self._bands else []
        return Plot(self._name + suffix, figure, " ".join([f"{self._name}: {what}{interval}.", *banded, *more]))

    def plots(self) -> Iterator[Plot]:
        if self._rows and self._spec.coefficients:
            yield from self._terms()
        elif any(_is_number(row.get("value")) for row in self._rows):
            yield from filter(None, [self._of_counters() or self._of_numeric_keys() or self._of_rows()])

    def _levels(self) -> dict[str, set[Any]]:
        return {key: {row[key] for row in self._rows} for key in self._keys}

    def _of_counters(self) -> Plot | None:
        """Seeds and items are numbered from 0, and nothing runs along them."""
        counters = [key for key, own in self._levels().items() if len(own) > 4 and _counts_from_zero(key, own)]
        groups = _groups(self._rows, [key for key in self._keys if key not in counters])
        fits = len(groups) <= _MOST_ROWS and len(self._rows) <= 5 * _MOST_POINTS
        return self._strips(groups, counters) if counters and fits else None

    def _of_numeric_keys(self) -> Plot | None:
        """A heat map of a full lattice, or curves."""
        rows, levels = self._rows, {key: own for key, own in self._levels().items() if len(own) > 1}
        numeric = [key for key, own in levels.items() if all(map(_is_number, own))]
        if not numeric:
            return None
        sizes = [key for key in (self._claim.size, "N") if key in numeric]
        along = sizes[0] if sizes else max(numeric, key=lambda key: len(levels[key]))
        others = [key for key in levels if key != along]
        lattice = len(numeric) == len(levels) == 2 and all(3 <= len(own) <= 12 for own in levels.values())
        if lattice and len(rows) == math.prod(map(len, levels.values())) and not self._bands:
            figure, axes = drawing.canvas()
            drawing.heat_map(axes, rows, along, others[0], self._measure)
            return Plot(self._name, figure, f"{self._name}: each cell's value, over its interval.")
        groups = _groups(rows, others)
        if len(groups) > len(COLOURS) or not _are_curves(groups, along):
            return None
        return self._curves(along, others) if len(rows) <= _MOST_POINTS else self._spread()

    def _of_rows(self) -> Plot | None:
        """A mark for each row, unless there are too many, or just one bare number."""
        rows, keys = self._rows, self._keys
        if len(rows) > _MOST_ROWS:
            return self._spread()
        if len(rows) == 1 and not self._bands and rows[0].get("low") is None and rows[0].get("high") is None:
            return None
        figure = drawing.forest([self._mark(row, _label(row, keys) or self._name) for row in rows], self._measure)
        return self._plot(figure, self._kind + (f" by {', '.join(keys)}" if keys else ""))

    def _mark(self, row: Row, label: str, term: str | None = None) -> Mark:
        prefix = f"{term}." if term else ""
        wanted = [(band.low, band.high) for band in self._bands if band.term == term and band.covers(row)]
        return Mark(label, *(row.get(prefix + key) for key in ("value", "low", "high", "filed")), wanted)  # type: ignore[call-arg, arg-type]

    def _curves(self, along: str, others: list[str]) -> Plot:
        figure, axes = drawing.canvas()
        rows, notes = self._rows, []
        curve = filed_marks.filed_curve(self._protocol, self._prediction, self._name)
        if curve and (filed := filed_marks.on_rows(self._protocol, curve, rows)):
            rows = [{**row, "filed": value} for row, value in zip(rows, filed, strict=True)]
        elif self._verdicts.scale and (audit_of(self._protocol).effect or "").strip() == self._name:
            sums = {frozenset(each.cell.items()): each.predicted for each in self._verdicts.scale.composition}
            rows = [{**row, "filed": sums.get(frozenset((key, row[key]) for key in self._keys))} for row in rows]
        if any(row.get("filed") is not None for row in rows):
            notes.append("Dashed: the filed curve.")
        _lines(axes, rows, along, others, self._bands)
        if turning := self._claim.turning.get(along):
            for end in turning:
                axes.axvline(end, color="0.55", linewidth=0.8, linestyle=":", zorder=0)
            notes.append("Dotted: the filed turning region.")
        axes.set_ylabel(self._measure)
        fixed = _label(rows[0], [key for key in self._keys if key not in (along, *others)])
        return self._plot(figure, f"{self._kind} along {along}" + (f" ({fixed})" if fixed else ""), *notes)

    def _strips(self, groups: dict[str, list[Row]], counters: list[str]) -> Plot:
        marks = [
            self._mark({key: level for key, level in rows[0].items() if key in self._keys}, label or self._name)
            for label, rows in groups.items()
        ]
        values = [drawing.floats(row["value"] for row in rows) for rows in groups.values()]
        figure = drawing.forest(marks, self._measure, scatter=values)
        return Plot(self._name, figure, f"{self._name}: a dot for each {' and '.join(counters)}.")

    def _spread(self) -> Plot:
        figure, axes = drawing.canvas()
        axes.hist([row["value"] for row in self._rows if _is_number(row["value"])], bins=30, color=COLOURS[0])
        general = [band for band in self._bands if not band.selection]
        drawing.include(axes, "x", [end for band in general for end in (band.low, band.high)])
        for band in general:
            drawing.shade(axes, "x", band.low, band.high)
        axes.set(xlabel=self._measure, ylabel="rows")
        return Plot(self._name, figure, f"{self._name}: the values of its {len(self._rows):,} rows.")

    def _terms(self) -> Iterator[Plot]:
        spec = self._spec
        terms = [term for term in spec.coefficients if term != "intercept"] or spec.coefficients
        if len(terms) * len(self._rows) <= _MOST_ROWS:
            marks = [
                self._mark(row, ", ".join(filter(None, (_label(row, self._keys), term))), term)
                for row in self._rows
                for term in terms
            ]
            yield self._plot(drawing.forest(marks, "coefficient", zero=True), f"terms of the {spec.method} fit")
        if spec.line and spec.source and not (spec.by or spec.where):
            yield from self._scatter(spec.source, *spec.line)

    def _scatter(self, fitted_to: str, term: str, expression: str, outcome: str) -> Iterator[Plot]:
        source = self._verdicts.endpoints[fitted_to].rows
        xs, ys = (filed_marks.on_rows(self._protocol, each, source) for each in (expression, outcome))
        slope, intercept = self._rows[0][f"{term}.value"], self._rows[0]["intercept.value"]
        if not xs or not ys or slope is None or intercept is None or len(source) > _MOST_POINTS:
            return
        points = [(x, y) for x, y in zip(xs, ys, strict=True) if x is not None and y is not None]
        xs, ys = [x for x, _ in points], [y for _, y in points]
        ends, middle = [min(xs), max(xs)], sum(xs) / len(xs)
        figure, axes = drawing.canvas()
        caption = f"{self._name}: the rows of {fitted_to}, and the fitted line."
        for band in (band for band in self._bands if band.term == term and math.isfinite(band.high - band.low)):
            one, other = ([intercept + slope * middle + k * (x - middle) for x in ends] for k in (band.low, band.high))
            axes.fill_between(ends, one, other, color=BAND, linewidth=0)
            caption += " Shaded: the filed range of slopes."
        axes.plot(ends, [intercept + slope * x for x in ends], color=COLOURS[0])
        axes.plot(xs, ys, "o", color=COLOURS[0], markersize=5)
        axes.set(xlabel=drawing.legible(expression), ylabel=drawing.legible(outcome))
        yield Plot(f"{self._name}-fit", figure, caption)
