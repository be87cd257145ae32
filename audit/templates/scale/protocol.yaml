# yaml-language-server: $schema=protocol.schema.json
format: 1
id: "@ID@"
title: Warnings about a partner fade as the population grows
foreknowledge: none
checklist: scale-v1            # `audit checklist` explains its codes

design:
  factors: {N: [20, 80, 320]}
  constants: {known: 8}
  replicates: 20
acquire: {python: "@NAME@_society.py:trial"}
columns: {warned: float, gives: float}

# Each route by which the mechanism reaches a decision. See them over N with `audit forecast FILE`.
paths:
  warning:
    input: E1                  # the decision depends on who the partner is
    q: known / (N - 1)         # how often the route reaches a decision
    q_source: code
    gain: -0.6                 # what it then changes; `unknown` leaves Level 2 unidentified
    gain_source: code
    stable: true
    codes: [A2]
interactions: negligible
effect: giving - 0.8           # the observed aggregate, for the composition residual

# What could make the test meaningless. A check with `of` is computed, and one in words is shown as declared.
checks:
  C1: {of: giving}             # it is no total, which would grow with N anyway
  C2: {of: coverage}           # the mechanism fires at some size
  C3: Partners are drawn from everyone, so there is no boundary to clear.
  C4: Agents know of no last round.
  C5: {of: giving, floor: 0.02, ceiling: 0.98}

endpoints:
  coverage: {method: mean, of: warned, by: [N]}
  giving: {method: mean, of: gives, by: [N]}

predictions:
  exposure:
    claim: The share of warned decisions falls as one over N.
    level: 1                   # one path's exposure
    path: warning
    curve: decay
    range: {N: [20, 320]}
    codes: [A2]
    weakest_assumption: Partners are drawn without regard to who is known.
    criteria:
      as-filed: all(within(coverage, paths.warning.q, 0.03))
  aggregate:
    claim: Giving is lowered by the exposure times the gain.
    level: 2                   # the aggregate effect
    curve: decay
    range: {N: [20, 320]}
    codes: [A2]
    weakest_assumption: No other path is active.
    criteria:
      residual: all(within(giving - 0.8, paths.warning.q * paths.warning.gain, 0.03))
