"""How often each stopping rule errs, and what it saves: python -m benchmarks._calibration"""

import json
from functools import partial

from audit import Study
from benchmarks.timing import scratch_study

RUNS = 20_000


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
        "unit": "record",
        "missing": {"drop": 0.5},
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


def show(*cells):
    print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    stopping()
