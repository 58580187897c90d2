PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv/lowest
# From raw files and imports to a release, both databases, Python, Dask and the migrations.
LOWEST_TESTS := tests/catalog/test_catalog.py tests/test_using.py tests/test_old_pandas.py \
	tests/formats/test_astropy_parquet.py tests/formats/test_votable_output.py \
	tests/catalog/test_migrations.py::test_a_rebuilt_table_keeps_its_rows_children_and_views \
	tests/test_docs.py::test_the_tutorial \
	tests/engine/test_crashes.py::test_no_secret_passes_through_the_scheduler

# Old libraries must not overwrite the kernels that the new ones have compiled.
LOWEST_CACHE := NUMBA_CACHE_DIR=$(CURDIR)/$(LOWEST)/numba

.PHONY: demo test test-lowest kernels kernels-lowest lint bench fuzz soak

demo: .venv/product
	$(BIN)/carpyncho-like demo demo

# With worksteal, a file's tests mostly stay in one worker, so its fixtures are made once.
test: .venv/tools
	$(BIN)/pytest -n auto --dist worksteal

# Old libraries call what their newer dependencies have deprecated.
test-lowest: $(LOWEST)/tools
	$(LOWEST_CACHE) \
		$(LOWEST)/bin/pytest -n 2 --dist loadfile -W ignore::DeprecationWarning $(LOWEST_TESTS)

kernels: .venv/tools
	$(BIN)/python -m tests.compile_kernels

kernels-lowest: $(LOWEST)/tools
	$(LOWEST_CACHE) $(LOWEST)/bin/python -m tests.compile_kernels

fuzz: .venv/tools
	$(BIN)/python -m tests.fuzz

soak: .venv/tools
	SOAK_KILLS=100 $(BIN)/pytest -n 2 tests/engine/test_crashes.py -k random_kills

lint: .venv/tools
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/peers
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks $(ONLY)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/product: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

# Most of these libraries' modules are never imported, so pip need not compile them.
.venv/tools: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --editable '.[dev]'
	$(BIN)/pip install --quiet --no-deps --no-build-isolation carpyncho==0.3
	touch $@ .venv/product

.venv/peers: .venv/tools
	$(BIN)/pip install --quiet --editable '.[bench]'
	touch $@

# Each floor in pyproject.toml becomes an exact version.
$(LOWEST)/tools: pyproject.toml | $(BIN)/pip
	$(PYTHON) -m venv --clear $(LOWEST)
	sed -nE 's/^ +"([a-z0-9-]+)>=([0-9.]+)",$$/\1==\2/p' pyproject.toml > $(LOWEST)/floors.txt
	$(LOWEST)/bin/pip install --quiet --no-compile --constraint $(LOWEST)/floors.txt \
		--editable . aiosmtpd hypothesis pytest pytest-xdist
	touch $@
