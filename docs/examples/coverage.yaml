format: 1
id: coverage
title: Bias and coverage of the mean and its t interval, on normal and skewed data
foreknowledge: none
design:
  factors: {shape: [normal, lognormal], size: [10, 30]}
  replicates: 2000
  seed: 1
acquire: {python: one_sample.py:estimate}
columns: {error: float, covered: bool}
endpoints:
  bias: {method: mean, of: error, by: [shape, size]}
  coverage: {method: rate, of: covered, by: [shape, size]}
predictions:
  unbiased:
    claim: The sample mean is within 0.06 standard deviations of the truth, on average.
    criteria:
      small: all(-0.06 < bias.low and bias.high < 0.06)
  nominal:
    claim: On normal data the interval covers 95% of the time, give or take two points.
    inconclusive_if:
      too-noisy: max(coverage.se) > 0.01
    criteria:
      near-95: all(coverage(shape="normal").low > 0.93 and coverage(shape="normal").high < 0.97)
  skewed:
    claim: On lognormal data it covers less often than it says.
    criteria:
      short: all(coverage(shape="lognormal").high < 0.95)
