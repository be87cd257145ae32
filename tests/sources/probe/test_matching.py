"""Scores that need no model: each way of matching, on replies as models write them."""

from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.sources.probe.reading.matching import extracted, numbers_in
from audit.sources.probe.reading.scoring import Scorer
from audit.sources.probe.score_keys import Score

RIGHT, WRONG, UNREADABLE = (True, True), (False, True), (False, False)


def score(text, target, **keys):
    return tuple(Scorer(Score.model_validate({"target": "gold", **keys}), "bool")(text, target))


@pytest.mark.parametrize(
    ("text", "target", "expected"),
    [
        ("So 3 + 4 = 7.\n#### 7", 7, RIGHT),
        ("#### $1,576.00", "1576", RIGHT),
        ("#### 1576", "1,576", RIGHT),
        ("#### 5\nNo, wait.\n#### 7", 7, RIGHT),
        ("#### \u22123", -3, RIGHT),
        ("#### \\frac{3}{4}", 0.75, RIGHT),
        ("#### 0.1", 0.1, RIGHT),
        ("#### 9007199254740993", "9007199254740992", WRONG),
        ("#### 70", 7, WRONG),
        ("#### -7", 7, WRONG),
        ("#### 7 or 8", 7, UNREADABLE),
        ("#### 1,57", 157, UNREADABLE),
        ("#### seven", 7, UNREADABLE),
        ("It is 7.", 7, UNREADABLE),
        (None, 7, UNREADABLE),
        ("#### 7", "none", (None, True)),
    ],
)
def test_number(text, target, expected):
    assert score(text, target, match="number", extract="#### (.*)") == expected


def test_without_a_pattern_the_last_number_is_the_answer():
    assert score("12-5 makes 7.", 7, match="number") == RIGHT
    assert score("about 3.14", 3.1416, match="number", tolerance=0.01) == RIGHT
    assert score("about 3.14", 3.1416, match="number") == WRONG


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("B", RIGHT),
        ("(b)", RIGHT),
        ("**B.** Paris, not A.", RIGHT),
        ("A city on the Seine fits, so I pick B.", RIGHT),
        ("A is tempting. The answer is (B).", RIGHT),
        ("Answer: A\nNo. Final answer: B", RIGHT),
        ("\\boxed{\\text{B}}", RIGHT),
        ("A", WRONG),
        ("The answer is A because B is too small.", WRONG),
        ("A or B", UNREADABLE),
        ("(B) or (C)", UNREADABLE),
        ("The answer is B or C.", UNREADABLE),
        ("B. Paris\nC. Rome\nD. Oslo", UNREADABLE),
        ("Because I think so.", UNREADABLE),
    ],
)
def test_choice(text, expected):
    assert score(text, "B", match="choice") == expected


def test_choices_may_be_words():
    assert score("Yes, it is.", "yes", match="choice", choices=["yes", "no"]) == RIGHT
    assert score("yes and no", "yes", match="choice", choices=["yes", "no"]) == UNREADABLE


@pytest.mark.parametrize(
    ("keys", "text", "target", "right"),
    [
        ({"match": "exact"}, " New  York\n", "New York", True),
        ({"match": "exact"}, "paris", "Paris", False),
        ({"match": "exact", "ignore_case": True}, "paris", "Paris", True),
        ({"match": "exact"}, "Paris, I think", "Paris", False),
        ({"match": "exact"}, "NYC", ["New York", "NYC"], True),
        ({"match": "exact"}, "7", 7.0, True),
        ({"match": "includes"}, "It is PARIS.", "Paris", True),
        ({"match": "includes"}, "A comparison.", "Paris", False),
        ({"match": "includes"}, "17, or 7.5, or 2.7", 7, False),
        ({"match": "includes"}, "\u662f\u5317\u4eac\u5e02", "\u5317\u4eac", True),
    ],
)
def test_exact_and_includes(keys, text, target, right):
    assert score(text, target, **keys) == (right, True)


@pytest.mark.parametrize(
    ("legal", "text", "value"),
    [
        ("int", "Rating: 4", 4),
        ("int", "Rating: 9", None),
        (["good", "poor"], "Rating: Good.", "good"),
        ("bool", "Rating: no", False),
    ],
)
def test_a_pattern_alone_fills_the_column(legal, text, value):
    bounds = {"range": [1.0, 5.0]} if legal == "int" else {}
    assert Scorer(Score.model_validate({"extract": "Rating: (.*)", **bounds}), legal)(text).value == value


def test_a_pattern_that_would_backtrack_for_ever_does_not():
    assert extracted("(a+)+$", "a" * 5000 + "b") is None


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.integers(-(10**15), 10**15), st.integers(0, 4), st.sampled_from(["", ","]))
def test_numbers_are_read_as_python_writes_them(whole, places, grouping):
    from decimal import Decimal

    value = Decimal(whole).scaleb(-places)
    assert numbers_in(f"It comes to {value:{grouping}f}.") == [Fraction(value)]
