import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats

from audit.judge import bootstrap
from audit.methods.numerics.redrawing import Redraws
from audit.tables.streams import Stream
from tests.judge.helpers import judged, outcome, results, rows_of, simulated

PLAIN = {"bootstrap": 300, "percentiles": "plain"}
RANDOM = np.random.default_rng(8)
SIZES, REACHES, REPLICATES = [10, 30, 100, 300], [1, 2, 4], 6
KEYS = simulated({"f": REACHES, "N": SIZES}, REPLICATES, seed=3)
TRIALS = [
    {"f": f, "N": size, "replicate": replicate, "seed": 0, "x": 1 / (1 + size / (20 * f)) + RANDOM.normal(0, 0.04)}
    for replicate in range(REPLICATES)
    for f in REACHES
    for size in SIZES
]
CHAIN = {
    "coverage": {"method": "mean", "of": "x", "by": ["f", "N"]},
    "half": {"method": "crossing", "of": "x", "along": "N", "at": "0.5 * coverage(N=10)", "scale": "log", "by": ["f"]},
    "law": {"method": "ols", "from": "half", "of": "log(value)", "terms": {"slope": "log(f)"}, "bootstrap": 200},
}


def drawn(name, strata, draws):
    """The units of each draw, repeats included."""
    order = np.argsort(strata, kind="stable")
    counts = Redraws(Stream(3, name, "bootstrap"), np.bincount(strata)).draw(draws)
    return [np.repeat(order, row) for row in counts]


def test_counts_are_multinomial_within_strata():
    sizes = np.array([1, 3, 7, 300])
    counts = Redraws(Stream(1), sizes).draw(20_000).astype(float)
    for own in np.split(counts, sizes.cumsum()[:-1], axis=1):
        size = own.shape[1]
        assert (own.sum(axis=1) == size).all()
        assert np.atleast_2d(np.cov(own.T)) == approx(np.eye(size) - 1 / size, abs=0.06)
        assert own.mean(axis=0) == approx(1, abs=0.035)
        shares = np.bincount(own.astype(int).ravel(), minlength=7)[:7] / own.size
        assert shares == approx(stats.binom.pmf(range(7), size, 1 / size), abs=2 / own.size**0.5)


def test_draws_go_through_the_whole_chain(monkeypatch):
    slopes = []
    for units in drawn("law", list(range(12)) * REPLICATES, 200):
        chosen, halves = [TRIALS[unit] for unit in units], []
        for f in REACHES:
            means = [np.mean([row["x"] for row in chosen if (row["f"], row["N"]) == (f, size)]) for size in SIZES]
            halves.append(np.interp(-means[0] / 2, -np.array(means), np.log(SIZES)))
        slopes.append(np.polyfit(np.log(REACHES), halves, 1)[0])
    for chunk in (bootstrap.CHUNK, 500):
        monkeypatch.setattr(bootstrap, "CHUNK", chunk)
        row = judged(TRIALS, CHAIN, **KEYS).endpoints["law"].rows[0]
        assert (row["slope.low"], row["slope.high"]) == approx(np.quantile(slopes, [0.025, 0.975]))


FIELDS = RANDOM.normal(size=(15, 1)) + RANDOM.normal(0, 0.2, (15, 4))
REPLIES = rows_of(field=np.repeat(np.arange(15), 4), arm=list("aabb") * 15, x=FIELDS.ravel())
SCORES = {"scores": {"method": "mean", "of": "x", "by": ["field", "arm"]}}


