PYTHON ?= python3
BIN := .venv/bin
PORT ?= 8000
INSTALL := $(BIN)/uv pip install --python $(BIN)/python --constraint constraints.txt \
	--compile-bytecode --editable

.PHONY: demo install install-dev test lint constraints

demo: install  ## Start a lab with a simulated study
	$(BIN)/valab up --demo --open --port $(PORT)

install: .venv/installed

install-dev: .venv/installed-dev  ## Also the tools for tests and linting

# Where Python may not cache bytecode itself, every command and job would compile SciPy again.
.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(INSTALL) .
	$(BIN)/python -m compileall -q labsite studies processing
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) '.[dev]'
	touch $@

test: install-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: export VALAB_HOME := $(CURDIR)/.venv/lint-home
lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/valab makemigrations --check --dry-run

# Every Python gets the versions that were tested, not the newest that it could run.
# h5py is left out: TensorFlow's wheels for different Pythons allow no version in common.
constraints:  ## Pin versions for every platform, without naming a package host
	echo uv | $(BIN)/uv pip compile pyproject.toml - --all-extras --universal --python-version 3.11 \
		--fork-strategy fewest \
		--no-emit-package h5py --no-header --no-annotate --quiet --output-file constraints.txt
