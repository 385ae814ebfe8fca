PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs

demo: .venv/demo-installed
	$(BIN)/metricsdr demo

test: .venv/dev-installed
	$(BIN)/pytest -n auto --dist loadfile

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/dev-installed
	$(BIN)/mkdocs build --strict

.venv/%-installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
