"""The state-encoding study: a closed loop of the paper's size, and a surrogate that drives a large population."""

import numpy as np

from benchmarks.timing import Row, audit, cost, scratch_study
from probes.encodings import agents
from probes.encodings.standin import surrogate_run
from sims.oscillators import initial_phases
from stats.compressibility import Training
from stats.surrogates import CANDIDATES, thaw
from tests.encodings import literal
from tests.encodings.helpers import training

PROFILES = ["peak:2", "peak:6", "anchor", "bimodal", "asymmetric", "imbalance:0.1", "sparse-peak", "sampled:9:7:0"]


def closed_loop(steps):
    """The whole `audit run`, on the 72 core runs."""
    with scratch_study() as study:
        audit(study, "init", "--example", "state-encodings")
        draft = study / "protocols/enc-loop.yaml"
        lines = draft.read_text(encoding="utf-8").replace("T: 40", f"T: {steps}").splitlines(keepends=True)
        text = "".join(line for line in lines if "cohort: heldout" not in line)
        draft.write_text(text.replace('cohort == "heldout"', "core"), encoding="utf-8")
        audit(study, "file", draft)
        spent = cost(lambda: audit(study, "run", "enc-loop")).cpu
    calls = 72 * 17 * steps
    return Row(
        f"Closed loop, {calls:,} scripted calls, journal on", 1000 * spent / calls, "limit", 0.25, 1, "CPU ms a call"
    )


def population(kind, frozen, size, compared):
    start, rng = initial_phases(size, 1), np.random.default_rng(1)

    def act(masses):
        return rng.choice([-1, 0, 1], p=thaw(frozen).predict(np.array([masses]), size - 1)[0])

    job = f"Surrogate ({kind}), N = {size:,}"
    ours = 1000 * cost(lambda: surrogate_run(frozen, start, 0.15, 20, 1), repeats=2).cpu / 20
    if not compared:
        return Row(job, ours, unit="CPU ms a step")
    looped = 1000 * cost(lambda: literal.run(start, 0.15, 2, act)).cpu / 2
    return Row(job, ours, "a Python loop over agents", looped, 10, "CPU ms a step")


def measure():
    yield closed_loop(10)
    yield closed_loop(100)
    rows = Training.of(training(agents.sensitive, PROFILES, "intervals", offsets=range(36)))
    for kind in CANDIDATES:
        yield population(kind, rows.fit(kind).freeze(), 1000, compared=True)
    yield population("kernel", rows.fit("kernel").freeze(), 10_000, compared=False)
