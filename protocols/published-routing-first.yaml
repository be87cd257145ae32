# audit import published-routing-first protocols/data/published-routing-first.csv
format: 1
id: published-routing-first
title: Published means of the routing experiment, R5 with R2
foreknowledge: seen
notes: >-
  From "Predicting the scale limits of social mechanisms in agent societies" and its release
  (doi:10.5281/zenodo.21532739): the mean of three seeds in each cell, to four decimals, and the criteria.
  Gossip goes to ring neighbours (local) or to anyone (global); under refusal an informed agent declines to play.
  The cells at N = 10 are noisy, so a new run often gives other verdicts.
design:
  factors: {N: [10, 100, 1000], arm: [none, local, global, refusal]}
  replicates: 1
acquire: external
columns: {give: float, coverage: float, uninformed_give: float}
endpoints:
  base: {method: mean, where: arm == "none", of: give, by: [N]}
  local_lift: {method: mean, where: arm == "local", of: give - base, by: [N]}
  global_lift: {method: mean, where: arm == "global", of: give - base, by: [N]}
  refusal_lift: {method: mean, where: arm == "refusal", of: give - base, by: [N]}
  compliance: {method: mean, where: arm == "global", of: uninformed_give - base, by: [N]}
  reach: {method: mean, of: coverage, by: [arm, N]}
predictions:
  R5-P1:
    claim: The effect of global gossip on giving fades as N grows.
    inconclusive_if:
      floor: abs(global_lift(N=10)) < 0.05
    criteria:
      decay: abs(global_lift(N=1000)) <= 0.2 * abs(global_lift(N=10))
  R5-P2:
    claim: The effect of local gossip is the same at every N.
    criteria:
      flat: spread(local_lift) < 0.05
  R5-P3:
    claim: Coverage falls with N under global routing, and not under local routing.
    criteria:
      global: reach(arm="global", N=10) / reach(arm="global", N=1000) >= 10
      local: max(reach(arm="local")) / min(reach(arm="local")) < 2
  R2-P2:
    claim: The rise in giving among uninformed agents fades as N grows.
    inconclusive_if:
      floor: abs(compliance(N=10)) < 0.05
    criteria:
      decay: abs(compliance(N=1000)) <= 0.2 * abs(compliance(N=10))
  R2-P3:
    claim: The effect of gossip with refusal fades as N grows.
    inconclusive_if:
      floor: abs(refusal_lift(N=10)) < 0.05
    criteria:
      decay: abs(refusal_lift(N=1000)) <= 0.2 * abs(refusal_lift(N=10))
