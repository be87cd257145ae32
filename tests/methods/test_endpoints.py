"""Each method through the endpoint path, against SciPy, statsmodels or a count by hand."""

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx  # noqa: PT013
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint
from statsmodels.stats.weightstats import ttost_ind, ttost_paired

from audit.errors import InputError
from audit.judge.context import Context
from tests.judge.helpers import judged, outcome, results, rows_of, simulated

RANDOM = np.random.default_rng(5)
ITEM, ARM = np.tile(np.arange(12), 2), np.repeat(["a", "b"], 12)
X = RANDOM.normal(size=24)
Y = 0.5 * X + RANDOM.normal(size=12)[ITEM] + RANDOM.normal(size=24) + (ARM == "a")
ROWS = [rows_of(item=ITEM, arm=ARM, x=X, y=Y)[index] for index in RANDOM.permutation(24)]
A, B = Y[:12], Y[12:]
SIDES = {"both": "two-sided", "greater": "greater", "less": "less"}


def difference(test, of="y", **keys):
    return results(ROWS, {"method": "difference", "of": of, "between": {"arm": ["a", "b"]}, "test": test, **keys})


def interval(row, prefix=""):
    low, high = row[f"{prefix}low"], row[f"{prefix}high"]
    return -np.inf if low is None else low, np.inf if high is None else high


def test_means_of_groups_of_unequal_size():
    groups = RANDOM.integers(0, 9, 60)
    values = RANDOM.normal(size=60)
    endpoint = {"method": "mean", "of": "x", "by": ["g"], "confidence": 0.9, "interval": "t"}
    rows = judged(rows_of(g=groups, x=values), {"it": endpoint}).endpoints["it"].rows
    assert [row["g"] for row in rows] == list(range(9))
    for row in rows:
        own = values[groups == row["g"]]
        assert (row["value"], row["n"]) == approx((own.mean(), len(own)))
        assert interval(row) == approx(stats.ttest_1samp(own, 0).confidence_interval(0.9))


def test_rate_and_binomial():
    hits = int((Y > 0).sum())
    assert interval(results(ROWS, {"method": "rate", "of": "y > 0", "interval": "wilson"})) == approx(
        proportion_confint(hits, 24, method="wilson")
    )
    found, exact = results(ROWS, {"method": "binomial", "of": "y > 0", "chance": 0.3}), stats.binomtest(hits, 24, 0.3)
    assert (found["p"], *interval(found)) == approx((exact.pvalue, *exact.proportion_ci()))


