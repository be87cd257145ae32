"""The classical methods as a protocol meets them: units, loss, mistakes, and a whole study."""

import numpy as np
import pytest
from scipy import stats

from audit.methods.contingency import exact
from audit.methods.westfall_young import step_down
from audit.protocol.typecheck import analysis_findings
from audit.protocol.unit_checks import unit_findings
from audit.tables.streams import Stream
from tests.judge.helpers import judged, outcome, protocol_of, results, rows_of, simulated

ARMS = {"between": {"arm": ["a", "b"]}}
STUDY = """\
format: 1
id: trial
title: A trial
foreknowledge: none
acquire: external
design: {factors: {arm: [a, b]}, replicates: 30}
columns: {site: [n, e, s, w], y: float, z: float, x: float, hit: bool}
unit: record
missing: {drop: 0.4}
derive:
  both: index(y, z, control=arm == "b")
endpoints:
  effects: {method: anova, formula: y ~ arm * site + x}
  terms: {method: family, from: effects}
  gap: {method: difference, of: y, between: {arm: [a, b]}}
  other: {method: difference, of: both, between: {arm: [a, b]}}
  joint: {method: family, tests: {y: gap.p, both: other.p}, adjust: westfall-young, shuffle: arm, resamples: 39}
  fit: {method: regression, formula: z ~ arm + x}
  filled: {method: imputed, from: fit, impute: z, using: [arm, x, y], above: 0.05, imputations: 5}
  sites: {method: difference, of: y, between: {arm: [a, b]}, by: site}
  pooled: {method: meta-analysis, from: sites}
  link: {method: correlation, of: y, against: x}
  table: {method: chi-square, of: hit, against: arm}
  risk: {method: ratio, of: hit, between: {arm: [a, b]}}
  top: {method: quantile, of: y, at: 0.75}
predictions:
  works:
    claim: It works.
    criteria:
      f: effects(term="arm").p < 0.05
      holm: terms(term="arm").p < 0.05
      d: gap.d.low > 0.2
      bayes: gap.bf10 > 10
      joint: joint(test="y").p < 0.05
      filled: filled(term="arm[b]").high < 0
      pooled: pooled.low > 0
      link: link.low > 0
      table: table.p < 0.05
      risk: risk.low > 1
      top: top.low > 0
rehearsal:
  scenarios:
    large:
      columns:
        site: '"n" if replicate % 4 == 0 else "e" if replicate % 4 == 1 else "s" if replicate % 4 == 2 else "w"'
        x: {normal: {}}
        y: {normal: {mean: 'x + 3 * (arm == "a")', sd: 0.5}}
        z: {normal: {mean: y}, missing: 0.1}
        hit: y > 1.5
"""


