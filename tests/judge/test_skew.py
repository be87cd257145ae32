"""Skewed outcomes in clusters, correlations, bootstraps and mixed models: a null world, and an honest twin of each."""

import numpy as np
import pytest
from scipy import stats

from tests.judge.helpers import results, rows_of
from tests.judge.worlds import held_share

MEAN = {"method": "mean", "of": "y"}
LOGNORMAL_MEAN = np.exp(0.5)


def centred_lognormal(rng, *shape):
    return rng.lognormal(size=shape) - LOGNORMAL_MEAN


@pytest.mark.parametrize("key", ["unit", "cluster"])
def test_a_mean_over_few_clusters_leans_as_their_rows_do(key):
    rng, site = np.random.default_rng(1), np.arange(80) // 10
    normal = (rng.normal(size=(3000, 8))[:, site] + rng.normal(size=(3000, 80))) * 0.5**0.5

    def held(y, below):
        return held_share({"y": y, "site": site}, {"m": MEAN | {key: "site"}}, f"m.high < {below}")

    assert held(np.exp(normal), LOGNORMAL_MEAN) < 0.05
    means = normal.reshape(3000, 8, 10).mean(axis=2)
    by_t = stats.ttest_1samp(means, 0.85, axis=1, alternative="less").pvalue < 0.025
    assert held(normal, 0.85) > by_t.mean() - 0.05


def test_a_named_t_over_skewed_units_is_students():
    y = np.random.default_rng(2).lognormal(size=(8, 1)) * np.random.default_rng(3).lognormal(size=(8, 10))
    rows, means = rows_of(y=y.ravel(), site=np.arange(80) // 10), y.mean(axis=1)
    named, default = (results(rows, MEAN | keys, unit="site") for keys in ({"interval": "t"}, {}))
    assert (named["low"], named["high"]) == pytest.approx(stats.t.interval(0.95, 7, means.mean(), stats.sem(means)))
    assert default["high"] > named["high"]


@pytest.mark.parametrize("key", ["unit", "cluster"])
def test_a_rate_whose_events_gather_in_a_few_clusters(key):
    rng, site = np.random.default_rng(4), np.arange(400) // 10
    data = {"y": rng.random((5000, 400)) < rng.beta(0.1, 0.9, (5000, 40))[:, site], "site": site}
    rate = {"r": {"method": "rate", "of": "y", key: "site"}}
    assert held_share(data, rate, "r.high < 0.1") < 0.032
    assert held_share(data, rate, "r.high < 0.25") > 0.7


@pytest.mark.parametrize("names", [("y", "x"), ("x", "y")])
def test_pearsons_correlation_of_skewed_and_unequal_groups(names):
    x = 1.0 * (np.arange(100) < 20)
    y = centred_lognormal(np.random.default_rng(5), 3000, 100) * (1 + 2 * x)
    link = {"method": "correlation", "of": names[0], "against": names[1]}
    assert held_share({"y": y, "x": x}, {"r": link}, "r.high < 0") < 0.055
    assert held_share({"y": y + 4 * x, "x": x}, {"r": link}, "r.low > 0") > 0.8
    named, theirs = results(rows_of(y=y[0], x=x), link | {"errors": "classical"}), stats.pearsonr(x, y[0])
    assert (named["low"], named["high"], named["p"]) == pytest.approx((*theirs.confidence_interval(), theirs.pvalue))


def test_a_bootstrap_of_a_mean_leans_towards_the_long_tail():
    rng, drawn = np.random.default_rng(6), {"m": MEAN | {"bootstrap": 499}}
    null, plain = {"y": centred_lognormal(rng, 400, 30)}, {"m": drawn["m"] | {"percentiles": "plain"}}
    assert held_share(null, drawn, "m.high < 0") < 2 / 3 * held_share(null, plain, "m.high < 0")
    assert held_share({"y": rng.normal(0.52, size=(200, 30))}, drawn, "m.low > 0") > 0.7


def test_random_effects_do_not_hide_the_skew_of_differences():
    rng, (who, x) = np.random.default_rng(7), np.divmod(np.arange(60), 2)
    levels = 2 * rng.normal(size=(400, 30))[:, who] + 0.3 * rng.normal(size=(400, 60))
    y = levels + x * centred_lognormal(rng, 400, 60)
    fit = {"fit": {"method": "regression", "formula": "y ~ x + (1 | who)"}}
    by_t = stats.ttest_rel(y[:, 1::2], y[:, ::2], axis=1, alternative="less").pvalue < 0.025
    assert held_share({"y": y, "x": x, "who": who}, fit, "fit.x.high < 0") < 2 / 3 * by_t.mean()
    assert held_share({"y": levels[:50] - 0.4 * x, "x": x, "who": who}, fit, "fit.x.high < 0") > 0.9
