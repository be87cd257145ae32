format: 2
id: B-schelling
title: Segregation on a ring survives at every size, where local consensus fails
foreknowledge: related
checklist: scale-v1
notes: >-
  The twin of pair B in "Predicting the scale limits of social mechanisms in agent societies", which says only that it
  uses the same ring and survives. The sizes, replicates and sweeps are those of B-consensus. All else was chosen before
  any run: equal halves, no empty places, content with two of four neighbours, random trades between the unhappy, and
  every bound. The gain alone comes from a tryout, as the lift over the exposure at N = 100000.

design:
  factors: {N: [10, 30, 100, 1000, 10000, 100000]}
  constants: {sweeps: 200}
  replicates: 40
  seed: 20270104
acquire: {python: sims/schelling.py:segregation}
columns: {unhappy: float, before: float, after: float, moves: float}

# q is the chance that at most one of four neighbours is of an agent's kind, when they are drawn from the N - 1 others.
paths:
  neighbours:
    input: E2
    q: N * (5 * N - 14) / (16 * (N - 1) * (N - 3))
    q_source: code
    gain: 1.11
    gain_source: probe
    stable: true
interactions: negligible
effect: lift
checks:
  C1: {of: lift, observable: intensive}
  C2: {of: moves}
  C3: An agent sees four neighbours at every size, and trades with anyone, so no front has to cross the ring.
  C4: Agents look only at the present, and know of no last sweep.
  C5: {of: alike, floor: 0.4, ceiling: 0.98}

endpoints:
  exposure: {method: mean, of: unhappy, by: [N]}
  alike: {method: mean, of: after, by: [N]}
  lift: {method: mean, of: after - before, by: [N]}
  moves: {method: mean, of: moves, by: [N]}

predictions:
  exposure:
    claim: About a third of the agents start unhappy, at every size.
    level: 1
    path: neighbours
    curve: flat
    range: {N: [10, 100000]}
    observed: exposure
    tolerance: 0.1
    codes: [E2]
    weakest_assumption: The start is a random order of two equal halves.
    criteria:
      as-filed: all(within(exposure, paths.neighbours.q, 0.07))
  survives:
    claim: Trading raises the share of like neighbours by about as much at N = 100000 as at N = 10.
    level: 2
    curve: flat
    range: {N: [10, 100000]}
    observed: lift
    tolerance: 0.1
    codes: [E2]
    weakest_assumption: A small ring, which soon runs out of trading partners, gains as much from each unhappy agent.
    criteria:
      segregates: all(lift.low > 0.1)
      residual: all(within(lift, paths.neighbours.q * paths.neighbours.gain, 0.1))
