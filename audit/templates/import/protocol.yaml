# yaml-language-server: $schema=protocol.schema.json
format: 1
id: "@ID@"
title: The new page shortens the task
# Say what you know: none (no data yet), related (pilots), unseen (they exist, unread), seen.
foreknowledge: none

design:
  factors: {page: [old, new]}
  replicates: 40               # rows per cell; or leave it out, and give `stopping: {records: [least, most]}`

# File this first. Then: audit import @ID@ data.csv   (CSV, TSV, xlsx, JSON or JSON Lines)
acquire: external
# hashed: the records stay in ledger/runs/, out of git, with any table by person. Back them up, and give them to
#   reviewers yourself. Someone who withdraws can be removed with `audit erase`.
# stored: they are committed, so every clone verifies by itself, and nobody can ever be taken out.
records: hashed
columns:                       # only these and the factors are kept
  participant: id              # kept as a pseudonym, whose key stays out of git
  seconds: float
  attentive: bool
exclude:
  inattentive: not attentive   # left out of every endpoint, and counted
unit: record                   # one row for each person. If people have several, name their column: `unit: person`
missing: {drop: 0.1}           # inconclusive if either page loses more than this share

endpoints:
  saving: {method: difference, of: seconds, between: {page: [old, new]}}

predictions:
  quicker:
    claim: The task takes less time on the new page.
    criteria:
      above-zero: saving.low > 0
