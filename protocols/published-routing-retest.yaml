# audit import published-routing-retest protocols/data/published-routing-retest.csv
format: 1
id: published-routing-retest
title: Published means of the retest of local routing
foreknowledge: seen
notes: >-
  From "Predicting the scale limits of social mechanisms in agent societies" and its release
  (doi:10.5281/zenodo.21532739): the local arm's give rate minus that without gossip, as a mean of six seeds.
amends:
  id: published-routing-first
  reason: R5-P2 failed at N = 10, so the authors tested it again from N = 30, with six seeds.
design:
  factors: {N: [30, 100, 300, 1000]}
  replicates: 1
acquire: external
columns: {lift: float}
endpoints:
  local_lift: {method: mean, of: lift, by: [N]}
predictions:
  R5-P2:
    claim: From N = 30, the effect of local gossip is the same at every N.
    criteria:
      flat: spread(local_lift) < 0.05
