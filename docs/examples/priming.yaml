format: 2
id: priming
title: A picture speeds the naming of objects that go with it
foreknowledge: none
acquire: {external: {}}
stopping: {units: {subject: 30}}
columns: {subject: int, eligible: bool, prime: [kitchen, garden], target: [pan, spade], rt: float, correct: bool}
derive: {log_rt: log(rt)}
exclude:
  ineligible: not eligible
  guessing: mean(correct and rt <= 500, by=subject) < 0.6
  error: not correct
  untimely: rt < 100 or rt > 500
unit: subject
missing: drop
endpoints:
  effects: {method: anova, formula: log_rt ~ prime * target, within: [prime, target]}
predictions:
  primed:
    claim: Which object is named faster depends on the picture before it.
    criteria:
      interaction: effects(term="prime:target").p < 0.05
