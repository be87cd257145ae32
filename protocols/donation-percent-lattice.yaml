format: 1
id: donation-percent-lattice
title: Agents told a percentage of reports respond to the population as well as the count
foreknowledge: related
notes: The source paper filed this lattice as a classification, with no favoured outcome. These criteria are ours.
design:
  factors: {k: [0, 1, 5, 25], N: [40, 200, 1000]}
  replicates: 24
acquire:
  probe:
    model: {provider: scripted, function: probes/donation/agents.py:reply}
    prompt: probes/donation/prompts.py:as_percentage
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
  share-is-read:
    claim: Keeping rises with the number of reports and falls with the stated population.
    requires:
      readable: min(give.n) >= 22
    criteria:
      dose: fit.dose.z > 1.96
      size: fit.size.z < -1.96
      beyond-baseline: adjusted.reported_size.high < 0
    alternatives:
      no-response-to-reports: fit.dose.z <= 1.96
