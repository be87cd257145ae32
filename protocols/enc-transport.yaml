# Follows enc-training: the third stage. Filing is refused unless the surrogate passed the first two. With the scripted
# agent the one for intervals does; in the paper, the one for moments. The paper has T = 100 and eleven cells, at N = 9
# and 17. Its `reference` is an earlier surrogate, and it sets no numeric rule: these criteria are ours.
format: 1
id: enc-transport
title: The frozen surrogate forecasts new closed-loop runs
foreknowledge: related
design:
  factors: {N: 17, K: [-0.15, 0.08, 0.15]}
  constants:
    encoding: intervals
    T: 40
    copies: 8  # surrogate runs that each forecast averages
    surrogate:
      {run: enc-training, endpoint: surrogate, result: frozen, where: {encoding: intervals},
       after: [intervals-compressible, intervals-supported]}
    reference: {run: enc-training, endpoint: surrogate, result: baseline, where: {encoding: intervals}}
  replicates: 10  # the paper has 4, too few for a percentile interval within cells
  seed: 707
acquire:
  probe:
    model: {provider: scripted, function: probes/encodings/agents.py:sensitive}
    trial: probes/encodings/standin.py:transport
    answer: social_action
    allowed: [retard, stay, advance]
columns:
  measure: [mean_activity, final_r1, mean_r1, onset_time, crossing_time, torque]
  observed: float
  predicted: float
  by_reference: float
missing: undetermined

endpoints:
  error: {method: mean, of: abs(predicted - observed), by: [measure], bootstrap: 2000, percentiles: plain}
  improvement:
    method: mean
    of: abs(by_reference - observed) - abs(predicted - observed)
    by: [measure]
    bootstrap: 2000
    percentiles: plain

predictions:
  transportable:
    claim: In the model's place, the surrogate gives nearly its order, and forecasts better than the reference.
    criteria:
      close: error(measure="final_r1").high <= 0.15
      better-order: improvement(measure="final_r1").low > 0
      better-activity: improvement(measure="mean_activity").low > 0
