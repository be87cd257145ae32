# audit import published-temperature protocols/data/published-temperature.csv
format: 1
id: published-temperature
title: Published temperature sweep on gemini-3.5-flash
foreknowledge: seen
notes: >-
  From "Predicting the scale limits of social mechanisms in agent societies" and its release
  (doi:10.5281/zenodo.21532739): the counts of Table S14.
  B has no information, T has one report about the partner, and Count1000 has three in a population of 1,000.
design:
  factors: {cell: [B, T, Count1000], temperature: [0, 0.7, 1]}
  replicates: 24
acquire:
  external:
    counts: {into: action, columns: {gives: give, keeps: keep}}
columns: {action: [give, keep]}
endpoints:
  give: {method: rate, of: action == "give", by: [cell, temperature]}
predictions:
  every-temperature:
    claim: Reports lower giving at every sampling temperature.
    criteria:
      targeted: all(give(cell="B") > give(cell="T"))
      counted: all(give(cell="B") > give(cell="Count1000"))
