"""Analyses that would pass on noise or on lost data, each beside an honest one that must keep its answer."""

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx  # noqa: PT013
from scipy import stats

from audit.protocol.typecheck import analysis_findings
from audit.weak_rules.findings import rule_findings
from tests.judge.helpers import judged, outcome, protocol_of, results, rows_of, simulated

RANDOM = np.random.default_rng(21)
LEVELS = RANDOM.normal(size=(2, 10))
ROUNDS = LEVELS[..., None] + RANDOM.normal(0, 0.1, (2, 10, 5))
CURVES = [
    {"g": "ab"[g], "replicate": replicate, "seed": 0, "t": t, "y": float(y)}
    for (g, replicate, t), y in np.ndenumerate(ROUNDS)
]
ARMS, PAIRS = simulated({"g": ["a", "b"]}, 10), simulated({"g": ["a", "b"]}, 10, paired=["g"])
WELCH = {"method": "difference", "between": {"g": ["a", "b"]}, "test": "welch"}


def chained(by, endpoint, keys=ARMS):
    endpoints = {"curve": {"method": "mean", "of": "y", "by": by}, "it": {"from": "curve", "of": "value", **endpoint}}
    return judged(CURVES, endpoints, **keys).endpoints["it"]


@pytest.mark.parametrize("keys", [ARMS, PAIRS])
@pytest.mark.parametrize(
    ("endpoint", "result"),
    [
        (WELCH, "p"),
        ({"method": "mean"}, "low"),
        ({"method": "mean", "bootstrap": 100}, "se"),
        ({"method": "ols", "terms": {"t": "t"}}, "t.p"),
        ({"method": "spearman", "against": "t"}, "p"),
        ({"method": "permutation", "labels": "g", "within": "t"}, "p"),
    ],
)
def test_rows_that_share_trials_give_an_estimate_but_no_test(endpoint, result, keys):
    table = chained(["g", "t"], endpoint, keys)
    assert table.rows[0][result] is None
    assert table.rows[0][result.replace(result.split(".")[-1], "value")] is not None
    assert "share trials" in str(table.caveats[-1])


def test_shared_trials_are_traced_through_a_longer_chain():
    endpoints = {
        "each": {"method": "mean", "of": "y", "by": ["g", "replicate", "t"]},
        "curve": {"method": "mean", "from": "each", "of": "value", "by": ["g", "t"]},
        "it": {"from": "curve", "of": "value", **WELCH},
    }
    tables = judged(CURVES, endpoints, **ARMS).endpoints
    assert (tables["curve"].rows[0]["se"], tables["it"].rows[0]["p"]) == (approx(stats.sem(ROUNDS[0, :, 0])), None)


def test_rows_that_share_no_trial_keep_their_tests():
    assert chained(["g", "replicate"], WELCH).rows[0]["p"] == approx(
        stats.ttest_ind(*ROUNDS.mean(2), equal_var=False)[1]
    )
    points = ROUNDS.mean(axis=1)
    assert chained(["g", "t"], {"method": "mean", "by": "t"}).rows[0]["se"] == approx(stats.sem(points[:, 0]))
    assert chained(["g", "t"], {"method": "mean", "unit": "record"}).rows[0]["se"] == approx(stats.sem(points, None))
    assert chained(["g", "t"], {"method": "permutation", "labels": "t", "within": "g"}).rows[0]["p"] > 0
    drawn = chained(["g", "t"], {"method": "mean", "bootstrap": 400}).rows[0]
    assert drawn["high"] - drawn["low"] == approx(3.92 * stats.sem(LEVELS, None), 0.25)


def test_paired_trials_count_one_by_one_and_err_together():
    means = ROUNDS.mean(axis=2)
    summary, mean = (results(CURVES, {"method": method, "of": "y"}, **PAIRS) for method in ("summary", "mean"))
    assert (summary["max"], summary["sum"], summary["n"]) == approx((means.max(), means.sum(), 20))
    assert (mean["value"], mean["n"], mean["se"]) == approx((means.mean(), 20, stats.sem(means.mean(axis=0))))
    again = chained(["g", "replicate"], {"method": "mean"}, PAIRS).rows[0]
    assert again == approx(mean)
    rate = results(CURVES, {"method": "rate", "of": "y > 0", "where": "t == 0"}, **PAIRS)
    assert (rate["n"], rate["se"]) == approx((20, stats.sem((ROUNDS[..., 0] > 0).mean(axis=0))))
    rank = results(CURVES, {"method": "spearman", "of": "y", "against": 'g == "b"'}, **PAIRS)
    assert (rank["value"], rank["n"]) == approx((stats.spearmanr(means.ravel(), [0] * 10 + [1] * 10)[0], 20))
    assert rank["p"] is not None


