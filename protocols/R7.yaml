format: 1
id: R7
title: Twenty payoffs in the axelrod package, filed from a closed form before they are played
foreknowledge: related
checklist: scale-v1
notes: >-
  R7 of "Predicting the scale limits of social mechanisms in agent societies", which reports 20 of 20. Nothing is
  inferred. The fractions below come from the formula above the path table; the trial code knows nothing of it. The
  change of sign lies between N = 24 and 48, as in the paper's path table; its main text gives T1's window instead.
  No strategy here is random, so one replicate is all there is. Needs the `axelrod` extra.

design:
  factors: {pool: [grudger, win-stay], arm: [budget, fixed], N: [6, 12, 24, 48, 96]}
  constants: {budget: 60, length: 6}
  replicates: 1
  seed: 118
environment: {packages: {axelrod: 4.13.1}}
acquire: {python: sims/tournament.py:round_robin}
columns: {turns: int, cooperation: float, advantage: float}

# q is the share of turns in which a conditional cooperator withholds from a defector. Its advantage per turn over a
# defector is then (N - 2 - 2.5 * N * (1 - q)) / (N - 1), of which q * gain is what recognition earns.
paths:
  grudger_budget:
    active: pool == "grudger" and arm == "budget"
    input: E1
    q: 1 - 1 / max(1, round(budget / (N - 1)))
    q_source: code
    measured: withheld
    gain: 2.5 * N / (N - 1)
    gain_source: code
    stable: true
    codes: [A1, A2, A4]
  grudger_fixed:
    active: pool == "grudger" and arm == "fixed"
    input: E1
    q: 1 - 1 / length
    q_source: code
    measured: withheld
    gain: 2.5 * N / (N - 1)
    gain_source: code
    stable: true
    codes: [A1, A2, A4]
  win_stay_budget:
    active: pool == "win-stay" and arm == "budget"
    input: E1
    q: 1 - round(max(1, round(budget / (N - 1))) / 2 + 0.25) / max(1, round(budget / (N - 1)))
    q_source: code
    measured: withheld
    gain: 2.5 * N / (N - 1)
    gain_source: code
    stable: true
    codes: [A1, A2, A4]
  win_stay_fixed:
    active: pool == "win-stay" and arm == "fixed"
    input: E1
    q: 1 - round(length / 2 + 0.25) / length
    q_source: code
    measured: withheld
    gain: 2.5 * N / (N - 1)
    gain_source: code
    stable: true
    codes: [A1, A2, A4]
interactions: negligible
effect: earned

endpoints:
  lead: {method: mean, of: advantage, by: [pool, arm, N]}
  earned: {method: mean, of: advantage + (1.5 * N + 2) / (N - 1), by: [pool, arm, N]}
  # Cooperators always cooperate with each other, so the pool's rate shows what they do against defectors.
  withheld: {method: mean, of: 2 - 2 / N - 4 * cooperation * (N - 1) / N, by: [pool, arm, N]}

