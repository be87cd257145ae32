format: 2
id: R3prime-checked
title: The population at which gossip fails is proportional to fan-out times lifetime, with every check
foreknowledge: related
checklist: scale-v1
amends:
  id: R3prime
  reason: R3prime declared none of the five protocol checks. This declares them all, and takes seeds that nobody has used.
notes: >-
  The design, endpoints and predictions are R3prime's, whose results are known. C3 and C4 cannot be computed: matching
  has no radius, and a record is a whole run, with no rounds in it.

design:
  factors:
    - {f: 1, tau: 10, N: [10, 12, 24, 48]}
    - {f: 2, tau: 10, N: [10, 12, 23, 47, 94]}
    - {f: 3, tau: 5, N: [10, 18, 35, 70]}
    - {f: 3, tau: 10, N: [10, 18, 35, 70, 140]}
    - {f: 3, tau: 20, N: [10, 18, 35, 70, 140, 281]}
    - {f: 6, tau: 10, N: [10, 18, 35, 70, 140, 281]}
    - {f: 10, tau: 10, N: [10, 29, 58, 117, 234, 468]}
  constants: {response: 0.8}
  replicates: 10
  seed: 20270105
acquire: {python: sims/gossip.py:coverage}
columns: {informed: float, gives: float}

paths:
  gossip:
    input: E1
    q: min(1, 0.35 * f * (tau - 1) / (N - 1))
    q_source: code
    gain: (1 - response) - 0.65
    gain_source: code
    stable: true
    codes: [A2, I1]
interactions: negligible
checks:
  C1: {of: giving, observable: intensive}
  C2: {of: coverage}
  C3: Partners and audiences are drawn from everyone in each round, so there is no boundary for influence to reach.
  C4: Agents act on a fixed propensity and the marks that they hold, and know of no last round.
  C5: {of: coverage, floor: 0.01, ceiling: 0.99}

endpoints:
  coverage: {method: mean, of: informed, by: [f, tau, N]}
  giving: {method: mean, of: gives, by: [f, tau, N]}
  crossover: {method: crossing, of: informed, along: N, at: 0.3, direction: down, scale: log, by: [f, tau]}
  law:
    method: ols
    from: crossover
    of: log(value)
    terms: {slope: log(f * tau)}
    missing: drop
    bootstrap: 1000
  crossover_20: {method: crossing, of: informed, along: N, at: 0.2, direction: down, scale: log, by: [f, tau]}
  law_20:
    method: ols
    from: crossover_20
    of: log(value)
    terms: {slope: log(f * tau)}
    missing: drop
    bootstrap: 1000
  # With f = 3 and tau = 5, coverage starts at about 0.4, so many resamples have no crossing there.
  crossover_40: {method: crossing, of: informed, along: N, at: 0.4, direction: down, scale: log, by: [f, tau]}
  law_40:
    method: ols
    from: crossover_40
    of: log(value)
    terms: {slope: log(f * tau)}
    missing: drop
    bootstrap: 1000

predictions:
  product-law:
    claim: Coverage drops below 0.3 at a population proportional to f times tau.
    level: 1
    path: gossip
    curve: transition
    range: {N: [10, 468]}
    turning: {N: [10, 120]}
    codes: [A2, I1]
    weakest_assumption: The keep rate, sanctions included, is the same in every configuration at a given coverage.
    requires:
      enough-crossings: law.n >= 6
    criteria:
      slope: 0.75 <= law.slope <= 1.25
      fit: law.r2 > 0.9
      sparse-coverage: all(paths.gossip.q > 0.1 or within(coverage / paths.gossip.q, 1, 0.2))
      same-product: 0.8 <= crossover(f=6, tau=10) / crossover(f=3, tau=20) <= 1.25
  threshold-20:
    claim: The law also holds at a coverage of 0.2.
    level: 1
    path: gossip
    curve: transition
    range: {N: [10, 468]}
    turning: {N: [10, 200]}
    codes: [A2, I1]
    weakest_assumption: The coverage curves differ only by a stretch of N.
    requires:
      enough-crossings: law_20.n >= 6
    criteria:
      slope: 0.75 <= law_20.slope <= 1.25
      fit: law_20.r2 > 0.9
  threshold-40:
    claim: The law also holds at a coverage of 0.4, in the configurations that reach it.
    level: 1
    path: gossip
    curve: transition
    range: {N: [10, 468]}
    turning: {N: [10, 90]}
    codes: [A2, I1]
    weakest_assumption: The coverage curves differ only by a stretch of N, even close to N = 10.
    requires:
      enough-crossings: law_40.n >= 5
    criteria:
      slope: 0.75 <= law_40.slope <= 1.25
      fit: law_40.r2 > 0.9
  composition:
    claim: Giving is 0.65 plus coverage times the gain, so the effect of gossip fades in large populations.
    level: 2
    curve: decay
    range: {N: [10, 468]}
    codes: [A2]
    weakest_assumption: Generous agents are informed no more and no less often than others.
    criteria:
      residual: all(abs(giving - 0.65 - paths.gossip.gain * coverage) < 0.05)
      fades: all(abs(giving(N=10) - 0.65) > 0.1) and abs(giving(f=10, tau=10, N=468) - 0.65) < 0.05
