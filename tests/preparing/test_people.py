"""Exclusions in turn, sizes in people and the flow table, through the commands."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.judge.helpers import judged, results, rows_of
from tests.privacy.people import in_git
from tests.trust.scenes import found

PLAN = """\
format: 2
id: priming
title: Related primes speed answers
foreknowledge: none
design: {factors: {arm: [a, b], prime: [related, unrelated]}}
acquire: {external: {}}
stopping: STOPPING
columns: {subject: str, rt: float, correct: bool}
unit: subject
exclude:
  poor: mean(correct, by=subject) < 0.7
  wrong: not correct
  outlier: abs(zscore(rt, by=[subject, prime])) > 2
endpoints:
  gap: {method: difference, of: rt, between: {prime: [unrelated, related]}}
predictions:
  faster: {claim: Related primes are faster., criteria: {above: gap.low > 0}}
rehearsal:
  scenarios:
    effect:
      within: [prime]
      records: 12
      columns:
        pace: {normal: {mean: 0, sd: 300}, per: [subject]}
        rt: {normal: {mean: '900 + pace + 12 * (prime == "unrelated")', sd: 50}}
        correct: {bernoulli: 1}
"""


def trials(people=20):
    """The first three guess, and two of them are in arm a."""
    rng = np.random.default_rng(7)
    rows = [
        (
            f"s{n}",
            "ab"[n % 2],
            prime,
            rng.lognormal(6, 0.2) + 60 * (prime == "unrelated"),
            trial % (2 if n < 3 else 9) > 0,
        )
        for n in range(people)
        for prime in ("related", "unrelated")
        for trial in range(20)
    ]
    return pd.DataFrame(rows, columns=["subject", "arm", "prime", "rt", "correct"])


def filed(lab, stopping, data=None):
    (trials() if data is None else data).to_csv(lab.root / "data.csv", index=False)
    lab.audit("file", lab.write("plan.yaml", PLAN.replace("STOPPING", stopping)))


def test_each_rule_sees_what_the_ones_above_it_left(lab):
    filed(lab, "{units: {subject: 20}}")
    lab.audit("import", "priming", "data.csv")
    verdicts = lab.json("adjudicate", "--run", "priming")
    able = (data := trials())[data.groupby("subject").correct.transform("mean") >= 0.7]
    right = able[able.correct]
    kept = right[right.groupby(["subject", "prime"]).rt.transform(lambda x: stats.zscore(x, ddof=1)).abs() <= 2]
    means = kept.pivot_table("rt", "subject", "prime")
    (row,) = verdicts["endpoints"]["gap"]["rows"]

    assert row["value"] == pytest.approx((means.unrelated - means.related).mean())
    assert row["low"] == pytest.approx(stats.ttest_rel(means.unrelated, means.related).confidence_interval().low)
    assert lab.study.table("flow", run="priming").rows == [
        ["Records", 0, 800, 0, 20],
        ["Excluded: poor", 120, 680, 3, 17],
        ["Excluded: wrong", 680 - len(right), len(right), 0, 17],
        ["Excluded: outlier", len(right) - len(kept), len(kept), 0, 17],
        ["Used by gap", 0, len(kept), 0, 17],
    ]
    assert "subject lost" in lab.audit("table", "flow").stdout
    assert not found(lab)


@pytest.mark.parametrize(
    ("size", "said"),
    [
        ("[18, 25]", None),
        ("21", "plans 21 units of `subject`, and there are 20"),
        ("{size: 17, after_exclusions: true}", None),
        ("{size: 20, after_exclusions: true}", "after exclusions, and there are 17"),
        ("{size: 10, per: cell}", None),
        ("{size: [8, 9], per: arm, after_exclusions: true}", None),
        ("{size: 9, per: arm, after_exclusions: true}", "there are 8 at arm=a."),
    ],
)
def test_the_size_is_counted_in_people(lab, size, said):
    filed(lab, f"{{units: {{subject: {size}}}}}")
    output = lab.audit("import", "priming", "data.csv", status=2 if said else 0).output

    assert (said or "") in " ".join(output.split())
    assert not found(lab)


def test_a_cell_with_nobody_in_it_is_noticed(lab):
    filed(lab, "{units: {subject: {size: 10, per: arm}}}", trials().query("arm == 'a'"))

    assert "0 at arm=b" in " ".join(lab.audit("import", "priming", "data.csv", status=2).output.split())


def test_looks_come_after_so_many_people(lab):
    filed(lab, "{units: {subject: 40}, test: {endpoint: gap}, looks: [20, 40]}", trials(12))
    assert "next look is at 20 units of `subject`" in " ".join(
        lab.audit("import", "priming", "data.csv").output.split()
    )
    trials(20)[12 * 40 :].to_csv(lab.root / "more.csv", index=False)
    lab.audit("import", "priming", "more.csv")
    verdicts = lab.json("adjudicate", "--run", "priming")

    assert [(look["size"], look["decision"]) for look in verdicts["looks"]] == [(20, "rule met")]
    assert not found(lab)


def test_a_rehearsal_in_people_has_the_power_of_a_paired_t_test(lab):
    plan = PLAN.replace("STOPPING", "{units: {subject: {size: 10, per: arm}}}").replace("> 2\n", "> 9\n")
    summary = lab.study.rehearse(lab.write("plan.yaml", plan), runs=1000)
    power = stats.nct.sf(stats.t.ppf(0.975, 19), 19, 12 / (50 * np.sqrt(2 / 12)) * np.sqrt(20))

    assert summary.counted_in == "units of `subject`"
    assert summary.scenarios["effect"].predictions["faster"].verdicts["held"].value == pytest.approx(power, abs=0.05)


@pytest.mark.parametrize(
    ("stopping", "code"),
    [
        ("{units: {person: 20}}", "unknown-column"),
        ("{units: {subject: [30, 20]}}", "bad-range"),
        ("{units: {subject: {size: 20, per: arm}}, test: {endpoint: gap}}", "bad-stopping-rule"),
    ],
)
def test_a_size_that_cannot_be_counted_is_refused(lab, stopping, code):
    assert code in lab.audit("check", lab.write("plan.yaml", PLAN.replace("STOPPING", stopping)), status=2).output


def test_a_deviation_in_a_hashed_run_names_nobody(lab):
    text = PLAN.replace("STOPPING", "{units: {subject: {size: 10, per: [arm, doctor]}}}\nrecords: hashed")
    lab.audit("file", lab.write("plan.yaml", text.split("rehearsal")[0].replace("rt: float", "doctor: str, rt: float")))
    trials(19).assign(doctor="Okonkwo").to_csv(data := lab.root.parent / "data.csv", index=False)
    output = lab.audit("import", "priming", data, "--deviation", "One left").output

    assert "9 at arm=b at one doctor" in " ".join(output.split())
    assert "Okonkwo" not in in_git(lab)


@pytest.mark.parametrize(
    ("derived", "keys", "known"),
    [
        ("mean(y, by=site)", {}, False),
        ("100 * (level - mean(y))", {}, False),
        ("level", {"bootstrap": 200}, False),
        ("level", {"unit": "site"}, True),
        ("level", {"cluster": "site"}, True),
        ("median(y, by=who)", {}, True),
        ("zscore(y)", {}, True),
        ("trim(y, 0.05)", {"missing": "drop"}, True),
        ("y - level", {}, False),
        ("y - sum(y * (site == 0)) / 20", {"where": "site > 0"}, False),
        ("y - level", {"cluster": "site"}, True),
        ("y - mean(y, by=who) * (site > 2)", {}, True),
        ("y - mean(y)", {"method": "difference", "between": {"site": [0, 1]}}, True),
        ("y > median(y)", {"method": "rate"}, False),
        ("y > sum(y * (site == 0)) / 20", {"method": "rate", "where": "site > 0"}, False),
        ("y > median(y, by=who)", {"method": "rate"}, True),
        ("y > median(y)", {"method": "difference", "between": {"site": [0, 1]}}, True),
        ("index(y, y * y, control=site == 0)", {"where": "site > 0"}, False),
        ("index(y, y * y, control=site == 0)", {"method": "difference", "between": {"site": [0, 1]}}, True),
    ],
)
def test_a_statistic_of_a_group_is_one_observation(derived, keys, known):
    rows = rows_of(y=np.random.default_rng(1).normal(size=120), who=np.arange(120) // 2, site=np.arange(120) // 20)
    derive = {"level": "mean(y, by=site)", "x": derived}
    found = results(rows, {"method": "mean", "of": "x", **keys}, unit="who", derive=derive)

    assert found["value"] is not None
    assert (found["low"] is not None) == known


@pytest.mark.parametrize(
    ("first", "second", "known"),
    [
        ("level", {}, False),
        ("y - level", {}, False),
        ("y", {"of": "level"}, False),
        ("level", {"from": "again"}, False),
        ("level", {"unit": "site"}, True),
        ("level", {"cluster": "site"}, True),
        ("y - mean(y)", {"method": "difference", "between": {"site": [0, 1]}}, True),
        ("y", {}, True),
    ],
)
def test_it_stays_one_observation_in_later_endpoints(first, second, known):
    rows = rows_of(y=np.random.default_rng(1).normal(size=120), who=np.arange(120) // 2, site=np.arange(120) // 20)
    each = {"method": "mean", "by": ["who", "site", "level"]}
    endpoints = {
        "each": each | {"of": "x"},
        "again": each | {"from": "each", "of": "value"},
        "it": {"method": "mean", "from": "each", "of": "value", **second},
    }
    found = judged(rows, endpoints, unit="who", derive={"level": "mean(y, by=site)", "x": first}).endpoints["it"]

    assert found.rows[0]["value"] is not None
    assert (found.rows[0]["low"] is not None) == known


@pytest.mark.parametrize(
    ("baseline", "second", "known"),
    [
        ({}, {}, False),
        ({}, {"bootstrap": 200}, True),
        ({}, {"method": "difference", "between": {"site": [0, 1]}}, True),
        ({"by": "who"}, {}, True),
    ],
)
def test_so_does_a_borrowed_baseline(baseline, second, known):
    row = np.arange(120)
    rows = rows_of(y=np.random.default_rng(1).normal(size=120), who=row // 4, site=row // 60, late=row % 2)
    endpoints = {
        "base": {"method": "mean", "of": "y", "where": "late == 0", **baseline},
        "each": {"method": "mean", "of": "y - base", "where": "late == 1", "by": ["who", "site"]},
        "it": {"method": "mean", "from": "each", "of": "value", **second},
    }
    assert (judged(rows, endpoints, unit="record").endpoints["it"].rows[0]["low"] is not None) == known
