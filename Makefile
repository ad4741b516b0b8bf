PYTHON ?= python3
BIN := .venv/bin

# Many tests wait for a server or a browser, so there are two workers for each core, and eight at most.
WORKERS ?= $(shell $(PYTHON) -c 'import os; print(min(2 * (os.cpu_count() or 1), 8))')
# The folders whose tests need no server, browser or other installed program.
QUICK := $(addprefix tests/,assistant base chat diff features markdown relay studio turn web)

# Without cached bytecode, each bridge that a test starts would compile itself again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo lint quick test simulate bench screenshots requirements

demo: .venv/installed
	@$(BIN)/chat-bridge demo

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

quick: .venv/installed-dev
	$(BIN)/pytest -q -n auto --maxprocesses 8 -m "not slow" $(QUICK)

test: lint
	$(BIN)/pytest -q -rfEs -n $(WORKERS) --dist loadgroup

SCHEDULES ?= 100000
simulate: .venv/installed-dev
	$(BIN)/python -m tests.simulation --schedules $(SCHEDULES)

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks $(BENCH)

# Draws the docs' pictures of the playground again. It needs Chromium.
screenshots: .venv/installed-dev
	$(BIN)/python -m tests.playground.screenshots

# What the service installs. Only the sandbox uses the two that are left out.
requirements: .venv/installed
	$(BIN)/pip install --quiet uv
	printf '%s\n' google-api-python-client rich > .venv/unserved.txt
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-annotate \
		--excludes .venv/unserved.txt --custom-compile-command "make requirements" pyproject.toml -o requirements.txt

.venv/installed: pyproject.toml requirements.txt bridge/__init__.py  # it holds the version
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt -e .
	@touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet -r requirements.txt -e ".[dev]"
	@touch $@

.venv/installed-bench: .venv/installed-dev
	$(BIN)/pip install --quiet -r requirements.txt -e ".[bench]"
	@touch $@
