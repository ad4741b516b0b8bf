PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo lint test simulate bench requirements

demo: .venv/installed
	@$(BIN)/chat-bridge demo

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

test: lint
	$(BIN)/pytest -q -n 4 --dist loadgroup

SCHEDULES ?= 100000
simulate: .venv/installed-dev
	$(BIN)/python -m tests.simulation --schedules $(SCHEDULES)

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks $(BENCH)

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
