# Follows enc-loop, whose panel it freezes at filing.
format: 1
id: enc-presentation
title: The same numbers get a different answer under each layout
foreknowledge: related
design:
  factors:
    encoding: [moments, table, padded]
    field: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23,
            24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47]
    block: [0, 1]
  constants:
    replies: 8
    panel: {run: enc-loop, endpoint: panel, result: panel}
  replicates: 1
  seed: 704
acquire:
  probe:
    model: {provider: scripted, function: probes/encodings/agents.py:sensitive}
    trial: probes/encodings/trials.py:replay
    answer: social_action
    allowed: [retard, stay, advance]
columns:
  source: [moments, centers, intervals]
  cell: str
  answered: bool
  action: [retard, stay, advance]
missing: drop

endpoints:
  valid: {method: mean, of: answered}
  valid_in: {method: mean, of: answered, by: [encoding]}
  presented:
    {method: permutation, of: action, labels: encoding, within: field, unit: record,
     statistic: total-variation, resamples: 5000}
  deviance:
    {method: permutation, of: action, labels: encoding, within: field, unit: record,
     statistic: deviance, resamples: 5000}

  # Distances field by field, then their means. Intervals redraw whole fields.
  apart: {method: distance, of: action, labels: encoding, unit: record, by: [field]}
  effect: {method: mean, from: apart, of: value, unit: field, bootstrap: 5000, percentiles: plain}
  moments_table_apart:
    {method: distance, where: 'encoding in ["moments", "table"]', of: action,
     labels: encoding, unit: record, by: [field]}
  moments_table: {method: mean, from: moments_table_apart, of: value, unit: field, bootstrap: 5000, percentiles: plain}
  moments_padded_apart:
    {method: distance, where: 'encoding in ["moments", "padded"]', of: action,
     labels: encoding, unit: record, by: [field]}
  moments_padded: {method: mean, from: moments_padded_apart, of: value, unit: field, bootstrap: 5000, percentiles: plain}
  table_padded_apart:
    {method: distance, where: 'encoding in ["table", "padded"]', of: action,
     labels: encoding, unit: record, by: [field]}
  table_padded: {method: mean, from: table_padded_apart, of: value, unit: field, bootstrap: 5000, percentiles: plain}

  blocks_apart: {method: distance, of: action, labels: block, unit: record, by: [field, encoding]}
  field_noise: {method: mean, from: blocks_apart, of: value, by: [field]}
  noise: {method: mean, from: field_noise, of: value, unit: field, bootstrap: 5000, percentiles: plain}
  excess: {method: mean, from: apart, of: value - field_noise, unit: field, bootstrap: 5000, percentiles: plain}
  excess_test:
    {method: difference, from: apart, of: value - field_noise, unit: field,
     test: sign-flip, side: greater, resamples: 5000}

predictions:
  presented:
    claim: The same six moments get different responses as a list, a table or a padded list.
    criteria:
      significant: presented.p < 0.05
      above-noise: effect > noise
      interval: excess.low > 0
      sign-flips: excess_test.p < 0.05
      two-pairs: (moments_table > noise) + (moments_padded > noise) + (table_padded > noise) >= 2
      valid-calls: valid >= 0.95 and all(valid_in > 0.9)
  deviance:
    claim: The deviance test agrees.
    criteria:
      significant: deviance.p < 0.05
