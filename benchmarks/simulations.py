"""The rule-based societies: against their authors' recorded times, a literal version, and N."""

import json
import shutil
import sys
from itertools import product

from ruamel.yaml import YAML

from benchmarks.timing import ROOT, Row, audit, cost, peak_megabytes, run, scratch_study
from sims import board, counterexamples, gossip, punishment, reputation, routing

SIZES = [10, 100, 1000]
LITERAL = """
import json, sys
from tests.sims.literal_gossip import coverage, coverage_curves, slope, slope_interval
curves = coverage_curves(cell | coverage(seed=seed, **cell) for seed in range(10) for cell in json.loads(sys.argv[1]))
for threshold in 0.2, 0.3, 0.4:
    print(slope(curves, threshold), slope_interval(curves, threshold))
"""


def play(trial, seeds, **factors):
    for seed, *levels in product(range(seeds), *factors.values()):
        trial(seed=seed, **dict(zip(factors, levels, strict=True)))


def gossip_cells(protocol):
    design = YAML(typ="safe").load(ROOT / "protocols" / f"{protocol}.yaml")["design"]
    return [{**block, **design["constants"], "N": N} for block in design["factors"] for N in block["N"]]


def play_gossip(cells, seeds):
    for seed, cell in product(range(seeds), cells):
        gossip.coverage(seed=seed, **cell)


def r1():
    for chance, effect in (0.2, 0.01), (0.2, 0.015), (0.2, 0.005), (0.5, 0.005):
        play(punishment.punish, 3, N=[100], arm=["punishment"], chance=[chance], effect=[effect], reversion=[0.01])
    sizes = [10, 30, 100, 300, 1000, 3000]
    play(punishment.punish, 5, N=sizes, arm=["none", "punishment"], chance=[0.2], effect=[0.01], reversion=[0.01])


def r3():
    secondary = [{"f": 3, "tau": 10, "response": 0.4, "slots": 20, "N": N} for N in (10, 12, 24, 48, 96)]
    play_gossip(gossip_cells("R3") + secondary, 2)


def r5():
    play(routing.evolve, 3, N=SIZES, arm=["none", "local", "global", "refusal"])
    play(routing.evolve, 6, N=[30, 100, 300, 1000], arm=["none", "local"])


def six_counterexamples():
    for name in "branching", "type_density", "selection", "voter", "unanimity", "noisy_majority":
        play(getattr(counterexamples, name), 40, N=SIZES, mechanism=[True, False])
    play(counterexamples.noisy_majority, 30, N=SIZES, mechanism=[True], rounds=[10, 50, 200])


# The work at the authors' sizes and seed counts, and the CPU seconds that their programs took on a 2-core AMD EPYC.
STUDIES = {
    "R1": (r1, 2.9),
    "R3": (r3, 31),
    "R3prime": (lambda: play_gossip(gossip_cells("R3prime"), 10), 47),
    "R4": (lambda: play(reputation.standing, 5, N=SIZES, arm=["none", "diluted", "per-event"]), 2.7),
    "R5 with its retest": (r5, 64),
    "R6": (lambda: play(board.publicity, 5, N=SIZES, arm=["none", "organic", "board"]), 165),
    "six counterexamples": (six_counterexamples, 59),
}
RECORDED = "the authors' program, as recorded"


def against_the_authors():
    ours = {name: cost(work).cpu for name, (work, _) in STUDIES.items()}
    for name, (_, theirs) in STUDIES.items():
        yield Row(f"Trials of {name}", ours[name], RECORDED, theirs, 1)
    yield Row("Trials of all seven", sum(ours.values()), RECORDED, sum(theirs for _, theirs in STUDIES.values()), 20)


def file_to_verdict():
    with scratch_study() as study:
        for folder, names in {"sims": ["gossip.py"], "protocols": ["R3.yaml", "R3prime.yaml"]}.items():
            (study / folder).mkdir()
            for name in names:
                shutil.copy(ROOT / folder / name, study / folder)
        audit(study, "file", "protocols/R3.yaml")
        steps = ["file", "protocols/R3prime.yaml"], ["run", "R3prime"], ["adjudicate", "--run", "R3prime"]
        return cost(lambda: [audit(study, *step) for step in steps]).cpu


def whole_processes():
    ours, job = min(file_to_verdict() for _ in range(3)), "R3prime from `file` to verdict"
    literal = cost(lambda: run(sys.executable, "-c", LITERAL, json.dumps(gossip_cells("R3prime")), cwd=ROOT))
    yield Row(job, ours, "the literal version, with the same three bootstraps", literal.cpu, 20)
    yield Row(job, ours, RECORDED, STUDIES["R3prime"][1], 10)


def scaling():
    small, large = (cost(lambda N=N: gossip.coverage(10, 10, N, 0.8, 0), 2).cpu for N in (10_000, 100_000))
    yield Row("Gossip at N = 100,000", large, "ten times N = 10,000", 10 * small, 1 / 1.5)
    for f in 10, 3500:
        code = f"from sims.gossip import coverage; coverage({f}, 20, 100_000, 0.8, 0)"
        peak = peak_megabytes(sys.executable, "-c", code, cwd=ROOT)
        yield Row(f"Gossip at N = 100,000, fan-out {f}", peak, "the limit", 1024, 1, "MB")


def measure():
    yield from against_the_authors()
    yield from whole_processes()
    yield from scaling()
