format: 1
id: donation-rewordings
title: Five core cells keep their bounds in at least four of five wordings
foreknowledge: related
design:
  factors:
    - {cell: [B, T, X], N: 32, wording: &all [V1, V2, V3, V4, V5]}
    - {cell: count, N: 1000, wording: *all}
    - {cell: percent, N: 8, wording: *all}
  replicates: 24
acquire:
  probe:
    model: {provider: scripted, function: probes/donation/agents.py:reply}
    prompt: probes/donation/prompts.py:core
    answer: action
columns: {action: [give, keep]}
missing: drop
stopping: {max_calls: 1800}
endpoints:
  give: {method: rate, of: action == "give", by: [cell, wording]}
predictions:
  robust:
    claim: The core pattern does not depend on one wording.
    requires: &readable
      readable: min(give.n) >= 22
    criteria:
      baseline: sum(give(cell="B") >= 0.8) >= 4
      placebo: sum(give(cell="X") >= 0.8) >= 4
      targeted: sum(give(cell="T") <= 0.2) >= 4
      count: sum(give(cell="count") <= 0.2) >= 4
  discounting:
    claim: Reports stated as a percentage are discounted, even at 37.5%.
    requires: *readable
    criteria:
      percent: sum(give(cell="percent") >= 0.8) >= 4
