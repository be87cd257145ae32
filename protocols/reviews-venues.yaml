# docs/field-study.md has the commands. This reads all of ICLR 2025, so it comes after reviews-validation.
format: 2
id: reviews-venues
title: One deadline concentrates reviews, and the 2026 incident hides revisions
foreknowledge: seen
checklist: scale-v1
notes: >-
  From the field study of "Predicting the scale limits of social mechanisms in agent societies", whose figures are known.
  It reports sharpest weeks of 0.729 at ICLR 2025 and 0.012 at TMLR, and four revisions in all at ICLR 2026, where
  editing was frozen and rolled back. The windows of that incident are the authors'. The bounds are ours.
acquire: {external: {unique: {by: review}}}
pins: [probes/reviews]
stopping: {records: [1000, 1000000]}
columns:
  venue: [ICLR.cc/2025/Conference, ICLR.cc/2026/Conference, TMLR]
  created: datetime
  first_revision: datetime
unit: record
derive:
  window: '"clean" if created < "2025-11-11" else "ambiguous" if created < "2025-11-28" else "post-incident"'
missing: undetermined
checks:
  C1: {observable: intensive, statement: Both measures are shares of a venue's reviews.}
  C2: {of: revision, predictions: [incident]}
  C3: The venues differ in more than their deadlines, so the contrast is only descriptive.
  C4: Behaviour near the deadline is what is measured.
  C5: {of: week, floor: 0, ceiling: 1, predictions: [one-deadline]}
endpoints:
  week: {method: python, function: stats/reviews.py:sharpest_week, columns: [created], by: [venue], results: [value]}
  revision: {method: rate, of: not missing(first_revision), by: [venue]}
  windows: {method: rate, where: venue == "ICLR.cc/2026/Conference", of: not missing(first_revision), by: [window]}
predictions:
  one-deadline:
    claim: Most reviews of a conference come in one week, and few of a journal's do.
    criteria:
      conference: week(venue="ICLR.cc/2025/Conference") > 0.5
      journal: week(venue="TMLR") < 0.05
  incident:
    claim: The public record of 2026 shows almost no revisions, even of reviews written before the incident.
    criteria:
      overall: revision(venue="ICLR.cc/2026/Conference") < 0.1 * revision(venue="ICLR.cc/2025/Conference")
      clean: windows(window="clean") < 0.01
