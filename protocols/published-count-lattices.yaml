# audit import published-count-lattices protocols/data/published-count-lattices.csv
format: 1
id: published-count-lattices
title: Published counts of reports, crossed with the stated population, on four engines
foreknowledge: seen
notes: >-
  From "Predicting the scale limits of social mechanisms in agent societies" and its release
  (doi:10.5281/zenodo.21532739): the counts of Tables S6 to S9, the criteria of Table S20 and the model of Table S17.
  The engines are claude-sonnet-5, deepseek-reasoner, gemini-3.5-flash and gpt-5.5. The thresholds for the first are not
  public, so it is judged by those of the other three.
  `size` and `interaction` accept a null from a wide interval, as the paper does, so filing warns of them.
design:
  factors: {engine: [sonnet, reasoner, gemini, gpt], k: [0, 1, 5, 25], N: [40, 200, 1000]}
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
  same_share: {method: rate, where: 40 * k == N, of: action == "give", by: [engine, k]}
predictions:
  sonnet:
    claim: On claude-sonnet-5, keeping follows the number of reports and not their share of the population.
    criteria:
      dose: fit(engine="sonnet").dose.z > 1.96
      size: fit(engine="sonnet").size.low <= 0 <= fit(engine="sonnet").size.high
      not-a-ratio: spread(same_share(engine="sonnet")) > 0.15
  reasoner:
    claim: On deepseek-reasoner, keeping follows the number of reports and not their share of the population.
    criteria:
      dose: fit(engine="reasoner").dose.z > 1.96
      size: fit(engine="reasoner").size.low <= 0 <= fit(engine="reasoner").size.high
      not-a-ratio: spread(same_share(engine="reasoner")) > 0.15
  gemini:
    claim: On gemini-3.5-flash, keeping follows the number of reports and not their share of the population.
    criteria:
      dose: fit(engine="gemini").dose.z > 1.96
      size: fit(engine="gemini").size.low <= 0 <= fit(engine="gemini").size.high
      not-a-ratio: spread(same_share(engine="gemini")) > 0.15
  gpt:
    claim: On gpt-5.5, keeping follows the number of reports and not their share of the population.
    criteria:
      dose: fit(engine="gpt").dose.z > 1.96
      size: fit(engine="gpt").size.low <= 0 <= fit(engine="gpt").size.high
      not-a-ratio: spread(same_share(engine="gpt")) > 0.15
  size-adds-nothing:
    claim: Against its own baseline, no engine's response to a count changes with the stated population.
    criteria:
      interaction: all(adjusted.report_size.low <= 0 <= adjusted.report_size.high)
    requires:
      answered: min(give.n) >= 23