@pytest.mark.parametrize("how", ["sum", "max"])
def test_records_are_reduced_within_a_trial_before_pairs_are_averaged(how):
    trials = getattr(ROUNDS, how)(axis=2)
    found = results(CURVES, {"method": "mean", "of": "y", "reduce": how, "interval": "t"}, **PAIRS)
    assert (found["low"], found["high"]) == approx(stats.ttest_1samp(trials.mean(axis=0), 0).confidence_interval())


def test_proportions_of_pooled_pairs_have_an_interval_but_no_exact_test():
    def found(test):
        endpoint = {**WELCH, "of": "y > 0", "between": {"t": [0, 1]}, "test": test}
        return results(CURVES, endpoint, **PAIRS)

    newcombe, fisher = found("newcombe"), found("fisher")
    assert newcombe["low"] < newcombe["value"] == fisher["value"] < newcombe["high"]
    assert (newcombe["n"], fisher["p"]) == (40, None)


def test_incomplete_pairs_leave_the_estimate_over_trials():
    found = results(CURVES, {"method": "mean", "of": "y", "where": 'g == "a" or replicate < 4'}, **PAIRS)
    assert (found["value"], found["n"]) == approx((np.mean([*ROUNDS[0], *ROUNDS[1, :4]]), 14))
    assert min(found["value"] - found["low"], found["high"] - found["value"]) >= 2.262 * found["se"]


SIZES = [10, 100, 1000, 10000]
CROSSING = {"method": "crossing", "of": "y", "along": "N", "at": 0.5, "scale": "log"}


@pytest.mark.parametrize("declared", [{"design": {"factors": {"N": SIZES}}}, {"columns": {"N": SIZES}}, {}])
@pytest.mark.parametrize("rule", [{"missing": "drop"}, {"exclude": {"lost": "missing(y)"}}])
@pytest.mark.parametrize("step", [{}, {"from": "curve", "of": "value", "missing": "drop"}])
def test_a_crossing_does_not_jump_an_empty_point(declared, rule, step):
    def crossing(*y, **keys):
        endpoints = {"curve": {"method": "mean", "of": "y", "by": "N"}, "it": CROSSING | step | keys}
        return judged(rows_of(N=SIZES, y=y), endpoints, **declared, **rule).endpoints["it"].rows[0]["value"]

    assert crossing(1.0, None, 0.9, 0.1) is None
    assert crossing(0.9, 0.1, None, 0.1) == approx(10**1.5)
    assert crossing(1.0, None, 0.9, 0.1, where="N != 100") == approx(10**3.5)


DOSES = rows_of(dose=["low", "mid", "high"] * 2, site=[1] * 3 + [2] * 3, y=[1, 3, -1, 2, 4, -2])
LISTED = {"columns": {"dose": ["low", "mid", "high"], "site": [1, 2]}}


@pytest.mark.parametrize("by", [["dose"], ["dose", "site"]])
def test_a_listed_level_that_is_emptied_keeps_its_row(by):
    def result(exclude, **keys):
        endpoints = {"m": {"method": "mean", "of": "y", "by": by, **keys}}
        return outcome(DOSES, endpoints, "all(m > 0)", exclude={"out": exclude}, **LISTED).result

    assert result("y < 0") == "undetermined"
    assert result('dose == "high"') == result("y < 0", where='dose != "high"') == "pass"


def test_an_excluded_participant_is_gone():
    endpoints = {"m": {"method": "mean", "of": "y", "by": "who"}}
    assert (
        outcome(rows_of(who=list("abc"), y=[1, 2, -1]), endpoints, "all(m > 0)", exclude={"o": "y < 0"}).result
        == "pass"
    )


