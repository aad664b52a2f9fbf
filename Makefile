PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/bench demo

# Tests start bench hundreds of times, which is slow wherever Python may not write bytecode.
test: install
	$(BIN)/python -m compileall -q benchmark
	$(BIN)/pytest --numprocesses 3 --dist loadgroup

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/bench audit --repo . --docs-path README.md --docs-path METHODOLOGY.md --docs-path docs \
		--checks links,signatures