def trial_rows(seed=0, size=60):
    random, arm = np.random.default_rng(seed), np.arange(size) % 2
    x = random.normal(size=size)
    y = x + 3 * (arm == 0) + random.normal(size=size) / 2
    z = np.where(np.arange(size) % 9 == 0, None, y + random.normal(size=size))
    site = np.array(list("nesw"))[np.arange(size) // 2 % 4]
    return rows_of(arm=np.array(["a", "b"])[arm], site=site, y=y, z=z, x=x, hit=y > 1.5)


def test_a_whole_study(lab):
    lab.write("trial.yaml", STUDY)
    rehearsed = lab.study.rehearse("trial.yaml", runs=2).scenarios["large"].predictions["works"]
    assert rehearsed.verdicts["held"].value > 0.5
    lines = [",".join("" if value is None else str(value) for value in row.values()) for row in trial_rows()]
    lab.write("data.csv", "\n".join(["arm,site,y,z,x,hit", *lines, ""]))
    lab.audit("file", "trial.yaml")
    lab.audit("import", "trial", "data.csv")
    lab.audit("adjudicate", "--run", "trial")
    found = lab.study.adjudicate("trial")
    assert found.predictions["works"].verdict == "held"
    assert [row["term"] for row in found.endpoints["effects"].rows] == ["arm", "site", "x", "arm:site"]
    lab.audit("verify")
    lab.audit("report")


def findings(endpoints, **keys):
    columns = {"y": "float", "x": "float", "dose": "int", "arm": ["a", "b"], "cue": "str", "who": "int"}
    protocol = protocol_of(endpoints, columns=columns, **keys)
    return [finding.code for finding in list(analysis_findings(protocol)) or unit_findings(protocol)]


GAP = {"gap": {"method": "difference", "of": "y", "unit": "record", **ARMS}}
SHUFFLED = {"method": "family", "tests": {"y": "gap.p"}, "adjust": "westfall-young"}


@pytest.mark.parametrize(
    ("endpoint", "code"),
    [
        ({"method": "anova", "formula": "y ~ arm + arm:cue"}, "bad-formula"),
        ({"method": "anova", "formula": "y ~ arm + (1 | who)"}, "bad-formula"),
        ({"method": "anova", "formula": "y ~ arms"}, "unknown-column"),
        ({"method": "anova", "formula": "y ~ arm", "within": "cue"}, "unknown-term"),
        ({"method": "anova", "formula": "y ~ arm", "by": "arm"}, "repeated-column"),
        ({"method": "anova", "formula": "y ~ arm", "within": "arm", "unit": "record"}, "no-pairs"),
        ({"method": "anova", "formula": "y ~ arm * dose"}, "integer-covariate"),
        ({"method": "chi-square", "of": "y", "against": "arm"}, "wrong-type"),
        ({"method": "chi-square", "of": "cue"}, "missing-key"),
        ({"method": "chi-square", "of": "arm", "shares": [1, 2, 3]}, "bad-value"),
        ({"method": "difference", "of": "y", "prior": 1, "cluster": "who", **ARMS}, "bad-cluster"),
        ({"method": "difference", "of": "y > 0", "prior": 1, **ARMS}, "wrong-test"),
        ({"method": "imputed", "from": "gap", "impute": "why"}, "unknown-column"),
        ({"method": "imputed", "from": "gap", "impute": "y", "side": "less"}, "bad-value"),
        (SHUFFLED | {"shuffle": "treated"}, "unknown-column"),
    ],
)
def test_mistakes_are_found_at_filing(endpoint, code):
    assert findings(GAP | {"it": endpoint}, derive={"treated": 'arm == "a"'}) == [code]


def repeated_rows(people=20):
    who, cue = np.divmod(np.arange(people * 3), 3)
    random = np.random.default_rng(1)
    y = random.normal(size=people)[who] * 3 + cue / 2 + random.normal(size=len(who))
    return rows_of(who=who, lab=who // 2, half=who % 2 == 0, cue=np.array(list("abc"))[cue], y=y)


ANOVA = {"method": "anova", "formula": "y ~ cue", "within": "cue", "unit": "who"}


def test_an_anova_finds_a_factor_within_units_and_averages_their_trials():
    rows = repeated_rows()
    assert results(rows * 3, ANOVA | {"within": []}) == pytest.approx(results(rows, ANOVA))


def test_an_anova_has_rows_for_each_group_and_term():
    rows, keys = repeated_rows(), ANOVA | {"formula": "y ~ cue * lab", "factors": "lab"}
    rows = [row | {"lab": row["lab"] % 2} for row in rows]
    found = judged(rows, {"it": keys | {"by": "half"}}).endpoints["it"].rows
    alone = judged(rows, {"it": keys | {"where": "half"}}).endpoints["it"].rows
    assert found[3:] == [{"half": True} | row for row in alone]


def test_an_anova_allows_for_clusters():
    rows = repeated_rows()
    own, labs = (results(rows, ANOVA | {"unit": unit})["p"] for unit in ("who", "lab"))
    assert results(rows, ANOVA | {"cluster": "lab"})["p"] == pytest.approx(max(own, labs))


def test_an_anova_of_paired_trials_tests_within_their_seeds():
    rows = [{"replicate": row["who"], "seed": row["who"], "cue": row["cue"], "y": row["y"]} for row in repeated_rows()]
    keys = simulated({"cue": list("abc")}, 20, paired=["cue"])
    paired = results(rows, {"method": "anova", "formula": "y ~ cue"}, **keys)
    assert paired == pytest.approx(results(repeated_rows(), ANOVA))


def test_units_that_lack_a_cell_are_dropped_only_as_filed():
    rows = repeated_rows()
    assert results(rows[1:], ANOVA)["p"] is None
    assert results(rows[1:], ANOVA, missing="drop") == pytest.approx(results(rows[3:], ANOVA))
    many = [row for row in rows if row["who"] > 5 or row["cue"] != "a"]
    assert results(many, ANOVA, missing="drop")["p"] is None
    assert results(many, ANOVA | {"missing": {"drop": 0.7}})["n"] == 14


def test_sampled_tables_agree_with_the_exact_tests():
    table, shares = np.array([[3, 1, 0], [1, 4, 2], [0, 2, 3]]), np.array([0.2, 0.3, 0.5])
    assert exact.sampled_fisher_p(table, Stream(0), 20000) == pytest.approx(exact.fisher_p(table), abs=0.01)
    sampled = exact.sampled_multinomial_p(table[1], shares, Stream(0), 20000)
    assert sampled == pytest.approx(exact.multinomial_p(table[1], shares), abs=0.015)
    assert exact.fisher_p(np.full((8, 8), 4)) is None


def test_ranks_against_the_mean_give_no_two_sided_p():
    rows = rows_of(y=[*range(20), 1e4, *range(30, 51)], arm=["a"] * 21 + ["b"] * 21)
    keys = {"method": "difference", "of": "y", "test": "rank-sum", **ARMS}
    assert results(rows, keys, columns={"y": "float"})["p"] is None
    assert results(rows, keys | {"side": "less"}, columns={"y": "float"})["p"] < 0.001


def test_a_key_called_d_stays_a_key():
    rows = [row | {"d": 7} for row in trial_rows()]
    assert results(rows, {"method": "difference", "of": "y", "by": "d", **ARMS})["d"] == 7


def test_a_constant_called_t_stays_a_constant():
    endpoints = {"gaps": GAP["gap"] | {"by": "site"}, "it": {"method": "mean", "from": "gaps", "of": "t"}}
    design = {"constants": {"t": 99}}
    assert judged(trial_rows(), endpoints, design=design).endpoints["it"].rows[0]["value"] == 99
    assert 2 < judged(trial_rows(), endpoints).endpoints["it"].rows[0]["value"] < 20


def test_the_bayes_factor_of_the_sleep_data():
    """Morey and Rouder's manual for BayesFactor gives 17.26."""
    rows = rows_of(y=[1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4])
    assert outcome(rows, {"it": {"method": "difference", "of": "y"}}, "within(it.bf10, 17.26, 0.005)").result == "pass"


def test_a_conformal_quantile_needs_enough_units():
    keys = {"method": "quantile", "of": "y", "at": 0.9, "rule": "conformal"}
    assert [results(rows_of(y=range(1, n + 1)), keys)["value"] for n in (8, 9, 20)] == [None, 9, 19]


def test_indices_are_those_of_plain_arithmetic():
    values, control = np.random.default_rng(2).normal(size=(30, 3)).cumsum(axis=1), np.arange(30) < 12
    scores = (values - values[control].mean(axis=0)) / values[control].std(axis=0, ddof=1) * [1, -1, 1]
    rows = rows_of(a=values[:, 0], b=values[:, 1], c=values[:, 2], control=control, row=range(30))
    rows.append({"a": None, "b": None, "c": rows[0]["c"], "control": False, "row": 30})
    for name, weights in {"equal": [1] * 3, "inverse-covariance": np.linalg.inv(np.cov(scores.T)).sum(axis=0)}.items():
        derive = {"all": f'index(a, -b, c, control=control, weights="{name}")'}
        found = judged(rows, {"it": {"method": "mean", "of": "all", "by": "row"}}, derive=derive).endpoints["it"].rows
        assert [row["value"] for row in found] == pytest.approx([*scores @ weights / sum(weights), scores[0, 2]])


def test_the_step_down_is_that_of_a_plain_loop():
    random = np.random.default_rng(3)
    p, null = random.random(5) / 4, random.random((99, 5))
    single = [((null[:, p >= own].min(axis=1) <= own).sum() + 1) / 100 for own in p]
    assert step_down(p, null) == pytest.approx([np.array(single)[p <= own].max() for own in p])


@pytest.mark.parametrize("unit", ["who", "pair"])
def test_westfall_and_young_charge_nothing_for_copies_of_a_test(unit):
    y = np.random.default_rng(4).normal(size=40) + np.arange(40) % 2 / 2
    rows = rows_of(y=y, arm=["a", "b"] * 20, who=range(40), pair=np.arange(40) // 2) * 3
    family = SHUFFLED | {"tests": dict.fromkeys("abcde", "gap.p"), "shuffle": "arm", "resamples": 299}
    found = judged(rows, {"gap": GAP["gap"] | {"unit": unit}, "it": family}).endpoints["it"].rows[0]
    assert found["p"] == pytest.approx(found["unadjusted"], abs=3 * (found["unadjusted"] / 299) ** 0.5)


def test_a_shuffle_that_a_test_ignores_gives_no_answer():
    found = judged(trial_rows(), GAP | {"it": SHUFFLED | {"shuffle": "site", "resamples": 19}}).endpoints["it"]
    assert found.rows[0]["p"] is None


def imputed(seed, **keys):
    """Higher `x` loses more of `y`, whose mean is 0."""
    random = np.random.default_rng(seed)
    x = random.normal(size=150)
    y = np.where(random.random(150) < stats.norm.cdf(x) * 0.6, None, x + random.normal(size=150))
    endpoints = {
        "complete": {"method": "mean", "of": "y", "missing": "drop"},
        "it": {"method": "imputed", "from": "complete", "impute": "y", "using": "x", "imputations": 10, **keys},
    }
    return [table.rows[0] for table in judged(rows_of(x=x, y=y), endpoints).endpoints.values()]


def test_imputation_mends_a_loss_that_other_columns_explain():
    found = np.array([[row["low"] < 0 < row["high"] for row in imputed(seed)] for seed in range(100)])
    complete, filled = found.mean(axis=0)
    assert complete < 0.75
    assert filled >= 0.88


@pytest.mark.parametrize(
    "analysis",
    [
        {"method": "ece", "against": "hit"},
        {"method": "auroc", "against": "rare"},
        {"method": "mean", "cluster": "site"},
    ],
)
def test_imputing_a_few_values_does_not_narrow_the_interval(analysis):
    random, place = np.random.default_rng(1), np.arange(400)
    y = random.random(400)
    rare = np.isin(place, np.argsort(y)[[-4, -9, -15]])
    rows = rows_of(y=np.where(place % 100 == 3, None, y), hit=random.random(400) < y, rare=rare, site=place % 4)
    endpoints = {
        "complete": analysis | {"of": "y", "missing": "drop"},
        "it": {"method": "imputed", "from": "complete", "impute": "y", "imputations": 5},
    }
    complete, filled = (table.rows[0] for table in judged(rows, endpoints).endpoints.values())
    assert filled["value"] - filled["low"] > 0.9 * (complete["value"] - complete["low"])


def test_imputation_waits_for_its_trigger():
    complete, filled = imputed(0, above=0.5)
    assert filled == complete | {"incomplete": pytest.approx(1 - complete["n"] / 150)}
    assert imputed(0, above=0.05)[1]["n"] == 150
