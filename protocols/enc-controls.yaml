# Follows enc-loop, whose panel it freezes at filing.
format: 1
id: enc-controls
title: Shortening a prompt, or loosening a share from its bin, changes the answer
foreknowledge: related
design:
  factors:
    encoding: [moments, compact, centers, centered, indexed, positions]
    field: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23,
            24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47]
    block: [0, 1]
  constants:
    replies: 8
    panel: {run: enc-loop, endpoint: panel, result: panel}
  replicates: 1
  seed: 705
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
  short_moments:
    method: permutation
    where: encoding in ["moments", "compact"]
    of: action
    labels: encoding
    within: field
    unit: record
    statistic: total-variation
    resamples: 5000
  short_centers:
    method: permutation
    where: encoding in ["centers", "positions"]
    of: action
    labels: encoding
    within: field
    unit: record
    statistic: total-variation
    resamples: 5000
  binding:
    method: permutation
    where: encoding in ["centers", "centered", "indexed", "positions"]
    of: action
    labels: encoding
    within: field
    unit: record
    statistic: total-variation
    resamples: 5000

predictions:
  length:
    claim: A shorter prompt with the same numbers gets a different response, under either encoding.
    requires:
      valid-calls: valid >= 0.95 and all(valid_in > 0.9)
    criteria:
      moments: short_moments.p < 0.05
      centers: short_centers.p < 0.05
  binding:
    claim: The response depends on how each share is tied to its bin.
    requires:
      valid-calls: valid >= 0.95 and all(valid_in > 0.9)
    criteria:
      significant: binding.p < 0.05
