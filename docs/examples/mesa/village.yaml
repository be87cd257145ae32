format: 1
id: village
title: Familiarity stops raising generosity as the village grows
foreknowledge: none
checklist: scale-v1

design:
  factors: {memory: [0, 4], N: [6, 12, 24, 48, 96]}
  constants: {warm_up: 20, rounds: 100}
  replicates: 10
  paired: [memory]
acquire: {python: village.py:trial}
columns: {familiar: float, gives: float}

paths:
  familiarity:
    active: memory > 0
    input: E1
    q: reencounter(N, memory)
    q_source: code
    gain: 0.8 - 0.4
    gain_source: code
    stable: true
    codes: [A1, A2]
interactions: negligible
effect: lift

checks:
  C1: {of: lift}
  C2: {of: met}
  C3: Matching is global, so there is no boundary to clear.
  C4: Villagers do not know when the run ends.
  C5: {of: giving, floor: 0.02, ceiling: 0.98}

endpoints:
  met: {method: mean, of: familiar, where: memory == 4, by: [N]}
  giving: {method: mean, of: gives, by: [memory, N]}
  lift: {method: difference, of: gives, between: {memory: [4, 0]}, test: paired-t, by: [N]}

predictions:
  exposure:
    claim: The share of meetings with someone familiar falls as 4 / (N - 1).
    level: 1
    path: familiarity
    curve: transition
    range: {N: [6, 96]}
    turning: {N: [12, 24]}
    observed: met
    tolerance: 0.03
    threshold: 0.25
    codes: [A1, A2]
    weakest_assumption: Memories are full by the end of the warm-up.
    criteria:
      closed-form: all(within(met, paths.familiarity.q(memory=4), 0.04))
  effect:
    claim: The lift in giving is that share times 0.4, so it fades.
    level: 2
    curve: decay
    range: {N: [6, 96]}
    observed: lift
    tolerance: 0.03
    codes: [A1]
    weakest_assumption: Receiving a gift changes nobody's behaviour.
    criteria:
      composition: all(within(lift, paths.familiarity.q(memory=4) * paths.familiarity.gain, 0.03))