@pytest.mark.parametrize("how", ["mean", "median", "sum", "min", "max"])
def test_units_are_reduced_first(how):
    units = getattr(np, how)([Y[np.arange(24) % 12 // 2 == unit] for unit in range(6)], axis=1)
    found = results(ROWS, {"method": "summary", "of": "y", "unit": "pair", "reduce": how}, derive={"pair": "item // 2"})
    expected = (np.median(units), units.std(ddof=1), np.quantile(units, 0.25), units.sum(), 6)
    assert tuple(found[name] for name in ("value", "sd", "q1", "sum", "n")) == approx(expected)


@pytest.mark.parametrize("how", ["any", "all"])
def test_units_reduced_to_truth_values_count_once(how):
    found = results(ROWS, {"method": "rate", "of": "y > 0", "unit": "item", "reduce": how})
    assert interval(found) == approx(proportion_confint(getattr(np, how)([A > 0, B > 0], 0).sum(), 12, method="beta"))


@pytest.mark.parametrize("side", SIDES)
def test_t_tests(side):
    for found, expected in (
        (difference("welch", side=side), stats.ttest_ind(A, B, equal_var=False, alternative=SIDES[side])),
        (difference("paired-t", side=side, unit="item"), stats.ttest_rel(A, B, alternative=SIDES[side])),
    ):
        assert (found["p"], *interval(found)) == approx((expected.pvalue, *expected.confidence_interval()))


@pytest.mark.parametrize("side", SIDES)
def test_sign_tests(side):
    signs = stats.binomtest(int((A > B).sum()), 12, alternative=SIDES[side])
    flips = stats.permutation_test((A - B,), np.mean, permutation_type="samples", alternative=SIDES[side])
    assert difference("sign", side=side, unit="item")["p"] == approx(signs.pvalue)
    assert difference("sign-flip", side=side, unit="item")["p"] == approx(flips.pvalue)


def test_proportions():
    a, b = int((A > 0).sum()), int((B > 0).sum())
    assert interval(difference("newcombe", "y > 0")) == approx(
        confint_proportions_2indep(a, 12, b, 12, method="newcomb")
    )
    assert difference("fisher", "y > 0")["p"] == approx(stats.fisher_exact([[a, 12 - a], [b, 12 - b]]).pvalue)


def test_margins():
    both, above, below = ttost_ind(A, B, -1.5, 1.5, usevar="unequal")
    found = [difference("welch", margin=1.5, side=side)["margin_p"] for side in SIDES]
    assert found == approx([both, above[1], below[1]])
    assert difference("paired-t", margin=1.5, unit="item")["margin_p"] == approx(ttost_paired(A, B, -1.5, 1.5)[0])
    low = difference("newcombe", "y > 0", side="greater")["low"]
    assert difference("newcombe", "y > 0", side="greater", margin=-low)["margin_p"] == approx(0.05)


def test_a_unit_with_one_side_of_its_pair_is_missing():
    endpoint = {"method": "difference", "of": "y", "between": {"arm": ["a", "b"]}, "test": "paired-t", "unit": "item"}
    assert results(ROWS[1:], endpoint)["value"] is None
    table = judged(ROWS[1:], {"it": endpoint}, missing="drop").endpoints["it"]
    assert (table.rows[0]["value"], table.dropped) == (approx(np.delete(A - B, ROWS[0]["item"]).mean()), 1)


@pytest.mark.filterwarnings("ignore:The MLE may be on the boundary")
def test_regressions():
    design = np.column_stack([np.ones(24), X, ARM == "a"])
    terms = {"terms": {"x": "x", "a": 'arm == "a"'}, "contrasts": {"gap": "(x - 2 * a) / 2"}}
    for keys, model in (
        ({"method": "ols", "of": "y", "errors": "classical"}, sm.OLS(Y, design)),
        ({"method": "logistic", "of": "y > 0", "interval": "wald"}, sm.GLM(Y > 0, design, sm.families.Binomial())),
    ):
        found, fit = results(ROWS, keys | terms), model.fit()
        assert (found["x.value"], found["a.se"], found["a.p"]) == approx(
            (fit.params[1], fit.bse[2], fit.pvalues[2]), 1e-4
        )
        assert interval(found, "gap.") == approx(fit.t_test([0, 0.5, -1]).conf_int()[0], 1e-4)
    mixed = sm.MixedLM(Y, design, ITEM).fit()
    found = results(ROWS, {"method": "mixed", "of": "y", "unit": "item", **terms})
    assert (found["x.value"], found["residual_sd"]) == approx((mixed.params[1], mixed.scale**0.5), 1e-3)


def test_separation_is_named_in_the_verdict():
    rows = rows_of(x=[0] * 20 + [1] * 20, y=[False] * 30 + [True] * 10)
    found = outcome(rows, {"fit": {"method": "logistic", "of": "y", "terms": {"x": "x"}}}, "fit.x > 0")
    assert found.observed["fit.x"] == approx(np.log(20.5 / 0.5))
    assert "Firth" in found.explanation


def test_spearman():
    found, expected = (
        results(ROWS, {"method": "spearman", "of": "y", "against": "x", "errors": "classical"}),
        stats.spearmanr(X, Y),
    )
    assert (found["value"], found["p"]) == approx((expected.statistic, expected.pvalue))


def test_crossing_interpolates_the_first_crossing_of_the_means():
    rows = rows_of(N=[10, 10, 100, 1000, 10000], x=[1.0, 0.6, 0.2, 0.9, 0.1])
    endpoint = {"method": "crossing", "of": "x", "along": "N", "at": "0.5 * start", "scale": "log"}
    start = {"method": "mean", "of": "x", "where": "N == 10"}
    assert judged(rows, {"start": start, "it": endpoint}).endpoints["it"].rows[0]["value"] == approx(10 ** (1 + 2 / 3))
    assert results(rows, endpoint | {"at": 0.55, "direction": "up", "scale": "linear"})["value"] == approx(550)
    assert results(rows, endpoint | {"at": 0.05})["value"] is None


@pytest.mark.parametrize("keys", [{"within": "item"}, {"unit": "item"}])
def test_labels_move_within_blocks(keys):
    expected = stats.permutation_test((A - B,), np.mean, permutation_type="samples")
    assert results(ROWS, {"method": "permutation", "of": "y", "labels": "arm", **keys})["p"] == approx(expected.pvalue)


def test_total_variation():
    rows = rows_of(arm=list("aaaabbbbcc"), reply=list("xxxyxyyzzz"))
    endpoint = {"method": "distance", "of": "reply", "labels": "arm"}
    assert results(rows, endpoint | {"where": 'arm != "c"'})["value"] == approx(0.5)
    assert results(rows, endpoint)["value"] == approx((0.5 + 1 + 0.75) / 3)
    tested = results(rows, endpoint | {"method": "permutation", "statistic": "total-variation"})
    assert tested["value"] == approx(0.75)


@pytest.mark.parametrize(("adjust", "theirs"), [("holm", "holm"), ("benjamini-hochberg", "fdr_bh")])
def test_families(adjust, theirs):
    endpoints = {
        "each": {"method": "difference", "of": "y", "test": "paired-t", "by": ["arm", "third"]},
        "rows": {"method": "family", "from": "each", "by": ["arm"], "adjust": adjust},
        "named": {"method": "family", "tests": {"z": "0.04", "y": 'each(arm="a", third=0).p'}, "adjust": adjust},
    }
    tables = judged(ROWS, endpoints, derive={"third": "item % 3"}).endpoints
    raw, adjusted, named = ([row["p"] for row in tables[name].rows] for name in endpoints)
    assert adjusted == approx([*multipletests(raw[:3], method=theirs)[1], *multipletests(raw[3:], method=theirs)[1]])
    assert named == approx(multipletests([0.04, raw[0]], method=theirs)[1])


def test_a_test_without_an_answer_still_counts_in_its_family():
    endpoints = {
        "lone": {"method": "difference", "of": "1", "test": "paired-t"},
        "it": {"method": "family", "tests": {"a": "0.03", "b": "lone.p"}},
    }
    assert [row["p"] for row in judged(ROWS, endpoints, missing="drop").endpoints["it"].rows] == [0.06, None]
    assert [row["p"] for row in judged(ROWS, endpoints).endpoints["it"].rows] == [None, None]


def test_select_breaks_ties_in_declared_order():
    rows = rows_of(model=["a", "b", "c"], x=[0.1 + 0.2, 0.1, 0.3])
    endpoints = {
        "score": {"method": "mean", "of": "x", "by": ["model"]},
        "best": {"method": "select", "from": "score", "pick": "max"},
        "last": {"method": "select", "from": "score", "pick": "last", "where": "value < 0.2"},
        "none": {"method": "select", "from": "score", "pick": "first", "where": "value > 1"},
        "again": {"method": "mean", "of": "x", "where": "model == last.model"},
    }
    rules = ['best.model == "c" and best == 0.3', 'last.model == "b" and again == 0.1', 'none.model != "a"']
    found = judged(rows, endpoints, rules, columns={"model": ["c", "b", "a"]}).predictions["claim"].criteria
    assert [item.result for item in found.values()] == ["pass", "pass", "undetermined"]


def test_filed_values_keep_rows_that_only_one_side_has():
    context = Context(read={"filed.csv": b"\xef\xbb\xbfarm,value\r\na,1\r\nc,2\r\n"}.get)
    endpoint = {"method": "filed", "of": "y", "by": ["arm"], "table": "filed.csv"}
    found = judged(ROWS, {"it": endpoint}, ["all(abs(it.residual) < 9)"], context)
    expected = [("a", 1, approx(A.mean() - 1)), ("b", None, None), ("c", 2, None)]
    assert [(row["arm"], row["filed"], row["residual"]) for row in found.endpoints["it"].rows] == expected
    assert found.predictions["claim"].verdict == "inconclusive"


def custom(function, rule="True", rows=ROWS, **keys):
    context = Context(call=lambda _, requests: [function(**request) for request in requests])
    endpoint = {"method": "python", "function": "own.py:analyse", "by": ["arm"], "results": ["value", "word"], **keys}
    return judged(rows, {"it": endpoint}, [rule], context)


def test_custom_endpoints_get_each_group_and_return_numbers_or_text():
    def analyse(columns, seed, arguments):
        assert (list(columns), type(columns["item"][0]), type(seed)) == (["item", "y"], int, int)
        return {"value": max(columns["y"]) * arguments["times"], "word": "fine"}

    found = custom(analyse, 'all(it.word == "fine")', columns=["item", "y"], arguments={"times": 2})
    assert [row["value"] for row in found.endpoints["it"].rows] == approx([2 * A.max(), 2 * B.max()])
    assert found.predictions["claim"].verdict == "held"


@pytest.mark.parametrize("value", [float("nan"), float("inf"), None, "high"])
def test_a_custom_result_that_is_no_number_never_passes(value):
    found = custom(lambda **_: {"value": value, "word": ""}, "all(it > 0)")
    assert found.predictions["claim"].verdict == "inconclusive"


@pytest.mark.parametrize("reply", [{"value": 1}, {"value": [1], "word": ""}])
def test_a_malformed_custom_reply_is_refused(reply):
    with pytest.raises(InputError, match="bad-result"):
        custom(lambda **_: reply)


@pytest.mark.parametrize(("missing", "expected"), [("undetermined", None), ("drop", 1), ("keep", 2)])
def test_custom_endpoints_follow_the_rule_for_missing_values(missing, expected):
    rows = rows_of(arm=["a", "a"], y=[1.0, None])
    found = custom(lambda columns, seed: {"value": len(columns["y"]), "word": ""}, rows=rows, missing=missing)
    assert found.endpoints["it"].rows[0]["value"] == expected


def trials(copies):
    return [
        {"arm": row["arm"], "replicate": row["item"], "seed": 0, "round": copy, "x": row["x"], "y": row["y"]}
        for row in ROWS
        for copy in range(copies)
    ]


@pytest.mark.parametrize("paired", [[], ["arm"]])
@pytest.mark.parametrize(
    ("endpoint", "result"),
    [
        ({"method": "mean", "of": "y"}, "low"),
        ({"method": "mean", "of": "y", "bootstrap": 200}, "low"),
        ({"method": "summary", "of": "y"}, "n"),
        ({"method": "rate", "of": "y > -99"}, "low"),
        ({"method": "binomial", "of": "y > 0", "reduce": "any", "by": "arm"}, "p"),
        ({"method": "spearman", "of": "y", "against": "x"}, "p"),
        ({"method": "difference", "of": "y", "between": {"arm": ["a", "b"]}, "test": "welch"}, "p"),
        ({"method": "difference", "of": "y > 0", "between": {"arm": ["a", "b"]}, "test": "fisher"}, "p"),
        ({"method": "permutation", "of": "y", "labels": "arm"}, "p"),
        (
            {
                "method": "permutation",
                "of": "y > 0",
                "labels": "arm",
                "statistic": "total-variation",
                "where": "replicate < 8",
            },
            "p",
        ),
    ],
)
def test_repeating_a_trials_records_adds_no_evidence(endpoint, result, paired):
    keys = simulated({"arm": ["a", "b"]}, 12, paired=paired)
    once, often = (results(trials(copies), endpoint, **keys)[result] for copies in (1, 20))
    assert once is not None
    assert often == approx(once)


def test_repeated_records_are_clustered_in_regressions_and_through_a_chain():
    keys, fit = simulated({"arm": ["a", "b"]}, 12), {"method": "ols", "of": "y", "terms": {"x": "x"}}
    assert results(trials(20), fit, **keys)["x.se"] == approx(sm.OLS(Y, sm.add_constant(X)).fit(cov_type="HC2").bse[1])
    assert results(ROWS, fit | {"errors": "robust"})["x.se"] == approx(results(trials(20), fit, **keys)["x.se"])
    assert results(trials(20), fit | {"unit": "record"}, **keys)["x.se"] < 0.1
    endpoints = {
        "rounds": {"method": "mean", "of": "y", "by": ["arm", "replicate", "round"]},
        "it": {"method": "mean", "from": "rounds", "of": "value"},
    }
    assert judged(trials(20), endpoints, **keys).endpoints["it"].rows[0]["se"] == approx(stats.sem(Y))


def test_paired_trials_are_one_unit():
    keys = simulated({"arm": ["a", "b"]}, 12, paired=["arm"])
    assert results(trials(1), {"method": "mean", "of": "y"}, **keys)["se"] == approx(stats.sem((A + B) / 2))
    endpoint = {"method": "difference", "of": "y", "between": {"arm": ["a", "b"]}, "test": "paired-t"}
    assert results(trials(3), endpoint, **keys)["p"] == approx(stats.ttest_rel(A, B).pvalue)
