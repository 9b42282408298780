PYTHON ?= python3
BIN := .venv/bin

.PHONY: test lint demo bench

test: lint
	$(BIN)/pytest -q -n auto --cov

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict migrator
	$(BIN)/lint-imports --no-cache

demo: .venv/installed
	cd fixtures/demo && ../../$(BIN)/migrator audit && ../../$(BIN)/migrator diff
	cd fixtures/demo && ../../$(BIN)/migrator explain helpdesk/tickets.py:48 --bridge

# For example: make bench ARGS="--only audit diff --keep build/bench"
bench: .venv/installed
	$(BIN)/python -m benchmarks $(ARGS)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[test]'
	touch $@
