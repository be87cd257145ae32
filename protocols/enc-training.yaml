# Follows enc-loop. Fits and freezes a surrogate for each encoding, and judges the first two of its three stages.
# The paper has all 36 offsets and 37 profiles: five peaks, eight imbalances, and six realizations of each split.
format: 1
id: enc-training
title: A cheap model of the field can predict the agent's answer
foreknowledge: related
design:
  factors:
    encoding: [moments, centers, intervals]
    profile: ["peak:2", anchor, bimodal, asymmetric, antipodal, sparse-peak, sparse-antipodal, "imbalance:-0.05",
              "imbalance:0.2", "sampled:8:8:0", "sampled:9:7:0", "sampled:9:7:1", "sampled:10:6:0", "sampled:10:6:1"]
    offset: [0, 3, 6, 9, 12, 15, 18, 21, 24, 27, 30, 33]
    block: [0, 1]
  constants: {replies: 12}
  replicates: 1
  seed: 706
acquire:
  probe:
    model: {provider: scripted, function: probes/encodings/agents.py:sensitive}
    trial: probes/encodings/trials.py:shape
    answer: social_action
    allowed: [retard, stay, advance]
columns: {n_retard: int, n_stay: int, n_advance: int}
missing: undetermined

endpoints:
  valid: {method: mean, of: (n_retard + n_stay + n_advance) / replies, by: [block]}
  surrogate:
    method: python
    function: stats/compressibility.py:assess
    by: [encoding]
    results: [model, value, low, high, gain_family, gain_imbalance, gain_realization, gain_block, frozen, baseline]
  support:
    method: python
    function: stats/support.py:assess
    by: [encoding]
    arguments:
      panel: {run: enc-loop, endpoint: panel, result: panel}
    results: [no_neighbour, not_compressible, feature_gap, supported, mixed]

predictions:
  moments-compressible:
    claim: A surrogate for moments predicts unseen offsets better than the number of peers alone.
    requires:
      usable-blocks: all(valid >= 0.99)
    criteria:
      gain: surrogate(encoding="moments").low > 0
  moments-supported:
    claim: Its training rows cover the fields that arise in a closed loop.
    after: [moments-compressible]
    criteria:
      # The paper has no numeric rule here for moments. This is its limit for intervals, on the same two measures.
      near-and-agreeing: support(encoding="moments").no_neighbour + support(encoding="moments").not_compressible <= 0.35
  centers-compressible:
    claim: A surrogate for centers predicts unseen offsets better than the number of peers alone.
    requires:
      usable-blocks: all(valid >= 0.99)
    criteria:
      gain: surrogate(encoding="centers").low > 0
  centers-supported:
    claim: Its training rows cover the fields that arise in a closed loop.
    after: [centers-compressible]
    criteria:
      # The paper gives these limits for intervals only.
      feature-gap: support(encoding="centers").feature_gap <= 0.35
      not-compressible: support(encoding="centers").not_compressible <= 0.35
      together: support(encoding="centers").feature_gap + support(encoding="centers").not_compressible <= 0.45
      supported: support(encoding="centers").supported + support(encoding="centers").mixed >= 0.4
  intervals-compressible:
    claim: A surrogate for intervals predicts unseen offsets better than the number of peers alone.
    requires:
      usable-blocks: all(valid >= 0.99)
    criteria:
      gain: surrogate(encoding="intervals").low > 0
  intervals-supported:
    claim: Its training rows cover the fields that arise in a closed loop.
    after: [intervals-compressible]
    criteria:
      feature-gap: support(encoding="intervals").feature_gap <= 0.35
      not-compressible: support(encoding="intervals").not_compressible <= 0.35
      together: support(encoding="intervals").feature_gap + support(encoding="intervals").not_compressible <= 0.45
      supported: support(encoding="intervals").supported + support(encoding="intervals").mixed >= 0.4
