format: 1
id: R3-large
title: The product law holds out to N = 100,000
foreknowledge: related
checklist: scale-v1
notes: >-
  The gossip runs of "Predicting the scale limits of social mechanisms in agent societies" stop at N = 640, with
  crossovers up to 102 and a fit of 1.03 times f times tau. This raises the fan-out until the crossover passes 70,000,
  and keeps the dynamics, threshold and slope band of R3prime. One trial at f = 1000, N = 10000 and two at f = 10 were
  seen while timing the code. A trial here averages at least 50,000 decisions, so two replicates are enough.

design:
  factors:
    - {f: 10, tau: 10, N: [1000, 10000, 100000]}
    - {f: 100, tau: 10, N: [500, 1000, 2000]}
    - {f: 600, tau: 5, N: [2000, 4000]}
    - {f: 1000, tau: 10, N: [5000, 10000, 20000]}
    - {f: 1500, tau: 20, N: [20000, 40000]}
    - {f: 3000, tau: 10, N: [20000, 40000]}
    - {f: 3500, tau: 20, N: [50000, 100000]}
  constants: {response: 0.8}
  replicates: 2
  seed: 120
acquire: {python: sims/gossip.py:coverage}
columns: {informed: float, gives: float}

paths:
  gossip:
    input: E1
    q: coverage(0.35 * f, tau - 1, N)
    q_source: code
    measured: exposure
    gain: (1 - response) - 0.65
    gain_source: code
    stable: true
    codes: [A2]
interactions: negligible
effect: giving - 0.65

endpoints:
  exposure: {method: mean, of: informed, by: [f, tau, N]}
  giving: {method: mean, of: gives, by: [f, tau, N]}
  crossover: {method: crossing, of: informed, where: f >= 100, along: N, at: 0.3, scale: log, by: [f, tau]}
  per_product: {method: mean, from: crossover, of: value / (f * tau), by: [f, tau]}
  law: {method: ols, from: crossover, of: log(value), terms: {slope: log(f * tau)}}

predictions:
  product-law:
    claim: The line fitted to crossovers of 10 to 100 still places those of 1,000 to 70,000.
    level: 1
    path: gossip
    where: f >= 100
    curve: transition
    range: {N: [500, 100000]}
    turning: {N: [500, 100000]}
    codes: [A2]
    weakest_assumption: A mark is visible for tau - 1 rounds, which is close enough to tau.
    criteria:
      slope: 0.75 <= law.slope <= 1.25
      fit: law.r2 > 0.9
      same-line: all(within(per_product / 1.03, 1, 0.15))
      same-product: 0.8 <= crossover(f=3000, tau=10) / crossover(f=1500, tau=20) <= 1.25
  sparse-coverage:
    claim: At the paper's largest fan-out, coverage keeps falling as 1/N.
    level: 1
    path: gossip
    where: f == 10
    curve: decay
    range: {N: [1000, 100000]}
    observed: exposure
    tolerance: 0.001
    codes: [A2]
    weakest_assumption: Sanctions add few keeps once coverage is low.
    criteria:
      exposure: all(within(exposure(f=10) / paths.gossip.q(f=10), 1, 0.1))
  composition:
    claim: At every size, giving is 0.65 plus coverage times the gain.
    level: 2
    curve: decay
    range: {N: [500, 100000]}
    codes: [A2]
    weakest_assumption: Generous agents are informed no more and no less often than others.
    criteria:
      residual: all(abs(giving - 0.65 - paths.gossip.gain * exposure) < 0.02)
