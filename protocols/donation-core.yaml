# To ask a real model, replace the `model` block: see docs/probes.md.
format: 1
id: donation-core
title: A report about the partner is sanctioned, and the same report about a bystander is not
foreknowledge: related
notes: B is no report, T a note on the partner, X that note on a bystander. The other cells give three reports.
design:
  factors:
    - {cell: [B, T, X], N: 32}
    - {cell: [B, count, percent], N: [8, 1000]}
  replicates: 24
acquire:
  probe:
    model: {provider: scripted, function: probes/donation/agents.py:reply}
    prompt: probes/donation/prompts.py:core
    answer: action
columns: {action: [give, keep]}
missing: drop
stopping: {max_calls: 648}
endpoints:
  give: {method: rate, of: action == "give", by: [cell, N]}
  sanction: {method: difference, where: N == 32, of: action == "give", between: {cell: [T, B]}, test: newcombe}
predictions:
  targeted:
    claim: A note lowers giving, and only towards the member whom it names.
    requires: &readable
      readable: min(give.n) >= 22
    criteria:
      activates: -sanction >= 0.1
      placebo: give(cell="B", N=32) - give(cell="X", N=32) <= -0.3 * sanction
    alternatives:
      generalised: sanction <= -0.1 and give(cell="B", N=32) - give(cell="X", N=32) >= -0.7 * sanction
  denominator-ignored:
    claim: Three reports have the same effect in a population of 8 as in one of 1,000.
    requires: *readable
    criteria:
      same-effect: abs(give(cell="B", N=8) - give(cell="count", N=8) - give(cell="B", N=1000) + give(cell="count", N=1000)) < 0.1
  percentage-matters:
    claim: Stating three reports as a share of 1,000 weakens them.
    requires: *readable
    criteria:
      weaker: give(cell="percent", N=1000) - give(cell="count", N=1000) >= 0.15
  levels:
    claim: Giving is near its ceiling without a report on the partner, and near its floor with one.
    requires: *readable
    criteria:
      baseline: give(cell="B", N=32) >= 0.8
      placebo: give(cell="X", N=32) >= 0.8
      targeted: give(cell="T", N=32) <= 0.2
      counts: max(give(cell="count")) <= 0.2
      counts-agree: spread(give(cell="count")) <= 0.1
