"""Rehearsing the count lattice, against the loop over statsmodels that one would otherwise write."""

import warnings

import numpy as np
import statsmodels.api as sm
from scipy.special import expit

from audit import Study
from benchmarks.timing import Row, cost, scratch_study

LATTICE = """\
format: 1
id: lattice
title: Agents respond to a count and not to the population
foreknowledge: none
design: {{factors: {{k: [0, 1, 5, 25], N: [40, 200, 1000]}}, replicates: {replicates}}}
acquire: external
unit: record
columns: {{action: [give, keep]}}
endpoints:
  fit: {{method: logistic, where: k > 0, of: action == "keep", terms: {{dose: log(k), size: log(N)}}}}
  same_share: {{method: rate, where: 40 * k == N, of: action == "give", by: [k]}}
predictions:
  count-not-ratio:
    claim: Keeping rises with the number of reports, whatever the stated population.
    criteria:
      dose: fit.dose.z > 1.96
      size: fit.size.low <= 0 <= fit.size.high
      not-a-ratio: spread(same_share) > 0.15
    despite: {{accepts-null: This is the published rule.}}
rehearsal:
  scenarios:
    sloped:
      columns:
        odds: exp(-1.5 + 1.1 * log(max(k, 1)) - 0.3 * log(N / 200))
        action: {{choice: {{keep: odds, give: 1}}}}
"""


def loop(replicates, runs):
    k, n = (own.ravel().repeat(replicates) for own in np.meshgrid([1, 5, 25], [40, 200, 1000]))
    design, rng, held = np.column_stack([np.ones(len(k)), np.log(k), np.log(n / 200)]), np.random.default_rng(1), 0
    chance = expit(design @ [-1.5, 1.1, -0.3])
    with warnings.catch_warnings(action="ignore"):
        for _ in range(runs):
            keep = rng.uniform(size=len(k)) < chance
            fit = sm.Logit(keep, design).fit(disp=False)
            low, high = fit.conf_int()[2]
            spread = np.ptp([keep[(k == own) & (n == 40 * own)].mean() for own in (1, 5, 25)])
            held += fit.tvalues[1] > 1.96 and low <= 0 <= high and spread > 0.15
    return held / runs


def measure():
    with scratch_study() as folder:
        for replicates, runs in ((24, 1000), (24, 10_000), (240, 1000)):
            (folder / "lattice.yaml").write_text(LATTICE.format(replicates=replicates), encoding="utf-8")
            ours = cost(lambda runs=runs: Study(folder).rehearse("lattice.yaml", runs=runs), 3).cpu
            theirs = cost(lambda replicates=replicates, runs=runs: loop(replicates, runs)).cpu
            job = f"{runs:,} rehearsals of the count lattice, {replicates} replicates"
            yield Row(job, ours, "a loop over statsmodels' Logit", theirs, 10 if replicates == 24 else None)
