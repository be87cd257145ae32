import pytest

from audit.protocol.typecheck import analysis_findings
from audit.protocol.weak import WEAK_RULES
from audit.weak_rules.findings import rule_findings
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
    found = [finding for finding in rule_findings(protocol) if unused == (finding.code == "unused-endpoint")]
    assert all(finding.warning == (finding.code not in WEAK_RULES) for finding in found)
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


GAPS = BETWEEN | {"test": "welch", "by": ["task"]}
TASKS = {"columns": {"x": "float", "y": "float"}, **simulated({"arm": ["a", "b"], "task": list(range(10))}, 20)}
MANY = {
    "gaps": GAPS,
    "strict": GAPS | {"confidence": 0.995},
    "adjusted": {"method": "family", "from": "gaps"},
    "listed": {"method": "family", "tests": {"one": "gaps(task=0).p", "two": "gaps(task=1).p"}},
    "found": {"method": "rate", "from": "gaps", "of": "p < 0.05"},
    "chances": {"method": "summary", "from": "gaps", "of": "p"},
    "hits": {"method": "summary", "from": "gaps", "of": "value", "where": "low > 0"},
    "best": {"method": "select", "from": "gaps", "pick": "max"},
}


@pytest.mark.parametrize(
    "rule",
    [
        "any(gaps.low > 0)",
        "min(gaps.p) < 0.05",
        "0 < max(gaps.low)",
        "not all(gaps.p >= 0.01)",
        "any(gaps(task=[1, 2]).high < 0)",
        "gaps(task=0).p < 0.05 or gaps(task=1).p < 0.05",
        "min(gaps(task=0).p, gaps(task=1).p) < 0.05",
        "any([gaps(task=0).low > 0, gaps(task=1).low > 0])",
        "gaps(task=0) > 1 and any(gaps.p < 0.05)",
        "sum(gaps.p < 0.05) >= 2",
        "any(adjusted.unadjusted < 0.05)",
        "any(listed.unadjusted < 0.05)",
        "found > 0",
        "chances.min < 0.05",
        "hits.n >= 1",
    ],
)
def test_several_chances(rule):
    assert warnings(rule, endpoints=MANY, **TASKS) == ["many-chances"]


@pytest.mark.parametrize(
    "rule",
    [
        "all(gaps.low > 0)",
        "max(gaps.p) < 0.05",
        "all(gaps.low > 0 or gaps.high < 0)",
        "all(task < 5 or gaps.low > 0)",
        "any(gaps > 0)",
        "any(gaps(task=[3]).low > 0)",
        "any(adjusted < 0.05)",
        "min(adjusted.p) < 0.05",
        "any(listed.p < 0.05)",
        "best.p < 0.05",
        "min(gaps.p) < 0.05 / 10",
        "10 * min(gaps.p) < 0.05",
        "any(strict.low > 0)",
        "gaps(task=0).p < 0.025 or gaps(task=1).p < 0.025",
        "sum(gaps.p < 0.05) >= 3",
        "found >= 0.8",
        "chances.max < 0.05",
    ],
)
def test_one_chance_or_an_allowance_for_several(rule):
    assert warnings(rule, endpoints=MANY, **TASKS) == []


@pytest.mark.parametrize(
    "rule",
    [
        "all(adjusted > 0.05)",
        "all(listed.p > 0.05)",
        "all(adjusted.unadjusted > 0.05)",
        "found == 0",
        "chances.min > 0.05",
        "sum(gaps.p < 0.05) == 0",
    ],
)
def test_nulls_accepted_through_other_endpoints(rule):
    assert warnings(rule, endpoints=MANY, **TASKS) == ["accepts-null"]


def test_only_a_bound_from_above_makes_a_null_precise():
    assert warnings("fit.a.p > 0.05", "fit.a.se < 0.1") == []
    assert "accepts-null" in warnings("fit.a.p > 0.05", "fit.a.se > 0.1")


@pytest.mark.parametrize(
    ("chosen_on", "tested", "codes"),
    [
        (None, {"where": "task == best.task"}, ["tests-winner"]),
        (None, {"where": "gaps > 0"}, ["tests-winner"]),
        (None, {"where": "gaps == max(gaps)"}, ["tests-winner"]),
        ("replicate < 12", {"where": "task == best.task and replicate >= 10"}, ["tests-winner"]),
        ("replicate < 10", {"where": "task == best.task and replicate >= 10"}, []),
        ("replicate % 2 == 0", {"where": "task == best.task and replicate % 2 == 1"}, []),
        (None, {"where": "gaps > 0", "of": "y"}, []),
        (None, {"where": "x < 3 * gaps"}, []),
        (None, {"where": "gaps.n > 10"}, []),
    ],
)
def test_a_winner_is_tested_only_on_other_records(chosen_on, tested, codes):
    endpoints = {"gaps": GAPS | {"where": chosen_on}, "best": MANY["best"], "it": BETWEEN | {"test": "welch"} | tested}
    assert warnings("it.low > 0", endpoints=endpoints, **TASKS) == codes


