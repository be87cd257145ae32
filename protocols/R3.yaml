format: 1
id: R3
title: With twenty memory slots, gossip halves its reach at a population proportional to fan-out times lifetime
foreknowledge: related
checklist: scale-v1
notes: >-
  The first gossip design of "Predicting the scale limits of social mechanisms in agent societies", which reports a
  slope of 0.245. The dynamics, sizes and bounds are the authors'; nothing is inferred. Five replicates replace their
  two. Their secondary configuration (response 0.4) enters no fit and is left out.

design:
  factors:
    - {f: 1, tau: 10, N: [10, 20, 40, 80]}
    - {f: 2, tau: 10, N: [10, 16, 32, 64, 128]}
    - {f: 3, tau: 5, N: [10, 12, 24, 48, 96]}
    - {f: 3, tau: 10, N: [10, 12, 24, 48, 96, 192]}
    - {f: 3, tau: 20, N: [10, 12, 24, 48, 96, 192, 384]}
    - {f: 6, tau: 10, N: [10, 12, 24, 48, 96, 192, 384]}
    - {f: 10, tau: 10, N: [10, 20, 40, 80, 160, 320, 640]}
  constants: {response: 0.8, slots: 20}
  replicates: 5
  seed: 3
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

endpoints:
  coverage: {method: mean, of: informed, by: [f, tau, N]}
  crossover:
    method: crossing
    of: informed
    along: N
    at: 0.5 * coverage(N=10)
    direction: down
    scale: log
    by: [f, tau]
  law:
    method: ols
    from: crossover
    of: log(value)
    terms: {slope: log(f * tau)}
    missing: drop
    bootstrap: 1000

predictions:
  product-law:
    claim: Coverage drops to half its value at N = 10 at a population proportional to f times tau.
    level: 1
    path: gossip
    curve: transition
    range: {N: [10, 640]}
    turning: {N: [10, 120]}
    codes: [A2, I1]
    weakest_assumption: Memory seldom fills, and coverage at N = 10 is a fair yardstick for every configuration.
    requires:
      enough-crossings: law.n >= 6
    criteria:
      slope: 0.75 <= law.slope <= 1.25
      fit: law.r2 > 0.9
      same-product: 0.8 <= crossover(f=6, tau=10) / crossover(f=3, tau=20) <= 1.25
