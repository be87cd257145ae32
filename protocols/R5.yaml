format: 1
id: R5
title: One sanction survives when marks go to neighbours, and fades when they go to anyone
foreknowledge: related
checklist: scale-v1
notes: >-
  R5, with R2's refusal arm, of "Predicting the scale limits of social mechanisms in agent societies". At three seeds it
  reports the global lift as inconclusive, local flatness as failed, and the rest as passed. The bounds are the
  authors'; nothing is inferred. Thirty replicates replace their three, because results at N = 10 change with the seeds.
  Propensities evolve, so no gain follows from the code: the Level 2 criteria are computed and shown, but their
  verdicts are unidentified. The paper has no path table for this model.

design:
  factors: {arm: [none, local, global, refusal], N: [10, 100, 1000]}
  constants: {tau: 10}
  replicates: 30
  seed: 108
  paired: [arm]
acquire: {python: sims/routing.py:evolve}
columns: {gives: float, informed: float, gives_informed: float, gives_uninformed: float}

# About 0.87 of decisions are keeps. A sanction takes away 0.8 of a propensity that selection itself moves.
paths:
  neighbours:
    active: arm == "local"
    input: E1
    q: 0.87 * (tau - 1) / (1 + 0.87 * (tau - 1))
    q_source: code
    gain: unknown
    codes: [A2]
  anyone:
    active: arm in ["global", "refusal"]
    input: E1
    q: coverage(0.87 * 4, tau - 1, N)
    q_source: code
    gain: unknown
    codes: [A2]
interactions: unknown
checks:
  C3: Parents come from the whole population, so no ring is large enough to isolate a neighbourhood.

endpoints:
  baseline: {method: mean, of: gives, where: arm == "none", by: [N, replicate]}
  lift: {method: mean, of: gives - baseline, where: arm != "none", by: [arm, N]}
  exposure: {method: mean, of: informed, where: arm != "none", by: [arm, N]}
  compliance: {method: mean, of: gives_uninformed - baseline, where: arm == "global", by: [N]}

predictions:
  global-coverage:
    claim: Marks sent to anyone reach at least ten times fewer decisions at N = 1000 than at N = 10.
    level: 1
    path: anyone
    where: arm == "global"
    curve: decay
    range: {N: [10, 1000]}
    observed: exposure
    tolerance: 0.05
    codes: [A2]
    weakest_assumption: The keep rate changes little with N.
    criteria:
      falls: exposure(arm="global", N=10) / exposure(arm="global", N=1000) >= 10
      sparse: within(exposure(arm="global", N=1000) / paths.anyone.q(arm="global", N=1000), 1, 0.2)
  local-coverage:
    claim: Marks sent to neighbours reach the same share of decisions at every size.
    level: 1
    path: neighbours
    where: arm == "local"
    curve: flat
    range: {N: [10, 1000]}
    observed: exposure
    tolerance: 0.05
    codes: [A2]
    weakest_assumption: The keep rate changes little with N.
    criteria:
      holds: max(exposure(arm="local")) / min(exposure(arm="local")) < 2
      level: all(within(exposure(arm="local"), paths.neighbours.q(arm="local"), 0.03))
  global-fades:
    claim: With global routing, the lift at N = 1000 is at most a fifth of that at N = 10, whatever its sign.
    level: 2
    path: anyone
    where: arm == "global"
    curve: decay
    range: {N: [10, 1000]}
    codes: [A2]
    weakest_assumption: Sanctions and the compliance that they breed do not cancel at N = 10.
    inconclusive_if:
      nothing-to-lose: abs(lift(arm="global", N=10)) < 0.05
    criteria:
      fades: abs(lift(arm="global", N=1000)) <= 0.2 * abs(lift(arm="global", N=10))
  local-holds:
    claim: With local routing, the lift is the same at every size.
    level: 2
    path: neighbours
    where: arm == "local"
    curve: flat
    range: {N: [10, 1000]}
    codes: [A2, C3]
    weakest_assumption: Drift among ten agents leaves the mean lift unchanged.
    criteria:
      spread: spread(lift(arm="local")) < 0.05
  compliance-fades:
    claim: The extra giving of the uninformed, which global marks breed through selection, fades likewise.
    level: 2
    path: anyone
    where: arm == "global"
    curve: decay
    range: {N: [10, 1000]}
    codes: [A2]
    weakest_assumption: Selection does not amplify a faint sanction.
    inconclusive_if:
      nothing-to-lose: abs(compliance(N=10)) < 0.05
    criteria:
      fades: abs(compliance(N=1000)) <= 0.2 * abs(compliance(N=10))
  refusal-fades:
    claim: The lift also fades when the informed refuse to play instead of keeping.
    level: 2
    path: anyone
    where: arm == "refusal"
    curve: decay
    range: {N: [10, 1000]}
    codes: [A2]
    weakest_assumption: Leaving refusals out of the count does not itself create the lift.
    inconclusive_if:
      nothing-to-lose: abs(lift(arm="refusal", N=10)) < 0.05
    criteria:
      fades: abs(lift(arm="refusal", N=1000)) <= 0.2 * abs(lift(arm="refusal", N=10))