@pytest.mark.parametrize(
    ("endpoint", "statistic"),
    [
        ({"method": "mean", "of": "x", "unit": "field"}, np.mean),
        ({"method": "mean", "from": "scores", "of": "value", "unit": "field"}, np.mean),
        ({"method": "mean", "from": "scores", "of": "value"}, np.mean),
        ({"method": "mean", "from": "scores", "of": "abs(value - mean(scores))", "unit": "field"},
         lambda x: np.abs(x.reshape(-1, 2).mean(axis=1) - x.mean()).mean()),
        ({"method": "summary", "of": "x", "unit": "field", "reduce": "sum"}, lambda x: np.median(x.sum(axis=1))),
        ({"method": "difference", "of": "x", "between": {"arm": ["a", "b"]}, "test": "paired-t", "unit": "field"},
         lambda x: x[:, :2].mean() - x[:, 2:].mean()),
    ],
)  # fmt: skip
def test_whole_units_are_redrawn(endpoint, statistic):
    expected = np.quantile([statistic(FIELDS[units]) for units in drawn("it", [0] * 15, 300)], [0.025, 0.975])
    keys = {"design": {"seed": 3}, "columns": {"arm": ["a", "b"]}}
    row = judged(REPLIES, SCORES | {"it": endpoint | PLAIN}, **keys).endpoints["it"].rows[0]
    assert (row["low"], row["high"]) == approx(expected)


def test_paired_trials_are_redrawn_together():
    rows = rows_of(arm=["a", "b"] * 15, replicate=np.arange(30) // 2, seed=[0] * 30, x=FIELDS[:, :2].ravel())
    endpoint = {"method": "difference", "of": "x", "between": {"arm": ["a", "b"]}, "test": "welch", **PLAIN}
    gaps = [(FIELDS[units, 0] - FIELDS[units, 1]).mean() for units in drawn("it", [0] * 15, 300)]
    row = results(rows, endpoint | {"side": "greater"}, **simulated({"arm": ["a", "b"]}, 15, paired=["arm"], seed=3))
    assert (row["low"], row["high"]) == (approx(np.quantile(gaps, 0.05)), None)


def test_a_cell_with_one_unit_gives_no_interval():
    rows = rows_of(arm=list("abbbbbbbb"), x=FIELDS[:9, 0])
    endpoints = {
        "each": {"method": "mean", "of": "x", "by": ["arm"], "bootstrap": 100},
        "it": {"method": "mean", "from": "each", "of": "value", "bootstrap": 100, "missing": "drop"},
    }
    found = judged(rows, endpoints, ["it.low > -99"], design={"factors": {"arm": ["a", "b"]}})
    assert [row["low"] is None for row in found.endpoints["each"].rows] == [True, False]
    assert "single unit" in found.predictions["claim"].criteria["c0"].explanation


@pytest.mark.parametrize("unit", [["item"], []])
def test_a_factor_with_one_trial_at_each_level_is_what_was_sampled(unit):
    rows, design = rows_of(item=np.arange(15), x=FIELDS[:, 0]), {"factors": {"item": list(range(15))}, "seed": 3}
    row = results(rows, {"method": "mean", "of": "x", "unit": unit, **PLAIN}, design=design)
    assert row["low"] == approx(np.quantile([FIELDS[units, 0].mean() for units in drawn("it", [0] * 15, 300)], 0.025))


def test_too_many_failed_draws_leave_no_interval():
    rows = rows_of(N=[1] * 4 + [2] * 4, x=[1.0, 1.0, 0.9, 0.9, 0.1, 0.3, 0.7, 0.8])
    endpoint = {"method": "crossing", "of": "x", "along": "N", "at": 0.5, "bootstrap": 200}
    found = outcome(rows, {"it": endpoint}, "it > 0 and it.low > 0")
    assert (found.result, found.explanation) == ("undetermined", "over 5% of the draws of `it` failed")


def test_draws_that_never_vary_give_no_false_certainty():
    rows = rows_of(hit=[True] * 20)
    assert results(rows, {"method": "rate", "of": "hit", "bootstrap": 100})["low"] == approx(0.025 ** (1 / 20))
    assert results(rows, {"method": "mean", "of": "hit", "bootstrap": 100})["low"] is None


def test_a_count_of_rows_varies_between_draws():
    endpoints = {
        "hits": {"method": "mean", "of": "x", "where": "x > 0"},
        "it": {"method": "mean", "from": "hits", "of": "n / 60", **PLAIN},
    }
    shares = [(FIELDS.ravel()[units] > 0).mean() for units in drawn("it", [0] * 60, 300)]
    row = judged(REPLIES, endpoints, design={"seed": 3}).endpoints["it"].rows[0]
    assert (row["low"], row["high"]) == approx(np.quantile(shares, [0.025, 0.975]))
