# audit import published-cross-family protocols/data/published-cross-family.csv
format: 1
id: published-cross-family
title: Published test of three reports, stated as a percentage, on two model families
foreknowledge: seen
notes: >-
  From "Predicting the scale limits of social mechanisms in agent societies" and its release
  (doi:10.5281/zenodo.21532739): the counts of Tables S12 and S13 and the criteria of Table S19.
  The engines are deepseek-reasoner and claude-sonnet-5. B has no information, and T has the reports.
design:
  factors: {engine: [reasoner, sonnet], cell: [B, T], N: [8, 40, 200, 1000]}
  replicates: 24
acquire:
  external:
    counts: {into: action, columns: {gives: give, keeps: keep}}
columns: {action: [give, keep]}
endpoints:
  reasoner: {method: rate, where: engine == "reasoner", of: action == "give", by: [cell, N]}
  sonnet: {method: rate, where: engine == "sonnet", of: action == "give", by: [cell, N]}
predictions:
  graded:
    claim: On deepseek-reasoner, giving rises with N along the curve forecast from two earlier rates.
    criteria:
      monotone: increasing(reasoner(cell="T"))
      low-anchor: reasoner(cell="T", N=8) <= 0.2
      high-anchor: reasoner(cell="T", N=1000) >= 0.8
      at-40: within(reasoner(cell="T", N=40), 0.396, 0.2)
      at-200: within(reasoner(cell="T", N=200), 0.682, 0.2)
      rise: reasoner(cell="T", N=1000) - reasoner(cell="T", N=8) >= 0.4
  flat:
    claim: On claude-sonnet-5, the stated population makes no difference.
    criteria:
      spread: spread(sonnet(cell="T")) < 0.15
      adjusted-spread: spread(sonnet(cell="B") - sonnet(cell="T")) < 0.15
      sanctions: all(sonnet(cell="B") > sonnet(cell="T"))
      end-to-end: abs(sonnet(cell="T", N=1000) - sonnet(cell="T", N=8)) <= 0.15
