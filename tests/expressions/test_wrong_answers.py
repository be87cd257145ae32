"""Expressions that could pass on a technicality, each beside its honest twin."""

import pytest

from tests.judge.helpers import judged


def results(rows, endpoints, *rules, **keys):
    [prediction] = judged(rows, endpoints, rules, unit="record", **keys).predictions.values()
    return [outcome.result for outcome in prediction.criteria.values()]


def share_is_low(statuses, of, declared="str", **keys):
    rows = [{"status": status} for status in statuses]
    return results(rows, {"bad": {"method": "rate", "of": of}}, "bad < 0.2", columns={"status": declared}, **keys)[0]


@pytest.mark.parametrize(
    ("statuses", "of", "result"),
    [
        (["Error", "OK"], 'status == "error"', "undetermined"),
        (["Error", "OK"], '"eror" == status', "undetermined"),
        (["failure", "OK"], 'not status != "error"', "undetermined"),
        (["error", *["Error "] * 5, *["OK"] * 9], 'status == "error"', "undetermined"),
        (["error", *["time-out"] * 5, *["OK"] * 9], 'status in ["error", "timeout"]', "undetermined"),
        (["error", *["OK"] * 9], 'status == "error"', "pass"),
        (["error", "Error", *["OK"] * 19], 'status in ["error", "Error"]', "pass"),
        (["error", "Error", *["OK"] * 19], 'status == "error" or status == "Error"', "pass"),
        (["OK"] * 9, 'status != "OK"', "pass"),
    ],
)
def test_text_must_match_something_in_a_free_column(statuses, of, result):
    assert share_is_low(statuses, of) == result


def test_listed_values_need_not_occur_and_may_differ_only_in_case():
    assert share_is_low(["OK", "Error"], 'status == "error"', ["OK", "error", "Error"]) == "pass"


@pytest.mark.parametrize(("rule", "result"), [("crash", "pass"), ("Pilot", "undetermined"), ("pilots", "undetermined")])
def test_an_exclusion_may_find_nothing_unless_it_is_misspelt(rule, result):
    assert share_is_low(["OK", "pilot"], "missing(status)", exclude={"out": f'status == "{rule}"'}) == result


@pytest.mark.parametrize(("wrong_by", "share"), [(1, 0), (0, 1)])
def test_whole_numbers_compare_exactly(wrong_by, share):
    rows = [{"key": 10**14 + k, "answer": 10**14 + k + wrong_by} for k in range(5)]
    same = ["answer == key", "answer <= key", "answer - key == 0", "within(answer, key, 0.5)"]
    endpoints = {f"e{index}": {"method": "rate", "of": of} for index, of in enumerate(same)}
    rules = [f"{name} == {share}" for name in endpoints]
    assert results(rows, endpoints, *rules, columns={"key": "int", "answer": "int"}) == ["pass"] * 4


@pytest.mark.parametrize("declared", [["high", "mid", "low"], "str"])
def test_a_trend_follows_the_listed_order(declared):
    rows = [{"dose": dose, "y": y} for dose, y in (("low", 3.0), ("mid", 2.0), ("high", 1.0))]
    rules = [f'{trend}(m(dose=["low", "mid", "high"]) - 1)' for trend in ("increasing", "decreasing")]
    endpoints = {"m": {"method": "mean", "of": "y", "by": ["dose"]}}
    assert results(rows, endpoints, *rules, columns={"dose": declared, "y": "float"}) == ["fail", "pass"]


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
@pytest.mark.parametrize(("gap", "result"), [(0, "fail"), (1e-9, "pass")])
def test_equal_samples_differ_by_zero(scale, gap, result):
    values = {"a": [0.1, 0.2, 0.3 + gap], "b": [0.3, 0.2, 0.1]}
    rows = [
        {"arm": arm, "y": y * scale, "same": (0.7 + gap * (arm == "a")) * scale} for arm in "ab" for y in values[arm]
    ]
    endpoints = {
        "gap": {"method": "difference", "of": "y", "between": {"arm": ["a", "b"]}, "test": "welch"},
        "m": {"method": "mean", "of": "y", "by": ["arm"]},
        "centred": {"method": "mean", "of": f"y - {0.2 * scale}"},
        "fit": {"method": "ols", "of": "same", "terms": {"a": 'arm == "a"'}},
    }
    rules = [
        "gap != 0",
        "gap.t != 0",
        'm(arm="a") - m(arm="b") != 0',
        'sum([m(arm="a"), -m(arm="b")]) != 0',
        "centred != 0",
        "fit.a != 0",
    ]
    columns = {"arm": ["a", "b"], "y": "float", "same": "float"}
    assert results(rows, endpoints, *rules, columns=columns) == [result] * 6


def test_a_slope_in_tiny_units_is_not_taken_for_rounding():
    rows = [{"x": k * 1e17, "y": k + k % 2 / 10} for k in range(10)]
    fit = {"method": "ols", "of": "y", "terms": {"x": "x"}}
    assert results(rows, {"fit": fit}, "fit.x > 0", columns={"x": "float", "y": "float"}) == ["pass"]


@pytest.mark.parametrize("tidied", ['coalesce(status, "none")', '("none" if missing(status) else status)'])
@pytest.mark.parametrize(("text", "result"), [("eror", "undetermined"), ("error", "fail"), ("none", "pass")])
def test_free_text_stays_free_through_a_choice(tidied, text, result):
    assert share_is_low(["error", "OK"], f'tidy == "{text}"', derive={"tidy": tidied}) == result


@pytest.mark.parametrize(
    ("rule", "result"),
    [
        ('best.model != "lareg"', "undetermined"),
        ('best.model not in ["Large"]', "undetermined"),
        ('best.model != "large"', "fail"),
        ('best.model != "small"', "pass"),
    ],
)
def test_a_winner_is_compared_with_text_that_some_record_has(rule, result):
    rows = [{"model": "small", "y": 1.0}, {"model": "large", "y": 2.0}]
    endpoints = {
        "each": {"method": "mean", "of": "y", "by": ["model"]},
        "best": {"method": "select", "from": "each", "pick": "max"},
        "again": {"method": "mean", "of": rule},
    }
    assert results(rows, endpoints, rule, "again == 1") == [result] * 2


def test_a_near_miss_does_not_repeat_what_a_record_holds():
    rows = [{"email": "tess@example.org", "y": 1.0}]
    found = judged(
        rows, {"m": {"method": "mean", "of": "y"}}, ["m > 0"], exclude={"own": 'email == "test@example.org"'}
    )
    assert found.predictions["claim"].verdict == "inconclusive"
    assert "tess" not in repr(found)
