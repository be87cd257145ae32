"""Plots of the endpoints behind a prediction, chosen by their kind. They are drawn from results, never from records."""

import math
from collections.abc import Iterator
from typing import Any

from audit.expressions.evaluation import Scope
from audit.expressions.kinds import fixed_value
from audit.expressions.syntax import Node, names_in, parse, references
from audit.protocol.labels import Labels
from audit.protocol.model import Protocol
from audit.report.plots import charts
from audit.report.plots.axis import finite
from audit.report.plots.charts import Point
from audit.report.plots.naming import measure, over_rows
from audit.report.plots.scene import SERIES, Plot, Scene
from audit.scale.keys import ScaleAudit, audit_of
from audit.steps.verdicts import Verdicts
from audit.tables.columns import Table, column_of

Row = dict[str, Any]
_MOST_PLOTS = 4
_MOST_ROWS = 36
_MOST_POINTS = 400
_ORDERED = ("t", "time", "round", "step", "epoch", "day", "generation", "k", "dose", "level")


class Context:
    """A run's plots. None is made twice."""

    def __init__(self, protocol: Protocol, verdicts: Verdicts, labels: Labels) -> None:
        self.protocol, self.verdicts, self.labels = protocol, verdicts, labels
        self.audit: ScaleAudit = audit_of(protocol)
        self._made: set[str] = set()

    def plots(self, prediction: str | None) -> Iterator[Plot]:
        """Without a prediction, those of the first endpoints."""
        claim = self.audit.claim(prediction or "")
        own = self.protocol.predictions[prediction].criteria.values() if prediction else self.protocol.endpoints
        rules = list(map(parse, own))
        for name in self._endpoints([*rules, *([parse(claim.observed)] if claim.observed else ())])[:_MOST_PLOTS]:
            rows, curve = self._rows(rules, name), self._filed_curve(rules, name)
            if rows and self._is_new(name, list(map(id, rows)), curve, claim.turning):
                yield from _Plotter(self, name, rows, curve, claim.size, claim.turning).plots()
        if claim.level == 2 and (self.audit.effect or "").strip() not in self.protocol.endpoints:
            yield from self._composition(claim.size or "") if self._is_new(claim.size) else ()

    def _is_new(self, *what: Any) -> bool:
        before = len(self._made)
        self._made.add(repr(what))
        return len(self._made) > before

    def _endpoints(self, rules: list[Node]) -> list[str]:
        """Those that the rules name, each followed by the one that it is computed from."""
        used: list[str] = []
        for name, *result in (node.value for rule in rules for node in references(rule.text)):
            if endpoint := self.protocol.endpoints.get(name):
                # A plot shows `value`, which says little about a summary's `max`.
                elsewhere = result and result[0] not in ("value", "low", "high") and endpoint.traits.many_measures
                used += filter(None, [None if elsewhere else name, endpoint.source])
        return [name for name in dict.fromkeys(used) if name in self.verdicts.endpoints]

    def _rows(self, rules: list[Node], name: str) -> list[Row]:
        """Without the labels, such as another arm, that every mention of the endpoint leaves out."""
        table = self.verdicts.endpoints[name]
        mentions = (node for rule in rules for node in references(rule.text) if node.value[0] == name)
        chosen = [
            {key: fixed_value(level, self.protocol.constants) for key, level in node.selected(table.by)}
            for node in mentions
        ]
        wanted = [{(key, level) for key, level in each.items() if isinstance(level, str)} for each in chosen]
        return [row for row in table.rows if any(each <= row.items() for each in wanted)] or table.rows

    def _filed_curve(self, rules: list[Node], name: str) -> str | None:
        """The path whose exposure a criterion sets directly against this endpoint."""
        for node in (node for rule in rules for node in rule.walk() if node.op != "*"):
            names = [side.value for side in node.args if side.op == "name"]
            if (name,) in names or (name, "value") in names:
                for path in (path for path in names if path[-1] == "q" and path in self.protocol.formulas):
                    return str(path[1])
        return None

    def on_rows(self, source: str, rows: list[Row]) -> list[Any] | None:
        """An expression's value on each of an endpoint's rows, or None if it needs more than they hold."""
        if not rows or not set(names_in(source)) <= {*rows[0], *self.protocol.constants}:
            return None
        table = Table(len(rows), {name: column_of([row[name] for row in rows]) for name in rows[0]})
        return Scope(self.protocol.constants).rows(source, table).values()

    def groups(self, rows: list[Row], keys: list[str]) -> dict[str, list[Row]]:
        found: dict[tuple[Any, ...], list[Row]] = {}
        for row in rows:
            found.setdefault(tuple(row[key] for key in keys), []).append(row)
        named: dict[str, list[Row]] = {}
        for levels, own in found.items():
            label = self.labels.cell(dict(zip(keys, levels, strict=True)))
            named[f"{label} {levels}" if label in named else label] = own  # two levels may read alike
        return named

    def curves(self, rows: list[Row], along: str, others: list[str], title: str, marked: list[float]) -> Scene:
        groups = self.groups(rows, others).items()
        series = {label: {row[along]: _point(row) for row in own} for label, own in groups}
        return charts.curves(series, self.labels.of(along), title, 4 if along == "N" else 30, marked)

    def _composition(self, size: str) -> Iterator[Plot]:
        cells = self.verdicts.scale.composition if self.verdicts.scale else []
        cells = [each for each in cells if each.effect is not None and size in each.cell]
        rows = [{**each.cell, "value": each.effect, "filed": each.predicted} for each in cells]
        others = [key for key in cells[0].cell if key != size] if rows else []
        if rows and len(self.groups(rows, others)) <= len(SERIES):
            scene = self.curves(rows, size, others, "Aggregate effect", [])
            yield Plot("composition", scene, "The observed effect, and dashed, the sum over the filed paths.")


