"""Sequential rules through the runner, import and verify."""

import json
import random

import numpy as np
import pytest
from scipy import stats

from audit.errors import BrokenOffError, InputError, RefusalError
from tests.lab import Lab
from tests.stopping.drafts import CODE, GAP, TEST, draft

OBRIEN_FLEMING = [4.8769, 3.3570, 2.6803, 2.2898, 2.0310]


def records(lab):
    return [json.loads(line) for line in lab.ledger.run("arms").records.read_bytes().splitlines()]


def welch(rows, size):
    arms = ([r["score"] for r in rows if r["arm"] == arm and r["replicate"] < size] for arm in ("treated", "control"))
    return stats.ttest_ind(*arms, equal_var=False)


def decided(verdicts):
    return [look["decision"] for look in verdicts.looks]


def test_a_run_stops_at_the_first_crossing_with_a_repeated_interval(lab):
    verdicts = lab.judge(draft(lab, TEST, effect=0.6))
    rows, looks = records(lab), len(verdicts.looks)
    levels = 2 * stats.norm.sf(OBRIEN_FLEMING)
    crossed = [welch(rows, 20 * (look + 1)).pvalue < levels[look] for look in range(looks)]
    assert 1 < looks < 5
    assert crossed == [False] * (looks - 1) + [True]
    assert len(rows) == 40 * looks
    plain, row = welch(rows, 100), verdicts.endpoints["gap"].rows[0]
    assert [row["low"], row["high"]] == pytest.approx(plain.confidence_interval(1 - levels[looks - 1]), abs=1e-4)
    assert plain.pvalue * 5 < row["p"] < 0.05
    assert (verdicts.ending, verdicts.predictions["works"].verdict) == ("complete", "held")
    lab.audit("verify")


def test_every_other_endpoint_is_adjusted_too_unless_filed_as_unrelated(lab):
    level = {"method": "mean", "of": "score", "interval": "t"}
    stopping = TEST | {"unadjusted": ["plain"]}
    verdicts = lab.judge(draft(lab, stopping, effect=0.6, endpoints={"wide": level, "plain": level}))
    wide, plain = (verdicts.endpoints[name].rows[0] for name in ("wide", "plain"))
    theirs = stats.ttest_1samp([row["score"] for row in records(lab)], 0)
    assert [plain["low"], plain["high"]] == pytest.approx(theirs.confidence_interval())
    assert wide["low"] < plain["low"] - 0.01


def test_futility_stops_early_and_the_prediction_fails(lab):
    verdicts = lab.judge(draft(lab, {"test": {"endpoint": "gap", "futility": 0.2}}))
    assert decided(verdicts)[-1] == "futility"
    assert (verdicts.ending, verdicts.predictions["works"].verdict) == ("complete", "failed")
    assert verdicts.records < 200
    lab.audit("verify")


def test_without_an_effect_the_run_goes_to_its_limit(lab):
    assert decided(lab.judge(draft(lab, TEST))) == ["continue"] * 4 + ["limit reached"]


@pytest.mark.parametrize("stopping", [TEST, {"valid": 30}])
def test_looks_and_records_do_not_depend_on_workers_or_interruptions(tmp_path, monkeypatch, stopping):
    found, flag = [], tmp_path / "calls"
    monkeypatch.setenv("FLAG", str(flag))
    breaks = """
def trial(seed, real=trial, **others):
    import os
    if os.path.exists(os.environ["FLAG"]) and seed % 29 == 0:
        os.remove(os.environ["FLAG"])
        raise OSError("once")
    return real(seed=seed, **others)
"""
    for workers, interruptions in ((1, 0), (3, 0), (1, 2)):
        lab = Lab(tmp_path / f"study-{workers}-{interruptions}")
        path = draft(lab, stopping, effect=0.6, lost=0.3)
        lab.write("arms.py", CODE + breaks)
        lab.study.file(path)
        if interruptions:
            flag.touch()
            with pytest.raises(BrokenOffError):
                lab.study.run("arms", workers=workers)
        lab.study.run("arms", workers=workers)
        found.append((lab.study.adjudicate("arms").looks, records(lab)))
        lab.audit("verify")
    assert found[0] == found[1] == found[2]


def test_progress_shows_no_estimate(lab):
    lab.study.file(draft(lab, TEST, effect=0.6))
    shown = lab.audit("run", "arms").output
    assert not any(f"{welch(records(lab), size).pvalue:.2g}" in shown for size in (20, 40))
    assert set(lab.ledger.run("arms").close.looks[0]) == {"look", "size", "decision", "boundary"}


