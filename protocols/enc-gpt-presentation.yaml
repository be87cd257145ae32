# audit import enc-gpt-presentation presentation_gpt_counts.csv
# Ezaki, Imura and Nishinari (arXiv:2608.06968) released the data. docs/state-encodings.md lists the columns.
# The counts pool the two blocks, so the gates that need the noise between blocks cannot be judged.
format: 1
id: enc-gpt-presentation
title: GPT answers the same numbers differently under each layout
foreknowledge: seen
design:
  factors: {encoding: [original, table, padded]}
  replicates: 768  # 48 fields, 16 replies each
acquire:
  external:
    rename: {variant: encoding}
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
  original_table_apart:
    {method: distance, where: 'encoding in ["original", "table"]', of: action,
     labels: encoding, unit: record, by: [field]}
  original_table: {method: mean, from: original_table_apart, of: value, unit: field, bootstrap: 5000, percentiles: plain}
  original_padded_apart:
    {method: distance, where: 'encoding in ["original", "padded"]', of: action,
     labels: encoding, unit: record, by: [field]}
  original_padded: {method: mean, from: original_padded_apart, of: value, unit: field, bootstrap: 5000, percentiles: plain}
  table_padded_apart:
    {method: distance, where: 'encoding in ["table", "padded"]', of: action,
     labels: encoding, unit: record, by: [field]}
  table_padded: {method: mean, from: table_padded_apart, of: value, unit: field, bootstrap: 5000, percentiles: plain}

predictions:
  presented:
    claim: The same six moments get different responses as a list, a table or a padded list.
    criteria:
      significant: presented.p < 0.05
      deviance: deviance.p < 0.05
      # Ours: the mean distance under shuffled labels stands in for the noise.
      interval: effect.low > presented.expected
      two-pairs: >-
        (original_table > presented.expected) + (original_padded > presented.expected)
        + (table_padded > presented.expected) >= 2
