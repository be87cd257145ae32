"""How often each interval misses, each test rejects and each stopping rule errs, by simulation.

python -m benchmarks._calibration [intervals] [tests] [stopping]
"""

import json
import sys
from functools import partial

import numpy as np
from scipy import special

from audit import Study
from audit.methods.family import benjamini_hochberg, holm
from audit.methods.numerics.logit import logistic
from audit.methods.mixed import random_intercept
from audit.methods.numerics import means, rates, signs
from audit.methods.numerics.inference import margin_p, percentile_interval
from audit.methods.numerics.least_squares import ols
from audit.methods.numerics.permutations import permutation
from audit.methods.numerics.redrawing import Redraws
from audit.methods.numerics.summaries import weighted_mean
from audit.methods.spearman import spearman
from audit.tables.streams import Stream
from benchmarks.timing import scratch_study

RUNS = 20_000
FEWER = 4000  # for methods that take each data set by itself
rng = np.random.default_rng(1)


def normal(*shape, runs=RUNS):
    return rng.normal(size=(runs, *shape))


def coins(chance, n, runs=RUNS):
    return (rng.uniform(size=(runs, n)) < chance).astype(float)


def covered(found, truth=0.0):
    """An interval that is not given claims nothing, so it is left out."""
    given = ~np.isnan(found.low)
    return ((found.low <= truth) & (truth <= found.high))[given]


def with_intercept(*terms):
    return np.column_stack([np.ones(len(terms[0])), *terms])


def cluster_trial(sizes, treated, runs=RUNS):
    """Half of the variance is shared within a cluster, and whole clusters are treated."""
    clusters = np.repeat(np.arange(len(sizes)), sizes)
    values = normal(len(sizes), runs=runs)[:, clusters] + normal(len(clusters), runs=runs)
    return with_intercept(clusters < treated), values, clusters


def bootstrap_covers(n):
    values = normal(n, runs=FEWER)
    draws = [weighted_mean(own, Redraws(Stream(run), np.array([n])).draw(2000)) for run, own in enumerate(values)]
    low, high = percentile_interval(np.transpose(draws))
    return (low <= 0) & (high >= 0)


def intervals():
    for n in (5, 30):
        yield "`mean`", f"{n} normal values", covered(means.mean(normal(n)))
    for n in (10, 100):
        yield "`mean`", f"{n} exponential values", covered(means.mean(rng.exponential(size=(RUNS, n))), 1)
    for chance, n in ((0.5, 24), (0.05, 24), (0.3, 200)):
        yield "`rate`", f"{n} at {chance}", covered(rates.rate(coins(chance, n)), chance)
    for a, b, n in ((2, 2, 10), (0.5, 9.5, 10), (0.5, 9.5, 50)):
        shares = rng.binomial(8, rng.beta(a, b, (RUNS, n))) / 8
        yield "`rate`", f"{n} units of 8, around {a / (a + b)}", covered(rates.unit_rate(shares), a / (a + b))
    yield "`binomial`", "24 at 0.3", covered(rates.binomial(coins(0.3, 24)), 0.3)
    yield "`welch`", "6 with sd 3, 20 with sd 1", covered(means.welch(3 * normal(6), normal(20)))
    yield "`paired-t`, `sign`, `sign-flip`", "8 normal pairs", covered(means.mean(normal(8) - normal(8)))
    for a, b in ((0.5, 0.3), (0.1, 0.02)):
        yield (
            "`newcombe`, `fisher`",
            f"24 each at {a} and {b}",
            covered(rates.newcombe(coins(a, 24), coins(b, 24)), a - b),
        )
    x = np.linspace(-1, 1, 30)
    yield "`ols`", "30 rows", covered(ols(with_intercept(x), normal(30)).estimate([0, 1]))
    few = np.arange(30) < 6
    yield (
        "`ols`",
        "6 rows with sd 3, 24 with sd 1",
        covered(ols(with_intercept(few), normal(30) * (1 + 2 * few)).estimate([0, 1])),
    )
    robust = ols(with_intercept(few), normal(30) * (1 + 2 * few), None, np.arange(30))
    yield "`ols`, `errors: robust`", "the same", covered(robust.estimate([0, 1]))
    for n, slope in ((30, 1), (200, 1), (20, 4)):
        x = np.linspace(-1, 1, n)
        fit = logistic(with_intercept(x), coins(special.expit(slope * x), n))
        yield (
            "`logistic`",
            f"{n} rows, slope {slope} ({fit.firth.mean():.0%} separated)",
            covered(fit.estimate([0, 1]), slope),
        )
    for sizes, treated in (([10] * 6, 3), ([30, 5, 5, 5, 5, 10, 5, 5, 5, 5], 3), ([5] * 40, 20)):
        design, values, clusters = cluster_trial(sizes, treated)
        case = f"{len(sizes)} {'equal' if len(set(sizes)) == 1 else 'unequal'} clusters, {treated} treated"
        yield "clustered `ols`", case, covered(ols(design, values, None, clusters).estimate([0, 1]))
        yield "clustered `logistic`", case, covered(logistic(design, values > 0, None, clusters).estimate([0, 1]))
    design, values, clusters = cluster_trial([30, 5, 5, 5, 5, 10, 5, 5, 5, 5], 3, runs=2000)
    yield (
        "`mixed`",
        "10 unequal clusters, 3 treated",
        covered(random_intercept(design, values, None, clusters).estimate([0, 1])),
    )
    for n in (6, 10, 24, 100):
        yield "`bootstrap` of a mean", f"{n} normal values", bootstrap_covers(n)