def test_rows_of_an_endpoint_that_are_kept_for_their_values_are_not_tested():
    endpoints = {"gaps": GAPS, "it": {"method": "mean", "from": "gaps", "of": "value", "where": "value > 0"}}
    assert warnings("it.low > 0", endpoints=endpoints, **TASKS) == ["tests-winner"]
    assert warnings("it > 0.5", endpoints=endpoints, **TASKS) == []


def test_despite_files_a_weak_rule_and_its_caveat_shows_everywhere(lab):
    weak = ("share.low > 0.5", "share.low <= 0.7 <= share.high")
    refusal = lab.json("file", lab.coin(weak), status=2)["error"]
    assert (refusal["code"], "despite" in refusal["problems"][0]["remedy"]) == ("accepts-null", True)
    other = ("    criteria:", "    despite: {many-chances: Another reason.}\n    criteria:")
    lab.audit("file", lab.coin(weak, other), status=2)
    lab.judge(lab.coin(weak, ("    criteria:", "    despite: {accepts-null: As published.}\n    criteria:")))
    caveats = lab.json("adjudicate", "--run", "coin")["predictions"]["biased"]["caveats"]
    assert {"code": "accepts-null", "facts": {"reason": "As published."}} in caveats
    assert "weak" in [failure["outcome"] for failure in lab.json("failures")["failures"]]
    lab.audit("report")
    assert "As published." in lab.read("report.html")
    for command in ("status", "log", "table criteria"):
        assert "accepts-null" in lab.audit(*command.split()).stdout
    assert lab.study.verify().verdicts.caveats == []


@pytest.mark.parametrize(
    ("rule", "code"),
    [
        *((rule, "accepts-null") for rule in ('effects(term="arm") < 4', "not any(effects > 20)", "gap.bf10 < 3")),
        *((rule, "accepts-null") for rule in ("gap.bf01 > 0.5", "log(gap.bf10) < 1")),
        *((rule, "many-chances") for rule in ("any(effects > 4)", "max(effects) > 4", "any(each.bf10 > 3)")),
        *((rule, None) for rule in ('effects(term="arm") > 4', "any(effects > 8)", "gap.bf01 > 3", "gap.bf10 < 1 / 3")),
        *((rule, None) for rule in ("gap.bf10 > 3", "any(each.bf10 > 10)", "not gap.bf10 < 3")),
    ],
)
def test_an_f_and_a_bayes_factor_are_read_on_their_own_scales(rule, code):
    gap = BETWEEN | {"prior": 1}
    endpoints = {"effects": {"method": "anova", "formula": "x ~ arm * cue"}, "gap": gap, "each": gap | {"by": "cue"}}
    keys = {"columns": {"x": "float"}, **simulated({"arm": ["a", "b"], "cue": ["u", "v", "w"]}, 20)}
    assert warnings(rule, endpoints=endpoints, **keys) == [code] * bool(code)


@pytest.mark.parametrize(
    ("rule", "code"),
    [
        ("m.q < 17", "accepts-null"),
        ("m.p < 0.05 or m.q_p < 0.05", "many-chances"),
        ("m.q > 17", None),
        ("m.p < 0.025 or m.q_p < 0.025", None),
    ],
)
def test_the_heterogeneity_of_a_meta_analysis_is_a_test_of_its_own(rule, code):
    endpoints = {"m": {"method": "meta-analysis", "of": "x", "se": "1 + abs(x)"}}
    keys = {"columns": {"x": "float"}, **simulated({"arm": ["a", "b"]}, 20)}
    assert warnings(rule, endpoints=endpoints, **keys) == [code] * bool(code)


@pytest.mark.parametrize(("least", "found"), [(400, []), (50, ["many-chances"])])
def test_a_count_of_thousands_of_tests(least, found):
    endpoints = {name: BETWEEN | {"by": ["site"]} for name in ("one", "other")}
    keys = KEYS | {"columns": {"x": "float", "site": "str"}}
    assert warnings(f"sum(one.p < 0.05) + sum(other.p < 0.05) > {least}", endpoints=endpoints, **keys) == found
