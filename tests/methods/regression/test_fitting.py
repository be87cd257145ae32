import sys

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from audit.errors import InputError
from audit.judge.context import Context
from audit.judge.verdicts import judge
from audit.protocol.typecheck import analysis_findings
from tests.judge.helpers import checked, judged, outcome, results, rows_of, table_of


def made(seed=0, **more):
    rng, row = np.random.default_rng(seed), np.arange(240)
    subject, item, x = row // 12, row % 12, rng.normal(size=240)
    y = x / 2 + rng.normal(size=20)[subject] + rng.normal(size=12)[item] + rng.normal(size=240)
    arm = np.array(["a", "b", "c"])[(subject + item) % 3]
    columns = {"subject": subject, "item": item, "x": x, "y": y, "arm": arm, "z": rng.normal(size=240)}
    return columns | {name: make(columns) for name, make in more.items()}


ARMS = {"columns": {"arm": ["a", "b", "c"]}}


def fit(data, formula, **keys):
    return table(data, formula, **keys).rows[0]


def table(data, formula, **keys):
    endpoint = {"method": "regression", "formula": formula, **keys}
    return judged(rows_of(**data), {"fit": endpoint}, **ARMS if "arm" in data else {}).endpoints["fit"]


def test_a_term_is_named_by_a_dot_or_by_its_text():
    rows, endpoints = rows_of(**made()), {"fit": {"method": "regression", "formula": "y ~ arm * x", "by": "item"}}
    for rule in (
        'fit(term="x", item=3).p == fit(item=3).x.p',
        'all(fit(term="arm[b]:x").low < fit(term="arm[b]:x"))',
        'all(fit(term="arm:x").df1 == 2 and fit.arm.f > 0 and fit(term="intercept") == fit.intercept)',
    ):
        assert outcome(rows, endpoints, rule, **ARMS).result == "pass", rule


def test_a_key_called_term_is_still_a_key():
    rows = rows_of(term=["fall", "fall", "spring"], y=[1.0, 3.0, 9.0])
    endpoints = {"m": {"method": "mean", "of": "y", "by": "term"}}
    assert outcome(rows, endpoints, 'm(term="fall") == 2 and m(term="spring").n == 1').result == "pass"


@pytest.mark.parametrize(
    ("short", "keys"),
    [
        ({"method": "ols", "of": "y"}, {"formula": "y ~ x"}),
        ({"method": "logistic", "of": "hit"}, {"formula": "hit ~ x", "family": "binomial"}),
        ({"method": "mixed", "of": "y"}, {"formula": "y ~ x + (1 | subject)", "errors": "skew-robust"}),
    ],
)
def test_short_spellings_are_the_same_models(short, keys):
    rows = rows_of(**made(hit=lambda data: data["y"] > 0))
    ours = results(rows, {**short, "terms": {"x": "x"}, "unit": "subject"})
    theirs = results(rows, {"method": "regression", **keys, "unit": "subject"})
    shared = [name for name in ours if name.startswith(("x.", "intercept."))]
    assert len(shared) == 14
    assert [ours[name] for name in shared] == pytest.approx([theirs[name] for name in shared], rel=1e-9)


@pytest.mark.filterwarnings("ignore")
def test_mixed_gives_statsmodels_estimates():
    data = {name: values[7:] for name, values in made().items()}
    ours = results(rows_of(**data), {"method": "mixed", "of": "y", "terms": {"x": "x"}, "unit": "subject"})
    theirs = sm.MixedLM(data["y"], sm.add_constant(data["x"]), data["subject"]).fit()
    found = [ours["intercept.value"], ours["x.value"], ours["unit_sd"] ** 2, ours["residual_sd"] ** 2]
    assert found == pytest.approx([*theirs.fe_params, theirs.cov_re[0, 0], theirs.scale], rel=1e-3)


