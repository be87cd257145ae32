format: 1
id: R3-factorial
title: Was it the memory or the threshold that made R3 fail?
foreknowledge: related
checklist: scale-v1
notes: >-
  R3prime changed two things at once, and "Predicting the scale limits of social mechanisms in agent societies" leaves
  open which mattered. This crosses both memories (slots 0 is unlimited) with both threshold rules, each memory at the
  sizes of its own protocol. The same analysis of the published curves gives slopes of 0.245 and 0.70 with twenty
  slots, and 0.515 and 1.00 without a limit. Nothing is inferred.

design:
  factors:
    - {slots: 20, f: 1, tau: 10, N: [10, 20, 40, 80]}
    - {slots: 20, f: 2, tau: 10, N: [10, 16, 32, 64, 128]}
    - {slots: 20, f: 3, tau: 5, N: [10, 12, 24, 48, 96]}
    - {slots: 20, f: 3, tau: 10, N: [10, 12, 24, 48, 96, 192]}
    - {slots: 20, f: 3, tau: 20, N: [10, 12, 24, 48, 96, 192, 384]}
    - {slots: 20, f: 6, tau: 10, N: [10, 12, 24, 48, 96, 192, 384]}
    - {slots: 20, f: 10, tau: 10, N: [10, 20, 40, 80, 160, 320, 640]}
    - {slots: 0, f: 1, tau: 10, N: [10, 12, 24, 48]}
    - {slots: 0, f: 2, tau: 10, N: [10, 12, 23, 47, 94]}
    - {slots: 0, f: 3, tau: 5, N: [10, 18, 35, 70]}
    - {slots: 0, f: 3, tau: 10, N: [10, 18, 35, 70, 140]}
    - {slots: 0, f: 3, tau: 20, N: [10, 18, 35, 70, 140, 281]}
    - {slots: 0, f: 6, tau: 10, N: [10, 18, 35, 70, 140, 281]}
    - {slots: 0, f: 10, tau: 10, N: [10, 29, 58, 117, 234, 468]}
  constants: {response: 0.8}
  replicates: 10
  seed: 119
acquire: {python: sims/gossip.py:coverage}
columns: {informed: float, gives: float}

paths:
  gossip:
    input: E1
    q: coverage(0.35 * f, effective_lifetime(tau - 1, 0.35 * f, slots) if slots > 0 else tau - 1, N)
    q_source: code
    gain: (1 - response) - 0.65
    gain_source: code
    stable: true
    codes: [A2, I1]
interactions: negligible

endpoints:
  exposure: {method: mean, of: informed, by: [slots, f, tau, N]}
  relative_crossover:
    method: crossing
    of: informed
    along: N
    at: 0.5 * exposure(N=10)
    direction: down
    scale: log
    by: [slots, f, tau]
  relative:
    method: ols
    from: relative_crossover
    of: log(value)
    terms: {slope: log(f * tau)}
    by: [slots]
    missing: drop
    bootstrap: 1000
  absolute_crossover:
    method: crossing
    of: informed
    along: N
    at: 0.3
    direction: down
    scale: log
    by: [slots, f, tau]
  absolute:
    method: ols
    from: absolute_crossover
    of: log(value)
    terms: {slope: log(f * tau)}
    by: [slots]
    missing: drop
    bootstrap: 1000

predictions:
  both-needed:
    claim: The slope reaches its band only with unlimited memory and the absolute threshold together.
    level: 1
    path: gossip
    curve: transition
    range: {N: [10, 640]}
    turning: {N: [10, 120]}
    codes: [A2, I1]
    weakest_assumption: Twenty slots hold the slope under the absolute threshold below 0.75, and not just near it.
    requires:
      enough-crossings: all(relative.n >= 6) and all(absolute.n >= 6)
    criteria:
      neither: relative.slope(slots=20) < 0.75
      memory-alone: relative.slope(slots=0) < 0.75
      threshold-alone: absolute.slope(slots=20) < 0.75
      both: 0.75 <= absolute.slope(slots=0) <= 1.25
  threshold-matters-more:
    claim: Changing the threshold rule alone raises the slope more than lifting the limit on memory alone.
    level: 1
    path: gossip
    curve: transition
    range: {N: [10, 640]}
    turning: {N: [10, 120]}
    codes: [A2, I1]
    weakest_assumption: The two grids of sizes interpolate equally well.
    requires:
      enough-crossings: all(relative.n >= 6) and all(absolute.n >= 6)
    criteria:
      order: absolute.slope(slots=20) > relative.slope(slots=0)
      clearly: absolute.slope.low(slots=20) > relative.slope.high(slots=0)
