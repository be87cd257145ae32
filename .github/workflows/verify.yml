# To use this in a study of your own, copy it, and set the repository variable AUDIT_SOURCE
# to anything from which pip can install audit, such as a git+https address.
name: audit verify
on: [push, pull_request]
permissions:
  contents: read
jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # a shallow clone cannot show that nothing was deleted
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install "$AUDIT_SOURCE"
        env:
          AUDIT_SOURCE: ${{ vars.AUDIT_SOURCE || '.' }}
      - run: audit verify
