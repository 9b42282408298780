PYTHON ?= python3
BIN := .venv/bin

.PHONY: test quick lint demo bench floors bridge-matrix

test: lint
	$(BIN)/pytest -q -n auto --cov

# All but the slow tests, which mostly run other programs.
quick: .venv/installed
	$(BIN)/pytest -q -n auto -m "not slow"

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict migrator
	$(BIN)/lint-imports --no-cache

# On a copy: in place, every fixture in this repository would count as part of the project.
demo: .venv/installed
	copy=$$(mktemp -d) && trap 'rm -rf "$$copy"' EXIT && cp -R fixtures/demo/. "$$copy" && cd "$$copy" && \
	"$(CURDIR)/$(BIN)"/migrator audit && \
	"$(CURDIR)/$(BIN)"/migrator init --yes && \
	"$(CURDIR)/$(BIN)"/migrator diff && \
	"$(CURDIR)/$(BIN)"/migrator verify -- "$(CURDIR)/$(BIN)"/python main.py && \
	"$(CURDIR)/$(BIN)"/migrator apply --summary pr.md

# For example: make bench ARGS="~/checkouts --only audit hook"
bench: .venv/installed
	$(BIN)/python -m benchmarks $(ARGS)
	$(BIN)/python -m benchmarks.bridge

# These two install other versions of the SDK, so they are not part of `make test`.
floors: .venv/installed
	$(BIN)/python scripts/floors.py

bridge-matrix: .venv/installed
	$(BIN)/python scripts/bridge_matrix.py

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[test]'
	touch $@
