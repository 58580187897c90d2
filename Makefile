PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv/lowest
# From raw files and imports to a release, both databases, Python, Dask and the migrations.
LOWEST_TESTS := tests/catalog/test_catalog.py tests/test_using.py tests/test_old_pandas.py \
	tests/formats/test_astropy_parquet.py tests/formats/test_votable_output.py \
	tests/catalog/test_migrations.py::test_a_rebuilt_table_keeps_its_rows_children_and_views \
	tests/test_docs.py::test_the_tutorial \
	tests/engine/test_crashes.py::test_no_secret_passes_through_the_scheduler

.PHONY: demo test test-lowest lint bench fuzz soak

demo: .venv/product
	$(BIN)/carpyncho-like demo demo

test: .venv/tools
	$(BIN)/pytest -n auto

# Old libraries call what their newer dependencies have deprecated.
test-lowest: $(LOWEST)/tools
	NUMBA_CACHE_DIR=$(CURDIR)/$(LOWEST)/numba \
		$(LOWEST)/bin/pytest -n 2 --dist loadfile -W ignore::DeprecationWarning $(LOWEST_TESTS)

fuzz: .venv/tools
	$(BIN)/python -m tests.fuzz

soak: .venv/tools
	SOAK_KILLS=100 $(BIN)/pytest -n 2 tests/engine/test_crashes.py -k random_kills

lint: .venv/tools
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/tools
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks $(ONLY)

.venv/product: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/tools: .venv/product
	$(BIN)/pip install --quiet --editable '.[dev]'
	$(BIN)/pip install --quiet --no-deps --no-build-isolation carpyncho==0.3
	touch $@

# Each floor in pyproject.toml becomes an exact version.
$(LOWEST)/tools: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	sed -nE 's/^ +"([a-z0-9-]+)>=([0-9.]+)",$$/\1==\2/p' pyproject.toml > $(LOWEST)/floors.txt
	$(LOWEST)/bin/pip install --quiet --no-compile --constraint $(LOWEST)/floors.txt \
		--editable . aiosmtpd hypothesis pytest pytest-xdist
	touch $@
