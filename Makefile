PYTHON ?= python3
ifeq ($(OS),Windows_NT)
BIN = .venv/Scripts
else
BIN = .venv/bin
endif
LOWEST = $(BIN:.venv/%=.tools/lowest/%)

.PHONY: demo test docs lowest bench crashes

demo: .venv/core
	$(BIN)/audit demo

test: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m compileall -q audit
	$(BIN)/pytest -q -n auto

# A broken link, or a page that docs/index.md omits, is a warning, and any warning fails the build.
docs: .venv/dev
	$(BIN)/python -m sphinx --quiet --fresh-env --fail-on-warning docs site
	@echo Open site/index.html

# The numerical tests and this repository's own verdicts, on the oldest dependencies that pyproject.toml allows.
lowest:
	$(PYTHON) -m venv --clear .tools/lowest
	$(PYTHON) -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" \
		| sed 's/>=/==/' > .tools/lowest/pins.txt
	$(LOWEST)/python -m pip install --quiet --constraint .tools/lowest/pins.txt --editable . pytest statsmodels
	$(LOWEST)/audit verify
	$(LOWEST)/pytest -q tests/format tests/methods/test_stability.py tests/methods/test_calibrated.py

bench: .venv/dev
	$(BIN)/python -m benchmarks $(AREAS)

crashes: .venv/dev
	$(BIN)/python -m benchmarks._crashes

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/dev: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/core
