format: 1
id: A-network
title: Cooperation that rests on ring neighbours is the same at every size
foreknowledge: related
checklist: scale-v1
notes: >-
  The surviving twin of pair A in "Predicting the scale limits of social mechanisms in agent societies", which reports
  0.10, 0.12, 0.11, 0.136 and 0.141. The bounds are ours. The code was not released. Inferred: an agent compares itself
  with its two neighbours, and keeps its strategy on a tie. With NumPy's seeds 0 to 2 that gives the five values
  exactly.

design:
  factors: {N: [10, 100, 1000, 10000, 100000]}
  constants: {rounds: 50}
  replicates: 20
  seed: 102
acquire: {python: sims/reciprocity.py:network}
columns: {cooperators: float}

paths:
  # q is the share of agents in a cluster that holds out against its neighbours. All of them cooperate.
  clusters: {q: 0.141, q_source: the published run at N = 100000, gain: 1, gain_source: code, stable: true}
interactions: negligible
effect: cooperation
checks:
  # The range starts past 2rT = 200. Smaller rings are recorded and not judged.
  C3: {radius: 2, horizon: rounds}

endpoints:
  cooperation: {method: mean, of: cooperators, by: [N]}

predictions:
  survives:
    claim: The cooperating share is about 0.14 on every ring too large for influence to travel round it.
    level: 2
    curve: flat
    range: {N: [1000, 100000]}
    observed: cooperation
    tolerance: 0.045
    codes: [C3]
    weakest_assumption: No rule refers to anything beyond an agent's neighbours.
    criteria:
      thousand: within(cooperation(N=1000), paths.clusters.q(N=1000) * paths.clusters.gain(N=1000), 0.045)
      ten-thousand: within(cooperation(N=10000), paths.clusters.q(N=10000) * paths.clusters.gain(N=10000), 0.015)
      hundred-thousand: >-
        within(cooperation(N=100000), paths.clusters.q(N=100000) * paths.clusters.gain(N=100000), 0.005)
