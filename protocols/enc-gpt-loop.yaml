# audit import enc-gpt-loop gpt_endpoints.csv
# Ezaki, Imura and Nishinari (arXiv:2608.06968) released the data. docs/state-encodings.md lists the columns.
format: 1
id: enc-gpt-loop
title: Moments synchronize a population of GPT agents, and histograms do not
foreknowledge: seen
design:
  factors:
    encoding: [moments, centers, intervals]
    K: [-0.15, 0, 0.08, 0.15]
    seed_index: [0, 1, 2, 3, 4, 5]
  replicates: 1
acquire: external
columns: {final_r1: float, final_r2: float, torque: float, terminal_lock: bool}
missing: undetermined

endpoints:
  # The release has each run's end only, so the control compares that.
  uncoupled: {method: summary, where: K == 0, of: final_r1, unit: encoding, by: [seed_index]}
  order: {method: mean, of: final_r1, by: [K, encoding]}
  locks: {method: summary, where: K > 0, of: terminal_lock, by: [K, encoding]}
  q2: {method: mean, where: K > 0, of: final_r2 - final_r1, by: [K, encoding]}
  repelled: {method: mean, where: K < 0, of: torque, by: [encoding]}
  over_centers:
    method: difference
    where: K > 0
    of: terminal_lock
    between: {encoding: [moments, centers]}
    test: sign
    unit: seed_index
    by: [K]
    bootstrap: 2000
    percentiles: plain
  over_intervals:
    method: difference
    where: K > 0
    of: terminal_lock
    between: {encoding: [moments, intervals]}
    test: sign
    unit: seed_index
    by: [K]
    bootstrap: 2000
    percentiles: plain

predictions:
  moments-lock:
    claim: At each positive coupling, moments lock the population where neither histogram does.
    requires:
      uncoupled-runs-match: all(uncoupled.n == 3 and uncoupled.min == uncoupled.max)
    criteria:
      over-centers: all(over_centers > 0 and over_centers.p < 0.05)
      over-intervals: all(over_intervals > 0 and over_intervals.p < 0.05)
  ranking:
    claim: Order falls from moments to centers to intervals, and intervals leave two clusters.
    after: [moments-lock]
    criteria:
      locks: all(locks(encoding="moments").sum == 6 and locks(encoding="intervals").sum == 0)
      order: decreasing(order(K=0.08)) and decreasing(order(K=0.15))
      two-clusters: all(q2(encoding="intervals") > 0 and q2(encoding="intervals") > q2(encoding="moments"))
      torque: increasing(repelled)
