format: 1
id: R4
title: A factor of 1/N in the update step switches a reputation off
foreknowledge: related
checklist: scale-v1
notes: >-
  R4 of "Predicting the scale limits of social mechanisms in agent societies", which reports a diluted lift of -0.43 at
  N = 10 and 0.00 beyond, and a per-event lift near -0.45. The bounds on the two lifts are the authors'; nothing is
  inferred. Twenty replicates replace their five.

design:
  factors: {arm: [none, diluted, per-event], N: [10, 100, 1000]}
  constants: {step: 0.15}
  replicates: 20
  seed: 107
  paired: [arm]
acquire: {python: sims/reputation.py:standing}
columns: {gives: float, flagged: float}

# Reputation cannot fall more than 49 steps below 1, and it must fall below one half to matter.
paths:
  diluted:
    active: arm == "diluted"
    input: E4
    q: 1 if 49 * step * 4 / N > 0.5 else 0
    q_source: code
    measured: exposure
    gain: 0.2 - 0.65
    gain_source: code
    stable: true
    codes: [A5]
  per_event:
    active: arm == "per-event"
    input: E4
    q: 1 if 49 * step > 0.5 else 0
    q_source: code
    measured: exposure
    gain: 0.2 - 0.65
    gain_source: code
    stable: true
    codes: [A5]
interactions: negligible
effect: lift

endpoints:
  baseline: {method: mean, of: gives, where: arm == "none", by: [N, replicate]}
  lift: {method: mean, of: gives - baseline, where: arm != "none", by: [arm, N]}
  exposure: {method: mean, of: flagged, where: arm != "none", by: [arm, N]}

predictions:
  never-flagged:
    claim: With the diluted step, nobody in a population of 59 or more can lose their good name.
    level: 1
    path: diluted
    where: arm == "diluted"
    curve: decay
    range: {N: [10, 1000]}
    observed: exposure
    tolerance: 0.05
    codes: [A5]
    weakest_assumption: At N = 10, sanctions drag down even the most generous.
    criteria:
      exposure: all(within(exposure(arm="diluted"), paths.diluted.q(arm="diluted"), 0.05))
  diluted-fades:
    claim: The diluted reputation changes giving at N = 10 and not at N = 1000.
    level: 2
    path: diluted
    where: arm == "diluted"
    curve: decay
    range: {N: [10, 1000]}
    observed: lift
    tolerance: 0.05
    codes: [A5]
    weakest_assumption: The reputation acts through its threshold alone.
    criteria:
      fades: abs(lift(arm="diluted", N=10) - lift(arm="diluted", N=1000)) >= 0.1
      residual: all(within(lift(arm="diluted"), paths.diluted.gain(arm="diluted") * exposure(arm="diluted"), 0.05))
  per-event-holds:
    claim: Without the factor, the effect is the same at every size.
    level: 2
    path: per_event
    where: arm == "per-event"
    curve: flat
    range: {N: [10, 1000]}
    observed: lift
    tolerance: 0.05
    codes: [A5]
    weakest_assumption: A ring of ten behaves like a large one.
    criteria:
      spread: spread(lift(arm="per-event")) < 0.05
      residual: >-
        all(within(lift(arm="per-event"), paths.per_event.q(arm="per-event") * paths.per_event.gain(arm="per-event"),
        0.05))
