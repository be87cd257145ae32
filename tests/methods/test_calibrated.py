"""Inputs on which a textbook default gives a wrong `held`, each beside an honest twin that must still hold."""

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx  # noqa: PT013
from scipy import optimize, stats

from audit.methods.numerics.inference import student
from audit.methods.numerics.skew import Leaning
from audit.protocol.typecheck import analysis_findings
from tests.judge.helpers import checked, judged, protocol_of, results, rows_of, simulated

GAP = {"method": "difference", "of": "y", "between": {"x": [1, 0]}}
FIT = {"method": "logistic", "of": "y", "terms": {"x": "x"}}
RANDOM = np.random.default_rng(3)


def two_arms(events, size, other_events, other_size):
    y = np.concatenate([np.arange(size) < events, np.arange(other_size) < other_events])
    return rows_of(x=np.repeat([1, 0], [size, other_size]), y=y)


def pairs(only_first, only_second, both, neither=0):
    kinds = [(True, False)] * only_first + [(False, True)] * only_second
    kinds += [(True, True)] * both + [(False, False)] * neither
    return [{"item": item, "x": 1 - side, "y": y} for item, own in enumerate(kinds) for side, y in enumerate(own)]


def sites(treated, control, size=60):
    """The events in each site."""
    return [
        {"site": site, "x": int(site < len(treated)), "y": row < events}
        for site, events in enumerate([*treated, *control])
        for row in range(size)
    ]


@pytest.mark.parametrize(
    ("of", "keys", "test"),
    [
        ("x + 0.5", {}, "skew-robust"),
        ("y", {}, "score"),
        ("x + 0.5", simulated({"x": [0, 1]}, 5, paired=["x"]), "paired-skew-robust"),
        ("y", simulated({"x": [0, 1]}, 5, paired=["x"]), "tango"),
    ],
)
def test_filing_chooses_the_test(of, keys, test):
    assert checked(two_arms(1, 2, 1, 2), {"it": GAP | {"of": of}}, **keys).endpoints["it"].test == test


def test_a_default_test_pairs_only_units_that_are_on_both_sides():
    rows = pairs(6, 0, 20, 20)
    assert results(rows, GAP | {"unit": "item"})["p"] == approx(stats.chi2.sf(6, 1))  # McNemar's
    apart = [row | {"item": index} for index, row in enumerate(rows)]
    assert results(apart, GAP | {"unit": "item"}) == approx(results(rows, GAP | {"test": "newcombe"}))


@pytest.mark.parametrize(("test", "refused"), [("sign", True), ("sign-flip", True), ("tango", False)])
def test_signs_cannot_test_a_margin(test, refused):
    endpoint = GAP | {"test": test, "unit": "item", "margin": 0.03}
    protocol = protocol_of({"it": endpoint}, columns={"x": "int", "y": "bool", "item": "int"})
    assert [finding.code for finding in analysis_findings(protocol)] == ["wrong-test"] * refused


def test_tangos_interval_inverts_the_score_test_of_the_multinomial():
    def z(gap):
        def loss(second):
            return -(9 * np.log(second + gap) + 3 * np.log(second) + 38 * np.log(1 - 2 * second - gap))

        bounds = max(0, -gap) + 1e-9, (1 - gap) / 2 - 1e-9
        second = optimize.minimize_scalar(loss, bounds=bounds, options={"xatol": 1e-12}).x
        return (6 - 50 * gap) / np.sqrt(50 * (2 * second + gap * (1 - gap)))

    found = results(pairs(9, 3, 38), GAP | {"unit": "item"})
    assert [z(found["low"]), z(found["high"])] == approx([1.959964, -1.959964], 1e-5)


@pytest.mark.parametrize("of", ["y", "1 * y"])
@pytest.mark.parametrize(("worse", "size", "shown"), [(2, 100, False), (4, 400, True)])
def test_binary_pairs_are_no_worse_only_where_the_exact_test_agrees(of, worse, size, shown):
    found = results(pairs(0, worse, size - worse), GAP | {"of": of, "unit": "item", "margin": 0.05})
    assert (found["margin_p"] < 0.05) == (stats.binom.cdf(worse, size, 0.05) < 0.05) == shown


