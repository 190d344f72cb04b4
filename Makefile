PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: install demo test dpi sweep coverage lint benchmark wheel mutation

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable ".[test,lint]"
	touch $@

demo: install
	$(BIN)/python examples/topk/demo.py
	$(BIN)/python examples/rtl/demo.py

test: install
	$(BIN)/pytest --numprocesses auto --walk-catalogs

# Each planted bug of the example core and its variant under Verilator, and the manual's own testbench.
dpi: install
	$(BIN)/pytest -m slow tests/rtl/test_dpi.py "tests/manual/test_examples.py::test_page[docs/testbenches.md-slow]"

sweep: install
	$(BIN)/pytest --numprocesses auto -m slow

coverage: install
	$(BIN)/python -m tools.coverage

mutation: install
	$(BIN)/python -m tools.mutate

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

benchmark: install
	$(BIN)/python -m tools.benchmark

# Tries ptoref as a user would have it: in a clean environment, away from the checkout.
# PYTHON chooses the version, and FROM=git+file://$PWD installs from git instead of from the wheel.
FROM ?= dist/*.whl
wheel: install
	rm -rf dist build/user
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir dist .
	$(PYTHON) -m venv build/user
	build/user/bin/pip install --quiet $(FROM)
	cp -r examples/topk build/user/
	cd build/user && bin/ptoref --version && bin/python topk/demo.py
	cp tools/benchmark/pair.c examples/factorial/factorial.s build/user/
	cd build/user && cc pair.c $$(bin/ptoref config --cflags --libs) -o pair && test -f $$(bin/ptoref config --sv)
	cd build/user && bin/ptoref asm factorial.s -o factorial.elf && ./pair factorial.elf
