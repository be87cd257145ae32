format: 1
id: counter-branching
title: News from one agent reaches everyone, because each hearer passes it on
foreknowledge: related
checklist: scale-v1
notes: >-
  Counterexample 1 of "Predicting the scale limits of social mechanisms in agent societies", which reports
  lifts of 0, 0.46 and 0.93. The lift grows, because in a small group the first agent reaches all by itself.
  Nothing is inferred. The authors judged these cases by eye, so the bounds are ours.

design:
  factors: {mechanism: [true, false], N: [10, 100, 1000]}
  constants: {reach: 3, rounds: 25}
  replicates: 40
  seed: 111
acquire: {python: sims/counterexamples.py:branching}
columns: {informed: float, saturated_at: int, offspring: float}

paths:
  retelling:
    active: mechanism
    q: 1
    q_source: code
    # The chance that the first agent alone would have missed a given hearer.
    gain: (1 - 1 / N) * (1 - reach / N) ** rounds
    gain_source: code
    stable: true
    codes: [B1]
    diagnostics:
      B1: reproduction(N=100) > 1 and reproduction(N=1000) > 1
interactions: negligible
effect: lift

endpoints:
  lift: {method: difference, of: informed, between: {mechanism: [true, false]}, test: welch, by: [N]}
  reached: {method: mean, of: informed, where: mechanism, by: [N]}
  reproduction: {method: mean, of: offspring, where: mechanism, by: [N]}
  time: {method: mean, of: saturated_at, where: mechanism, by: [N]}

predictions:
  reaches-all:
    claim: The seed is 1/N of the population, yet everyone hears, in a time that grows as log N.
    level: 1
    path: retelling
    curve: flat
    range: {N: [10, 1000]}
    observed: reached
    tolerance: 0.01
    codes: [B1]
    weakest_assumption: Nobody tires of passing it on.
    criteria:
      everyone: all(within(reached, paths.retelling.q(mechanism=True), 0.01))
      quickly: time(N=1000) < 3 * time(N=10)
  survives:
    claim: Retelling adds everyone whom the first agent would have missed.
    level: 2
    curve: growth
    range: {N: [10, 1000]}
    observed: lift
    tolerance: 0.03
    codes: [B1]
    weakest_assumption: The spread finishes within the horizon.
    criteria:
      residual: all(within(lift, paths.retelling.gain(mechanism=True), 0.03))
