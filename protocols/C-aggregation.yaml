format: 1
id: C-aggregation
title: Independent votes approach certainty, while a queue of imitators stays at 9/13
foreknowledge: related
checklist: scale-v1
notes: >-
  Pair C of "Predicting the scale limits of social mechanisms in agent societies", which reports 0.746 rising to 1 for
  independent votes and 0.689 for the queue. The bounds are ours. The code was not released. Inferred: the outcome is
  the majority of actions, not of signals. Each trial holds 100 societies, which makes the paper's 2000 per cell. Each
  size gets societies of its own, where the paper reads all sizes from the same ones.

design:
  factors:
    - {independence: [0, 1], N: [11, 101, 1001, 10001, 100001]}
    - {independence: [0.6, 0.9], N: 10001}
  constants: {accuracy: 0.6, societies: 100}
  replicates: 20
  seed: 104
acquire: {python: sims/cascades.py:vote}
columns: {right: float, uncascaded: float}

# A wrong cascade can last only if independence times accuracy is below one half. Gains are over a coin toss.
paths:
  cascade:
    active: independence * accuracy < 0.5
    input: E4
    q: 1 - 0.48 ** ((N - 1) / 2)
    q_source: code
    # Gambler's ruin for the lead of right over wrong actions.
    gain: >-
      1 / (1 + (1 + 2 / 3 * (1 - 0.4 * independence) / (1 - 0.8 * independence))
      / (1.5 + 2.25 * (1 - 0.6 * independence) / (1 - 1.2 * independence))) - 0.5
    gain_source: code
    stable: true
  signals:
    active: independence * accuracy >= 0.5
    q: 1
    q_source: code
    # A logistic approximation to the binomial majority.
    gain: 1 / (1 + exp(-1.74 * (2 * independence * accuracy - 1) * sqrt(N))) - 0.5
    gain_source: code
    stable: true
interactions: negligible
effect: correct - 0.5

endpoints:
  correct: {method: mean, of: right, by: [independence, N]}
  informative: {method: mean, of: uncascaded, where: independence == 0, by: [N]}

predictions:
  few-signals-count:
    claim: However long the queue, about 3.85 agents act on their signals before a cascade starts.
    level: 1
    path: cascade
    where: independence == 0
    curve: flat
    range: {N: [11, 100001]}
    codes: [E4]
    weakest_assumption: Nobody breaks a cascade once it has started.
    criteria:
      saturates: all(within(informative, 2 / (accuracy ** 2 + (1 - accuracy) ** 2), 0.3))
  plateau:
    claim: The queue is right with chance 9/13 at every size.
    level: 2
    path: cascade
    where: independence == 0
    curve: flat
    range: {N: [11, 100001]}
    observed: correct
    tolerance: 0.06
    codes: [E4]
    weakest_assumption: Eleven agents are enough for a cascade to start.
    criteria:
      level: >-
        all(within(correct(independence=0),
        0.5 + paths.cascade.q(independence=0) * paths.cascade.gain(independence=0), 0.03))
  wisdom:
    claim: The majority of independent votes becomes certain as N grows.
    level: 2
    path: signals
    where: independence == 1
    curve: growth
    range: {N: [11, 100001]}
    observed: correct
    tolerance: 0.03
    codes: []
    weakest_assumption: Signals are independent.
    criteria:
      eleven: within(correct(independence=1, N=11), 0.7535, 0.03)
      hundred: within(correct(independence=1, N=101), 0.9791, 0.03)
      certain: correct(independence=1, N=1001) >= 0.99 and correct(independence=1, N=100001) >= 0.99
      residual: >-
        all(within(correct(independence=1),
        0.5 + paths.signals.q(independence=1) * paths.signals.gain(independence=1), 0.04))
  rescue:
    claim: At N = 10001, independence of 0.9 restores certainty, and 0.6 only lifts the plateau to 0.77.
    level: 2
    path: signals
    where: independence == 0.9
    curve: growth
    range: {N: [10001, 10001]}
    codes: []
    weakest_assumption: Ten thousand actions are enough to undo any wrong cascade.
    criteria:
      enough: within(correct(independence=0.9, N=10001), 0.5 + paths.signals.gain(independence=0.9, N=10001), 0.03)
      too-little: within(correct(independence=0.6, N=10001), 0.5 + paths.cascade.gain(independence=0.6, N=10001), 0.03)