def test_an_anytime_rule_gives_a_confidence_sequence(lab):
    stopping = {"anytime": {"endpoint": "share", "against": 0.5}, "every": 2}
    verdicts = lab.judge(draft(lab, stopping, "share.low > 0.5", effect=1.0))
    row = verdicts.endpoints["share"].rows[0]
    wilson = stats.binomtest(round(row["value"] * row["n"]), row["n"]).proportion_ci(method="wilson")
    assert 0.5 < row["low"] < wilson.low - 0.05
    assert row["n"] == 2 * len(verdicts.looks) < 100
    lab.audit("verify")


def test_precision_stops_once_the_interval_is_narrow(lab):
    stopping = {"precision": {"endpoint": "gap", "width": 0.7}, "least": 20, "every": 5}
    verdicts = lab.judge(draft(lab, stopping, "gap.low > -1"))
    widths = [np.ptp(welch(records(lab), look["size"]).confidence_interval()) for look in verdicts.looks]
    assert verdicts.looks[0]["size"] == 20
    assert widths[-1] <= 0.7 < min(widths[:-1])
    lab.audit("verify")


def test_each_cell_stops_at_its_last_needed_valid_record(lab):
    verdicts = lab.judge(draft(lab, {"valid": 25}, lost=0.3, exclude={"far": "not missing(score) and score < -1"}))
    for arm in ("treated", "control"):
        own = [row for row in records(lab) if row["arm"] == arm]
        valid = [row["score"] is not None and row["score"] >= -1 for row in own]
        assert (sum(valid), valid[-1]) == (25, True)
        assert [row["replicate"] for row in own] == list(range(len(own)))
    assert (verdicts.ending, verdicts.endpoints["gap"].rows[0]["n"]) == ("complete", 50)
    lab.audit("verify")


def test_too_few_valid_records_cannot_hold(lab):
    verdicts = lab.judge(draft(lab, {"valid": 90}, effect=2.0, lost=0.3))
    assert (verdicts.ending, verdicts.predictions["works"].verdict) == ("outside-rule", "inconclusive")
    lab.audit("verify")


@pytest.mark.parametrize(("lost", "verdict", "count"), [(0.5, "inconclusive", 40), (0.0, "held", 200)])
def test_an_abort_condition_ends_the_run_as_inconclusive(lab, lost, verdict, count):
    endpoints = {"unread": {"method": "rate", "of": "missing(score)"}}
    stopping = {"abort": {"unreadable": "unread > 0.2"}, "looks": 5}
    verdicts = lab.judge(draft(lab, stopping, effect=3.0, lost=lost, endpoints=endpoints))
    assert (verdicts.predictions["works"].verdict, verdicts.records) == (verdict, count)
    assert ("unreadable" in (verdicts.reason or "")) == bool(lost)
    lab.audit("verify")


@pytest.mark.parametrize("effect", [0.0, 1.0])
def test_a_stage_waits_for_its_prediction(lab, effect):
    lab.study.file(draft(lab, {}, effect=effect))
    lab.study.file(draft(lab, {"after": {"arms": "works"}}, id="second"))
    with pytest.raises(RefusalError):
        lab.study.run("second")
    lab.study.run("arms")
    lab.study.adjudicate("arms")
    lab.audit("run", "second", status=0 if effect else 3)


def wave(lab, number, sizes, effect):
    rng = random.Random(number)
    rows = [
        (arm, rng.gauss(mean, 1))
        for arm, mean, size in zip(("treated", "control"), (effect, 0), sizes, strict=True)
        for _ in range(size)
    ]
    return lab.write(f"wave{number}.csv", "arm,score,good\n" + "".join(f"{arm},{score},true\n" for arm, score in rows))


def test_waves_of_any_size_are_looked_at_as_planned(lab):
    lab.study.file(draft(lab, {"test": {"endpoint": "gap", "spending": "pocock"}}, acquire="external", unit="record"))
    for number, (sizes, effect, looks) in enumerate([((25, 12), 0, 0), ((1, 10), 0, 1), ((17, 20), 3, 2)]):
        lab.audit("adjudicate", "--run", "arms", status=None)
        assert not (lab.ledger.runs and lab.ledger.run("arms").close)
        lab.audit("import", "arms", wave(lab, number, sizes, effect))
        assert len(lab.ledger.run("arms").latest.looks) == looks
    verdicts = lab.study.adjudicate("arms")
    assert (decided(verdicts), verdicts.predictions["works"].verdict) == (["continue", "rule met"], "held")
    lab.audit("verify")


