format: 1
id: R5-retest
title: The effect of local sanctions is flat from N = 30
foreknowledge: related
checklist: scale-v1
amends:
  id: R5
  reason: >-
    The published R5 was not flat at N = 10, where drift is strong. This starts at N = 30, and takes the gain from the
    published lifts at N = 100 and 1000.
notes: >-
  The retest of R5 in "Predicting the scale limits of social mechanisms in agent societies", which reports lifts from
  -0.070 to -0.084. The bound on the spread is the authors'; nothing is inferred. Thirty replicates replace their six,
  and none is shared with R5.

design:
  factors: {arm: [none, local], N: [30, 100, 300, 1000]}
  constants: {tau: 10}
  replicates: 30
  seed: 109
  paired: [arm]
acquire: {python: sims/routing.py:evolve}
columns: {gives: float, informed: float, gives_informed: float, gives_uninformed: float}

paths:
  neighbours:
    active: arm == "local"
    input: E1
    q: 0.87 * (tau - 1) / (1 + 0.87 * (tau - 1))
    q_source: code
    measured: exposure
    # Measured, not derived: the published lifts of -0.076 and -0.085 over a coverage of 0.895. It includes selection.
    gain: -0.09
    gain_source: probe
    stable: true
    codes: [A2]
interactions: negligible
effect: lift
checks:
  C3: >-
    Parents come from the whole population, so the bound 2rT does not apply; N = 30 would be far below it.
    The retest assumes only that drift is weak from that size.

endpoints:
  lift: {method: difference, of: gives, between: {arm: [local, none]}, test: paired-t, unit: replicate, by: [N]}
  exposure: {method: mean, of: informed, where: arm == "local", by: [N]}

predictions:
  local-holds:
    claim: From N = 30, local sanctions lower giving by the same amount at every size.
    level: 2
    curve: flat
    range: {N: [30, 1000]}
    observed: lift
    tolerance: 0.05
    codes: [A2, C3]
    weakest_assumption: The gain measured at N = 100 and 1000 also holds at N = 30.
    criteria:
      spread: spread(lift) < 0.05
      residual: all(within(lift, paths.neighbours.gain(arm="local") * exposure, 0.025))
      coverage: all(within(exposure, paths.neighbours.q(arm="local"), 0.03))
