import pytest

from audit.protocol.lint import lint_findings
from audit.protocol.typecheck import analysis_findings
from tests.judge.helpers import protocol_of, simulated

BETWEEN = {"method": "difference", "of": "x", "between": {"arm": ["a", "b"]}}
ENDPOINTS = {
    "share": {"method": "rate", "of": "x > 0"},
    "each": {"method": "mean", "of": "x > 0", "by": ["arm"]},
    "sign": BETWEEN | {"test": "sign", "unit": "replicate"},
    "one_sided": BETWEEN | {"test": "sign", "unit": "replicate", "side": "greater"},
    "gap": BETWEEN | {"test": "welch", "margin": 1},
    "exact": BETWEEN | {"test": "fisher", "of": "x > 0"},
    "shuffled": {"method": "permutation", "of": "x", "labels": "arm", "within": "replicate"},
    "fit": {"method": "ols", "of": "x", "terms": {"a": 'arm == "a"'}},
}
KEYS = {"columns": {"x": "float"}, **simulated({"arm": ["a", "b"]}, 5)}


def warnings(*rules, endpoints=ENDPOINTS, unused=False, **keys):
    protocol = protocol_of(endpoints, rules, **keys or KEYS)
    assert not list(analysis_findings(protocol))
    found = [finding for finding in lint_findings(protocol) if unused == (finding.code == "unused-endpoint")]
    assert all(finding.warning for finding in found)
    return [finding.at[-1] if unused else finding.code for finding in found]


@pytest.mark.parametrize(
    "rule",
    [
        "sign.p < 0.05",
        "shuffled.p < 0.05",
        "exact.p < 0.005",
        "share > 50",
        "share.low > 1",
        "share.n >= 11",
        "spread(each) > 1",
        'each(arm="a") - each(arm="b") > 1.5',
        "1.25 <= fit.a <= 0.75",
        "gap > 1 and gap < 0",
        "one_sided.high < 3",
        "gap.low > gap.high",
        "within(share, 50, 10)",
    ],
)
def test_rules_that_cannot_pass(rule):
    assert warnings(rule) == ["cannot-pass"]


@pytest.mark.parametrize(
    "rule",
    [
        "share >= 0",
        "all(each < 2)",
        "gap > 0 or gap <= 0",
        "abs(gap) >= 0",
        "gap == gap",
        "1 < 2",
        "fit.r2 <= 1",
        'any(arm == "a")',
    ],
)
def test_rules_that_cannot_fail(rule):
    assert warnings(rule) == ["cannot-fail"]


@pytest.mark.parametrize(
    "rule",
    [
        "gap.p > 0.05",
        "0.05 <= fit.a.p",
        "not gap.p < 0.05",
        "fit.a.low <= 0 <= fit.a.high",
        "abs(fit.a.z) < 1.96",
        "all(each.high > 0.5)",
    ],
)
def test_nulls_accepted_for_want_of_data(rule):
    assert warnings(rule) == ["accepts-null"]


@pytest.mark.parametrize(
    "rules",
    [
        ["one_sided.p < 0.05", "sign.p <= 0.0625", "shuffled.p <= 0.0625", "exact.p < 0.01"],
        ["share > 0", "share <= 0", "share >= 1", "share.n >= 10", "share.low > 0.9"],
        ["-1 < gap.low and gap.high < 1", "gap.margin_p < 0.05", "abs(fit.a.z) > 2", "gap.low > 0 or gap.high < 0"],
        ["gap.low <= 0 <= gap.high", "gap.high - gap.low < 0.1"],
        ["all(each > 0.5) or all(each <= 0.5)", 'each(arm="a") > each(arm="b")', "sum(each) > 1.5"],
    ],
)
def test_sound_rules_raise_no_warning(rules):
    assert warnings(*rules) == []


def test_pairs_are_counted_in_imported_data():
    keys = {"columns": {"x": "float", "arm": ["a", "b"], "replicate": "int"}}
    assert warnings("sign.p < 0.05", **keys, stopping={"records": 10}) == ["cannot-pass"]
    assert warnings("sign.p < 0.05", **keys, stopping={"records": 12}) == []
    assert warnings("share.low > 0.8", **keys, stopping={"records": 12}) == ["cannot-pass"]


def test_an_endpoint_is_used_if_a_used_one_needs_it():
    endpoints = {
        "spare": {"method": "mean", "of": "x"},
        "base": {"method": "mean", "of": "x"},
        "lift": {"method": "mean", "of": "x - base", "by": ["arm"]},
        "it": {"method": "mean", "from": "lift", "of": "value"},
    }
    assert warnings("it > 0", endpoints=endpoints, unused=True) == ["spare"]
