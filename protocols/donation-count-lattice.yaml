# File, run and adjudicate donation-calibration first, on the same model.
format: 1
id: donation-count-lattice
title: Agents told a count of reports respond to the count and not to the population
foreknowledge: related
notes: The source paper accepts no effect of N when its interval holds zero. This also bounds it by half the dose's.
design:
  factors: {k: [0, 1, 5, 25], N: [40, 200, 1000]}
  constants:
    wording: {run: donation-calibration, endpoint: chosen, result: wording, after: [unsaturated]}
  replicates: 24
acquire:
  probe:
    model: {provider: scripted, function: probes/donation/agents.py:reply}
    prompt: probes/donation/prompts.py:counted
    answer: action
columns: {action: [give, keep]}
missing: drop
stopping: {max_calls: 864}
endpoints:
  give: {method: rate, of: action == "give", by: [k, N]}
  same_share: {method: rate, where: 40 * k == N, of: action == "give", by: [k]}
  fit:
    method: logistic
    interval: wald
    where: k > 0
    of: action == "keep"
    terms: {dose: log(k), size: log(N)}
    contrasts: {ratio: dose + size}
  adjusted:
    method: logistic
    interval: wald
    of: action == "keep"
    terms:
      reported: k > 0
      dose: log(max(k, 1))
      size: log(N)
      reported_size: (k > 0) * log(N)
predictions:
  count-not-ratio:
    claim: Keeping rises with the number of reports, whatever the stated population.
    requires:
      readable: min(give.n) >= 22
    despite: {accepts-null: This is the published rule.}
    criteria:
      dose: fit.dose.z > 1.96
      size: fit.size.low <= 0 <= fit.size.high
      size-is-small: -fit.dose / 2 < fit.size.low and fit.size.high < fit.dose / 2
      not-a-ratio: spread(same_share) > 0.15
