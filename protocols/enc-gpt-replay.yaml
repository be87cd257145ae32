# audit import enc-gpt-replay replay_gpt_counts.csv replay_fields.csv
# Ezaki, Imura and Nishinari (arXiv:2608.06968) released the data. docs/state-encodings.md lists the columns.
format: 1
id: enc-gpt-replay
title: GPT answers the same field differently under each encoding
foreknowledge: seen
design:
  factors: {encoding: [moments, centers, intervals]}
  replicates: 1536  # 48 fields, 32 replies each. Import insists on them all, which is the gate on valid calls.
acquire:
  external:
    rename: {presented_encoding: encoding, source_encoding: source}
    join: field
    counts: {into: action, columns: {n_retard: retard, n_stay: stay, n_advance: advance}}
columns:
  field: str
  source: [moments, centers, intervals]
  stratum: str
  K: float
  action: [retard, stay, advance]
  block_tv: float
missing: undetermined

endpoints:
  presented:
    {method: permutation, of: action, labels: encoding, within: field, unit: record,
     statistic: total-variation, resamples: 5000}
  deviance:
    {method: permutation, of: action, labels: encoding, within: field, unit: record,
     statistic: deviance, resamples: 5000}

  # Distances field by field, then their means. Intervals redraw whole fields.
  apart: {method: distance, of: action, labels: encoding, unit: record, by: [field]}
  effect: {method: mean, from: apart, of: value, unit: field, bootstrap: 5000, percentiles: plain}
  moments_centers_apart:
    {method: distance, where: 'encoding in ["moments", "centers"]', of: action,
     labels: encoding, unit: record, by: [field]}
  moments_centers: {method: mean, from: moments_centers_apart, of: value, unit: field, bootstrap: 5000, percentiles: plain}
  moments_intervals_apart:
    {method: distance, where: 'encoding in ["moments", "intervals"]', of: action,
     labels: encoding, unit: record, by: [field]}
  moments_intervals: {method: mean, from: moments_intervals_apart, of: value, unit: field, bootstrap: 5000, percentiles: plain}
  centers_intervals_apart:
    {method: distance, where: 'encoding in ["centers", "intervals"]', of: action,
     labels: encoding, unit: record, by: [field]}
  centers_intervals: {method: mean, from: centers_intervals_apart, of: value, unit: field, bootstrap: 5000, percentiles: plain}

  # The release pools the blocks' counts, and gives the distance between the blocks of each cell.
  blocks_apart: {method: mean, of: block_tv, by: [field, encoding]}
  field_noise: {method: mean, from: blocks_apart, of: value, by: [field]}
  noise: {method: mean, from: field_noise, of: value, unit: field, bootstrap: 5000, percentiles: plain}
  excess: {method: mean, from: apart, of: value - field_noise, unit: field, bootstrap: 5000, percentiles: plain}
  excess_test:
    {method: difference, from: apart, of: value - field_noise, unit: field,
     test: sign-flip, side: greater, resamples: 5000}

  # Does it matter which encoding produced a field? Source labels move among like fields only.
  # No stratum of this panel has two fields alone at their coupling, so there are none to pool.
  lean: {method: mean, of: (action == "advance") - (action == "retard"), by: [field, source, stratum, K, encoding]}
  activity: {method: rate, of: action != "stay", by: [field, source, stratum, K, encoding]}
  source_test:
    {method: permutation, from: lean, of: value, unit: field, labels: source, within: [stratum, K], resamples: 5000,
     statistic: between-means}
  interaction_test:
    method: permutation
    statistic: between-means
    from: activity
    where: encoding == "moments"
    of: value - activity(encoding="intervals")
    unit: field
    labels: source
    within: [stratum, K]
    resamples: 5000

predictions:
  presented:
    claim: One field gets different responses under different encodings, by more than between two blocks.
    criteria:
      significant: presented.p < 0.05
      above-noise: effect > noise
      interval: excess.low > 0
      sign-flips: excess_test.p < 0.05
      two-pairs: (moments_centers > noise) + (moments_intervals > noise) + (centers_intervals > noise) >= 2
  deviance:
    claim: The deviance test agrees.
    criteria:
      significant: deviance.p < 0.05
  source:
    claim: The response to a field depends on the encoding whose runs produced it.
    criteria:
      significant: source_test.p < 0.05
  interaction:
    claim: The gap in activity between moments and intervals depends on that source.
    criteria:
      significant: interaction_test.p < 0.05
