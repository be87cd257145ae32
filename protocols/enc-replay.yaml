# Follows enc-loop, whose panel it freezes at filing. The paper has 16 replies a block for GPT, else 8.
format: 1
id: enc-replay
title: The same field gets a different answer under each encoding
foreknowledge: related
design:
  factors:
    encoding: [moments, centers, intervals]
    field: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23,
            24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47]
    block: [0, 1]
  constants:
    replies: 8
    panel: {run: enc-loop, endpoint: panel, result: panel}
  replicates: 1
  seed: 703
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

  blocks_apart: {method: distance, of: action, labels: block, unit: record, by: [field, encoding]}
  field_noise: {method: mean, from: blocks_apart, of: value, by: [field]}
  noise: {method: mean, from: field_noise, of: value, unit: field, bootstrap: 5000, percentiles: plain}
  excess: {method: mean, from: apart, of: value - field_noise, unit: field, bootstrap: 5000, percentiles: plain}
  excess_test:
    {method: difference, from: apart, of: value - field_noise, unit: field,
     test: sign-flip, side: greater, resamples: 5000}

  # Does it matter which encoding produced a field? Source labels move among like fields only.
  lean: {method: mean, of: (action == "advance") - (action == "retard"), by: [field, source, cell, encoding]}
  activity: {method: rate, of: action != "stay", by: [field, source, cell, encoding]}
  source_test:
    {method: permutation, from: lean, of: value, unit: field, labels: source, within: [cell], resamples: 5000,
     statistic: between-means}
  interaction_test:
    method: permutation
    statistic: between-means
    from: activity
    where: encoding == "moments"
    of: value - activity(encoding="intervals")
    unit: field
    labels: source
    within: [cell]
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
      valid-calls: valid >= 0.95 and all(valid_in > 0.9)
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
