"""Units and clusters, against closed forms, statsmodels and simulated null worlds."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from audit.protocol.unit_checks import unit_findings
from tests.judge.helpers import checked, judged, results, rows_of
from tests.judge.worlds import held_share

GAP = {"method": "difference", "of": "y", "between": {"t": [1, 0]}, "test": "welch"}
SLOPE = {"method": "ols", "of": "y", "terms": {"x": "t"}}


def sites(sizes, seed=0, effect=0.0):
    rng, site = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    y = rng.normal(size=len(sizes))[site] + rng.normal(size=len(site)) + effect * (site % 2)
    return {"site": site, "t": site % 2, "y": y}


def test_equal_clusters_give_students_interval_over_their_means():
    data = sites([10] * 12)
    means = data["y"].reshape(12, 10).mean(axis=1)
    found = results(rows_of(**data), {"method": "mean", "of": "y", "cluster": "site"})
    assert (found["value"], found["se"], found["n"]) == pytest.approx((means.mean(), stats.sem(means), 120))
    assert (found["low"], found["high"]) == pytest.approx(stats.t.interval(0.95, 11, means.mean(), stats.sem(means)))


def test_a_cluster_keeps_the_estimate_and_a_unit_says_what_it_averaged():
    data = sites([2, 40, 3, 25, 60, 4, 9, 5])
    endpoints = {"plain": GAP, "clustered": GAP | {"cluster": "site"}, "averaged": GAP | {"unit": "site"}}
    plain, clustered, averaged = judged(rows_of(**data), endpoints).endpoints.values()
    assert clustered.rows[0]["value"] == plain.rows[0]["value"] != averaged.rows[0]["value"]
    assert clustered.rows[0]["low"] < plain.rows[0]["low"]
    assert "The 2 to 60 records of each `site` are averaged first" in " ".join(map(str, averaged.caveats))


@pytest.mark.parametrize("effect", [0.0, 0.5, 1.0, 3.0])
def test_a_clustered_p_is_that_of_the_clusters_means(effect):
    data = sites([10] * 40, effect=effect)
    means = data["y"].reshape(40, 10).mean(axis=1)
    found = results(rows_of(**data), GAP | {"cluster": "site"})
    assert stats.norm.isf(found["p"] / 2) == pytest.approx(
        stats.norm.isf(stats.ttest_ind(means[1::2], means[::2]).pvalue / 2), rel=0.05
    )
    assert (found["p"] < 0.05) == (found["low"] > 0 or found["high"] < 0)


def test_crossed_errors_are_close_to_statsmodels():
    rng, (person, item) = np.random.default_rng(1), np.divmod(np.arange(3000), 50)
    t = rng.normal(size=60)[person] + rng.normal(size=50)[item]
    y = rng.normal(size=60)[person] + rng.normal(size=50)[item] + rng.normal(size=3000)
    theirs = sm.OLS(y, sm.add_constant(t)).fit(cov_type="cluster", cov_kwds={"groups": np.c_[person, item]})
    for key in ("cluster", "unit"):
        ours = results(rows_of(person=person, item=item, t=t, y=y), SLOPE | {key: ["person", "item"]})
        assert ours["x.value"] == pytest.approx(theirs.params[1])
        assert ours["x.se"] == pytest.approx(theirs.bse[1], rel=0.06)


@pytest.mark.parametrize(
    ("endpoint", "rule"),
    [
        (SLOPE | {"unit": ["person", "item"]}, "it.x.low > 0"),
        (GAP | {"unit": ["person", "item"]}, "it.low > 0"),
        (GAP | {"cluster": ["person", "item"], "side": "greater"}, "it.p < 0.025"),
        (GAP | {"unit": "person", "cluster": "item"}, "it.low > 0"),
        ({"method": "mean", "of": "y", "cluster": ["person", "item"]}, "it.low > 0"),
    ],
)
def test_crossed_worlds_keep_their_error_rate_and_their_power(endpoint, rule):
    rng, (person, item) = np.random.default_rng(2), np.divmod(np.arange(320), 16)
    noise = (
        rng.normal(size=(600, 20))[:, person] + rng.normal(size=(600, 16))[:, item] / 2 + rng.normal(size=(600, 320))
    )
    columns = {"person": person, "item": item, "t": item % 2}
    assert held_share(columns | {"y": noise}, {"it": endpoint}, rule) < 0.04
    assert held_share(columns | {"y": noise[:100] + 3 * (item % 2)}, {"it": endpoint}, rule) > 0.9


@pytest.mark.parametrize(
    ("sizes", "treated"),
    [([10] * 22, [1] * 2 + [0] * 20), ([2, 3, 5, 60, 4, 8, 40, 3, 6, 2, 9, 30], [0, 1] * 6), ([10] * 6, [0, 1] * 3)],
)
def test_few_and_unequal_clusters_keep_their_error_rate(sizes, treated):
    rng, site = np.random.default_rng(3), np.repeat(np.arange(len(sizes)), sizes)
    y = rng.normal(size=(2000, len(sizes)))[:, site] + rng.normal(size=(2000, len(site)))
    columns = {"site": site, "t": np.array(treated)[site], "y": y}
    assert 0.01 < held_share(columns, {"it": GAP}, "it.low > 0", cluster="site") < 0.0375


def test_a_unit_whose_columns_are_nested_is_left_alone():
    rows = [row | {"region": row["site"] // 4} for row in rows_of(**sites([5] * 12))]
    assert results(rows, GAP | {"unit": ["region", "site"]}) == results(rows, GAP | {"unit": "site"})


def test_one_failure_never_helps_a_clustered_rate():
    def high(failures):
        rows = rows_of(site=np.arange(100) // 5, bad=np.arange(100) < failures)
        return round(results(rows, {"method": "rate", "of": "bad", "cluster": "site"})["high"], 9)

    assert 0.054 < high(0) <= high(1) <= high(5) < high(30) < 0.6


def test_one_cluster_gives_no_interval():
    assert results(rows_of(**sites([30])), {"method": "mean", "of": "y", "cluster": "site"})["low"] is None


def test_a_bootstrap_and_a_permutation_allow_for_clusters():
    rows = rows_of(**sites([20] * 16))
    drawn = {"method": "summary", "of": "y", "bootstrap": 399}
    plain, clustered = results(rows, drawn), results(rows, drawn | {"cluster": "site"})
    assert clustered["high"] - clustered["low"] > 1.5 * (plain["high"] - plain["low"])
    shuffled = {"method": "permutation", "of": "y", "labels": "t"}
    assert results(rows, shuffled | {"cluster": "site"})["p"] >= results(rows, shuffled | {"unit": "site"})["p"]


def test_a_later_endpoint_cannot_forget_the_clusters():
    data = sites([4] * 12)
    rows = rows_of(**data, person=np.arange(48) // 2)
    each = {"method": "mean", "of": "y", "by": ["site", "person"], "cluster": "site"}
    pooled = {"method": "mean", "from": "each", "of": "value"}
    found = judged(rows, {"each": each, "lost": pooled, "kept": pooled | {"cluster": "site"}}).endpoints
    assert found["lost"].rows[0]["low"] is None
    assert found["kept"].rows[0]["se"] == pytest.approx(stats.sem(data["y"].reshape(12, 4).mean(axis=1)))


def test_the_protocols_unit_is_the_default_on_the_records():
    rows = rows_of(**sites([3, 9, 4, 7, 5, 6]))
    assert results(rows, GAP, unit="site") == results(rows, GAP | {"unit": "site"})
    assert results(rows, GAP | {"unit": "record"}, unit="site") == results(rows, GAP)


def codes(endpoints, rule, **keys):
    protocol = checked(rows_of(**sites([2] * 4)), endpoints, [rule], missing="drop", **keys)
    return [finding.code for finding in unit_findings(protocol)]


@pytest.mark.parametrize(
    ("later", "rule"),
    [
        ({}, "gap.low > 0"),
        ({"all": {"method": "family", "tests": {"a": "gap.p"}}}, "all(all.p < 0.05)"),
        ({"all": {"method": "family", "from": "gap"}}, "all.p < 0.05"),
        ({"worst": {"method": "mean", "from": "gap", "of": "low"}}, "worst > 0"),
    ],
)
def test_imported_data_must_name_their_unit(later, rule):
    assert codes({"gap": GAP} | later, rule) == ["no-unit"]
    assert codes({"gap": GAP} | later, rule, unit="record") == []
    assert codes({"gap": GAP | {"cluster": "site"}} | later, rule) == []
    assert codes({"gap": GAP} | later, "gap > 0") == []


def test_the_compared_column_is_no_cluster():
    assert codes({"gap": GAP | {"cluster": "t"}}, "gap.low > 0") == ["bad-cluster"]
