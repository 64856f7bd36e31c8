# Each target sets up what it needs in .venv. It takes Python 3.11 or later.
# For another Python: make test PYTHON=python3.13 VENV=.venv313

PYTHON ?= python3
VENV ?= .venv
# Most tests wait on a crawl's pace, so more workers than cores pay off.
WORKERS ?= 6

# The tests start hundreds of processes, which must not each compile the package.
unexport PYTHONDONTWRITEBYTECODE

BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: run test lowest lint bench reference pins

# Crawl the sample sites into demo.db, or SEEDS (addresses, or one seed file) into crawl.db.
run: $(VENV)/.run-ready
ifdef SEEDS
	@set -f; if [ -f "$$SEEDS" ]; then $(BIN)/python -m crawler crawl --seeds "$$SEEDS"; \
	else $(BIN)/python -m crawler crawl $$SEEDS; fi
else
	@$(BIN)/python docs/demo/run.py
endif

test: $(VENV)/.dev-ready
	$(BIN)/python -m pytest -q -n $(WORKERS) --dist worksteal

# Crawl the sample sites on the oldest version of each dependency that pyproject.toml allows.
lowest: $(VENV)/.dev-ready
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(VENV)-lowest
	$(BIN)/uv pip install --quiet --python $(VENV)-lowest/bin/python --resolution lowest-direct -e .
	cd $(VENV)-lowest && bin/python $(CURDIR)/docs/demo/run.py && bin/crawler --help >/dev/null \
		&& bin/crawler search retries --db demo.db && bin/crawler report --db demo.db

lint: $(VENV)/.dev-ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict crawler
	$(BIN)/lint-imports

# The headline figures. It needs Linux with apt and nginx; benchmarks/README.md lists the others.
bench: $(VENV)/.bench-ready
	$(BIN)/python -m benchmarks.cpu --scrapy
	$(BIN)/python -m benchmarks.floor

reference: $(VENV)/.run-ready
	$(BIN)/python docs/make_reference.py

# Pin again after a change to pyproject.toml. To move to newer releases: make pins ARGS=--upgrade
pins: $(VENV)/.dev-ready
	$(BIN)/uv pip compile pyproject.toml --all-extras --group dev --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make pins" --quiet -o requirements-dev.txt $(ARGS)

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit("Python 3.11 or later is needed: set PYTHON")'
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

$(VENV)/.run-ready: pyproject.toml requirements-dev.txt | $(VENV)/pyvenv.cfg
	$(INSTALL) -c requirements-dev.txt -e .
	@touch $@

$(VENV)/.dev-ready: $(VENV)/.run-ready
	$(INSTALL) -r requirements-dev.txt
	@touch $@

$(VENV)/.bench-ready: $(VENV)/.dev-ready
	$(INSTALL) -c requirements-dev.txt scrapy==2.20.0
	@touch $@
