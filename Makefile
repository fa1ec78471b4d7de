PYTHON ?= python3
BIN := .venv/bin
# The pip that comes with Python 3.11 takes twice as long to choose the packages.
PIP_RELEASE := 25.3
INSTALL := $(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable
# pip would compile on one core, and the libraries' tests too. As with pip, a file that does not compile is no error.
COMPILE_LIBRARIES := $(BIN)/python -W ignore -m compileall -qq -j 0 -x /tests/ .venv/lib || true
# Many tests wait for a server or a clock, so it takes four processes to keep two cores busy.
# Without this timeout, OpenBLAS's threads spin for a tenth of a second after each import and each large product.
PYTEST := OPENBLAS_THREAD_TIMEOUT=4 $(BIN)/pytest --numprocesses 4 --dist worksteal
FOLDERS := engine agents infra charts flows dashboards cli

.PHONY: demo install test pytest quick lint bytecode docs bench format

demo: install
	$(BIN)/sparring demo

install: .venv/installed

test: lint pytest

pytest: bytecode
	$(PYTEST)

quick: lint bytecode
	$(PYTEST) -m "not slow"

lint: .venv/installed-dev build/types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=build/types $(BIN)/lint-imports

# Tests start hundreds of processes. Where PYTHONDONTWRITEBYTECODE is set, each would compile the sources again.
bytecode: .venv/installed-dev
	$(BIN)/python -m compileall -q $(FOLDERS)

docs: .venv/installed-dev
	$(BIN)/python docs/generate.py

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks $(ONLY)

format: .venv/installed-dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit("Sparring needs Python 3.11 or newer: make PYTHON=..." if sys.version_info < (3, 11) else 0)'
	@$(PYTHON) -c 'import platform, sys; sys.exit("On a Mac, Sparring needs Apple silicon and a Python built for it: numba and torch have no builds for Intel" if (sys.platform, platform.machine()) == ("darwin", "x86_64") else 0)'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet pip==$(PIP_RELEASE)

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Sparring into .venv; the first time takes a minute or two"
	$(INSTALL) .
	$(COMPILE_LIBRARIES)
	@touch $@

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) ".[$*]"
	$(COMPILE_LIBRARIES)
	@touch $@ .venv/installed

# mypy and import-linter cannot follow setuptools' folder mapping, so show them the installed layout.
build/types:
	mkdir -p $@/sparring
	for folder in $(FOLDERS); do ln -s ../../../$$folder $@/sparring/$$folder; done
