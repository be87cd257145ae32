format: 1
id: counter-unanimity
title: The chance that everyone complies falls with N, though the effect on each agent does not
foreknowledge: related
checklist: scale-v1
notes: >-
  Counterexample 5 of "Predicting the scale limits of social mechanisms in agent societies", which reports
  lifts of 0.3, 0 and 0, and 0.40 per agent, and rules the case out of scope. Each trial here holds 25 societies.
  Nothing is inferred. The authors judged these cases by eye, so the bounds are ours.

design:
  factors: {mechanism: [true, false], N: [10, 100, 1000]}
  constants: {societies: 25}
  replicates: 40
  seed: 115
acquire: {python: sims/counterexamples.py:unanimity}
columns: {everyone: float, complies: float}

paths:
  compliance: {active: mechanism, q: 1, q_source: code, gain: 0.9 - 0.5, gain_source: code, stable: true}
interactions: negligible
effect: lift
checks:
  C1:
    of: lift
    observable: intensive
    statement: The effect is taken per agent. Unanimity is set against its null model.

endpoints:
  lift: {method: difference, of: complies, between: {mechanism: [true, false]}, test: welch, by: [N]}
  all_comply: {method: mean, of: everyone, by: [mechanism, N]}
  beyond_null: {method: mean, of: everyone - (0.9 if mechanism else 0.5) ** N, by: [mechanism, N]}

predictions:
  no-real-decay:
    claim: Compliance rises by 0.4 per agent at every size. Unanimity vanishes just as p ** N says that it must.
    level: 2
    curve: flat
    range: {N: [10, 1000]}
    observed: lift
    tolerance: 0.03
    codes: [C1]
    weakest_assumption: Agents comply independently.
    criteria:
      per-agent: all(within(lift, paths.compliance.q(mechanism=True) * paths.compliance.gain(mechanism=True), 0.03))
      vanishes: all_comply(mechanism=True, N=10) > 0.25 and all_comply(mechanism=True, N=1000) < 0.01
      mechanical: all(abs(beyond_null) < 0.05)
