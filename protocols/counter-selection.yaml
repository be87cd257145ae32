format: 1
id: counter-selection
title: One mutant takes over a third of the time, whatever the population
foreknowledge: related
checklist: scale-v1
notes: >-
  Counterexample 3 of "Predicting the scale limits of social mechanisms in agent societies", which reports
  lifts of 0.30, 0.35 and 0.33 from 40 societies a cell. Here each trial holds 25, which makes 1000.
  Nothing is inferred. The authors judged these cases by eye, so the bounds are ours.

design:
  factors: {mechanism: [true, false], N: [10, 100, 1000]}
  constants: {advantage: 0.5, societies: 25}
  replicates: 40
  seed: 113
acquire: {python: sims/counterexamples.py:selection}
columns: {fixed: float}

paths:
  takeover:
    active: mechanism
    q: advantage / (1 + advantage) / (1 - (1 + advantage) ** -N)
    q_source: code
    # Drift alone would have fixed the mutant with chance 1/N.
    gain: 1 - (1 + advantage) / advantage / N
    gain_source: code
    stable: true
    codes: [B2]
    diagnostics:
      B2: spread(fixation) < 0.1 and min(fixation) > 0.2
interactions: negligible
effect: lift

endpoints:
  lift: {method: difference, of: fixed, between: {mechanism: [true, false]}, test: welch, by: [N]}
  fixation: {method: mean, of: fixed, where: mechanism, by: [N]}

predictions:
  amplified:
    claim: The mutant starts as 1/N of the population, yet takes over with a chance near 1/3 at every size.
    level: 1
    path: takeover
    curve: flat
    range: {N: [10, 1000]}
    observed: fixation
    tolerance: 0.1
    codes: [B2]
    weakest_assumption: Fifty steps per agent are enough for a takeover to finish.
    criteria:
      exposure: all(within(fixation, paths.takeover.q(mechanism=True), 0.05))
  survives:
    claim: The lift over drift rises towards 1/3.
    level: 2
    curve: growth
    range: {N: [10, 1000]}
    codes: [B2]
    weakest_assumption: Fifty steps per agent are enough for a takeover to finish.
    criteria:
      rises: lift(N=1000) > lift(N=10)
      residual: all(within(lift, paths.takeover.q(mechanism=True) * paths.takeover.gain(mechanism=True), 0.06))
