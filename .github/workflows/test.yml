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
        python: ["3.12"]
        include:
          - {system: ubuntu-latest, python: "3.x"} # the newest Python, and so the newest dependencies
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
          python-version: ${{ matrix.python }}
      - run: pip install --editable ".[dev]"
      - run: audit verify
      - run: audit demo
      - run: pytest -q -n auto
  lowest:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      OPENBLAS_CORETYPE: Sandybridge # not the kernel that wrote the ledger
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make lowest
