format: 1
id: R6
title: Private gossip fades with population, and a public board does not
foreknowledge: related
checklist: scale-v1
notes: >-
  R6 of "Predicting the scale limits of social mechanisms in agent societies", which reports organic lifts of -0.387,
  -0.071 and -0.007, and a board lift near -0.48. The bounds on the two lifts are the authors'; nothing is inferred. As
  in their code, a run has 1500 rounds and each copy of a posted mark is lost separately, so the board's coverage is
  0.93. Twenty replicates replace their five.

design:
  factors: {arm: [none, organic, board], N: [10, 100, 1000]}
  constants: {tau: 10}
  replicates: 20
  seed: 110
  paired: [arm]
acquire: {python: sims/board.py:publicity}
columns: {gives: float, informed: float}

paths:
  organic:
    active: arm == "organic"
    input: E1
    q: coverage(0.35 * 4, tau - 1, N)
    q_source: code
    measured: exposure
    gain: -0.8 * 0.65
    gain_source: code
    stable: true
    codes: [A2]
  board:
    active: arm == "board"
    input: E4
    q: 0.93
    q_source: the published coverage
    measured: exposure
    gain: -0.8 * 0.65
    gain_source: code
    stable: true
    codes: [B3]
    diagnostics:
      B3: spread(exposure(arm="board")) < 0.02 and min(exposure(arm="board")) > 0.5
interactions: negligible
effect: lift

endpoints:
  baseline: {method: mean, of: gives, where: arm == "none", by: [N, replicate]}
  lift: {method: mean, of: gives - baseline, where: arm != "none", by: [arm, N]}
  exposure: {method: mean, of: informed, where: arm != "none", by: [arm, N]}

predictions:
  organic-coverage:
    claim: Marks passed to four agents reach a share of decisions that falls as 1/N.
    level: 1
    path: organic
    where: arm == "organic"
    curve: decay
    range: {N: [10, 1000]}
    observed: exposure
    tolerance: 0.02
    codes: [A2]
    weakest_assumption: Sanctions add few keeps once coverage is low.
    criteria:
      hundred: within(exposure(arm="organic", N=100) / paths.organic.q(arm="organic", N=100), 1, 0.2)
      thousand: within(exposure(arm="organic", N=1000) / paths.organic.q(arm="organic", N=1000), 1, 0.2)
  organic-fades:
    claim: The effect of private gossip at N = 1000 is at most a fifth of that at N = 10.
    level: 2
    path: organic
    where: arm == "organic"
    curve: decay
    range: {N: [10, 1000]}
    observed: lift
    tolerance: 0.02
    codes: [A2]
    weakest_assumption: Who is informed has nothing to do with their own propensity.
    criteria:
      fades: abs(lift(arm="organic", N=1000)) <= 0.2 * abs(lift(arm="organic", N=10))
      residual: all(within(lift(arm="organic"), paths.organic.gain(arm="organic") * exposure(arm="organic"), 0.04))
  board-holds:
    claim: The effect of the board is the same at every size.
    level: 2
    path: board
    where: arm == "board"
    curve: flat
    range: {N: [10, 1000]}
    observed: lift
    tolerance: 0.05
    codes: [E4, B3]
    weakest_assumption: Every agent reads the board before every decision.
    criteria:
      spread: spread(lift(arm="board")) < 0.05
      residual: all(within(lift(arm="board"), paths.board.q(arm="board") * paths.board.gain(arm="board"), 0.04))
