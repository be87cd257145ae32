import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.expressions.bounds import Range, range_of, value_at
from audit.expressions.evaluation import Scope
from audit.expressions.syntax import parse
from audit.tables.columns import Table, any_fault, column_of
from tests.judge import plain
from tests.judge.helpers import judged, outcome, rows_of

ROWS = [
    dict(zip("xybs", row, strict=True))
    for row in itertools.product([-1.5, 0.0, 2.0, None], [0.0, 3.0, None], [True, False, None], ["a", "b", None])
]
TABLE = Table(len(ROWS), {name: column_of([row[name] for row in ROWS]) for name in "xybs"})


def filled(templates, *parts):
    return st.builds(lambda template, *texts: f"({template.format(*texts)})", st.sampled_from(templates), *parts)


def expressions(depth):
    numbers = st.sampled_from(["x", "y", "0", "1", "2", "0.5"])
    truths = st.sampled_from(["b", "True", 's == "a"', 's != "b"', 's in ["b", "c"]', "missing(x)"])
    for _ in range(depth):
        binary = [f"{{}} {op} {{}}" for op in ("+", "-", "*", "/", "//", "%", "**")] + ["min({}, {})", "max({}, {})"]
        unary = ["-{}", "abs({})", "log({})", "sqrt({})", "round({})", "exp({})"]
        compared = [f"{{}} {op} {{}}" for op in ("<", "<=", ">", ">=", "==", "!=")] + ["0 < {} <= {}", "{} in [1, {}]"]
        numbers, truths = (
            numbers
            | filled(binary + unary, numbers, numbers)
            | filled(["{} if {} else {}", "{} + ({}) * {}"], numbers, truths, numbers),
            truths
            | filled([*compared, "missing({})"], numbers, numbers)
            | filled(["{} and {}", "{} or {}", "not {}"], truths, truths),
        )
    return numbers | truths


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(expressions(3))
def test_rows_agree_with_a_plain_evaluator(source):
    column = Scope({}).rows(source, TABLE)
    broken = any_fault(column.faults)[0].tolist() * (1 if column.faults else len(ROWS))
    for row, found, faulty in zip(ROWS, column.values(), broken, strict=True):
        expected = plain.evaluate(source, row)
        assert faulty == (expected is plain.BROKEN), row
        assert found == (None if plain.unknown([expected]) else pytest.approx(expected)), row


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(expressions(2))
def test_bounds_hold_every_value_and_are_exact_for_one_cell(source):
    ranges = {"x": Range(-1.5, 2.0), "y": Range(0.0, 3.0), "b": Range(0, 1), "s": Range("a", "a")}
    whole = range_of(parse(source), lambda name: ranges[name.text])
    for row in (row for row in ROWS if None not in row.values() and row["s"] == "a"):
        if (expected := plain.evaluate(source, row)) is not plain.BROKEN:
            assert whole.low <= expected <= whole.high
            assert value_at(source, row) == pytest.approx(expected)


GIVES = {("B", 8): 0.9, ("B", 40): 0.8, ("B", 200): 0.8, ("T", 8): 0.1, ("T", 40): 0.3, ("T", 200): 0.7}
GRID = [{"cell": cell, "N": size, "x": value} for (cell, size), value in reversed(GIVES.items())]
DESIGN = {"factors": {"cell": ["T", "B"], "N": [200, 8, 40]}, "constants": {"sizes": [8, 40], "bar": 0.5}}
ENDPOINTS = {
    "give": {"method": "mean", "of": "x", "by": ["cell", "N"]},
    "small": {"method": "mean", "where": "N < 200", "of": "x", "by": ["cell", "N"]},
    "size": {"method": "mean", "of": "x", "by": ["N"]},
    "mean": {"method": "mean", "of": "x"},
}


@pytest.mark.parametrize(
    ("rule", "result"),
    [
        ('give(cell="T", N=8) == 0.1', "pass"),
        ('give(cell="T", N=8.0).n == give.n(N=8, cell="B") == 1', "pass"),
        ('increasing(give(cell="T"))', "pass"),
        ('decreasing(give(cell="B"))', "fail"),
        ("increasing(give(N=8))", "pass"),
        ('decreasing(give(cell="B", N=sizes))', "pass"),
        ('increasing([give(cell="T", N=8), bar, 1])', "pass"),
        ('within(spread(give(cell="B") - give(cell="T")), 0.7, 0)', "pass"),
        ('all(give(cell="B") > size) and all(abs(give - size) <= 0.4)', "pass"),
        ("min(give) == 0.1 and max(max(give, 0.95)) == 0.95", "pass"),
        ("sum(give > bar) == 4 and mean(give) == mean", "pass"),
        ("all(N > 100 or size < 0.6)", "pass"),
        ("0.1 + 0.2 <= 0.3 and not 0.1 + 0.2 > 0.3", "pass"),
        ("within(1000000.3, 1000000, 0.3)", "pass"),
        ("coverage(2, 5, 21) == 0.5 and reencounter(11) == 0.1", "pass"),
        ("any(small <= give)", "undetermined"),
        ("all(small > give)", "undetermined"),
        ("all(small(N=200) > 0)", "undetermined"),
        ("not any(small(N=200) > 0)", "undetermined"),
        ("sum(small(N=200)) == 0", "undetermined"),
        ('all(small(cell="T", N=[8, 200]) > 0)', "undetermined"),
        ('small(cell="T", N=200) != 1', "undetermined"),
        ('missing(small(cell="T", N=200))', "undetermined"),
        ('increasing(give(cell="T", N=[8]))', "undetermined"),
        ("spread(mean) < 1", "undetermined"),
        ("mean / 0 > 1", "undetermined"),
        ("min(give.se) ** 0 == 1", "undetermined"),
        ("within(mean, mean, -1)", "undetermined"),
        ("min(give.se) > 0 or mean > 0", "pass"),
        ("min(give.se) > 0 and mean < 0", "fail"),
    ],
)
def test_criteria(rule, result):
    assert outcome(GRID, ENDPOINTS, rule, design=DESIGN).result == result