def test_a_small_arm_without_events_is_not_safer_but_a_large_one_is():
    small, large = two_arms(0, 25, 12, 300), two_arms(0, 300, 15, 300)
    assert results(small, GAP | {"test": "welch"})["p"] is None
    for endpoint, high in ((GAP, "high"), (FIT, "x.high"), (FIT | {"method": "ols"}, "x.high")):
        assert results(small, endpoint)[high] > 0 > results(large, endpoint)[high]


def test_a_constant_baseline_has_a_default_test():
    rows = rows_of(x=[1] * 10 + [0] * 10, y=[*RANDOM.normal(3, 1, 10).tolist(), *[0.5] * 10])
    assert results(rows, GAP)["low"] > 1


@pytest.mark.parametrize("others", [8000, 80_000])
def test_no_events_never_raise_the_risk(others):
    found = results(two_arms(0, 15, 6, others), FIT)
    assert (found["x.low"], found["x.p"] > 0.5) == (None, True)
    assert results(two_arms(0, 15, 6, others), FIT | {"interval": "wald"})["x.low"] > 0
    assert results(two_arms(3, 15, 6, others), FIT)["x.low"] > 0


def test_profile_ends_are_where_the_deviance_has_risen_enough():
    """Under separation half an event is handed over, which a plain binomial fit can be given."""
    high = results(two_arms(0, 40, 9, 50), FIT)["x.high"]
    counts = np.array([[0.5, 39.5], [9, 41]])
    fit = sm.GLM(counts, np.ones((2, 1)), sm.families.Binomial(), offset=[high, 0]).fit(tol=1e-12)
    assert fit.deviance == approx(stats.chi2.isf(0.05, 1), 1e-6)


def test_separated_sites_count_by_how_their_events_are_spread():
    fit = FIT | {"unit": "site"}
    assert results(sites([0] * 8, [4, 6, 3, 5, 7, 2, 5, 4]), fit)["x.high"] < 0
    assert results(sites([0] * 8, [36] + [0] * 7), fit)["x.p"] > 0.2


@pytest.mark.parametrize("interval", ["profile", "wald"])
def test_unequal_sites_do_not_turn_a_separated_estimate_round(interval):
    rows = sites([0] * 2, [], 400) + [row | {"site": row["site"] + 2} for row in sites([], [1, 0, 0] * 10, 5)]
    assert results(rows, FIT | {"unit": "site", "interval": interval})["x.value"] < -3


@pytest.mark.parametrize(("events", "method"), [(0, "exact"), (2, "exact"), (30, "exact"), (31, "wilson")])
def test_a_rate_has_exact_ends_where_events_are_few(events, method):
    found = results(rows_of(y=np.arange(150) < events), {"method": "rate", "of": "y"})
    assert (found["low"], found["high"]) == approx(stats.binomtest(events, 150).proportion_ci(method=method))


@pytest.mark.parametrize("units", [8, 25, 100])
def test_one_more_failure_never_lowers_the_upper_end(units):
    row = np.arange(400)
    endpoint = {"method": "rate", "of": "y", "unit": "item"}
    highs = [results(rows_of(item=row % units, y=row < failures), endpoint)["high"] for failures in range(14)]
    assert (np.diff(highs) > -1e-12).all()
    assert (highs[2] < 0.05) == (units == 100)
    table = judged(rows_of(item=row % units, y=row < 2), {"it": endpoint}).endpoints["it"]
    assert "few-units-for-rate" in [caveat.code for caveat in table.caveats]


