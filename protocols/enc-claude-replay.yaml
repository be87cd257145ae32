# audit import enc-claude-replay replay_claude_counts.csv
# Ezaki, Imura and Nishinari (arXiv:2608.06968) released the data. docs/state-encodings.md lists the columns.
# The counts pool the two blocks, so the gates that need the noise between blocks cannot be judged.
format: 1
id: enc-claude-replay
title: Claude answers the same field differently under each encoding
foreknowledge: seen
design:
  factors: {encoding: [moments, centers, intervals]}
  replicates: 768  # 48 fields, 16 replies each
acquire:
  external:
    rename: {presented_encoding: encoding}
    counts: {into: action, columns: {n_retard: retard, n_stay: stay, n_advance: advance}}
columns: {field: str, action: [retard, stay, advance]}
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

predictions:
  presented:
    claim: One field gets different responses under different encodings.
    criteria:
      significant: presented.p < 0.05
      deviance: deviance.p < 0.05
      # Ours: the mean distance under shuffled labels stands in for the noise.
      interval: effect.low > presented.expected
      two-pairs: >-
        (moments_centers > presented.expected) + (moments_intervals > presented.expected)
        + (centers_intervals > presented.expected) >= 2