def tests():
    yield "`welch`", "6 with sd 3, 20 with sd 1", means.welch(3 * normal(6), normal(20)).p
    a, b = normal(100), normal(100)
    peeked = np.min([means.welch(a[:, :n], b[:, :n]).p for n in range(20, 101, 20)], axis=0)
    yield "`welch`", "the best of 5 looks, with no rule", peeked
    yield "`paired-t`", "8 normal pairs", means.mean(normal(8) - normal(8)).p
    yield "`sign`", "30 pairs", signs.sign(normal(30)).p
    for n in (10, 40):
        yield "`sign-flip`", f"{n} pairs", signs.sign_flip(normal(n), stream=Stream(1), resamples=999).p
    for chance in (0.5, 0.1):
        for name, test in (("newcombe", rates.newcombe), ("fisher", rates.fisher)):
            yield f"`{name}`", f"24 each at {chance}", test(coins(chance, 24), coins(chance, 24)).p
    yield "`binomial`", "24 at 0.3", rates.binomial(coins(0.3, 24), null=0.3).p
    at_margin = means.welch(normal(80) + 0.5, normal(80))
    yield "equivalence, `welch`", "80 each, at a margin of 0.5", margin_p(at_margin, -0.5, 0.5)
    inferior = rates.newcombe(coins(0.7, 150), coins(0.8, 150), margin=(-0.1, np.inf))
    yield "non-inferiority, `newcombe`", "150 each, at a margin of 0.1", inferior.p
    x = np.linspace(-1, 1, 30)
    yield "`ols`", "30 rows", ols(with_intercept(x), normal(30)).estimate([0, 1]).p
    yield "`logistic`", "30 rows at 0.2", logistic(with_intercept(x), coins(0.2, 30)).estimate([0, 1]).p
    design, values, clusters = cluster_trial([10] * 6, 3)
    yield "clustered `ols`", "6 clusters", ols(design, values, None, clusters).estimate([0, 1]).p
    for n, runs in ((6, FEWER), (12, RUNS), (50, RUNS)):
        yield "`spearman`", f"{n} pairs", spearman(normal(n, runs=runs), normal(n, runs=runs)).p
    shuffled = partial(permutation, stream=Stream(1), resamples=999)
    rows = np.arange(15)
    yield (
        "`between-means`",
        "3 labels in 5 strata, exact",
        shuffled(normal(15, runs=FEWER), rows % 3, rows // 3, "between-means").p,
    )
    rows = np.arange(96)
    for statistic in ("total-variation", "deviance"):
        found = shuffled(rng.integers(3, size=(FEWER, 96)), rows % 3, rows // 48, statistic)
        yield f"`{statistic}`", "3 labels in 2 strata of 48", found.p
    leaning = coins(rng.beta(1, 1, (FEWER, 12)).repeat(8, axis=1), 96, FEWER)
    yield (
        "`total-variation`",
        "12 units of 8",
        shuffled(leaning, rows // 48, None, "total-variation", units=rows // 8).p,
    )
    for name, adjust in (("holm", holm), ("benjamini-hochberg", benjamini_hochberg)):
        yield f"`{name}`", "any of 10 true nulls", adjust(means.mean(normal(10, 8)).p).min(axis=1)


def rehearse(study, stopping, endpoint, criterion, worlds, replicates, factors=None, more=None):
    """The runner's own looks and the judge's own verdicts, on 20,000 simulated runs of each world."""
    protocol = {
        "format": 1,
        "id": "rule",
        "title": "A rule",
        "foreknowledge": "none",
        "design": {"factors": factors or {}, "replicates": replicates},
        "acquire": "external",
        "columns": {"x": "float"},
        "missing": "drop",
        "stopping": stopping,
        "endpoints": {"e": endpoint, **(more or {})},
        "predictions": {"it": {"claim": "It holds.", "criteria": {"it": criterion}}},
        "rehearsal": {"scenarios": {str(index): {"columns": {"x": draw}} for index, draw in enumerate(worlds)}},
    }
    (study.root / "rule.yaml").write_text(json.dumps(protocol), encoding="utf-8")
    most = replicates * (2 if factors else 1)
    for scenario in study.rehearse("rule.yaml", runs=RUNS).scenarios.values():
        yield f"{scenario.predictions['it'].verdicts['held'].value:.1%}"
        yield f"{1 - scenario.trials.value / most:.0%}"


def stopping():
    arms = {"arm": ["a", "b"]}
    gap = {"method": "difference", "of": "x", "between": arms, "test": "welch"}
    shifts = [{"normal": {"mean": f'{effect} * (arm == "a")'}} for effect in (0, 0.46)]
    chances = [{"bernoulli": f'0.3 + {effect} * (arm == "a")'} for effect in (0, 0.22)]
    share, tosses = {"method": "rate", "of": "x == 1"}, [{"bernoulli": chance} for chance in (0.5, 0.65)]
    with scratch_study() as folder:
        run = partial(rehearse, Study(folder))
        print(
            "| Rule | Holds without an effect | Trials saved | Holds with the effect | Trials saved |\n"
            "|---|---|---|---|---|"
        )
        for name, rule in {
            "none": {},
            "O'Brien-Fleming, 5 looks": {"test": {"endpoint": "e"}},
            "the same, `futility: 0.1`": {"test": {"endpoint": "e", "futility": 0.1}},
            "Pocock, 5 looks": {"test": {"endpoint": "e", "spending": "pocock"}},
            "Pocock, 20 looks": {"test": {"endpoint": "e", "spending": "pocock"}, "looks": 20},
        }.items():
            show(f"Two means: {name}", *run(rule, gap, "e.p < 0.05", shifts, 100, arms))
        rates_gap = gap | {"of": "x == 1", "test": "newcombe"}
        for name, rule in {"none": {}, "O'Brien-Fleming, 5 looks": {"test": {"endpoint": "e"}}}.items():
            show(f"Two rates: {name}", *run(rule, rates_gap, "e.p < 0.05", chances, 100, arms))
        excluded, anytime = "e.low > 0.5 or e.high < 0.5", {"endpoint": "e", "against": 0.5}
        show("One rate: none", *run({}, share, excluded, tosses, 300))
        show("One rate: `anytime`, 60 looks", *run({"anytime": anytime, "every": 5}, share, excluded, tosses, 300))
        bounded = [{"uniform": {"low": low, "high": 1}} for low in (0, 0.15)]
        rule = {"anytime": anytime | {"bounds": [0, 1]}, "looks": 10}
        show("A bounded mean: `anytime`, 10 looks", *run(rule, {"method": "mean", "of": "x"}, excluded, bounded, 200))
        lossy = [shift | {"missing": 0.2} for shift in shifts]
        show(
            "Two means: `valid: 100` of at most 160, a fifth lost",
            *run({"valid": 100}, gap, "e.p < 0.05", lossy, 160, arms),
        )
        rule, lost = {"abort": {"lost": "lost > 0.3"}, "looks": 5}, {"lost": {"method": "rate", "of": "missing(x)"}}
        show("Two means: `abort` above 30% lost, a fifth lost", *run(rule, gap, "e.p < 0.05", lossy, 100, arms, lost))

        print("\n| Precision | Coverage | Trials saved |\n|---|---|---|")
        mean = {"method": "mean", "of": "x"}
        for name, endpoint, draw, truth, width in (
            ("a normal mean, width 0.5", mean, {"normal": {}}, 0, 0.5),
            ("a lognormal mean, width 0.5", mean, {"lognormal": {"sd": 0.7}}, np.exp(0.245), 0.5),
            ("a rate of 0.5, width 0.2", share, {"bernoulli": 0.5}, 0.5, 0.2),
            ("a rate of 0.15, width 0.2", share, {"bernoulli": 0.15}, 0.15, 0.2),
            ("a rate of 0.1, width 0.1", share, {"bernoulli": 0.1}, 0.1, 0.1),
        ):
            rule = {"precision": {"endpoint": "e", "width": width}, "least": 30, "every": 5}
            show(name, *run(rule, endpoint, f"e.low <= {truth} <= e.high", [draw], 200))


def show(*cells):
    print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    parts = sys.argv[1:] or ["intervals", "tests", "stopping"]
    if "intervals" in parts:
        print("| Interval | Data | Coverage | Runs |\n|---|---|---|---|")
        for method, case, covers in intervals():
            show(method, case, f"{covers.mean():.1%}", f"{len(covers):,}")
    if "tests" in parts:
        rng = np.random.default_rng(2)
        print("\n| Test | Data | Size | Runs |\n|---|---|---|---|")
        for method, case, p in tests():
            show(method, case, f"{np.mean(p <= 0.05):.1%}", f"{len(p):,}")
    if "stopping" in parts:
        print()
        stopping()
