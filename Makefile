# Each target sets up what it needs in .venv. It takes Python 3.11 or later: make PYTHON=python3.13 test

PYTHON ?= python3
# Most tests wait on a crawl's pace, so more workers than cores pay off.
WORKERS ?= 6

# The tests start hundreds of processes, which must not each compile the package.
unexport PYTHONDONTWRITEBYTECODE

BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: run test lint bench reference pins

# Crawl the sample sites into demo.db, or SEEDS (addresses, or one seed file) into crawl.db.
run: .venv/.run-ready
ifdef SEEDS
	@set -f; if [ -f "$$SEEDS" ]; then $(BIN)/python -m crawler crawl --seeds "$$SEEDS"; \
	else $(BIN)/python -m crawler crawl $$SEEDS; fi
else
	@$(BIN)/python docs/demo/run.py
endif

test: .venv/.dev-ready
	$(BIN)/python -m pytest -q -n $(WORKERS) --dist worksteal

lint: .venv/.dev-ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict crawler
	$(BIN)/lint-imports

# The headline figures. It needs Linux with apt and nginx; benchmarks/README.md lists the others.
bench: .venv/.bench-ready
	$(BIN)/python -m benchmarks.cpu --scrapy
	$(BIN)/python -m benchmarks.floor

reference: .venv/.run-ready
	$(BIN)/python docs/make_reference.py

# Pin again after a change to pyproject.toml. To move to newer releases: make pins ARGS=--upgrade
pins: .venv/.dev-ready
	$(BIN)/uv pip compile pyproject.toml --all-extras --group dev --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make pins" --quiet -o requirements-dev.txt $(ARGS)

.venv/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit("Python 3.11 or later is needed: set PYTHON")'
	$(PYTHON) -m venv .venv || { rm -f $@; exit 1; }

.venv/.run-ready: pyproject.toml requirements-dev.txt | .venv/pyvenv.cfg
	$(INSTALL) -c requirements-dev.txt -e .
	@touch $@

.venv/.dev-ready: .venv/.run-ready
	$(INSTALL) -r requirements-dev.txt
	@touch $@

.venv/.bench-ready: .venv/.dev-ready
	$(INSTALL) -c requirements-dev.txt scrapy==2.20.0
	@touch $@