def test_mixed_in_a_balanced_design_is_the_paired_t_test():
    rng = np.random.default_rng(6)
    pairs = rng.normal(size=(12, 2)) + 2 * rng.normal(size=(12, 1))
    rows = rows_of(y=pairs.ravel(), first=[True, False] * 12, pair=np.arange(24) // 2)
    found = results(rows, {"method": "mixed", "of": "y", "terms": {"gap": "first"}, "unit": "pair"})
    assert found["gap.p"] == pytest.approx(stats.ttest_rel(*pairs.T).pvalue)


def test_mixed_allows_for_each_column_of_a_crossed_unit():
    data = made(odd=lambda data: data["item"] % 2)
    found = results(
        rows_of(**data), {"method": "mixed", "of": "y", "terms": {"odd": "odd"}, "unit": ["subject", "item"]}
    )
    means = data["y"].reshape(20, 6, 2).mean(axis=0)
    assert found["odd.p"] == pytest.approx(stats.ttest_ind(*means.T).pvalue)


def test_a_unit_without_a_random_effect_still_widens_errors():
    data = made(older=lambda data: data["subject"] % 2)
    whole, ignored = fit(data, "y ~ older + (1 | subject) + (1 | item)"), fit(data, "y ~ older + (1 | item)")
    named = fit(data, "y ~ older + (1 | item)", unit="subject")
    assert ignored["older.se"] < whole["older.se"] / 2
    assert named["older.se"] == pytest.approx(whole["older.se"], rel=0.02)


def test_fallbacks_are_tried_in_order_and_named():
    data = made(flat=lambda data: (data["z"].reshape(20, 12) - data["z"].reshape(20, 12).mean(axis=0)).ravel())
    data["flat"] += 3 * np.sin(data["subject"])
    whole, simple = "flat ~ x + (1 | subject) + (1 | item)", "flat ~ x + (1 | subject)"
    alone, found = table(data, whole), table(data, whole, fallback=["flat ~ x + (1 + x | subject:item)", simple])
    assert (alone.rows[0]["singular"], [each.code for each in alone.caveats]) == (1, ["singular-fit"])
    assert (found.rows[0]["formula"], [each.code for each in found.caveats]) == (simple, ["fell-back"])
    assert found.rows[0]["x.p"] == fit(data, simple)["x.p"]
    assert fit(data, "y ~ x + (1 | subject)", fallback="y ~ x + (1 | item)")["formula"] == "y ~ x + (1 | subject)"


@pytest.mark.parametrize(
    ("formula", "keys", "why"),
    [
        ("none ~ arm", {"family": "poisson"}, "does not converge"),
        ("hit ~ x + (1 | subject)", {"family": "binomial"}, "does not converge"),
        ("hit ~ x", {"family": "binomial", "link": "probit"}, "does not converge"),
        ("hit ~ x", {"family": "ordinal"}, "does not converge"),
        ("item ~ arm", {"family": "cox", "event": 'arm != "a"'}, "does not converge"),
        ("item ~ x", {"family": "cox", "event": "false"}, "no events"),
        ("y ~ x", {"family": "gamma"}, "not positive"),
        ("y ~ x", {"family": "poisson"}, "negative"),
        ("y ~ x", {"weights": "z"}, "a weight is negative"),
        ("y ~ x + (1 | subject:item)", {}, "no more rows than random effects"),
        ("y ~ x + (1 | subject)", {"where": "subject == 1"}, "only one level"),
        ("y ~ arm", {"levels": {"arm": ["a", "b"]}}, "does not list"),
        ("y ~ x | z ~ twice", {}, "instruments are too few"),
    ],
)
def test_a_failed_fit_has_no_answer_and_says_why(formula, keys, why):
    data = made(hit=lambda data: data["x"] > 0, none=lambda data: (data["arm"] != "a") * data["item"])
    endpoints = {"fit": {"method": "regression", "formula": formula, **keys}}
    rule = 'fit(term="arm[b]").p < 2' if "arm" in formula else "fit.x.p < 2"
    found = outcome(rows_of(**data, twice=2 * data["x"]), endpoints, rule, **ARMS)
    assert found.result == "undetermined"
    assert why in repr(found)


def test_terms_that_cannot_be_told_apart_have_no_answer_and_the_rest_keep_theirs():
    data = made(twice=lambda data: 2 * data["x"], older=lambda data: data["subject"] / 7)
    found, plain = table(data, "y ~ x + twice + z"), fit(data, "y ~ x + z")
    assert (found.rows[0]["x.value"], found.rows[0]["twice.p"]) == (None, None)
    assert found.rows[0]["z.p"] == pytest.approx(plain["z.p"])
    assert [each.code for each in found.caveats] == ["aliased-terms"]
    assert fit(data, "y ~ x + older | subject + item")["older.value"] is None
    lacking = fit(data, "y ~ arm", where='arm != "a"', contrasts={"gap": '"arm[c]" - "arm[b]"'})
    means = [data["y"][data["arm"] == arm].mean() for arm in "bc"]
    assert (lacking["arm[b].value"], lacking["arm.p"]) == (None, None)
    assert lacking["gap.value"] == pytest.approx(means[1] - means[0])


def test_a_factor_without_listed_levels_is_adjusted_for():
    data = made()
    ours, absorbed = (
        fit(data, formula, errors="classical", **keys)
        for formula, keys in (("y ~ x + item", {"coding": {"item": "treatment"}}), ("y ~ x | item", {}))
    )
    assert ours["x.p"] == pytest.approx(absorbed["x.p"])


def test_an_omnibus_test_does_not_depend_on_the_coding():
    data, codings = made(), ("treatment", "centered", "sum", "helmert", "successive")
    data["half"] = np.where(data["z"] > 0.4, "a", "b")
    for keys in ({}, {"unit": "subject"}):
        found = [fit(data, "y ~ arm * half", levels={"half": ["a", "b"]}, coding=each, **keys) for each in codings]
        assert [own["arm.p"] for own in found] == pytest.approx([found[0]["arm.p"]] * 5)
        assert found[1]["half.p"] == pytest.approx(found[1]["half[b].p"])


def test_rows_of_weight_0_are_absent():
    data = made()
    weighted, chosen = fit(data, "y ~ x", weights="z > 0"), fit(data, "y ~ x", where="z > 0")
    assert (weighted["n"], weighted["x.p"]) == pytest.approx((chosen["n"], chosen["x.p"]))


@pytest.mark.filterwarnings("ignore")
def test_gee_gives_statsmodels_errors():
    data = {name: values[7:] for name, values in made(cost=lambda data: np.exp(data["y"] / 3)).items()}
    ours = fit(data, "cost ~ x", family="gamma", gee="exchangeable", unit="subject", errors="hc0")
    family, shape = sm.families.Gamma(sm.families.links.Log()), sm.cov_struct.Exchangeable()
    theirs = sm.GEE(data["cost"], sm.add_constant(data["x"]), data["subject"], family=family, cov_struct=shape).fit()
    found = [ours[name] for name in ("intercept.value", "x.value", "intercept.se", "x.se", "correlation")]
    assert found == pytest.approx([*theirs.params, *theirs.bse, shape.dep_params], rel=1e-5)


def test_absorbed_instruments_give_pyfixests_errors():
    pyfixest, pandas = pytest.importorskip("pyfixest"), pytest.importorskip("pandas")
    data = made(taken=lambda data: data["z"] + data["y"] / 3)
    ours = fit(data, formula := "y ~ x | subject + item | taken ~ z", errors="hc1", unit="subject")
    theirs = pyfixest.feols(formula, pandas.DataFrame(data), {"CRV1": "subject"}).tidy().loc["taken"]
    assert [ours[f"taken.{part}"] for part in ("value", "se", "z", "p")] == pytest.approx(list(theirs)[:4], rel=1e-6)


def test_only_several_absorbed_effects_need_the_extra(monkeypatch):
    rows = rows_of(**made())
    several = checked(rows, {"fit": {"method": "regression", "formula": "y ~ x | subject + item"}})
    monkeypatch.setitem(sys.modules, "pyfixest", None)
    assert fit(made(), "y ~ x | subject")["x.p"] < 1
    assert ["`fixed-effects` extra" in finding.remedy for finding in analysis_findings(several)] == [True]
    with pytest.raises(InputError, match="`fixed-effects` extra"):
        judge(several, table_of(rows, several), Context())


def test_a_bootstrap_makes_two_levels_of_a_unit_that_it_draws_twice():
    found = fit(made(), "y ~ x + (1 | subject)", unit="subject", bootstrap=300)
    wald = fit(made(), "y ~ x + (1 | subject)")
    width = [own["intercept.high"] - own["intercept.low"] for own in (found, wald)]
    assert 0.8 < width[0] / width[1] < 1.1


def test_naming_the_random_groups_as_units_changes_nothing():
    formula = "y ~ x + (1 | subject) + (1 | item)"
    plain = fit(made(), formula)
    for keys in ({"unit": "subject"}, {"unit": ["subject", "item"]}, {"cluster": ["subject", "item"]}):
        assert fit(made(), formula, **keys) == plain


def test_instruments_take_in_anderson_and_rubins_interval():
    data = made(taken=lambda data: data["z"] / 4 + data["y"] / 2, idle=lambda data: np.sin(data["x"] * 99))
    found = fit(data, "y ~ x | taken ~ z", errors="robust")
    wald = found["taken.value"] - stats.t.ppf(0.975, found["taken.df"]) * found["taken.se"]
    assert found["taken.low"] < wald - found["taken.se"] / 4
    left = fit(data | {"y": data["y"] - found["taken.low"] * data["taken"]}, "y ~ x + z", errors="robust")
    assert left["z.p"] == pytest.approx(0.05)
    useless = table(data, "y ~ x | taken ~ idle")
    assert (useless.rows[0]["taken.low"], useless.rows[0]["taken.p"] > 0.05) == (None, True)
    assert "weak-instruments" in [each.code for each in useless.caveats]


@pytest.mark.parametrize(
    "keys", [{"family": "poisson"}, {"family": "ordinal"}, {"family": "binomial", "link": "probit"}]
)
def test_one_event_is_no_evidence(keys):
    row = np.arange(1020)
    data = {"x": row < 20, "y": np.isin(row, [0, 100, 200, 300, 400, 500])}
    assert stats.fisher_exact([[1, 19], [5, 995]]).pvalue > 0.1
    assert fit(data, "y ~ x", errors="classical", **keys)["x.p"] < 0.07 < 0.1 < fit(data, "y ~ x", **keys)["x.p"]