def _point(row: Row, prefix: str = "") -> Point:
    return Point(*(next(iter(finite([row.get(prefix + key)])), None) for key in Point._fields))


class _Plotter:
    def __init__(
        self, context: Context, name: str, rows: list[Row], curve: str | None, size: str | None, turning: dict[str, Any]
    ) -> None:
        self._context, self._labels, self._name, self._rows = context, context.labels, name, rows
        self._curve, self._size, self._turning = curve, size, turning
        self._spec, self._keys = context.protocol.endpoints[name], context.verdicts.endpoints[name].by
        self._levels = {key: {row[key] for row in rows} for key in self._keys}
        self._varying = [key for key, own in self._levels.items() if len(own) > 1]
        self._measure = measure(context.protocol, self._labels, name)

    def plots(self) -> Iterator[Plot]:
        if self._spec.coefficients:
            yield from self._terms()
        elif finite(row.get("value") for row in self._rows):
            yield from filter(None, [self._of_counters() or self._of_numeric_keys() or self._of_rows()])

    def _plot(self, scene: Scene, how: str, *more: str, intervals: bool = True, suffix: str = "") -> Plot:
        bounded = any(key.endswith(("low", "high")) and value is not None for key, value in self._rows[0].items())
        how += f", with {self._spec.confidence * 100:g}% intervals" if bounded and intervals else ""
        fixed = self._labels.cell({key: self._rows[0][key] for key in self._keys if key not in self._varying})
        caption = " ".join([f"{self._measure}{how}.", *[f"All at {fixed}."] * bool(fixed), *more])
        return Plot(self._name + suffix, scene, caption)

    def _by(self, keys: list[str]) -> str:
        return f", by {' and '.join(map(self._labels.of, keys))}" if keys else ""

    def _of_counters(self) -> Plot | None:
        """Seeds and items are numbered from 0, and nothing runs along them."""
        levels = self._levels.items()
        counters = [key for key, own in levels if len(own) > 4 and own == set(range(len(own))) and key not in _ORDERED]
        groups = self._context.groups(self._rows, [key for key in self._varying if key not in counters])
        if not counters or len(groups) > _MOST_ROWS or len(self._rows) > 5 * _MOST_POINTS:
            return None
        scene = charts.forest([(label, list(map(_point, own))) for label, own in groups.items()], self._measure)
        return self._plot(scene, f", a dot for each {' and '.join(map(self._labels.of, counters))}", intervals=False)

    def _of_numeric_keys(self) -> Plot | None:
        """A heat map of a full lattice, or curves."""
        rows, levels = self._rows, self._levels
        numeric = [key for key in self._varying if all(type(level) in (int, float) for level in levels[key])]
        if not numeric:
            return None
        sizes = [key for key in (self._size, "N") if key and key in numeric]
        along = sizes[0] if sizes else max(numeric, key=lambda key: len(levels[key]))
        others = [key for key in self._varying if key != along]
        counts = [len(levels[key]) for key in (along, *others)]
        if len(numeric) == len(counts) == 2 and 3 <= min(counts) <= max(counts) <= 7 and len(rows) == math.prod(counts):
            return self._heat_map(along, others[0]) if not self._curve else self._curves(along, others)
        lengths = [len(own) for own in self._context.groups(rows, others).values()]
        are_curves = max(lengths) > 2 and (along == "N" or 2 * lengths.count(1) < len(lengths))
        fits = len(lengths) <= len(SERIES) and len(rows) <= _MOST_POINTS
        return self._curves(along, others) if are_curves and fits else None

    def _heat_map(self, across: str, down: str) -> Plot:
        groups = self._context.groups(sorted(self._rows, key=lambda row: (row[down], row[across])), [down])
        columns = [self._labels.level(across, level) for level in sorted(self._levels[across])]
        rows = [(label, list(map(_point, own))) for label, own in groups.items()]
        scene = charts.heat_map(columns, rows, self._labels.of(across), self._measure)
        return self._plot(scene, self._by([down, across]), intervals=False)

    def _of_rows(self) -> Plot | None:
        """A mark for each row, unless there are too many, or just one bare number."""
        rows = self._rows
        if len(rows) > _MOST_ROWS:
            scene = charts.histogram(finite(row["value"] for row in rows), self._measure)
            return self._plot(scene, f", in its {len(rows):,} rows", intervals=False)
        if len(rows) == 1 and not _point(rows[0]).interval:
            return None
        marks = [(self._cell(row), [_point(row)]) for row in rows]
        return self._plot(charts.forest(marks, self._measure), self._by(self._varying))

    def _cell(self, row: Row) -> str:
        return self._labels.cell({key: row[key] for key in self._varying})

    def _curves(self, along: str, others: list[str]) -> Plot:
        context, rows = self._context, self._rows
        path = context.audit.paths.get(self._curve or "")
        if path and (filed := context.on_rows(path.q, rows)):
            active = context.on_rows(path.active, rows) or [True] * len(rows)
            rows = [{**row, "filed": q if on else None} for row, q, on in zip(rows, filed, active, strict=True)]
        elif context.verdicts.scale and (context.audit.effect or "").strip() == self._name:
            sums = {frozenset(each.cell.items()): each.predicted for each in context.verdicts.scale.composition}
            rows = [{**row, "filed": sums.get(frozenset((key, row[key]) for key in self._keys))} for row in rows]
        turning = [end for end in self._turning.get(along, ()) if min(own := self._levels[along]) <= end <= max(own)]
        notes = ["Dashed: the filed curve."] * any(row.get("filed") is not None for row in rows)
        notes += ["Dotted: the filed turning region."] * bool(turning)
        return self._plot(context.curves(rows, along, others, self._measure, turning), self._by([along]), *notes)

    def _terms(self) -> Iterator[Plot]:
        spec, labels = self._spec, self._labels
        terms = [term for term in spec.coefficients if term != "intercept"] or spec.coefficients
        if len(terms) * len(self._rows) <= _MOST_ROWS:
            words = {term: labels.of(own if (own := f"{self._name}.{term}") in labels else term) for term in terms}
            marks = [
                (", ".join(filter(None, (self._cell(row), words[term]))), [_point(row, f"{term}.")])
                for row in self._rows
                for term in terms
            ]
            yield self._plot(charts.forest(marks, "Coefficient", zero=True), ", term by term")
        if spec.line and spec.source and not (spec.by or spec.where):
            yield from self._scatter(spec.source, *spec.line)

    def _scatter(self, fitted_to: str, term: str, expression: str, outcome: str) -> Iterator[Plot]:
        context = self._context
        source = context.verdicts.endpoints[fitted_to].rows
        xs, ys = (context.on_rows(each, source) or [] for each in (expression, outcome))
        points = [pair for pair in zip(xs, ys, strict=False) if None not in pair]
        slope, intercept = (self._rows[0].get(f"{each}.value") for each in (term, "intercept"))
        if points and slope is not None and intercept is not None and len(source) <= _MOST_POINTS:
            titles = (over_rows(context.protocol, self._labels, fitted_to, each) for each in (expression, outcome))
            scene = charts.fitted_line(points, intercept, slope, *titles)
            yield self._plot(scene, ": the points and the fitted line", intervals=False, suffix="-fit")
