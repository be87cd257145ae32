format: 1
id: B-consensus
title: Local majorities freeze short of consensus, and enough global samples restore it
foreknowledge: related
checklist: scale-v1
notes: >-
  Pair B of "Predicting the scale limits of social mechanisms in agent societies", which reports local consensus in
  0.375 of runs at N = 10 and none beyond, and global consensus always. The bounds are ours. The code was not released.
  Inferred: a fair-coin start, synchronous sweeps, and samples drawn with replacement. The paper's Schelling twin comes
  with no parameters or results, and is left out.

design:
  factors:
    - {epsilon: [0, 1], N: [10, 30, 100, 1000, 10000, 100000]}
    - {epsilon: [0.05, 0.2], N: 10000}
  constants: {sweeps: 200}
  replicates: 40
  seed: 103
  paired: [epsilon]
acquire: {python: sims/consensus.py:majority}
columns: {unanimous: bool, used: int, discord: float}

# q is the chance of converging within the budget, and a run that converges is unanimous.
paths:
  neighbours:
    active: epsilon < 0.1
    q: min(1, exp(-0.15 * (N - 6)))
    q_source: fitted to earlier runs at N = 10 and 30
    gain: 1
    gain_source: code
    stable: true
    codes: [A4]
  everyone: {active: epsilon >= 0.1, q: 1, q_source: code, gain: 1, gain_source: code, stable: true, codes: [A4]}
interactions: negligible
effect: consensus
checks:
  C1:
    observable: conjunction
    null_model: The global arm, which meets the same demand of unanimity at every size. Discord is its local measure.

endpoints:
  consensus: {method: rate, of: unanimous, by: [epsilon, N]}
  time: {method: mean, of: used, by: [epsilon, N]}
  boundaries: {method: mean, of: discord, by: [epsilon, N]}

predictions:
  local-freezes:
    claim: With neighbours alone, only the smallest rings agree. Larger ones use up the budget with boundaries left.
    level: 2
    path: neighbours
    where: epsilon == 0
    curve: transition
    range: {N: [10, 100000]}
    turning: {N: [10, 30]}
    observed: consensus
    tolerance: 0.15
    codes: [A4]
    weakest_assumption: A boundary between two runs of three never moves.
    criteria:
      ten: 0.25 <= consensus(epsilon=0, N=10) <= 0.8
      thirty: consensus(epsilon=0, N=30) <= 0.15
      beyond: all(paths.neighbours.q(epsilon=0) > 0.001 or consensus(epsilon=0) <= 0.02)
      stuck: time(epsilon=0, N=100000) == sweeps and boundaries(epsilon=0, N=100000) > 0.05
      residual: all(within(consensus(epsilon=0), paths.neighbours.q(epsilon=0) * paths.neighbours.gain(epsilon=0), 0.3))
  global-converges:
    claim: With global samples, convergence takes a small part of the budget at every size.
    level: 1
    path: everyone
    where: epsilon == 1
    curve: flat
    range: {N: [10, 100000]}
    observed: consensus
    tolerance: 0.05
    codes: [A4]
    weakest_assumption: The time to converge grows only as log N.
    criteria:
      agree: all(within(consensus(epsilon=1), paths.everyone.q(epsilon=1) * paths.everyone.gain(epsilon=1), 0.05))
      in-time: all(time(epsilon=1) < sweeps / 4)
  rescue:
    claim: At N = 10000, a global sample in one update of five restores consensus. One in twenty does not.
    level: 2
    path: everyone
    where: epsilon == 0.2
    curve: flat
    range: {N: [10000, 10000]}
    codes: [A4]
    weakest_assumption: The dose needed lies between the two that are tried.
    criteria:
      enough: consensus(epsilon=0.2, N=10000) >= 0.95
      too-little: consensus(epsilon=0.05, N=10000) <= 0.05
