"""Means, rates, summaries and ranks against SciPy, statsmodels and published values."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats import multitest, proportion, weightstats

from audit.methods.crossing import crossing
from audit.methods.family import benjamini_hochberg, holm
from audit.methods.numerics import means, rates, signs
from audit.methods.numerics.inference import percentile_interval
from audit.methods.numerics.shares import PairedRates, TwoRates, rate_of_units
from audit.methods.numerics.skew import leaning_difference, leaning_mean
from audit.methods.numerics.summaries import summary
from audit.methods.spearman import spearman
from audit.tables.streams import Stream

SIDES = [("both", "two-sided"), ("greater", "greater"), ("less", "less")]
COUNTS = [(0, 20), (20, 20), (1, 1), (3, 7), (81, 263), (15, 148), (500, 1000)]


def hits(k, n):
    return (np.arange(n) < k).astype(float)


def newcombe(a, b, weights=None, exact=False, **options):
    return TwoRates.of(a, b, weights, None, exact).estimate(**options)


def samples(count=20):
    rng = np.random.default_rng(1)
    for _ in range(count):
        yield rng.normal(1, 2, rng.integers(2, 40)), rng.exponential(3, rng.integers(2, 40))


@pytest.mark.parametrize(("side", "alternative"), SIDES)
def test_t_tests_match_scipy(side, alternative):
    for a, b in samples():
        for ours, theirs in (
            (means.mean(a, confidence=0.9, side=side, null=0.5), stats.ttest_1samp(a, 0.5, alternative=alternative)),
            (
                means.welch(a, b, confidence=0.9, side=side),
                stats.ttest_ind(a, b, equal_var=False, alternative=alternative),
            ),
        ):
            assert_allclose(
                [ours.p, ours.df, ours.low, ours.high], [theirs.pvalue, theirs.df, *theirs.confidence_interval(0.9)]
            )


def test_margins_match_statsmodels():
    for a, b in samples():
        _, above, below = weightstats.ttost_ind(a, b, -3, 2, usevar="unequal")
        assert_allclose(means.welch(a, b, side="less", null=2).p, below[1])
        assert_allclose(means.welch(a, b, side="greater", null=-3).p, above[1])


@pytest.mark.parametrize(
    ("k", "n", "low", "high"), [(81, 263, 0.2553, 0.3662), (15, 148, 0.0624, 0.1605), (0, 20, 0, 0.1611)]
)
def test_wilson_gives_newcombes_published_values(k, n, low, high):
    found = rates.rate(hits(k, n))
    assert_allclose([found.low, found.high], [low, high], atol=5e-5)


@pytest.mark.parametrize(("side", "alternative"), SIDES)
@pytest.mark.parametrize(("k", "n"), COUNTS)
def test_one_rate_matches_scipy(k, n, side, alternative):
    theirs = stats.binomtest(k, n, 0.3, alternative)
    exact, wilson = rates.binomial(hits(k, n), side=side, null=0.3), rates.rate(hits(k, n), side=side)
    assert_allclose([exact.p, exact.low, exact.high], [theirs.pvalue, *theirs.proportion_ci()], rtol=1e-7)
    assert_allclose([wilson.low, wilson.high], theirs.proportion_ci(method="wilson"))


@pytest.mark.parametrize("b", COUNTS)
@pytest.mark.parametrize("a", COUNTS)
def test_two_rates_match_statsmodels_and_scipy(a, b):
    found = newcombe(hits(*a), hits(*b))
    assert_allclose(
        [found.low, found.high], proportion.confint_proportions_2indep(*a, *b, method="newcomb"), atol=1e-12
    )
    if 1e-6 < found.p < 1:
        touching = newcombe(hits(*a), hits(*b), confidence=1 - found.p)
        assert min(abs(touching.low), abs(touching.high)) < 1e-9
    for side, alternative in SIDES:
        table = [[a[0], a[1] - a[0]], [b[0], b[1] - b[0]]]
        assert_allclose(rates.fisher(hits(*a), hits(*b), side=side).p, stats.fisher_exact(table, alternative).pvalue)


def test_newcombes_margin_test_inverts_his_interval():
    a, b = hits(50, 100), hits(55, 100)
    interval = newcombe(a, b, confidence=0.9)
    assert_allclose(newcombe(a, b, side="greater", null=interval.low).p, 0.05)
    assert_allclose(newcombe(a, b, side="less", null=interval.high).p, 0.05)


def test_units_that_all_agree_do_not_give_a_certain_rate():
    assert_allclose(rates.unit_rate(np.zeros(20)).high, 0.1611, atol=5e-5)


@pytest.mark.parametrize(("side", "alternative"), SIDES)
def test_sign_test_drops_ties(side, alternative):
    found = signs.sign(np.array([0, 0, 1, 2, -1, 3, 4, 5.0]), side=side)
    assert_allclose([found.p, found.n], [stats.binomtest(5, 6, alternative=alternative).pvalue, 8])


def test_sign_test_at_its_extremes():
    assert signs.sign(np.ones(6)).p == pytest.approx(0.03125)
    assert signs.sign(np.zeros(6)).p == 1


def test_summary_matches_numpy():
    for a, _ in samples():
        a = a.round()
        expected = [np.median(a), a.std(ddof=1), *np.quantile(a, [0.25, 0.75, 0, 1]), a.sum(), len(a)]
        assert_allclose(summary(a), expected, atol=1e-12)


def test_percentile_interval_skips_failed_draws_and_needs_enough():
    draws = np.random.default_rng(0).normal(size=(200, 3))
    draws[:5, 0] = np.nan
    assert_allclose(percentile_interval(draws), np.nanquantile(draws, [0.025, 0.975], axis=0))
    assert np.isnan(percentile_interval(draws, 0.999)).all()


@pytest.mark.parametrize(("side", "alternative"), SIDES)
def test_spearman_matches_scipy(side, alternative):
    rng = np.random.default_rng(2)
    x, y = rng.integers(6, size=(2, 40)).astype(float)
    found = spearman(x, x + 3 * y, side=side)
    assert_allclose([found.value, found.p], stats.spearmanr(x, x + 3 * y, alternative=alternative))
    x, y = stats.rankdata([1, 2, 2, 4, 5, 6]), stats.rankdata([2, 1, 4, 4, 3, 9])
    centred = x - x.mean()
    exact = stats.permutation_test((y,), lambda y, axis: y @ centred, permutation_type="pairings").null_distribution
    beyond = {"both": abs(exact) >= y @ centred, "greater": exact >= y @ centred, "less": exact <= y @ centred}
    assert_allclose(spearman(x, y, side=side).p, beyond[side].mean())


@pytest.mark.parametrize("n", [3, 5, 12])
def test_a_perfect_order_has_the_p_of_one_arrangement(n):
    assert_allclose(spearman(np.arange(n), np.arange(n) ** 2).p, 2 / math.factorial(n))


def test_families_match_statsmodels():
    p = np.random.default_rng(3).uniform(size=(3, 7)).round(2) ** 2
    for adjust, name in ((holm, "holm"), (benjamini_hochberg, "fdr_bh")):
        assert_allclose(adjust(p), [multitest.multipletests(row, method=name)[1] for row in p])
        assert_allclose(adjust(np.array([np.nan, 0.01])), [np.nan, 0.02])


@pytest.mark.parametrize(
    ("curve", "direction", "scale", "expected"),
    [
        ([1, 0, 1, 0], "down", "linear", 5.5),
        ([1, 0, 1, 0], "down", "log", 10**0.5),
        ([1, 0, 1, 0], "up", "linear", 55),
        ([1, 0.5, 0.5, 0], "down", "log", 100),
        ([1, 1, 1, 0.5], "down", "log", np.nan),
        ([np.nan, 1, 1, 0], "down", "log", np.nan),
        ([1, 0, np.nan, 0], "down", "linear", 5.5),
    ],
)
def test_crossing(curve, direction, scale, expected):
    assert_allclose(crossing(np.array([1, 10, 100, 1000]), np.array(curve), 0.5, direction, scale), expected)


OTHER = np.array([0, 1, 1, 0, 1.0])
KERNELS = {
    "mean": means.mean,
    "welch": lambda values, weights=None: means.welch(values, OTHER, weights),
    "rate": rates.rate,
    "unit-rate": rates.unit_rate,
    "binomial": rates.binomial,
    "newcombe": lambda values, weights=None: newcombe(values, OTHER, weights),
    "score": lambda values, weights=None: newcombe(values, OTHER, weights, exact=True),
    "tango": lambda values, weights=None: PairedRates.of(values, weights).estimate(),
    "exact-wilson": rate_of_units,
    "skewed-mean": lambda values, weights=None: leaning_mean(values, weights).estimate(),
    "skewed-gap": lambda values, weights=None: leaning_difference(values, OTHER, weights, None).estimate(),
    "fisher": lambda values, weights=None: rates.fisher(values, OTHER, weights),
    "sign": signs.sign,
    "sign-flip": lambda values, weights=None: signs.sign_flip(values, weights, stream=Stream(1)),
    "spearman": lambda values, weights=None: spearman(values, 1 - values, weights),
    "summary": summary,
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", KERNELS)
def test_weights_count_as_repeats_and_hide_absent_rows(name):
    rng = np.random.default_rng(4)
    values, weights = rng.integers(2, size=(30, 6)).astype(float), rng.integers(3, size=(30, 6))
    weights[0] = 0
    weights = weights.astype(np.uint8)  # as the bootstrap gives them
    for batch in (np.where(weights > 0, values, np.nan), values[0]):
        rows = np.broadcast_to(batch, weights.shape)
        singly = [KERNELS[name](np.repeat(row, counts)) for row, counts in zip(rows, weights, strict=True)]
        assert_allclose(np.array(KERNELS[name](batch, weights)).T, singly, atol=1e-12)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("values", [[], [1, np.nan, 0, 1]])
@pytest.mark.parametrize("name", KERNELS)
def test_no_data_or_nan_gives_no_answer(name, values):
    found = KERNELS[name](np.array(values, float))._asdict()
    assert np.isnan([result for key, result in found.items() if key not in ("n", "df")]).all()


@pytest.mark.parametrize("values", [[0.1], [0.1] * 7, [0.3 - 0.2, 0.4 - 0.3, 0.1]])
def test_constant_data_give_a_value_and_no_test(values):
    for found in (means.mean(np.array(values)), means.welch(np.array(values), np.zeros(5))):
        assert_allclose([found.value, found.low, found.high, found.p], [0.1, np.nan, np.nan, np.nan])
