PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python -c constraints.txt
PYTEST_ARGS = -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)
OLDEST := build/oldest
# Each of the many processes would otherwise compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test pytest test-quick test-oldest lint programs docs constraints

# make run ARGS="--port 9000"
run: .venv/installed
	exec $(BIN)/algorank serve $(ARGS)

# make test ARGS="tests/core -k knn"
test: .venv/installed-dev
	@$(MAKE) --no-print-directory -j2 lint pytest

pytest: programs
	OMP_NUM_THREADS=1 $(BIN)/pytest $(PYTEST_ARGS)

# The tests that need neither Postgres nor a browser, and take no time to speak of.
test-quick: .venv/installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -m "not slow" $(PYTEST_ARGS)

# The same tests on the lower bounds in pyproject.toml. The test tools have none, so they come second.
test-oldest: programs
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(OLDEST)
	$(BIN)/uv pip compile --quiet --resolution lowest-direct --extra dask --extra optuna \
	  --python $(OLDEST) pyproject.toml > $(OLDEST)/constraints.txt
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(OLDEST) \
	  -c $(OLDEST)/constraints.txt -e '.[dev]'
	OMP_NUM_THREADS=1 $(OLDEST)/bin/pytest $(PYTEST_ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

# The pages are tested in the chromium on PATH, or else in Playwright's own. Backups over TLS are
# tested on Debian's Postgres, and a guide's commands with curl and jq; both are skipped without.
MISSING = $(foreach program,chromium curl jq,$(if $(shell command -v $(program) 2>/dev/null),,$(program))) \
  $(if $(wildcard /usr/lib/postgresql/*/bin/initdb),,postgresql)
programs: .venv/installed-dev
	@if [ -n "$(strip $(MISSING))" ] && [ "$$(id -u)" = 0 ] && grep -qs '^ID=debian' /etc/os-release; then \
	  apt-get update -qq && DEBIAN_FRONTEND=noninteractive \
	  apt-get install -qq --no-install-recommends $(MISSING) >/dev/null; \
	else command -v chromium >/dev/null || $(BIN)/playwright install chromium; fi

docs: .venv/installed-dev
	$(BIN)/python docs/python_reference.py > docs/reference/python.md
	$(BIN)/python docs/peers_plot.py docs/images/peers.svg

# Pins the newest versions that pyproject.toml allows.
constraints: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --upgrade --extra dev --python-version 3.11 \
	  --no-header --no-annotate pyproject.toml -o constraints.txt

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv

.venv/installed: $(BIN)/uv pyproject.toml constraints.txt
	$(INSTALL) --compile-bytecode -e '.[optuna]'
	@touch $@

# Not compiled ahead, since the tests import only a quarter of what is installed.
.venv/installed-dev: $(BIN)/uv pyproject.toml constraints.txt
	$(INSTALL) -e '.[dev]'
	@touch $@ .venv/installed
