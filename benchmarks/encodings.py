"""The state-encoding study: a closed loop of the paper's size, and a surrogate that drives a large population."""

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.timing import Row, audit, cost, scratch_study
from probes.encodings import agents
from probes.encodings.standin import surrogate_run
from sims.oscillators import BINS, WIDTH, frequencies, initial_phases
from stats.compressibility import Training
from stats.surrogates import CANDIDATES, thaw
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


def looped_step(frozen, phases, rng):
    """The baseline: a Python loop over agents, each of which bins its peers with NumPy and asks the surrogate."""
    actions = []
    for agent, own in enumerate(phases):
        bins = np.floor(((np.delete(phases, agent) - own + np.pi) % (2 * np.pi) / WIDTH).round(12)).astype(int) % BINS
        masses = np.bincount(bins, minlength=BINS) / len(bins)
        actions.append(rng.choice(3, p=thaw(frozen).predict(masses[None], len(bins))[0]) - 1)
    return phases + frequencies(len(phases)) + 0.15 * np.array(actions)


def population(kind, frozen, size):
    start = initial_phases(size, 1)
    with threadpool_limits(1):  # idle threads would spin through the baseline's small calls, and inflate its cost
        ours = 1000 * cost(lambda: surrogate_run(frozen, start, 0.15, 20, 1), repeats=2).cpu / 20
        looped = 1000 * cost(lambda: looped_step(frozen, start, np.random.default_rng(1)), repeats=2).cpu
    return Row(f"Surrogate ({kind}), N = {size:,}", ours, "a Python loop over agents", looped, 10, "CPU ms a step")


def measure():
    yield closed_loop(10)
    yield closed_loop(100)
    rows = Training.of(training(agents.sensitive, PROFILES, "intervals", offsets=range(36)))
    for kind in CANDIDATES:
        yield population(kind, rows.fit(kind).freeze(), 1000)
    yield population("hurdle", rows.fit("hurdle").freeze(), 10_000)