def test_a_rank_correlation_within_trials_says_why_it_has_no_value():
    endpoint = {"method": "spearman", "of": "y", "against": "t"}
    assert "`t` is the same for every unit" in outcome(CURVES, {"it": endpoint}, "it > 0", **ARMS).explanation
    assert results(CURVES, endpoint | {"unit": "record"}, **ARMS)["n"] == 100


@pytest.mark.parametrize("listed", [True, False])
def test_long_whole_numbers_are_different_levels(listed):
    a, b = 1_700_000_000_000, 1_700_000_000_001
    endpoints = {"m": {"method": "mean", "of": "y", "by": "i"}, "d": {**WELCH, "of": "y", "between": {"i": [a, b]}}}
    rows, columns = rows_of(i=[a, a, b, b], y=[1, 2, 3, 5]), {"i": [a, b] if listed else "int"}
    assert outcome(rows, endpoints, f"m(i={b}) == 4 and d == -2.5", columns=columns).result == "pass"
    assert outcome(rows_of(i=[0.1 * 3 * 10], y=[1]), {"m": endpoints["m"]}, "m(i=3) == 1").result == "pass"


REPLIES = rows_of(g=list("ab") * 60, item=np.arange(120) // 12, c=RANDOM.integers(4, size=120))
DISTANCE = {"method": "distance", "of": "c", "labels": "g"}


@pytest.mark.parametrize("method", [{}, {"method": "permutation", "statistic": "total-variation", "resamples": 9}])
def test_redrawn_replies_give_a_distance_no_lower_bound(method):
    found = results(REPLIES, DISTANCE | method | {"bootstrap": 60})
    assert found["low"] is None
    assert found["high"] > found["value"]


@pytest.mark.parametrize(
    ("unit", "of", "ends"), [("item", "value", ["low", "high"]), ([], "value", ["high"]), ([], "1 - value", [])]
)
def test_a_mean_of_distances_has_an_interval_if_they_are_redrawn_whole(unit, of, ends):
    endpoints = {
        "apart": DISTANCE | {"by": "item"},
        "it": {"method": "mean", "from": "apart", "of": of, "unit": unit, "bootstrap": 60},
    }
    row = judged(REPLIES, endpoints, design={"factors": {"item": list(range(10))}}).endpoints["it"].rows[0]
    assert [end for end in ("low", "high") if row[end] is not None] == ends


def test_a_bound_beyond_its_own_estimate_is_undetermined():
    rows = rows_of(g=list("abcdef") * 20, y=np.repeat([-1.0, 1.0], 60))
    endpoints = {
        "m": {"method": "mean", "of": "y", "by": "g"},
        "it": {"method": "mean", "from": "m", "of": "abs(value)", "bootstrap": 100},
    }
    found = outcome(rows, endpoints, "it.low > 0", design={"factors": {"g": list("abcdef")}})
    assert (found.result, found.explanation) == ("undetermined", "the draws of `it` miss its estimate")


@pytest.mark.parametrize(("replicates", "significant"), [(2, False), (20, True)])
def test_copies_of_a_separated_record_add_no_evidence(replicates, significant):
    def fit(copies):
        rows = [{"x": x, "replicate": r, "seed": 0, "k": bool(x)} for x in (0, 1) for r in range(replicates)] * copies
        endpoint = {"method": "logistic", "of": "k", "terms": {"x": "x"}}
        return results(rows, endpoint, **simulated({"x": [0, 1]}, replicates))

    once, often = fit(1), fit(200)
    assert (often["x.value"], often["x.se"]) == approx((2 * np.log(2 * replicates + 1), once["x.se"]))
    assert (often["x.p"] < 0.05, often["n"]) == (significant, 400 * replicates)


TESTS = {"t": {"method": "difference", "of": "y", "test": "paired-t", "by": "t"}}
COLUMNS = {"columns": {"y": "float", "t": "int"}}


def mistakes(endpoint, rule="True"):
    return [item.code for item in analysis_findings(protocol_of(TESTS | {"it": endpoint}, [rule], **COLUMNS))]


@pytest.mark.parametrize(
    ("where", "refused"), [("p < 0.05", True), ("value > 0", True), ("t < 3 and n > 5", False), ("p <", False)]
)
def test_a_family_is_not_chosen_by_its_results(where, refused):
    assert ("chosen-family" in mistakes({"method": "family", "from": "t", "where": where})) == refused


@pytest.mark.parametrize(
    ("choice", "candidates"),
    [
        ({"pick": "max"}, 5),
        ({"pick": "first", "where": "p < 2"}, 5),
        ({"pick": "first"}, 1),
        ({"pick": "min", "of": "t"}, 1),
    ],
)
def test_a_row_picked_for_its_results_pays_for_the_choice(choice, candidates):
    endpoint = {"method": "select", "from": "t", **choice}
    assert mistakes(endpoint, "it.low > 0") == ["unknown-result"] * (candidates > 1)
    tables = judged(CURVES, {"t": TESTS["t"] | {"of": "y + 2"}, "it": endpoint}, **ARMS).endpoints
    picked = tables["it"].rows[0]
    assert picked["p"] == approx(tables["t"].rows[picked["t"]]["p"] * candidates, abs=0)
    assert ("low" in picked) == (candidates == 1)


def test_a_sign_test_does_not_vouch_for_an_opposite_mean():
    endpoint = {"method": "difference", "of": "y", "test": "sign"}
    found = outcome(rows_of(y=[-1] * 11 + [30]), {"it": endpoint}, "it > 0 and it.p < 0.05")
    assert (found.result, "opposite sign" in found.explanation) == ("undetermined", True)
    assert results(rows_of(y=[-1] * 11 + [3]), endpoint)["p"] == approx(stats.binomtest(1, 12).pvalue)
    assert results(rows_of(y=[-1] * 3 + [30]), endpoint)["p"] == approx(stats.binomtest(1, 4).pvalue)
    assert results(rows_of(y=[-1] * 11 + [30]), endpoint | {"side": "less"})["p"] == approx(13 / 4096)


def test_a_bootstrap_needs_four_units_behind_a_result():
    each = {"method": "mean", "of": "y", "by": "g", "where": 'replicate < (3 if g == "a" else 4)', "bootstrap": 100}
    both = {"method": "mean", "from": "each", "of": "value", "bootstrap": 100}
    tables = judged(CURVES, {"each": each, "both": both}, **ARMS).endpoints
    assert [row["low"] is None for table in tables.values() for row in table.rows] == [True, False, False]
    assert "7 trials, with as few as 3 behind a result" in str(tables["each"].caveats[0])


@pytest.mark.parametrize(
    ("replicates", "rule", "warned"), [(5, "it.low > 0", True), (5, "it > 0", False), (10, "it.low > 0", False)]
)
def test_a_bootstrap_of_few_units_is_warned_of(replicates, rule, warned):
    endpoints = {"it": {"method": "mean", "of": "y", "bootstrap": 100}}
    protocol = protocol_of(endpoints, [rule], **simulated({"g": ["a", "b"]}, replicates), **COLUMNS)
    assert [item.code for item in rule_findings(protocol)] == ["few-units"] * warned


@pytest.mark.parametrize(("rule", "warned"), [("True or m > 5", True), ("2 > 1", True), ("m > 5", False)])
def test_a_diagnostic_that_cannot_fail_is_warned_of(rule, warned):
    paths = {"gossip": {"input": "E1", "q": "1", "gain": 1, "codes": ["B1"], "diagnostics": {"B1": rule}}}
    protocol = protocol_of({"m": {"method": "mean", "of": "y"}}, ["m > 0"], paths=paths, **COLUMNS)
    assert [item.code for item in rule_findings(protocol)] == ["cannot-fail"] * warned


@pytest.mark.parametrize("spread", [1, 1.5, 2, 6])
def test_classical_errors_that_understate_are_named_in_the_verdict(spread):
    x = np.repeat([1, 0], [6, 24])
    y = np.resize([-1.0, 1.0], 30) * np.where(x, spread, 1)
    found = outcome(
        rows_of(x=x, y=y),
        {"fit": {"method": "ols", "of": "y", "terms": {"x": "x"}, "errors": "classical"}},
        "fit.x.se > 0",
    )
    fit = sm.OLS(y, sm.add_constant(x)).fit()
    assert found.observed["fit.x.se"] == approx(fit.bse[1])
    assert ("differ in spread" in found.explanation) == (fit.HC2_se[1] > 1.5 * fit.bse[1])


@pytest.mark.parametrize(
    ("rule", "explanation"),
    [
        ("all(within(m, 2, 1.5))", "true at all 3 keys; the largest gap is 1, at k=3"),
        ("all(m > 0)", "true at all 3 keys; m runs from 1.5 to 3"),
        ("all(k == 1 or m >= 2)", "true at all 3 keys; k == 1 at 1; m >= 2 at 2"),
        ("all(m < 0)", "false at all 3 keys: at k=1, m = 1.5 is not below 0; at k=2, m = 2 is not below 0; and 1 more"),
    ],
)
def test_a_series_is_explained_briefly(rule, explanation):
    endpoints, design = {"m": {"method": "mean", "of": "y", "by": "k"}}, {"factors": {"k": [1, 2, 3]}}
    assert outcome(rows_of(k=[1, 2, 3], y=[1.5, 2.0, 3.0]), endpoints, rule, design=design).explanation == explanation


def shifted(values, shift, **keys):
    rows = rows_of(
        g=["a", "b"] * len(values), who=np.arange(2 * len(values)) // 2, y=np.add.outer(values, [shift, 0]).ravel()
    )
    return rows, {**WELCH, "of": "y", "test": "paired-t", "unit": "who", **keys}


@pytest.mark.parametrize("keys", [{}, {"test": "sign"}, {"test": "sign-flip"}, {"bootstrap": 100}, {"margin": 1}])
def test_an_exact_shift_of_varied_values_has_a_point_for_its_interval(keys):
    found = results(*shifted(LEVELS[0, :6], 0.8, **keys))
    assert (found["low"], found["high"], found["p"]) == approx((0.8, 0.8, stats.binomtest(6, 6).pvalue))
    assert found.get("margin_p", 1 / 64) == approx(1 / 64)


@pytest.mark.parametrize(("values", "shift"), [(LEVELS[0, :5], 0.8), ([1.0, 2.0] * 6, 0.8), (LEVELS[0], 0.0)])
def test_other_constant_differences_have_no_interval_and_say_why(values, shift):
    rows, endpoint = shifted(values, shift)
    found = outcome(rows, {"it": endpoint}, "it.low > -1")
    assert found.result == "undetermined"
    assert f"all {len(values)} differences are the same, so there is no interval" in found.explanation


@pytest.mark.parametrize(
    ("endpoint", "result", "cause"),
    [
        ({"method": "mean", "of": "1"}, "low", "all 6 values are the same"),
        ({**WELCH, "of": "1"}, "p", "all values on a side are the same"),
        ({"method": "ols", "of": "2 * dose", "terms": {"x": "dose"}}, "x.p", "the fit leaves no error"),
    ],
)
def test_constant_data_say_why_they_have_no_interval(endpoint, result, cause):
    assert cause in outcome(rows_of(g=list("ab") * 3, dose=range(6)), {"it": endpoint}, f"it.{result} > 0").explanation


def test_imported_rows_of_one_participant_are_traced_through_a_chain():
    rows = [{"g": row["g"], "who": f"{row['g']}{row['replicate']}", "t": row["t"], "y": row["y"]} for row in CURVES]

    def p(by):
        curve = {"method": "mean", "of": "y", "by": by, "unit": "who"}
        return (
            judged(rows, {"curve": curve, "it": {"from": "curve", "of": "value", **WELCH}}).endpoints["it"].rows[0]["p"]
        )

    assert p(["g", "t"]) is None
    assert p(["g", "who"]) == approx(stats.ttest_ind(*ROUNDS.mean(2), equal_var=False)[1])


def test_testing_the_winner_on_the_same_records_is_warned_of():
    endpoints = {
        "each": {"method": "mean", "of": "y", "by": "g"},
        "best": {"method": "select", "from": "each", "pick": "max"},
        "again": {"method": "mean", "of": "y", "where": "g == best.g"},
    }
    for rule, codes in (("again.low > 0", ["tests-winner"]), ("again > 0", [])):
        protocol = protocol_of(endpoints, [rule], columns={"y": "float"}, **ARMS)
        assert [finding.code for finding in rule_findings(protocol)] == codes
