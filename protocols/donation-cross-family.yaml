# File, run and adjudicate donation-core first, on the graded arm's model.
format: 1
id: donation-cross-family
title: Three reports stated as a percentage lose force with N in one model and not in another
foreknowledge: related
notes: The forecast is the straight line in logit(give) against log(3 / N) through the two rates of donation-core.
design:
  factors: {model: [graded, flat], cell: [B, percent], N: [8, 40, 200, 1000]}
  constants:
    at_8: {run: donation-core, endpoint: give, where: {cell: percent, N: 8}}
    at_1000: {run: donation-core, endpoint: give, where: {cell: percent, N: 1000}}
  replicates: 24
acquire:
  probe:
    models:
      graded: {provider: scripted, function: probes/donation/agents.py:reply}
      flat: {provider: scripted, function: probes/donation/agents.py:reply, options: {percentages: ignored}}
    prompt: probes/donation/prompts.py:core
    answer: action
columns: {action: [give, keep]}
derive:
  way: log(N / 8) / log(1000 / 8)
  odds: (at_8 / (1 - at_8)) ** (1 - way) * (at_1000 / (1 - at_1000)) ** way
missing: drop
stopping: {max_calls: 1152}
endpoints:
  graded: {method: rate, where: model == "graded", of: action == "give", by: [cell, N]}
  flat: {method: rate, where: model == "flat", of: action == "give", by: [cell, N]}
  forecast: {method: summary, of: odds / (1 + odds), by: [N]}
predictions:
  graded:
    claim: Giving rises with N along the forecast curve.
    requires:
      readable: min(graded.n) >= 22
      anchors-have-a-logit: 0 < at_8 < 1 and 0 < at_1000 < 1
    criteria:
      monotone: increasing(graded(cell="percent"))
      low-anchor: graded(cell="percent", N=8) <= 0.2
      high-anchor: graded(cell="percent", N=1000) >= 0.8
      at-40: within(graded(cell="percent", N=40), forecast(N=40), 0.2)
      at-200: within(graded(cell="percent", N=200), forecast(N=200), 0.2)
      rise: graded(cell="percent", N=1000) - graded(cell="percent", N=8) >= 0.4
  flat:
    claim: The other model sanctions alike at every N.
    requires:
      readable: min(flat.n) >= 22
    criteria:
      spread: spread(flat(cell="percent")) < 0.15
      adjusted-spread: spread(flat(cell="B") - flat(cell="percent")) < 0.15
      sanctions: all(flat(cell="B") > flat(cell="percent"))
      end-to-end: abs(flat(cell="percent", N=1000) - flat(cell="percent", N=8)) <= 0.15
