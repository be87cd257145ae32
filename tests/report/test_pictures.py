import math
import random
from xml.etree import ElementTree

import pytest

from audit.judge.explaining import outcome_of
from audit.protocol.labels import Labels
from audit.report.observed import in_one_line
from audit.report.plots.axis import Axis
from audit.report.plots.comparisons import comparisons, recorded_scope
from audit.report.plots.context import Context
from audit.report.plots.criterion import picture
from audit.report.plots.saving import file_of
from audit.report.plots.scene import Box, Dot, Line, Text
from audit.steps.loading import load_protocol
from audit.store.judgement import EndpointTable

SHAPES = [
    "all(curve {op} {a})",
    "any({a} {op} curve)",
    "all({a} <= curve <= {a} + 1)",
    "all({a} + 1 > curve.high > {a})",
    "all(within(curve, {a}, 0.5))",
    "all(within(curve, {a} + N / 1000, 0.3))",
    "not any(within(curve, {a}, 0.3))",
    "not all(curve {op} {a})",
    "all(N > 10 or curve {op} {a})",
    "all(curve.low <= {a} <= curve.high)",
    "all(curve {op} other)",
    "max(curve) {op} {a} and min(other) < {a} + 1",
    "increasing(curve)",
    "decreasing(curve(N=10), other(N=10), {a})",
]


@pytest.fixture(scope="module")
def protocol(judged):
    own = load_protocol(judged.ledger, judged.ledger.filings["grid"])
    return own.model_copy(update={"endpoints": own.endpoints | {"other": own.endpoints["curve"]}})


def table(values):
    rows = [{"N": 10**at, "value": x, "low": x - 0.5, "high": x + 0.5} for at, x in enumerate(values, 1)]
    return EndpointTable(method="mean", by=["N"], rows=rows)


def test_a_mark_is_in_the_shade_exactly_if_it_passes_and_a_pass_has_no_cross(protocol):
    draw, seen = random.Random(1), set()
    for shape in SHAPES * 12:
        tables = {name: table([draw.uniform(0, 3) for _ in range(3)]) for name in ("curve", "other")}
        scope = recorded_scope(protocol, tables)
        outcome = outcome_of(shape.format(op=draw.choice("<>"), a=round(draw.uniform(0, 3), 2)), scope)
        found = comparisons(protocol, scope, outcome)
        states = {row.state for each in found for row in each.rows}
        assert found, outcome.rule
        assert ("fail" in states) == (outcome.result == "fail"), outcome.rule
        seen |= states
        for each in found:
            shapes = picture("x", each, Labels({})).scene.shapes
            marks = [(one.x, one.y, not one.hollow) for one in shapes if isinstance(one, Dot)]
            crosses = [one.points for one in shapes if isinstance(one, Line) and one.ink == "bad"][::2]
            marks += [((a[0] + b[0]) / 2, (a[1] + b[1]) / 2, False) for a, b in crosses]
            assert len(marks) == len(each.rows)
            for x, y, passes in marks:
                boxes = (one for one in shapes if isinstance(one, Box))
                assert any(box.left <= x <= box.right and box.top <= y <= box.bottom for box in boxes) == passes
    assert seen == {"pass", "fail", "excused"}


def test_the_judged_end_of_an_interval_is_what_is_drawn(protocol):
    scope = recorded_scope(protocol, {"curve": table([1.0])})
    [found] = comparisons(protocol, scope, outcome_of("curve(N=10).low > 0.72", scope))
    assert found.rows == [({}, 0.5, 0.72, math.inf, "fail")]


def test_nothing_is_drawn_from_a_withheld_table_or_against_the_recorded_result(protocol):
    outcome = outcome_of("all(curve > 0)", recorded_scope(protocol, {"curve": table([1.0])}))
    for other in (EndpointTable(method="mean", by=["N"], withheld=True), table([-1.0])):
        assert comparisons(protocol, recorded_scope(protocol, {"curve": other}), outcome) == []


@pytest.mark.parametrize(
    ("rule", "line"),
    [
        ("curve(N=10) > 0.5", "curve(N=10) = 1 is above 0.5"),
        ("2 <= curve(N=10) <= 3", "2 <= curve(N=10) <= 3; observed: 1 is below 2"),
        ("all(curve < 5)", "all(curve < 5); observed: true at all 2 keys; it runs from 1 to 2"),
    ],
)
def test_a_line_has_the_whole_rule_and_no_expression_twice(protocol, rule, line):
    assert in_one_line(outcome_of(rule, recorded_scope(protocol, {"curve": table([1.0, 2.0])}))) == line


@pytest.mark.parametrize(
    "values",
    [[], [0], [5, 5], [0.55 - 1e-9, 0.55 + 1e-9], [-1e308, 1e308], [1e-300, 1e300], [5e-324, 0], [1, 1 + 2e-16]],
)
def test_an_axis_holds_any_values_and_its_marks_read_apart(values):
    axis = Axis(values, 0, 300, 100)
    assert all(0 <= axis(value) <= 300 for value in values)
    assert len(set(axis.ticks().values())) == len(axis.ticks()) > 0


def test_data_plots_follow_from_the_endpoints_kind_and_name_every_series(judged, protocol):
    context = Context(protocol, judged.study.adjudicate("grid"), Labels({"N": "Agents", "word=plain": "Plain words"}))
    plots = {plot.name: plot for name in protocol.predictions for plot in context.plots(name)}
    texts = {name: {one.text for one in plot.scene.shapes if isinstance(one, Text)} for name, plot in plots.items()}
    assert {"dose", "size"} < texts["fit"]
    assert {"Agents (log scale)", "Plain words"} < texts["curve"]
    assert sum(isinstance(one, Box) for one in plots["lattice"].scene.shapes) == 9
    assert ElementTree.fromstring(file_of(plots["curve"], "grid", "svg")).get("aria-label") == plots["curve"].caption
