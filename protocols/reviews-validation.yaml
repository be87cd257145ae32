# docs/field-study.md has the commands. Importing the sealed half takes its one look.
format: 2
id: reviews-validation
title: Reviews of ICLR 2025 crowd at the deadline, in the sealed areas
foreknowledge: seen
checklist: scale-v1
notes: >-
  From the field study of "Predicting the scale limits of social mechanisms in agent societies", whose figures are known.
  It reports clustering of 0.608, a revision rate of 0.282, a median delay of 24.9 days and a gradient of +0.18, and
  records A2 as too coarse. Everything is as in reviews-development.
acquire: {external: {unique: {by: review}}}
pins: [probes/reviews]
stopping: {records: [1000, 46748]}
columns: {paper: int, area: str, area_submissions: int, created: datetime, first_revision: datetime}
unit: record
cluster: paper
derive:
  on_time: created <= "2024-11-04T12:00:00Z"
  in_last_72_hours: created > "2024-11-01T12:00:00Z"
  revised: not missing(first_revision)
missing: undetermined
checks:
  C1: {observable: intensive, statement: Clustering and revision are shares of reviews.}
  C2: {of: revision, predictions: [A3]}
  C3: Every area has the same deadline and the same window, whatever its size.
  C4: Behaviour near the deadline is what is measured, and late reviews are set apart from it.
  C5: {of: clustering, floor: 0, ceiling: 1, predictions: [A1, A2]}
endpoints:
  late: {method: rate, of: not on_time}
  clustering: {method: rate, where: on_time, of: in_last_72_hours}
  revision: {method: rate, of: revised}
  delay: {method: summary, where: revised, of: (first_revision - created) / 86400}
  areas: {method: rate, where: on_time, of: in_last_72_hours, by: [area, area_submissions]}
  gradient: {method: spearman, from: areas, of: value, against: area_submissions}
predictions:
  A1:
    claim: The last 72 hours of the 22-day window hold at least twice their share of the reviews that are on time.
    criteria: {twice-uniform: clustering >= 0.27}
  A2:
    claim: Areas with more submissions cluster more at the deadline.
    criteria: {sign: gradient > 0}
  A3:
    claim: About a quarter of reviews are revised by their own authors.
    criteria: {band: 0.22 <= revision <= 0.32}
