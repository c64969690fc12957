PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
# Many tests spend their time waiting.
TESTS_AT_ONCE ?= $(shell $(PYTHON) -c "import os; print(min(3 * os.cpu_count(), 16))")

.PHONY: demo quick test lint

demo: .venv/.installed
	$(BIN)/webant demo

quick: .venv/.dev
	$(BIN)/python -m pytest -n auto tests/values tests/reasons tests/language tests/extraction

test: .venv/.dev
	$(BIN)/python -m compileall -q webant
	$(BIN)/python -m pytest -n $(TESTS_AT_ONCE)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("webant needs Python 3.11 or later; try: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[all]'
	@touch $@

.venv/.dev: .venv/.installed
	$(INSTALL) --editable '.[dev]'
	@touch $@
