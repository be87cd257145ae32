format: 1
id: R1
title: Punishment by a fixed number of onlookers has the same effect at every size, away from the ceiling
foreknowledge: related
checklist: scale-v1
notes: >-
  R1 of "Predicting the scale limits of social mechanisms in agent societies", which reports a give rate of 0.799 and a
  spread in the lift of 0.017. The bound on the spread is the authors'; nothing is inferred. As in their code, the
  baseline omits the reversion as well as the punishment. Twenty replicates replace their five, because the baseline
  at N = 10 is noisy. R1-calibration checks the constants.

design:
  factors: {arm: [none, punishment], N: [10, 30, 100, 300, 1000, 3000]}
  constants: {chance: 0.2, effect: 0.01, reversion: 0.01}
  replicates: 20
  seed: 106
  paired: [arm]
acquire: {python: sims/punishment.py:punish}
columns: {gives: float, punished: float}

paths:
  onlookers:
    active: arm == "punishment"
    q: chance
    q_source: code
    # From the propensity at which punishment and reversion balance.
    gain: 4 * effect * 0.35 / (reversion + 4 * chance * effect)
    gain_source: code
    stable: true
    codes: [A3]
interactions: negligible
effect: lift
checks:
  C5: {of: giving, floor: 0.1, ceiling: 0.9}

endpoints:
  giving: {method: mean, of: gives, by: [arm, N]}
  reach: {method: mean, of: punished, where: arm == "punishment", by: [N]}
  lift: {method: difference, of: gives, between: {arm: [punishment, none]}, test: paired-t, unit: replicate, by: [N]}

predictions:
  reach-holds:
    claim: An onlooker punishes a keep as often at N = 3000 as at N = 10.
    level: 1
    path: onlookers
    curve: flat
    range: {N: [10, 3000]}
    observed: reach
    tolerance: 0.01
    codes: [A3]
    weakest_assumption: Every keep has four onlookers.
    criteria:
      exposure: all(within(reach, paths.onlookers.q(arm="punishment"), 0.01))
  flat-lift:
    claim: Punishment raises giving by the same amount at every size.
    level: 2
    curve: flat
    range: {N: [10, 3000]}
    observed: lift
    tolerance: 0.05
    codes: [A3, C5]
    weakest_assumption: The flatness is no artefact of a ceiling.
    criteria:
      spread: spread(lift) < 0.05
      residual: all(within(lift, chance * paths.onlookers.gain(arm="punishment"), 0.05))
