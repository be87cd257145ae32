import pytest

from audit.protocol.typecheck import analysis_findings, pinned_file_findings
from tests.judge.helpers import protocol_of

KEYS = {
    "design": {"factors": {"cell": ["B", "T"], "N": [8, 40]}, "constants": {"n": 3, "sizes": [8]}},
    "columns": {"action": ["give", "keep"], "x": "float", "who": "str", "at": "datetime"},
}
GIVE = {"give": {"method": "rate", "of": 'action == "give"', "by": ["cell", "N"]}}


def only_finding(endpoints, criteria=("True",), **keys):
    (finding,) = analysis_findings(protocol_of(endpoints, criteria, **KEYS | keys))
    return finding


@pytest.mark.parametrize(
    ("rule", "code", "offset", "remedy"),
    [
        ("max(giv) > 0", "unknown-name", 4, "`give`"),
        ("max(give.lo) > 0", "unknown-result", 4, "`low`"),
        ("all(give(size=8) > 0)", "unknown-key", 14, "cell, N"),
        ("all(give(N=9) > 0)", "unknown-level", 11, "8, 40"),
        ('all(give(N="8") > 0)', "unknown-level", 11, "8"),
        ('all(give(cell=["B", "t"]) > 0)', "unknown-level", 14, "`T`"),
        ("all(give(cell=T) > 0)", "unknown-name", 14, '"T"'),
        ("all(give(N=4 + 4) > 0)", "bad-selection", 11, "level"),
        ("all(give(8) > 0)", "bad-selection", 4, "key=level"),
        ("give > 0.5", "not-one-value", 0, "all(...)"),
        ("max(give)", "wrong-type", 0, "Compare"),
        ("all(give)", "wrong-type", 4, "Compare"),
        ("max(give) > 0 and min(give)", "wrong-type", 18, "Compare"),
        ('max(give) == "high"', "wrong-type", 13, "quotes"),
        ("max(give) < sizes", "wrong-type", 12, "`in`"),
        ("max(give) in 1", "wrong-type", 13, "[a, b]"),
        ("increasing(give)", "bad-call", 0, "Select"),
        ("within(max(give), 1)", "bad-call", 0, "tolerance"),
        ("sprad(give) < 1", "unknown-function", 0, "`spread`"),
        ("x > 0", "unknown-name", 0, "endpoint"),
        ("paths.gossip.q > 0", "unknown-name", 0, "Choose from"),
    ],
)
def test_mistakes_in_criteria(rule, code, offset, remedy):
    finding = only_finding(GIVE, [rule])
    assert (finding.at, finding.code, finding.offset) == (("predictions", "claim", "criteria", "c0"), code, offset)
    assert remedy in finding.remedy


PAIRED = {"method": "difference", "between": {"cell": ["B", "T"]}, "test": "sign"}


@pytest.mark.parametrize(
    ("keys", "at", "code"),
    [
        ({"of": "action"}, ("of",), "wrong-type"),
        ({"of": 'action == "kep"'}, ("of",), "unknown-level"),
        ({"of": "x - mean(x)"}, ("of",), "bad-call"),
        ({"of": "it + x"}, ("of",), "unknown-name"),
        ({"method": "rate"}, ("of",), "wrong-type"),
        ({"reduce": "any"}, ("of",), "wrong-type"),
        ({"where": "x"}, ("where",), "wrong-type"),
        ({"where": "N == 9"}, ("where",), "unknown-level"),
        ({"where": 'who < "m"'}, ("where",), "wrong-type"),
        ({"where": 'at < "March"'}, ("where",), "wrong-type"),
        ({"by": ["size"]}, ("by", 0), "unknown-column"),
        ({"by": ["N", "N"]}, ("by", 1), "repeated-column"),
        ({"unit": "replicate"}, ("unit", 0), "unknown-column"),
        ({"from": "it"}, ("from",), "unknown-endpoint"),
        ({"from": "give"}, ("of",), "unknown-name"),
        ({"from": "give", "of": "value * n"}, ("of",), "name-clash"),
        ({"bootstrap": 20}, ("bootstrap",), "bad-bootstrap"),
        ({"method": "crossing", "along": "N", "at": "give(N=8)"}, ("at",), "unaligned-series"),
        ({"method": "crossing", "along": "cell", "at": 1}, ("along",), "wrong-type"),
        (PAIRED, ("test",), "no-pairs"),
        (PAIRED | {"unit": "who", "between": {"cell": ["B", "C"]}}, ("between", "cell", 1), "unknown-level"),
        ({"method": "ols", "terms": {"r2": "N"}}, ("terms", "r2"), "name-clash"),
        ({"method": "ols", "terms": {"a": "N"}, "contrasts": {"c": "a * a"}}, ("contrasts", "c"), "bad-contrast"),
        ({"method": "ols", "terms": {"a": "N"}, "contrasts": {"c": "a + 1"}}, ("contrasts", "c"), "bad-contrast"),
        ({"method": "family", "from": "give", "of": "value", "by": ["se"]}, ("by",), "unknown-key"),
        ({"method": "mixed"}, (), "missing-key"),
        ({"method": "permutation", "labels": "cell", "side": "less"}, ("side",), "bad-side"),
    ],
)
def test_mistakes_in_endpoints(keys, at, code):
    finding = only_finding(GIVE | {"it": {"method": "mean", "of": "x"} | keys})
    assert (finding.at, finding.code) == (("endpoints", "it", *at), code)


def test_one_mistake_is_reported_once():
    endpoints = {
        "first": {"method": "mean", "of": "y", "by": ["y"]},
        "it": {"method": "mean", "from": "first", "of": "value"},
    }
    assert only_finding(endpoints, ["it > 0"], derive={"y": "z + 1"}).at == ("derive", "y")


def test_names_and_order():
    assert only_finding({"it": GIVE["give"] | {"by": ["who"]}}, ["increasing(it)"]).code == "bad-call"
    assert only_finding(GIVE, derive={"x": "N"}).code == "name-clash"
    assert only_finding({"n": GIVE["give"]}).code == "name-clash"
    assert only_finding(GIVE, exclude={"rule": "x"}).code == "wrong-type"
    claims = {name: {"claim": "So.", "criteria": {"c": "True"}, "after": ["b"] * (name == "a")} for name in "ab"}
    assert only_finding(GIVE, predictions=claims).remedy == "Move it above this one."


@pytest.mark.parametrize(
    ("table", "problem"),
    [
        (b"N,value\n", "no values"),
        (b"n,value\n8,1\n", "`N` once"),
        (b"N,value\n8,1\n\n9,1\n", "line 4 has `9`"),
        (b"N,value\n8,nan\n", "line 2 has `nan`"),
        (b"N,value\n8,1\n8.0,2\n", "repeats"),
        (b"N,value\n8,0,5\n", "3 cells"),
        (b"N,value\n8,\xff\n", "utf-8"),
    ],
)
def test_a_filed_table_is_checked_at_filing(table, problem):
    protocol = protocol_of({"it": {"method": "filed", "of": "x", "by": ["N"], "table": "filed.csv"}}, **KEYS)
    (finding,) = pinned_file_findings(protocol, lambda _: table)
    assert problem in finding.problem


def test_a_method_is_not_asked_about_an_input_that_has_a_mistake():
    endpoints = {"it": {"method": "chi-square", "of": "y"}}
    assert only_finding(endpoints, derive={"y": "z + 1"}).at == ("derive", "y")


def test_a_setting_may_be_a_negated_constant():
    assert only_finding(GIVE, derive={"y": "lag(x, -n)"}).problem == "`rows` is a whole number from 1."