def test_a_rate_over_units_is_korn_and_graubards():
    events = [0, 1, 5, 2, 0, 0, 3, 1, 0, 7, 2, 0, 1, 4, 0, 0, 6, 1, 0, 2]
    shares = np.array(events) / 10
    df = min(19, 3 * 20 / stats.kurtosis(shares, fisher=False))
    size = 0.175 * 0.825 / stats.sem(shares) ** 2 * (stats.norm.isf(0.025) / stats.t.isf(0.025, df)) ** 2
    hits, endpoint = 0.175 * size, {"method": "rate", "of": "y", "unit": "site"}
    found = results(sites(events, [], 10), endpoint)
    assert found["low"] == approx(stats.beta.ppf(0.025, hits, size - hits + 1))
    assert found["high"] == approx(stats.beta.isf(0.025, hits + 1, size - hits))
    assert results(sites([1, 0, 0], []), endpoint | {"interval": "wilson"})["low"] == 0


@pytest.mark.parametrize("skew", [0, 0.1, 0.4, 3])
def test_halls_p_and_interval_agree(skew):
    one = np.ones(1)
    leaning = Leaning(student(one, one, 20 * one, 21 * one, 0.95, "both", 0), skew * one / 2, skew * one)
    found = leaning.estimate(confidence=0.9)
    assert [leaning.estimate(null=end).p[0] for end in (found.low, found.high)] == approx([0.1, 0.1])
    if skew < 1:
        t = 1 - found.high[0]
        assert t + skew * t**2 / 3 + skew**2 * t**3 / 27 + skew / 6 == approx(stats.t.ppf(0.05, 20))


def test_a_mean_is_widened_only_towards_a_long_tail():
    even = stats.norm.ppf(np.linspace(0.02, 0.98, 40))
    for y, widened in ((even, False), (np.exp(even), True)):
        found, theirs = results(rows_of(y=y), {"method": "mean", "of": "y"}), stats.ttest_1samp(y, 0)
        assert found["low"] == approx(theirs.confidence_interval().low)
        assert (found["high"] > theirs.confidence_interval().high + 1e-9) == widened


def test_default_errors_are_hc2_and_hc3_with_heavy_tails():
    x, y = RANDOM.normal(size=80), RANDOM.uniform(size=80)
    for values, kind in ((y, "HC2"), (np.array([9, -9, *y[2:]]), "HC3")):
        found = results(rows_of(x=x, y=values), FIT | {"method": "ols"})
        assert found["x.se"] == approx(sm.OLS(values, sm.add_constant(x)).fit(cov_type=kind).bse[1])


def test_the_studentised_permutation_test_lists_what_a_plain_one_does():
    a, b = RANDOM.normal(1, 3, 4), RANDOM.normal(size=7)
    spread = np.var([*a, *b])

    def welch(a, b):
        return (a.mean() - b.mean()) ** 2 / sum(
            (len(s) * s.var() + spread / 10) / (len(s) - 0.9) / len(s) for s in (a, b)
        )

    rows, endpoint = rows_of(x=[1] * 4 + [0] * 7, y=np.r_[a, b]), {"method": "permutation", "of": "y", "labels": "x"}
    assert results(rows, endpoint)["p"] == approx(stats.permutation_test((a, b), welch, alternative="greater").pvalue)
    rows, endpoint = [row | {"block": index % 2} for index, row in enumerate(rows)], endpoint | {"within": "block"}
    tables = judged(rows, {"ours": endpoint, "plain": endpoint | {"statistic": "between-means"}}).endpoints
    ours, plain = (table.rows[0] for table in tables.values())
    assert (ours["value"], ours["expected"]) == approx((plain["value"], plain["expected"]))


@pytest.mark.parametrize("size", [5, 12, 40])
def test_a_bootstrap_of_few_units_is_as_wide_as_students_interval(size):
    y, endpoint = stats.norm.ppf((np.arange(size) + 0.5) / size), {"method": "mean", "of": "y", "bootstrap": 4000}
    ours, plain = (results(rows_of(y=y), endpoint | keys) for keys in ({}, {"percentiles": "plain"}))
    assert ours["high"] - ours["low"] == approx(np.ptp(stats.ttest_1samp(y, 0).confidence_interval()), 0.07)
    assert (ours == plain) == (size >= 30)
