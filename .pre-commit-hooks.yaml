- id: audit-verify
  name: audit verify
  description: Checks the study's hashes, ledger, git history and verdicts.
  entry: audit verify
  language: python
  pass_filenames: false
  files: (^|/)(ledger/|protocols/|HASHES\.txt$)