predictions:
  exposure:
    claim: Under the budget a grudger withholds in ever fewer turns. At one turn a match, it never does.
    level: 1
    path: grudger_budget
    where: pool == "grudger" and arm == "budget"
    curve: decay
    range: {N: [6, 96]}
    observed: withheld
    tolerance: 0.01
    codes: [A1, A2, A4]
    weakest_assumption: The package starts every match from a fresh state.
    criteria:
      exposure: >-
        all(within(withheld(pool="grudger", arm="budget"), paths.grudger_budget.q(pool="grudger", arm="budget"), 1e-9))
      earnings: >-
        all(within(earned(pool="grudger", arm="budget"),
        withheld(pool="grudger", arm="budget") * paths.grudger_budget.gain(pool="grudger", arm="budget"), 1e-9))
  grudger-budget:
    claim: Under the budget, grudgers lead up to N = 24 and trail from N = 48.
    level: 2
    path: grudger_budget
    where: pool == "grudger" and arm == "budget"
    curve: transition
    range: {N: [6, 96]}
    turning: {N: [24, 48]}
    threshold: 0
    observed: lead
    tolerance: 0.1
    codes: [A1, A2, A4]
    weakest_assumption: A grudger cooperates once with a defector, in every match anew.
    criteria:
      N-6: within(lead(pool="grudger", arm="budget", N=6), 11 / 20, 1e-9)
      N-12: within(lead(pool="grudger", arm="budget", N=12), 4 / 11, 1e-9)
      N-24: within(lead(pool="grudger", arm="budget", N=24), 2 / 23, 1e-9)
      N-48: within(lead(pool="grudger", arm="budget", N=48), -74 / 47, 1e-9)
      N-96: within(lead(pool="grudger", arm="budget", N=96), -146 / 95, 1e-9)
  grudger-fixed:
    claim: With six turns a match, grudgers lead at every size.
    level: 2
    path: grudger_fixed
    where: pool == "grudger" and arm == "fixed"
    curve: growth
    range: {N: [6, 96]}
    observed: lead
    tolerance: 0.1
    codes: [A1, A2, A4]
    weakest_assumption: A grudger cooperates once with a defector, in every match anew.
    criteria:
      N-6: within(lead(pool="grudger", arm="fixed", N=6), 3 / 10, 1e-9)
      N-12: within(lead(pool="grudger", arm="fixed", N=12), 5 / 11, 1e-9)
      N-24: within(lead(pool="grudger", arm="fixed", N=24), 12 / 23, 1e-9)
      N-48: within(lead(pool="grudger", arm="fixed", N=48), 26 / 47, 1e-9)
      N-96: within(lead(pool="grudger", arm="fixed", N=96), 54 / 95, 1e-9)
      residual: >-
        all(within(earned(pool="grudger", arm="fixed"), paths.grudger_fixed.q(pool="grudger", arm="fixed")
        * paths.grudger_fixed.gain(pool="grudger", arm="fixed"), 1e-9))
  win-stay-budget:
    claim: Under the budget, win-stay lose-shift trails at every size, and by most at one turn a match.
    level: 2
    path: win_stay_budget
    where: pool == "win-stay" and arm == "budget"
    curve: transition
    range: {N: [6, 96]}
    turning: {N: [24, 48]}
    observed: lead
    tolerance: 0.1
    codes: [A1, A2, A4]
    weakest_assumption: Win-stay lose-shift alternates against a defector, starting with cooperation.
    criteria:
      N-6: within(lead(pool="win-stay", arm="budget", N=6), -7 / 10, 1e-9)
      N-12: within(lead(pool="win-stay", arm="budget", N=12), -8 / 11, 1e-9)
      N-24: within(lead(pool="win-stay", arm="budget", N=24), -18 / 23, 1e-9)
      N-48: within(lead(pool="win-stay", arm="budget", N=48), -74 / 47, 1e-9)
      N-96: within(lead(pool="win-stay", arm="budget", N=96), -146 / 95, 1e-9)
      residual: >-
        all(within(earned(pool="win-stay", arm="budget"), paths.win_stay_budget.q(pool="win-stay", arm="budget")
        * paths.win_stay_budget.gain(pool="win-stay", arm="budget"), 1e-9))
  win-stay-fixed:
    claim: With six turns a match it still trails, but by less as N grows.
    level: 2
    path: win_stay_fixed
    where: pool == "win-stay" and arm == "fixed"
    curve: decay
    range: {N: [6, 96]}
    observed: lead
    tolerance: 0.1
    codes: [A1, A2, A4]
    weakest_assumption: Win-stay lose-shift alternates against a defector, starting with cooperation.
    criteria:
      N-6: within(lead(pool="win-stay", arm="fixed", N=6), -7 / 10, 1e-9)
      N-12: within(lead(pool="win-stay", arm="fixed", N=12), -5 / 11, 1e-9)
      N-24: within(lead(pool="win-stay", arm="fixed", N=24), -8 / 23, 1e-9)
      N-48: within(lead(pool="win-stay", arm="fixed", N=48), -14 / 47, 1e-9)
      N-96: within(lead(pool="win-stay", arm="fixed", N=96), -26 / 95, 1e-9)
      residual: >-
        all(within(earned(pool="win-stay", arm="fixed"), paths.win_stay_fixed.q(pool="win-stay", arm="fixed")
        * paths.win_stay_fixed.gain(pool="win-stay", arm="fixed"), 1e-9))
