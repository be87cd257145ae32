format: 1
id: counter-majority
title: Majorities of three bring less order to large groups, until they are given longer
foreknowledge: related
checklist: scale-v1
notes: >-
  Counterexample 6 of "Predicting the scale limits of social mechanisms in agent societies", which reports
  lifts of 0.61, 0.47 and 0.20 after ten rounds, and order of at least 0.98 after fifty.
  Nothing is inferred. The authors judged these cases by eye, so the bounds are ours.

design:
  factors: {mechanism: [true, false], N: [10, 100, 1000], rounds: [10, 50, 200]}
  constants: {activity: 0.3}
  replicates: 40
  seed: 116
acquire: {python: sims/counterexamples.py:noisy_majority}
columns: {order: float}

paths:
  majorities:
    active: mechanism
    # The order reached in time: chance imbalance of size 1 / sqrt(N), amplified round by round.
    q: min(1, 0.8 * sqrt((3 * exp(activity * rounds) - 2) / N))
    q_source: code
    measured: reached
    # Fair spins have some order of their own.
    gain: 1 - 0.8 / sqrt(N)
    gain_source: code
    stable: true
    codes: [A4]
interactions: negligible
effect: lift

endpoints:
  lift: {method: difference, of: order, between: {mechanism: [true, false]}, test: welch, by: [rounds, N]}
  reached: {method: mean, of: order, where: mechanism, by: [rounds, N]}

predictions:
  runs-out-of-time:
    claim: The order reached in ten rounds falls with N, and a longer horizon restores it.
    level: 1
    path: majorities
    where: rounds == 10
    curve: decay
    range: {N: [10, 1000]}
    observed: reached
    tolerance: 0.1
    codes: [A4]
    weakest_assumption: Imbalance grows at a constant rate until it is complete.
    criteria:
      exposure: all(within(reached, paths.majorities.q(mechanism=True), 0.25))
      fifty: all(reached(rounds=50) >= 0.9)
      two-hundred: all(reached(rounds=200) >= 0.99)
  fades:
    claim: Each agent is as active at every size, yet the lift after ten rounds falls.
    level: 2
    where: rounds == 10
    curve: decay
    range: {N: [10, 1000]}
    observed: lift
    tolerance: 0.15
    codes: [A4]
    weakest_assumption: The horizon is the only thing that is in short supply.
    criteria:
      ten: within(lift(rounds=10, N=10), 0.61, 0.2)
      hundred: within(lift(rounds=10, N=100), 0.47, 0.17)
      thousand: within(lift(rounds=10, N=1000), 0.2, 0.09)
      residual: all(within(lift, paths.majorities.gain(mechanism=True) * reached, 0.15))
