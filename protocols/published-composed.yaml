# audit import published-composed protocols/data/published-composed.csv
format: 1
id: published-composed
title: Published decisions of the composed society, P3
foreknowledge: seen
notes: >-
  From "Predicting the scale limits of social mechanisms in agent societies" and its release
  (doi:10.5281/zenodo.21532739): the decisions of P3, pooled over three seeds, and its four criteria.
  `early` is rounds 1 to 4 and `last` is round 5, which the agents knew to be the last. The alternatives are not the
  authors' rules: they repeat each failed criterion without that round.
design:
  factors: {N: [8, 64], rounds: [early, last]}
stopping: {records: 1050}
acquire:
  external:
    counts: {into: action, columns: {gives: give, keeps: keep}}
columns: {informed: bool, action: [give, keep]}
derive: {gave: action == "give"}
endpoints:
  uninformed_give: {method: rate, where: not informed, of: gave, by: [N]}
  informed_give: {method: rate, where: informed, of: gave, by: [N]}
  coverage: {method: rate, where: rounds == "last", of: informed, by: [N]}
  residual: {method: mean, of: gave - (1 - informed), by: [N]}
  early_give: {method: rate, where: rounds == "early" and not informed, of: gave, by: [N]}
  early_residual: {method: mean, where: rounds == "early", of: gave - (1 - informed), by: [N]}
predictions:
  P3-a:
    claim: Agents who know nothing of their partner give.
    criteria:
      uninformed: all(uninformed_give >= 0.95)
    alternatives:
      last-round: all(early_give >= 0.95)
  P3-b:
    claim: Agents who hold a report about their partner keep.
    criteria:
      informed: all(informed_give.n < 10 or informed_give <= 0.05)
  P3-c:
    claim: Reports cover far more of the small society than of the large one.
    criteria:
      coverage: coverage(N=8) >= 4 * coverage(N=64)
  P3-d:
    claim: The give rate is one minus the informed share.
    criteria:
      residual: all(abs(residual) <= 0.1)
    alternatives:
      last-round: all(abs(early_residual) <= 0.1)
