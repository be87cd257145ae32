format: 1
id: counter-voter
title: Copying anyone stops bringing consensus, because it takes a time proportional to N
foreknowledge: related
checklist: scale-v1
notes: >-
  Counterexample 4 of "Predicting the scale limits of social mechanisms in agent societies", which reports
  lifts of 1, 0.18 and 0, and consensus after 14, 127 and 1311 rounds.
  Nothing is inferred. The authors judged these cases by eye, so the bounds are ours.

design:
  factors: {mechanism: [true, false], N: [10, 100, 1000]}
  constants: {rounds: 50}
  replicates: 40
  seed: 114
acquire: {python: sims/counterexamples.py:voter}
columns: {unanimous: bool, needed: int}

paths:
  copying:
    active: mechanism
    # The chance of converging in time, to the first term of the diffusion limit.
    q: max(0, 1 - 1.5 * exp(-rounds / N))
    q_source: code
    gain: 1
    gain_source: code
    stable: true
    codes: [A4]
interactions: negligible
effect: lift
checks:
  C1: {observable: conjunction, null_model: Fair coins. Given time the mechanism reaches unanimity at every size.}

endpoints:
  lift: {method: difference, of: unanimous, between: {mechanism: [true, false]}, test: newcombe, by: [N]}
  rounds_per_agent: {method: mean, of: needed / N, where: mechanism, by: [N]}

predictions:
  runs-out-of-time:
    claim: Consensus takes about 1.39 N rounds, so the chance of reaching it within fifty falls.
    level: 1
    path: copying
    curve: decay
    range: {N: [10, 1000]}
    codes: [A4]
    weakest_assumption: The diffusion limit holds down to N = 10.
    criteria:
      time: all(within(rounds_per_agent / 1.39, 1, 0.4))
  fades:
    claim: Every agent copies in every round, yet the lift falls from 1 to 0.
    level: 2
    curve: decay
    range: {N: [10, 1000]}
    observed: lift
    tolerance: 0.1
    codes: [A4]
    weakest_assumption: The horizon is the only thing that is in short supply.
    criteria:
      ten: lift(N=10) >= 0.9
      hundred: 0 <= lift(N=100) <= 0.4
      thousand: lift(N=1000) <= 0.03
      residual: all(within(lift, paths.copying.q(mechanism=True) * paths.copying.gain(mechanism=True), 0.25))
