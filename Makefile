PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: install demo test sweep coverage lint benchmark wheel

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

# Tries the wheel as a user would have it: in a clean environment, away from the checkout.
wheel: install
	rm -rf dist build/user
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir dist .
	$(PYTHON) -m venv build/user
	build/user/bin/pip install --quiet dist/*.whl
	cp -r examples/topk build/user/
	cd build/user && bin/ptoref --version && bin/python topk/demo.py
