# The closed loop, and the replay panel that is picked from it. The paper has N = 17 and T = 100.
format: 1
id: enc-loop
title: How peers are written down decides whether a population synchronizes
foreknowledge: related
design:
  factors:
    - {cohort: core, encoding: [moments, centers, intervals], K: [-0.15, 0, 0.08, 0.15], seed_index: [0, 1, 2, 3, 4, 5]}
    - {cohort: heldout, encoding: [moments, centers, intervals], K: [0.08, 0.15], seed_index: [6, 7, 8, 9]}
  constants: {N: 17, T: 40}
  replicates: 1
  paired: [encoding]
  seed: 702
acquire:
  probe:
    model: {provider: scripted, function: probes/encodings/agents.py:sensitive}
    trial: probes/encodings/trials.py:closed_loop
    answer: social_action
    allowed: [retard, stay, advance]
columns:
  {init_seed: int, actions: str, final_r1: float, final_r2: float, mean_r1: float, mean_activity: float, torque: float,
   terminal_lock: bool, lock_time: int, onset_time: int, crossing_time: int, orders_checksum: int,
   label: [polar_locked, high_r2_nonpolar, partial_polar_order, low_polar_active]}
derive:
  core: cohort == "core" and K > 0
missing: undetermined

endpoints:
  uncoupled: {method: summary, where: K == 0, of: orders_checksum, unit: encoding, by: [seed_index]}
  over_centers:
    method: difference
    where: core
    of: terminal_lock
    between: {encoding: [moments, centers]}
    test: sign
    unit: seed_index
    by: [K]
    bootstrap: 2000
    percentiles: plain
  over_intervals:
    method: difference
    where: core
    of: terminal_lock
    between: {encoding: [moments, intervals]}
    test: sign
    unit: seed_index
    by: [K]
    bootstrap: 2000
    percentiles: plain

  # The scores L and Y of each core seed, and their exact tests. Held-out seeds enter no p-value or interval.
  lock_score: {method: mean, where: core, of: terminal_lock, by: [seed_index, encoding]}
  order_score: {method: mean, where: core, of: final_r1, by: [seed_index, encoding]}
  lock_test:
    {method: permutation, from: lock_score, of: value, labels: encoding, within: seed_index,
     statistic: between-means}
  order_test:
    {method: permutation, from: order_score, of: value, labels: encoding, within: seed_index,
     statistic: between-means}
  lock: {method: mean, from: lock_score, of: value, by: [encoding]}
  order: {method: mean, from: order_score, of: value, by: [encoding]}
  lock_moments_centers:
    {method: difference, from: lock_score, of: value, between: {encoding: [moments, centers]},
     test: sign-flip, unit: seed_index, bootstrap: 5000, percentiles: plain}
  order_moments_centers:
    {method: difference, from: order_score, of: value, between: {encoding: [moments, centers]},
     test: sign-flip, unit: seed_index, bootstrap: 5000, percentiles: plain}
  lock_moments_intervals:
    {method: difference, from: lock_score, of: value, between: {encoding: [moments, intervals]},
     test: sign-flip, unit: seed_index, bootstrap: 5000, percentiles: plain}
  order_moments_intervals:
    {method: difference, from: order_score, of: value, between: {encoding: [moments, intervals]},
     test: sign-flip, unit: seed_index, bootstrap: 5000, percentiles: plain}
  lock_centers_intervals:
    {method: difference, from: lock_score, of: value, between: {encoding: [centers, intervals]},
     test: sign-flip, unit: seed_index, bootstrap: 5000, percentiles: plain}
  order_centers_intervals:
    {method: difference, from: order_score, of: value, between: {encoding: [centers, intervals]},
     test: sign-flip, unit: seed_index, bootstrap: 5000, percentiles: plain}

  # Gate A: how many encodings show each label; the test without each seed; each seed's agreement with the whole.
  labelled: {method: summary, where: core, of: final_r1, by: [K, label, encoding]}
  shown_by: {method: summary, from: labelled, of: n > 0, by: [K, label]}
  without_0:
    {method: permutation, from: order_score, where: seed_index != 0, of: value, labels: encoding, within: seed_index,
     statistic: between-means}
  without_1:
    {method: permutation, from: order_score, where: seed_index != 1, of: value, labels: encoding, within: seed_index,
     statistic: between-means}
  without_2:
    {method: permutation, from: order_score, where: seed_index != 2, of: value, labels: encoding, within: seed_index,
     statistic: between-means}
  without_3:
    {method: permutation, from: order_score, where: seed_index != 3, of: value, labels: encoding, within: seed_index,
     statistic: between-means}
  without_4:
    {method: permutation, from: order_score, where: seed_index != 4, of: value, labels: encoding, within: seed_index,
     statistic: between-means}
  without_5:
    {method: permutation, from: order_score, where: seed_index != 5, of: value, labels: encoding, within: seed_index,
     statistic: between-means}
  overall: {method: mean, from: order, of: value}
  agreement: {method: mean, from: order_score, of: value * (order - overall), by: [seed_index]}

  # Gate B: the held-out lock rates of the encodings that were high, and low, on the core seeds.
  locked: {method: rate, where: core, of: label == "polar_locked", by: [K, encoding]}
  held_out: {method: rate, where: cohort == "heldout", of: label == "polar_locked", by: [K, encoding]}
  core_locks: {method: summary, from: locked, of: value, by: [K]}
  high_group: {method: summary, from: held_out, of: value if locked >= 5 / 6 else 1, by: [K]}
  low_group: {method: summary, from: held_out, of: value if locked <= 1 / 6 else 0, by: [K]}

  # Gate C
  q2: {method: mean, where: core, of: final_r2 - final_r1, unit: seed_index, by: [encoding]}
  partial: {method: rate, where: core, of: label == "partial_polar_order", unit: seed_index, by: [encoding]}

  panel:
    method: python
    function: probes/encodings/panel.py:freeze
    where: cohort == "core"
    columns: [encoding, K, seed_index, init_seed, actions]
    missing: drop
    arguments: {per_stratum: 8}
    results: [panel, digest, fields, borrowed]

