format: 2
id: compression
title: What rounding and pruning cost a model that reasons at length
foreknowledge: none
acquire: {external: {}}
stopping: {units: {case: 340}}
columns:
  part: [problems, heads]
  case: int
  setting: [full, cache8, cache4, cache2, weights4, chooser]
  length: [short, middle, long]
  hard: bool
  solved: bool
  diverges_at: float
  joules: float
  entropy: float
  focus: float
  loss: float
unit: case
missing: drop
endpoints:
  onset:
    method: summary
    of: diverges_at
    where: part == "problems" and setting in ["cache8", "cache4", "cache2"]
    by: setting
    bootstrap: 1000
  cache: &gap
    method: difference
    of: solved
    between: {setting: [full, cache4]}
    where: part == "problems"
    by: [hard, length]
  weights: {<<: *gap, between: {setting: [full, weights4]}, by: length}
  diffuse: {method: spearman, of: loss, against: entropy, where: part == "heads"}
  focused: {method: spearman, of: loss, against: focus, where: part == "heads"}
  cost: {method: ratio, of: joules, over: solved, where: part == "problems", by: setting}
  accuracy: {method: rate, of: solved, where: part == "problems", by: setting}
  best: {method: select, from: cost, where: setting != "chooser", pick: min}
  best_accuracy: {method: mean, from: accuracy, of: value, where: setting == best.setting}
predictions:
  builds-up:
    claim: Rounding the cache costs more on long problems, and rounding the weights does not.
    criteria:
      sooner: onset(setting="cache8").low > onset(setting="cache4").high
      sooner-still: onset(setting="cache4").low > onset(setting="cache2").high
      doubles: all(cache(length="long") >= 2 * cache(length="short"))
      level: max(weights) < 1.5 * min(weights)
  heads:
    claim: Pruning costs most in heads whose attention is diffuse.
    criteria: {entropy: diffuse >= 0.6, focus: focused <= -0.5}
  chooser:
    claim: The harshest setting is not the cheapest for each right answer, and choosing by problem beats the one that is.
    criteria:
      not-harshest: best.setting != "cache2"
      cheaper: cost(setting="chooser") <= best
      better: accuracy(setting="chooser") >= best_accuracy + 0.01
