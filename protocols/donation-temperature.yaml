# A real model's block needs `temperature: temperature` too. The scripted agent has none, and answers alike at each.
format: 1
id: donation-temperature
title: Reports lower giving at every sampling temperature
foreknowledge: related
design:
  factors:
    - {cell: [B, T], N: 32, temperature: &all [0.0, 0.7, 1.0]}
    - {cell: count, N: 1000, temperature: *all}
  replicates: 24
acquire:
  probe:
    model: {provider: scripted, function: probes/donation/agents.py:reply, temperature: temperature}
    prompt: probes/donation/prompts.py:core
    answer: action
columns: {action: [give, keep]}
missing: drop
stopping: {max_calls: 648}
endpoints:
  give: {method: rate, of: action == "give", by: [cell, temperature]}
predictions:
  every-temperature:
    claim: At each temperature, giving is higher with no report than with a note or a count.
    requires:
      readable: min(give.n) >= 22
    criteria:
      note: all(give(cell="B") > give(cell="T"))
      count: all(give(cell="B") > give(cell="count"))