predictions:
  moments-lock:
    claim: At each positive coupling, moments lock the population where neither histogram does.
    requires:
      uncoupled-runs-match: all(uncoupled.n == 3 and uncoupled.min == uncoupled.max)
    criteria:
      over-centers: all(over_centers > 0 and over_centers.p < 0.05)
      over-intervals: all(over_intervals > 0 and over_intervals.p < 0.05)
  gate-a:
    claim: The encoding changes the collective outcome.
    requires:
      uncoupled-runs-match: all(uncoupled.n == 3 and uncoupled.min == uncoupled.max)
    criteria:
      lock: lock_test.p < 0.05
      order: order_test.p < 0.05
      labels-differ: any(0 < shown_by.sum < 3)
      # The paper's plan has these two conditions in words only. The numbers are ours.
      no-single-seed: max(without_0.p, without_1.p, without_2.p, without_3.p, without_4.p, without_5.p) < 0.05
      seeds-agree: sum(agreement > 0) >= 5
    alternatives:
      no-difference: lock_test.p >= 0.05 and order_test.p >= 0.05
      all-lock: min(locked) >= 5 / 6
      effect-without-locking: max(locked) <= 1 / 6
  gate-b:
    claim: One encoding locks and another does not, and held-out seeds keep their order.
    after: [gate-a]
    criteria:
      separation: any(core_locks.max >= 5 / 6 and core_locks.min <= 1 / 6)
      held-out: any(core_locks.max >= 5 / 6 and core_locks.min <= 1 / 6 and high_group.min >= low_group.max)
  gate-c:
    claim: The encodings rank as they did in the first model family.
    after: [gate-b]
    criteria:
      ranking: >-
        order(encoding="moments") > order(encoding="centers") > order(encoding="intervals")
        or (lock(encoding="moments") > 0.5 and partial(encoding="centers") > 0.5)
      two-clusters: q2(encoding="intervals") > max(q2(encoding="moments"), q2(encoding="centers"))
    alternatives:
      reverse-map: order(encoding="moments") < order(encoding="centers") < order(encoding="intervals")
  contrasts:
    claim: On each score, some pair of encodings differs by itself.
    despite: {many-chances: The published rule tests each pair without adjustment.}
    after: [gate-a]
    criteria:
      lock: min(lock_moments_centers.p, lock_moments_intervals.p, lock_centers_intervals.p) < 0.05
      order: min(order_moments_centers.p, order_moments_intervals.p, order_centers_intervals.p) < 0.05
  panel:
    claim: The runs give a full panel, with at most a quarter of it borrowed from other strata.
    criteria:
      full: panel.fields == 48
      borrowed: panel.borrowed <= 12