@pytest.mark.parametrize(
    ("rule", "explanation"),
    [
        ("0.75 <= mean <= 1.25", "mean = 0.6 is below 0.75"),
        ("0.5 < mean <= 1", "mean = 0.6 is above 0.5 and at most 1"),
        ("mean + 0.000001 < 0.6", "mean + 0.000001 = 0.600001 is not below 0.6"),
        ("mean > 0 and mean < bar", "mean = 0.6 is not below bar = 0.5"),
        ("all(give > 0.2)", "false at 1 of 6 keys: at cell=T, N=8, give = 0.1 is not above 0.2"),
        ("all(give > 0)", "true at all 6 keys; give runs from 0.1 to 0.9"),
        ('decreasing(give(cell="B"))', "no fall from 0.8 at N=40 to 0.8 at N=200"),
        ("within(mean, 0.3, 0.2)", "mean = 0.6 is 0.3 from 0.3, more than 0.2"),
        ("log(mean - 1) > 0", "`log(mean - 1)` is not a finite number"),
        ("mean.n not in sizes", "mean.n = 6 is not in sizes"),
    ],
)
def test_explanations_give_the_values_and_the_bound(rule, explanation):
    assert outcome(GRID, ENDPOINTS, rule, design=DESIGN).explanation == explanation


def test_observed_values_are_kept_by_key():
    found = outcome(GRID, ENDPOINTS, "all(give(N=8) < mean)", design=DESIGN).observed
    assert found == {"give(N=8)": {"cell=T": 0.1, "cell=B": 0.9}, "mean": pytest.approx(0.6)}


def test_an_endpoint_is_looked_up_by_each_rows_keys():
    endpoints = ENDPOINTS | {
        "lift": {"method": "mean", "of": 'x - give(cell="T")', "where": 'cell == "B"', "by": ["N"]},
        "beyond": {"method": "mean", "of": "x - small", "by": ["N"], "missing": "drop"},
    }
    tables = judged(GRID, endpoints, design=DESIGN).endpoints
    assert [row["value"] for row in tables["lift"].rows] == pytest.approx([0.8, 0.5, 0.1])
    assert [row["value"] for row in tables["beyond"].rows] == [0, 0, None]


def test_paths_are_series_over_their_factors():
    paths = {"meet": {"q": "8 / N", "gain": 2}, "other": {"q": "1"}}
    rules = ['all(small <= paths.meet.q(cell="T") * paths.meet.gain * 2)', "paths.meet.q(N=40) == 0.2"]
    found = judged(GRID, ENDPOINTS, [*rules, "paths.other.gain < 5"], design=DESIGN, paths=paths)
    assert [item.result for item in found.predictions["claim"].criteria.values()] == ["pass", "pass", "undetermined"]


def test_names_may_be_python_keywords_or_results():
    rows = rows_of(**{"lambda": [1, 1, 2], "n": [5, 5, 5], "µ": [1.0, 2.0, 4.0]})
    found = judged(
        rows, {"µ": {"method": "mean", "of": "µ * lambda", "by": ["lambda", "n"]}}, ["µ(lambda=1, n=5).n == 2"]
    )
    assert found.predictions["claim"].verdict == "held"
    assert [(row["n"], row["µ.n"], row["value"]) for row in found.endpoints["µ"].rows] == [(5, 2, 1.5), (5, 1, 8)]


def test_times_compare_exactly_and_subtract_to_seconds():
    rows = rows_of(at=["2026-03-01T00:00:00Z", "2026-03-01T00:00:00.001Z", None], end=["2026-03-01T00:01:00Z"] * 3)
    endpoints = {
        "late": {"method": "rate", "of": 'at > "2026-03-01"'},
        "took": {"method": "mean", "of": "end - at", "by": ["end"]},
    }
    tables = judged(rows, endpoints, columns={"at": "datetime", "end": "datetime"}, missing="drop").endpoints
    assert tables["late"].rows[0]["value"] == 0.5
    assert (tables["took"].rows[0]["end"], tables["took"].rows[0]["value"]) == (rows[0]["end"], pytest.approx(59.9995))
