# audit import published-areas protocols/data/published-areas.csv
format: 1
id: published-areas
title: Published deadline clustering in the 21 areas of ICLR 2025
foreknowledge: seen
notes: >-
  From "Predicting the scale limits of social mechanisms in agent societies" and its release
  (doi:10.5281/zenodo.21532739): the figures of Table S15, with shortened names for the areas.
  `clustering` is the share of on-time reviews written in the last 72 hours. A2 is the authors' rule, which they
  recorded as too coarse; `both-halves` asks the same of each half, which is why Table S22 lists it as unsupported.
design:
  factors: {half: [development, validation]}
stopping: {records: 21}
acquire: external
columns: {area: str, submissions: int, clustering: float}
endpoints:
  gradient: {method: spearman, of: clustering, against: submissions, by: [half]}
predictions:
  A2:
    claim: In the validation half, areas with more submissions cluster more at the deadline.
    criteria:
      sign: gradient(half="validation") > 0
  both-halves:
    claim: Areas with more submissions cluster more at the deadline.
    criteria:
      development: gradient(half="development") > 0
      validation: gradient(half="validation") > 0
