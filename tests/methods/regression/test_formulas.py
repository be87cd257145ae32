import random

import pytest

from audit.errors import InputError
from audit.methods.regression.formula import parse_formula
from audit.protocol.component import ChoiceError
from audit.protocol.typecheck import analysis_findings, with_defaults
from tests.judge.helpers import protocol_of

COLUMNS = {
    **dict.fromkeys(("y", "x", "z"), "float"),
    **dict.fromkeys(("subject", "age", "school_id", "n"), "int"),
    "hit": "bool",
    "arm": ["a", "b", "c"],
    "town": "str",
    "day": "datetime",
}


def terms(text):
    return [":".join(term) for term in parse_formula(f"y ~ {text}").fixed.terms]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a * b * c - a:b:c", "a b c a:b a:c b:c"),
        ("a:b + c + b:a", "c a:b"),
        ("a / b / c", "a a:b a:b:c"),
        ("(a + b) / c", "a b a:b:c"),
        ("(a + b):(a + c)", "a a:c a:b b:c"),
        ("a * b:c + (1 | g)", "a b:c a:b:c"),
        ("-1 + a - b + b", "a b"),
    ],
)
def test_terms_expand_as_in_r(text, expected):
    assert terms(text) == expected.split()


def test_the_parts_of_a_formula():
    found = parse_formula("y ~ a + (a | s/t) + (1 + b || u)")
    assert [(each.effects.intercept, each.effects.columns, each.group) for each in found.random] == [
        (True, ["a"], ("s",)),
        (True, ["a"], ("s", "t")),
        (True, ["b"], ("u",)),
    ]
    assert [each.correlated for each in found.random] == [True, True, False]
    found = parse_formula("y ~ a | firm + state:year | d ~ z")
    assert (found.absorbed, found.fixed.columns) == ((("firm",), ("state", "year")), ["a", "d"])
    assert found.first_stage.columns == ["a", "z"]


@pytest.mark.parametrize(
    "text",
    [
        *("y", "~ x", "y ~", "y ~ 0", "y ~ y", "y ~ x +", "y ~ (x", "y ~ x)", "y ~ 2", "y ~ .", "y ~ x^2", "y ~ a b"),
        *("y ~ log(x)", "y ~ __import__('os')", "y ~ `x`", "y ~ {x}", "y ~ x; 1", "y ~ x ~ z", "y ~ x | a | b"),
        *("y ~ (1 | g) * x", "y ~ (0 | g)", "y ~ (1 | g) + (x | g)", "y ~ x - (1 | g)", "y ~ x | d ~ d"),
        "y ~ " + "(" * 500 + "x" + ")" * 500,
        "y ~ " + " * ".join(f"x{index}" for index in range(40)),
    ],
)
def test_anything_else_is_refused(text):
    with pytest.raises(InputError) as caught:
        protocol_of({"fit": {"method": "regression", "formula": text}}, columns=COLUMNS)
    assert caught.value.problems[0].code == "bad-formula"


def test_random_text_is_parsed_or_refused_and_then_checked_without_a_crash():
    rng, parsed = random.Random(0), 0
    pieces = [*("x", "arm", "town", "subject") * 3, *"++++**::/-||~()01", "(1 | subject)", "(arm || town)", "'"]
    for _ in range(6000):
        text = "y ~ " + " ".join(rng.choices(pieces, k=rng.randint(1, 7)))
        try:
            parse_formula(text)
        except ChoiceError:
            continue
        parsed += 1
        codes(text, family=rng.choice(["gaussian", "poisson", "ordinal"]), means="arm")
    assert parsed > 300


def codes(formula, rule="True", **keys):
    protocol = protocol_of({"fit": {"method": "regression", "formula": formula, **keys}}, [rule], columns=COLUMNS)
    return [finding.code for finding in analysis_findings(protocol)]


@pytest.mark.parametrize(
    ("formula", "keys", "code"),
    [
        ("y ~ arm * x + age + town + (arm | subject)", {"means": "arm"}, None),
        ("y ~ x + subject", {}, "identifier-as-slope"),
        ("y ~ x + school_id", {}, "identifier-as-slope"),
        ("y ~ x + age", {"unit": "age"}, "identifier-as-slope"),
        ("y ~ x + subject", {"coding": {"subject": "treatment"}}, None),
        ("y ~ w", {}, "unknown-name"),
        ("y ~ x + (1 | w)", {}, "unknown-column"),
        ("y ~ n", {}, "name-clash"),
        ("y ~ day", {}, "wrong-type"),
        ("y ~ x", {"family": "binomial"}, "wrong-type"),
        ("town ~ x", {"family": "ordinal"}, "wrong-type"),
        ("y ~ x * town", {}, "unlisted-levels"),
        ("y ~ x * town", {"levels": {"town": ["p", "q"]}, "reference": {"town": "q"}}, None),
        ("y ~ arm", {"reference": {"arm": "d"}}, "unknown-level"),
        ("y ~ arm", {"levels": {"arm": ["a"]}}, "bad-levels"),
        ("y ~ x", {"coding": {"arm": "sum"}}, "unknown-name"),
        ("y ~ x", {"means": "x"}, "unknown-name"),
        ("y ~ arm", {"contrasts": {"c": 'mean(arm="d")'}}, "unknown-level"),
        ("y ~ arm + x", {"contrasts": {"c": "x * x"}}, "bad-contrast"),
        ("y ~ x", {"family": "cox"}, "missing-key"),
        ("y ~ x", {"link": "log"}, "bad-model"),
        ("y ~ x + (1 | subject)", {"family": "ordinal"}, "bad-model"),
        ("hit ~ x | subject", {"family": "binomial"}, "bad-model"),
        ("y ~ 1 | arm ~ z", {}, "bad-model"),
        ("y ~ x + (1 | subject)", {"fallback": "z ~ x + (1 | subject)"}, "bad-fallback"),
        ("y ~ x + (1 | subject)", {"fallback": "y ~ x"}, "no-unit"),
        ("y ~ x + (1 | subject)", {"fallback": "y ~ x", "unit": "subject"}, None),
        ("y ~ arm", {"rule": "fit.arm > 0"}, "unknown-result"),
        ("y ~ arm", {"rule": 'fit(term="arm[a]") > 0'}, "unknown-result"),
        ("y ~ arm", {"rule": 'fit(term="typo").n > 0'}, "unknown-result"),
        ("y ~ x | subject", {"rule": "fit.intercept > 0"}, "unknown-result"),
    ],
)
def test_filing_finds_mistakes(formula, keys, code):
    assert codes(formula, **keys) == ([code] if code else [])


def test_filing_freezes_levels_and_coding():
    protocol = protocol_of(
        {"fit": {"method": "regression", "formula": "y ~ arm + x", "coding": "sum"}}, columns=COLUMNS
    )
    fit = (frozen := with_defaults(protocol)).endpoints["fit"]
    assert (fit.coding, fit.levels, fit.reference) == ({"arm": "sum"}, {"arm": ["a", "b", "c"]}, {"arm": "c"})
    assert with_defaults(frozen) is frozen
