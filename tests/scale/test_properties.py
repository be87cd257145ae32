import itertools
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.expressions.bounds import value_at
from audit.expressions.evaluation import Scope
from audit.expressions.functions import FUNCTIONS
from audit.scale.curves import crossings, shape, turns
from tests.scale.society import refusal

seeded = settings(derandomize=True, deadline=None, max_examples=300, database=None)
NAMES = {"N": 10, "half": 0.5, "zero": 0, "sizes": [1, 2.5, 10]}


NUMBERS = [f"{{}} {sign} {{}}" for sign in ("+", "-", "*", "/", "//", "%", "**")]
NUMBERS += [f"{name}({{}})" for name in ("abs", "log", "exp", "sqrt", "round", "-", "reencounter")]
NUMBERS += [f"{name}({{}}, {{}})" for name in ("log", "min", "max", "sum", "mean", "spread", "reencounter")]
NUMBERS += ["round({}, 1)", "sum([{}, {}])", "coverage({}, {}, {})", "effective_lifetime({}, {}, {})"]
TRUTHS = ["{} < {} <= {}", "{} == {} or {} > 1", "not {} >= {} and {} != 2", "{} in sizes", "{} not in [{}, {}]"]
TRUTHS += ["within({}, {}, {})", "increasing([{}, {}, {}])", "decreasing({}, {})", "any([{} > 0, {} < 1])"]
NUMBERS += [f"{{}} if {truth} else {{}}" for truth in TRUTHS]


def expression(draw, depth):
    if not depth or draw.random() < 0.2:
        return draw.choice(["N", "half", "zero", "1", "2.5", "(-3)", "max(sizes)"])
    form = draw.choice(NUMBERS)
    return f"({form.format(*(expression(draw, depth - 1) for _ in range(form.count('{}'))))})"


def test_a_cell_evaluates_at_filing_as_it_does_at_adjudication():
    draw, compared = random.Random(0), 0
    for _ in range(1000):
        source = expression(draw, 2)
        (expected,) = Scope(NAMES).series(source).column.values()
        if expected is not None:
            compared += 1
            assert value_at(source, NAMES) == pytest.approx(expected, rel=1e-9, abs=1e-12), source
    assert compared > 500


@pytest.mark.parametrize("name", [name for name, function in FUNCTIONS.items() if not function.prepares])
def test_every_function_has_a_value_in_a_cell(name):
    function = FUNCTIONS[name]
    arguments = ["N > 1" if function.takes == "truth" else "N"] * (2 if function.reduces else function.least)
    assert value_at(f"{name}({', '.join(arguments)})", NAMES) is not None


@pytest.mark.parametrize("share", ["1 / median(N)", "coalesce(1 / N, 1)"])
def test_a_function_of_columns_is_refused_in_a_cell(lab, share):
    assert "column" in refusal(lab, {"gossip.q": share})


def test_the_closed_forms():
    assert value_at("reencounter(21)", {}) == pytest.approx(1 / 20)
    assert value_at("effective_lifetime(10, 2, 20)", {}) == pytest.approx(1 / (1 / 10 + 2 / 20))
    assert value_at("reproduction_number(3, 0.8, 10, 13)", {}) == pytest.approx(2)
    assert value_at("coverage(5, 10, 11)", {}) == 1


def test_sparse_coverage_agrees_with_a_simulation():
    size, rate, lifetime, draw = 400, 2, 5, random.Random(1)
    held, shares = set(), []
    for _ in range(4000):
        held = {subject for subject in held if draw.random() >= 1 / lifetime} | set(draw.sample(range(size - 1), rate))
        shares.append(len(held) / (size - 1))
    assert value_at(f"coverage({rate}, {lifetime}, {size})", {}) == pytest.approx(sum(shares) / 4000, rel=0.06)


@seeded
@given(st.lists(st.integers(-6, 6), min_size=2, max_size=8), st.integers(0, 4))
def test_a_curve_turns_exactly_when_some_point_stands_out_on_both_sides(values, tolerance):
    points = list(enumerate(values, 1))
    stands_out = any(
        min(b - a, b - c) > tolerance or min(a - b, c - b) > tolerance for a, b, c in itertools.combinations(values, 3)
    )
    assert bool(turns(points, tolerance)) == stands_out
    assert shape(points, tolerance) == shape([(size, -value) for size, value in points], tolerance)


def test_crossings_interpolate_in_the_logarithm_and_ignore_touches():
    assert crossings([(10, 1), (1000, 0)], 0.5) == pytest.approx([100])
    assert crossings([(10, 1), (20, 0), (40, -1)], 0) == pytest.approx([20])
    assert crossings([(10, 1), (20, 0), (40, 1)], 0) == []
