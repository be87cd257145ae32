name: tests
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the repository is itself a study, and its history is verified
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install --editable ".[dev]"
      - run: audit verify
      - run: audit demo
      - run: pytest -q -n auto
