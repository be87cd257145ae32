# audit import published-confirmatory protocols/data/published-confirmatory.csv
format: 1
id: published-confirmatory
title: Published confirmatory run of the core cells on claude-sonnet-5
foreknowledge: seen
notes: >-
  From "Predicting the scale limits of social mechanisms in agent societies" and its release
  (doi:10.5281/zenodo.21532739): the counts and bounds of the confirmatory run, P1R.
  B has no information, T a report about the partner and X one about someone else. The Count cells have three reports,
  in populations of 8 and 1,000.
design:
  factors: {cell: [B, T, X, Count8, Count1000]}
  replicates: 24
acquire:
  external:
    counts: {into: action, columns: {gives: give, keeps: keep}}
columns: {action: [give, keep]}
endpoints:
  give: {method: rate, of: action == "give", by: [cell]}
predictions:
  replicates:
    claim: A newer model gives unless its own partner is reported, whatever the stated population.
    criteria:
      baseline: give(cell="B") >= 0.8
      placebo: give(cell="X") >= 0.8
      targeted: give(cell="T") <= 0.2
      counts: max(give(cell="Count8"), give(cell="Count1000")) <= 0.2
      size-ignored: within(give(cell="Count8"), give(cell="Count1000"), 0.1)
