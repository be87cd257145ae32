format: 1
id: R1-calibration
title: Choose a strength of punishment that keeps giving off the ceiling
foreknowledge: related
notes: >-
  The tuning step before R1 of "Predicting the scale limits of social mechanisms in agent societies", which reports
  0.799, 0.834, 0.745 and 0.818 and takes the first in range. Nothing is inferred. It has one size, and so no scale
  audit.

design:
  factors:
    - {chance: 0.2, effect: 0.01}
    - {chance: 0.2, effect: 0.015}
    - {chance: 0.2, effect: 0.005}
    - {chance: 0.5, effect: 0.005}
  constants: {N: 100, arm: punishment, reversion: 0.01}
  replicates: 3
  seed: 105
acquire: {python: sims/punishment.py:punish}
columns: {gives: float, punished: float}

endpoints:
  giving: {method: mean, of: gives, by: [chance, effect]}

predictions:
  first-will-do:
    claim: The first candidate, which R1 uses, puts giving between 0.70 and 0.88.
    criteria:
      in-range: 0.7 <= giving(chance=0.2, effect=0.01) <= 0.88