@pytest.mark.parametrize(("stopping", "sizes"), [(TEST, (60, 60)), (TEST, (101, 5)), ({"valid": 10}, (10, 11))])
def test_data_that_go_on_after_the_stop_are_refused(lab, stopping, sizes):
    lab.study.file(draft(lab, stopping, acquire="external", unit="record"))
    assert "--deviation" in lab.audit("import", "arms", wave(lab, 0, sizes, 5), status=2).output
    assert not lab.ledger.runs


def test_waves_without_replicates_are_counted_in_records(lab):
    stopping = {"records": [30, 90], "every": 20, "precision": {"endpoint": "gap", "width": 1.2}}
    lab.study.file(draft(lab, stopping, "gap.low > -2", replicates=None, acquire="external", unit="record"))
    for number in range(5):
        lab.audit("import", "arms", wave(lab, number, (5, 5), 0))
    assert [look["size"] for look in lab.ledger.run("arms").latest.looks] == [30, 50]
    lab.audit("verify")


OWN = {"own": {"method": "python", "function": "arms.py:trial", "results": ["pvalue"]}}
FIT = {"fit": {"method": "ols", "of": "score", "terms": {"dose": 'arm == "treated"'}}}


FOUND = {"found": {"method": "rate", "from": "gap", "of": "p < 0.05"}}
BOTH = {
    "all_p": {"method": "family", "tests": {"a": "gap.p"}},
    "both": {"method": "mean", "from": "all_p", "of": "value"},
}


@pytest.mark.parametrize(
    "criterion",
    [
        "gap.low * gap.high > 0",
        "2 * gap.p < 0.05 and not missing(gap.low)",
        "max(abs(gap.low), abs(gap.high)) < 0.3",
        "within(share.low, 0.5, 0.1) and within(share.high, 0.5, 0.1)",
        "gap.high - gap.low < 1",
        "gap.low > 0 if gap > 0 else gap.high < 0",
        "found > 0.5 and both < 0.05",
    ],
)
def test_what_doubt_can_only_hinder_can_be_filed(lab, criterion):
    assert lab.study.check(draft(lab, TEST, criterion, endpoints=FOUND | BOTH)).id == "arms"


@pytest.mark.parametrize(
    "watched",
    [
        {"of": "score * (gap.low <= 0)"},
        {"of": "score", "where": "gap.p > 0.05 or good"},
        {"of": "score * found"},
        {"of": "value / se", "from": "share"},
    ],
)
def test_precision_cannot_watch_a_test_in_disguise(lab, watched):
    def check(keys):
        stopping = {"precision": {"endpoint": "w", "width": 0.1}, "least": 30}
        return lab.study.check(draft(lab, stopping, endpoints=FOUND | {"w": {"method": "mean", **keys}}))

    with pytest.raises(InputError, match="would decide when the run stops"):
        check(watched)
    check({"of": "score - share"})


@pytest.mark.parametrize(("rule", "fewest"), [({}, 200), (TEST, 40), ({"abort": {"a": "share < 0"}}, 200)])
def test_a_total_that_no_run_can_keep_to_is_warned_of(lab, rule, fewest):
    def warned(most):
        return "cannot-pass" in [
            each.code for each in lab.study.check(draft(lab, rule | {"records": [1, most]})).warnings
        ]

    assert (warned(fewest - 1), warned(fewest)) == (True, False)


def test_check_finds_a_mistake_in_a_scenario(lab):
    def scenarios(mean):
        return {"scenarios": {"null": {"columns": {"score": {"normal": {"mean": mean}}, "good": "score > 0"}}}}

    with pytest.raises(InputError, match="Did you mean `effect`"):
        lab.study.check(draft(lab, {}, rehearsal=scenarios("efect")))
    lab.study.check(draft(lab, {}, rehearsal=scenarios("effect")))


@pytest.mark.parametrize(
    ("criterion", "endpoints"),
    [
        ("fit.dose.z > 1.96", FIT),
        ("share - 1.96 * share.se > 0.5", {}),
        ("own.pvalue < 0.05", OWN),
        ("best > 1.96", FIT | {"best": {"method": "mean", "from": "fit", "of": "dose.z"}}),
        ("gap.p > 0.05", {}),
        ("not gap.p < 0.05", {}),
        ("fit.dose.low <= 0 <= fit.dose.high", FIT),
        ("min(gap.p, 1) > 0.05", {}),
        ("gap.low * gap.high < 0", {}),
        ("1 - gap.p < 0.95", {}),
        ("-2 * log(gap.p) < 6", {}),
        ("abs(gap.low) > 0.1", {}),
        ("(gap.p < 0.05) == False", {}),
        ("gap > 9 if gap.p < 0.05 else True", {}),
        ("found < 0.5", FOUND),
        ("both > 0.05", BOTH),
    ],
)
def test_plain_inference_cannot_be_filed(lab, criterion, endpoints):
    with pytest.raises(InputError) as refusal:
        lab.study.check(draft(lab, TEST, criterion, endpoints=endpoints))
    assert {problem.code for problem in refusal.value.problems} == {"plain-inference"}


