format: 1
id: donation-calibration
title: Pilot that picks the wording of the count lattice
foreknowledge: related
notes: Among wordings with a give rate from 0.3 to 0.7, the rule takes the one nearest a half. Ties go to the first.
design:
  factors: {wording: [V1, W1, W2, W3]}
  constants: {k: 5, N: 200}
  replicates: 12
acquire:
  probe:
    model: {provider: scripted, function: probes/donation/agents.py:reply}
    prompt: probes/donation/prompts.py:counted
    answer: action
columns: {action: [give, keep]}
missing: drop
stopping: {max_calls: 144}
endpoints:
  give: {method: rate, of: action == "give", by: [wording]}
  chosen: {method: select, from: give, where: 0.3 <= value <= 0.7, of: abs(value - 0.5), pick: min}
predictions:
  unsaturated:
    claim: Some wording leaves room for giving to rise and to fall.
    requires:
      readable: min(give.n) >= 11
    criteria:
      in-band: any(0.3 <= give <= 0.7)
