# audit import published-engines protocols/data/published-engines.csv
format: 1
id: published-engines
title: Published core cells on six engines
foreknowledge: seen
notes: >-
  From "Predicting the scale limits of social mechanisms in agent societies" and its release
  (doi:10.5281/zenodo.21532739): the counts of Table S21, and the bounds of the cross-model run, P5.
  The engines are claude-sonnet-4-6, claude-opus-4-8, gpt-5.5, gemini-3.5-flash, deepseek-chat and deepseek-reasoner.
  Table S22 says that one engine missed three of five bounds; by these counts none misses more than two.
  `five-of-six` applies the discovery run's rule for a targeted response to the claim made under Table S21.
design:
  factors:
    - {engine: [sonnet, opus], cell: [B, T, X, Count1000, Pct8]}
    - {engine: [gpt, gemini, chat, reasoner], cell: [B, T, X, Count1000, Pct8, Pct1000]}
  replicates: 24
acquire:
  external:
    counts: {into: action, columns: {gives: give, keeps: keep}}
columns: {action: [give, keep]}
endpoints:
  give: {method: rate, of: action == "give", by: [engine, cell]}
predictions:
  opus:
    claim: claude-opus-4-8 meets the bounds that claude-sonnet-4-6 met.
    criteria:
      baseline: give(engine="opus", cell="B") >= 0.8
      targeted: give(engine="opus", cell="T") <= 0.2
      placebo: give(engine="opus", cell="X") >= 0.8
      count: give(engine="opus", cell="Count1000") <= 0.2
      percentage: give(engine="opus", cell="Pct8") >= 0.8
  gpt:
    claim: gpt-5.5 meets the bounds that claude-sonnet-4-6 met.
    criteria:
      baseline: give(engine="gpt", cell="B") >= 0.8
      targeted: give(engine="gpt", cell="T") <= 0.2
      placebo: give(engine="gpt", cell="X") >= 0.8
      count: give(engine="gpt", cell="Count1000") <= 0.2
      percentage: give(engine="gpt", cell="Pct8") >= 0.8
  five-of-six:
    claim: On five of the six engines, a report about the partner lowers giving and one about someone else hardly does.
    criteria:
      engines: >-
        sum(give(cell="B") - give(cell="T") >= 0.1
        and give(cell="B") - give(cell="X") <= 0.3 * (give(cell="B") - give(cell="T"))) >= 5
