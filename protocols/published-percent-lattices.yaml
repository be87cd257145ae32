# audit import published-percent-lattices protocols/data/published-percent-lattices.csv
format: 1
id: published-percent-lattices
title: Published percentages of reports, crossed with the stated population, on two engines
foreknowledge: seen
notes: >-
  From "Predicting the scale limits of social mechanisms in agent societies" and its release
  (doi:10.5281/zenodo.21532739): the counts of Tables S10 and S11 and the model of Table S17.
  The engines are claude-sonnet-5 and deepseek-reasoner. The authors registered no favoured outcome for these lattices,
  so the prediction here states what they found.
design:
  factors: {engine: [sonnet, reasoner], k: [0, 1, 5, 25], N: [40, 200, 1000]}
  replicates: 24
acquire:
  external:
    counts: {into: action, columns: {gives: give, keeps: keep, unanswered: null}}
columns: {action: [give, keep]}
missing: drop
endpoints:
  give: {method: rate, of: action == "give", by: [engine, k, N]}
  fit:
    method: logistic
    where: k > 0
    of: action == "keep"
    terms: {dose: log(k), size: log(N)}
    contrasts: {ratio: dose + size}
    by: [engine]
  adjusted:
    method: logistic
    of: action == "keep"
    terms:
      report: k > 0
      dose: log(max(k, 1))
      size: log(N)
      report_size: (k > 0) * log(N)
    by: [engine]
predictions:
  size-enters:
    claim: Told a percentage, both engines keep more as reports grow and less as the population grows.
    requires:
      answered: min(give.n) >= 23
    criteria:
      dose: all(fit.dose.low > 0)
      size: all(fit.size.high < 0)
      against-baseline: all(adjusted.report_size.high < 0)
