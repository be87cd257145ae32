format: 1
id: T1
title: In the axelrod package, tit-for-tat loses its lead once a fixed budget of turns is spread over too many partners
foreknowledge: related
checklist: scale-v1
notes: >-
  T1 of "Predicting the scale limits of social mechanisms in agent societies", which reports a change of sign between
  N = 20 and 40, and that its exploratory prediction for the mixed pool failed. That one is filed here as it stood. The
  bounds are the authors'; nothing is inferred. Only the mixed pool has any randomness. Needs the `axelrod` extra.

design:
  factors: {pool: [tit-for-tat, mixed], arm: [budget, fixed], N: [6, 10, 20, 40, 80]}
  constants: {budget: 50, length: 10}
  replicates: 3
  seed: 117
environment: {packages: {axelrod: 4.13.1}}
acquire: {python: sims/tournament.py:round_robin}
columns: {turns: int, cooperation: float, advantage: float}

# q is the share of turns in which a conditional cooperator withholds from a defector. Its advantage per turn over a
# defector is then (N - 2 - 2.5 * N * (1 - q)) / (N - 1), of which q * gain is what recognition earns.
paths:
  shared_turns:
    active: arm == "budget"
    input: E1
    q: 1 - 1 / max(1, round(budget / (N - 1)))
    q_source: code
    measured: withheld
    gain: 2.5 * N / (N - 1)
    gain_source: code
    stable: true
    codes: [A1, A2, A4]
  fixed_turns:
    active: arm == "fixed"
    input: E1
    q: 1 - 1 / length
    q_source: code
    measured: withheld
    gain: 2.5 * N / (N - 1)
    gain_source: code
    stable: true
    codes: [A1, A2, A4]
interactions: negligible
effect: earned

endpoints:
  lead: {method: mean, of: advantage, where: pool != "mixed", by: [pool, arm, N]}
  earned: {method: mean, of: advantage + (1.5 * N + 2) / (N - 1), where: pool != "mixed", by: [pool, arm, N]}
  # Cooperators always cooperate with each other, so the pool's rate shows what they do against defectors.
  withheld: {method: mean, of: 2 - 2 / N - 4 * cooperation * (N - 1) / N, where: pool != "mixed", by: [pool, arm, N]}
  mixed: {method: mean, of: cooperation, where: pool == "mixed", by: [arm, N]}

predictions:
  repeats-thin-out:
    claim: Under the budget, the share of turns in which tit-for-tat knows its partner falls to nothing.
    level: 1
    path: shared_turns
    where: pool == "tit-for-tat" and arm == "budget"
    curve: decay
    range: {N: [6, 80]}
    observed: withheld
    tolerance: 0.01
    codes: [A1, A2, A4]
    weakest_assumption: The package starts every match from a fresh state.
    criteria:
      exposure: >-
        all(within(withheld(pool="tit-for-tat", arm="budget"),
        paths.shared_turns.q(pool="tit-for-tat", arm="budget"), 1e-9))
  sign-flips:
    claim: Under the budget, tit-for-tat leads up to N = 20 and trails from N = 40.
    level: 2
    path: shared_turns
    where: pool == "tit-for-tat" and arm == "budget"
    curve: transition
    range: {N: [6, 80]}
    turning: {N: [20, 40]}
    observed: lead
    tolerance: 0.1
    threshold: 0
    codes: [A1, A2, A4]
    weakest_assumption: The package's payoffs are 3, 1, 5 and 0.
    criteria:
      leads: all(lead(arm="budget", N=6) > 0 and lead(arm="budget", N=10) > 0 and lead(arm="budget", N=20) > 0)
      trails: all(lead(arm="budget", N=40) < 0 and lead(arm="budget", N=80) < 0)
      residual: >-
        all(within(earned(pool="tit-for-tat", arm="budget"), paths.shared_turns.q(pool="tit-for-tat", arm="budget")
        * paths.shared_turns.gain(pool="tit-for-tat", arm="budget"), 1e-9))
  fixed-leads:
    claim: With ten turns a match, tit-for-tat leads at every size, and by more as N grows.
    level: 2
    path: fixed_turns
    where: pool == "tit-for-tat" and arm == "fixed"
    curve: growth
    range: {N: [6, 80]}
    observed: lead
    tolerance: 0.01
    codes: [A1, A2]
    weakest_assumption: The package's payoffs are 3, 1, 5 and 0.
    criteria:
      leads: all(lead(arm="fixed") > 0)
      residual: >-
        all(within(earned(pool="tit-for-tat", arm="fixed"), paths.fixed_turns.q(pool="tit-for-tat", arm="fixed")
        * paths.fixed_turns.gain(pool="tit-for-tat", arm="fixed"), 1e-9))
  mixed-pool:
    claim: In a pool of six strategies, cooperation falls with N under the budget, and not otherwise.
    level: 2
    path: shared_turns
    where: pool == "mixed" and arm == "budget"
    curve: decay
    range: {N: [6, 80]}
    codes: [A1, A2, A4]
    weakest_assumption: The rate of cooperation follows the cooperators' payoff, though no strategy is ever replaced.
    criteria:
      falls: mixed(arm="budget", N=80) < mixed(arm="budget", N=6) - 0.05
      control: abs(mixed(arm="fixed", N=80) - mixed(arm="fixed", N=6)) < 0.05
