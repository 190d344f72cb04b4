PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: install demo test sweep coverage lint benchmark

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable ".[test,lint]"
	touch $@

demo: install
	$(BIN)/python examples/topk/demo.py

test: install
	$(BIN)/pytest --numprocesses auto --walk-catalogs

sweep: install
	$(BIN)/pytest --numprocesses auto -m slow

coverage: install
	$(BIN)/python -m tools.coverage

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: install
	$(BIN)/python -m tools.benchmark