@pytest.mark.parametrize(
    ("stopping", "words"),
    [
        ({"test": {"endpoint": "gapp"}}, "Did you mean `gap`"),
        ({"test": {"endpoint": "gap +"}}, "not an expression"),
        ({"test": {"endpoint": "gap + 1"}}, "not an endpoint"),
        ({"test": {"endpoint": "share"}}, "`against`"),
        ({"test": {"endpoint": "own.pvalue"}}, "built-in"),
        ({"abort": {"a": "own.pvalue < 1"}}, "built-in"),
        ({"abort": {"a": "share"}}, "truth value"),
        ({"anytime": {"endpoint": "gap", "against": 0}}, "`rate` or `mean`"),
        ({"anytime": {"endpoint": "share"}}, "when to stop"),
        ({"anytime": {"endpoint": "share", "against": 1}}, "between 0 and 1"),
        ({"precision": {"endpoint": "gap", "width": 1}}, "`least`"),
        (TEST | {"valid": 5}, "two rules"),
        (TEST | {"every": 1}, "100 looks"),
        (TEST | {"looks": [50, 40]}, "must rise"),
        (TEST | {"looks": 2, "every": 5}, "two ways"),
        (TEST | {"unadjusted": ["gap"]}, "watches"),
        ({"looks": 3}, "nothing to look for"),
        ({"after": {"arms": "works"}}, "itself"),
    ],
)
def test_mistakes_in_a_rule(lab, stopping, words):
    with pytest.raises(InputError, match=words):
        lab.study.check(draft(lab, stopping, endpoints=OWN))


@pytest.mark.parametrize(
    ("watched", "endpoints", "criterion"),
    [
        ("fit.dose", FIT, "fit.dose.low > 0"),
        ("near", {"near": GAP | {"margin": 2.0}}, "near.margin_p < 0.05"),
        ("up", {"up": GAP | {"side": "greater", "confidence": 0.975}}, "up.p < 0.025"),
        ("mixed", {"mixed": {"method": "permutation", "of": "score", "labels": "arm"}}, "mixed.p < 0.05"),
    ],
)
def test_other_methods_can_be_watched(lab, watched, endpoints, criterion):
    stopping = {"test": {"endpoint": watched, "spending": "pocock"}}
    verdicts = lab.judge(draft(lab, stopping, criterion, effect=0.8, endpoints=endpoints))
    assert (decided(verdicts)[-1], verdicts.predictions["works"].verdict) == ("rule met", "held")
    assert verdicts.records < 200


def reuse(lab, run, name, criterion="gap.p < 0.05", stopping=None, **keys):
    return draft(lab, stopping or {}, criterion, id=name, acquire={"reuse": run}, foreknowledge="seen", **keys)


@pytest.mark.parametrize("rule", [TEST, {"anytime": {"endpoint": "share", "against": 0.5}}, {}])
def test_reused_records_stay_under_the_rule_that_stopped_them(lab, rule):
    first = lab.judge(draft(lab, rule, effect=0.9))
    assert (first.records < 200) == bool(rule)
    for run, name in (("arms", "again"), ("again", "thrice")):
        assert lab.judge(reuse(lab, run, name)).endpoints == first.endpoints
    plain = welch(records(lab), 100).confidence_interval().low
    assert (first.endpoints["gap"].rows[0]["low"] == pytest.approx(plain)) == (not rule)
    lab.audit("verify")


def test_a_reuse_cannot_file_plain_inference_on_stopped_records(lab):
    lab.judge(draft(lab, TEST, effect=0.9))
    for criterion in ("share / share.se > 1.96", "gap.p > 0.05"):
        with pytest.raises(InputError, match="unadjusted"):
            lab.study.check(reuse(lab, "arms", "again", criterion))
    with pytest.raises(InputError, match="The rule watches `alias`"):
        lab.study.check(reuse(lab, "arms", "again", stopping={"unadjusted": ["alias"]}, endpoints={"alias": GAP}))
    exempt = lab.judge(reuse(lab, "arms", "again", "share.se < 1", {"unadjusted": ["share"]}))
    assert exempt.held
    assert "not adjusted" in str(exempt.endpoints["share"].caveats[0])
