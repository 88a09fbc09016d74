PYTHON ?= python3
CORES ?= 2
BIN := .venv/bin

.PHONY: run wheel test lint smoke examples pins

run: .venv/installed
	$(BIN)/snakemake --cores $(CORES)

smoke: .venv/installed
	$(BIN)/snakemake --cores $(CORES) --configfile config/smoke.yaml

examples: .venv/installed
	cd examples && ../$(BIN)/priorline run --cores $(CORES)

test: .venv/installed-dev
	$(BIN)/snakemake --cores $(CORES) compile
	$(BIN)/pytest --numprocesses $(CORES) --dist loadfile

wheel: .venv/installed-dev
	$(BIN)/python scripts/build_wheel.py dist

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile rules

# After a change to the dependencies in pyproject.toml. Add UPGRADE=--upgrade to move the pins on.
COMPILE = $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate $(UPGRADE)
pins: .venv/installed-dev
	$(COMPILE) pyproject.toml --output-file requirements.txt
	$(COMPILE) --group dev --constraints requirements.txt --output-file requirements-dev.txt

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("priorline needs Python 3.11 or later: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	touch $@
