# One peak, at five concentrations and 36 offsets. The paper has 24 replies a cell and block.
format: 1
id: enc-sweep
title: Each encoding has its own response to a peak as it sharpens
foreknowledge: related
design:
  factors:
    encoding: [moments, centers, intervals]
    kappa: [2, 4, 6, 9, 12]
    offset: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23,
             24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35]
    block: [0, 1]
  constants: {replies: 12}
  replicates: 1
  seed: 701
acquire:
  probe:
    model: {provider: scripted, function: probes/encodings/agents.py:sensitive}
    trial: probes/encodings/trials.py:sweep
    answer: social_action
    allowed: [retard, stay, advance]
columns: {n_retard: int, n_stay: int, n_advance: int}
missing: undetermined

endpoints:
  valid: {method: mean, of: (n_retard + n_stay + n_advance) / replies, by: [block]}
  fit:
    method: python
    function: stats/fourier.py:fit
    by: [encoding, kappa, block]
    results: [a0, a1, a1_low, a1_high, a1_shift, b1, a2, a2_low, a2_high, b2]
  pooled:
    method: python
    function: stats/fourier.py:fit
    by: [encoding, kappa]
    results: [a1, a1_low, a1_high, a2, a2_low, a2_high, amplitude1, phase1, amplitude2, phase2]
  # The share of 5,000 bootstrap draws that meet the bounds. `broad` is kappa 2 and `sharp` is kappa 12.
  moments_rule:
    method: python
    function: stats/fourier.py:share_of_draws
    where: encoding == "moments"
    by: [block]
    arguments: {sharp_a1_least: 0.5}
    results: [value]
  centers_rule:
    method: python
    function: stats/fourier.py:share_of_draws
    where: encoding == "centers"
    by: [block]
    arguments: {sharp_a1_most: -0.1}
    results: [value]
  intervals_rule:
    method: python
    function: stats/fourier.py:share_of_draws
    where: encoding == "intervals"
    by: [block]
    arguments: {broad_a1_least: 0.2, sharp_a1_least: -0.2, sharp_a1_most: 0.2, a2_rise_least: 0.1}
    results: [value]
  a1_again: {method: ols, errors: classical, from: fit, where: block == 1, of: a1, terms: {first: fit(block=0).a1}}
  a2_again: {method: ols, errors: classical, from: fit, where: block == 1, of: a2, terms: {first: fit(block=0).a2}}

predictions:
  moments:
    claim: Under moments, even a sharp peak attracts.
    requires:
      usable-blocks: all(valid >= 0.99)
    criteria:
      both-blocks: all(moments_rule >= 0.95)
  centers:
    claim: Under centers, a sharp peak repels.
    requires:
      usable-blocks: all(valid >= 0.99)
    criteria:
      both-blocks: all(centers_rule >= 0.95)
  intervals:
    claim: Under intervals, attraction gives way to the second harmonic as the peak sharpens.
    requires:
      usable-blocks: all(valid >= 0.99)
    criteria:
      both-blocks: all(intervals_rule >= 0.95)
  opposed:
    claim: With the blocks pooled, a sharp peak's first harmonic points opposite ways under moments and centers.
    requires:
      usable-blocks: all(valid >= 0.99)
    criteria:
      phases: abs(pooled(encoding="moments", kappa=12).phase1) < 1.57 < abs(pooled(encoding="centers", kappa=12).phase1)
  replicates:
    claim: At least two of the three rules hold, and the blocks' profiles correlate at 0.8 or more.
    requires:
      usable-blocks: all(valid >= 0.99)
    criteria:
      two-encodings: all(moments_rule >= 0.95) + all(centers_rule >= 0.95) + all(intervals_rule >= 0.95) >= 2
      a1-profile: a1_again.first > 0 and sqrt(a1_again.r2) >= 0.8
      a2-profile: a2_again.first > 0 and sqrt(a2_again.r2) >= 0.8
