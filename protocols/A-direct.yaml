format: 1
id: A-direct
title: Direct reciprocity collapses once partners are seldom remembered, and fixed partners restore it
foreknowledge: related
checklist: scale-v1
notes: >-
  Pair A of "Predicting the scale limits of social mechanisms in agent societies", which reports a final share of 0.83
  and 1 at N = 10 and 20, 0 from N = 40, and 1 with fixed partners. The checklist was drawn from pairs A to C, so they
  have no registered criteria and these bounds are ours. Their code was not released. Inferred: each generation is
  redrawn by roulette on payoff - least payoff + 1, without mutation; only a new partner advances the memory's pointer;
  memories and payoffs are cleared, and fixed partners redrawn, each generation.

design:
  factors:
    - {matching: random, N: [10, 20, 40, 80, 160, 320, 1000]}
    - {matching: fixed, N: [40, 320, 1000]}
  constants: {slots: 20, rounds: 50}
  replicates: 30
  seed: 101
  paired: [matching]
acquire: {python: sims/reciprocity.py:direct}
columns: {cooperators: float, remembered: float, advantage: float}

# In an even mix, a reciprocator earns (2 N q - N - 2) / (N - 1) more per round than a defector.
# Selection follows the sign of that, so cooperation needs q above about one half.
paths:
  chance_meetings:
    active: matching == "random"
    input: E1
    # The lesser of the share met before, and the share that a memory has room for while it fills.
    q: min(1 - (N - 1) / rounds * (1 - exp(-rounds / (N - 1))), 0.8 * reencounter(N, slots))
    q_source: code
    measured: recall
    gain: 2 * N / (N - 1)
    gain_source: code
    stable: true
    codes: [A1, A2, I2]
  fixed_partners:
    active: matching == "fixed"
    input: E1
    q: 1 - 1 / rounds
    q_source: code
    measured: recall
    gain: 2 * N / (N - 1)
    gain_source: code
    stable: true
    codes: [A1, A2]
interactions: negligible
effect: earned

endpoints:
  recall: {method: mean, of: remembered, by: [matching, N]}
  cooperation: {method: mean, of: cooperators, by: [matching, N]}
  # What memory earns a reciprocator. It is missing in the rare population that starts with one strategy.
  earned: {method: mean, of: advantage + (N + 2) / (N - 1), by: [matching, N], missing: drop}

predictions:
  meetings-thin-out:
    claim: Under random matching the share of partners remembered falls with N, and what memory earns falls with it.
    level: 1
    path: chance_meetings
    where: matching == "random"
    curve: decay
    range: {N: [10, 1000]}
    observed: recall
    tolerance: 0.02
    codes: [A1, A2]
    weakest_assumption: A memory is full for most of a generation.
    criteria:
      exposure: all(within(recall(matching="random"), paths.chance_meetings.q(matching="random"), 0.06))
      earnings: >-
        within(earned(matching="random", N=80),
        paths.chance_meetings.gain(matching="random", N=80) * recall(matching="random", N=80), 0.06)
  collapse:
    claim: Reciprocators take over at N = 10 and 20, and die out from N = 40.
    level: 2
    path: chance_meetings
    where: matching == "random"
    curve: transition
    range: {N: [10, 1000]}
    turning: {N: [20, 40]}
    observed: cooperation
    tolerance: 0.25
    threshold: 0.5
    codes: [A1, A2]
    weakest_assumption: Selection outweighs drift and an uneven start, even among ten agents.
    criteria:
      small: cooperation(matching="random", N=10) >= 0.7 and cooperation(matching="random", N=20) >= 0.7
      large: all(paths.chance_meetings.q(matching="random") > 0.5 or cooperation(matching="random") <= 0.1)
  rescue:
    claim: With fixed partners, reciprocators take over at every size.
    level: 2
    path: fixed_partners
    where: matching == "fixed"
    curve: flat
    range: {N: [40, 1000]}
    codes: [A1, A2]
    weakest_assumption: Thirty generations are enough for selection to finish.
    criteria:
      restored: all(cooperation(matching="fixed") >= 0.9)
      earnings: >-
        within(earned(matching="fixed", N=1000),
        paths.fixed_partners.q(matching="fixed", N=1000) * paths.fixed_partners.gain(matching="fixed", N=1000), 0.1)
