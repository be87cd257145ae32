format: 1
id: counter-density
title: Answering a partner's last move works among strangers, because only its frequency matters
foreknowledge: related
checklist: scale-v1
notes: >-
  Counterexample 2 of "Predicting the scale limits of social mechanisms in agent societies", which reports
  lifts of 0.27, 0.25 and 0.25.
  Nothing is inferred. The authors judged these cases by eye, so the bounds are ours.

design:
  factors: {mechanism: [true, false], N: [10, 100, 1000]}
  constants: {rounds: 30}
  replicates: 40
  seed: 112
acquire: {python: sims/counterexamples.py:type_density}
columns: {cooperates: float}

paths:
  last_move:
    active: mechanism
    input: E2
    q: 1
    q_source: code
    # The share follows 0.3 + 0.6 * share, which settles at 0.75.
    gain: 0.75 - 0.5
    gain_source: code
    stable: true
interactions: negligible
effect: lift

endpoints:
  lift: {method: difference, of: cooperates, between: {mechanism: [true, false]}, test: welch, by: [N]}

predictions:
  survives:
    claim: Partners hardly ever meet again, yet cooperation rises by 0.25 at every size.
    level: 2
    curve: flat
    range: {N: [10, 1000]}
    observed: lift
    tolerance: 0.12
    codes: [E2]
    weakest_assumption: Every partner's last move can be seen.
    criteria:
      ten: within(lift(N=10), paths.last_move.gain(mechanism=True, N=10), 0.11)
      hundred: within(lift(N=100), paths.last_move.gain(mechanism=True, N=100), 0.035)
      thousand: >-
        within(lift(N=1000),
        paths.last_move.q(mechanism=True, N=1000) * paths.last_move.gain(mechanism=True, N=1000), 0.012)
