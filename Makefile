# Each target sets up what it needs in .venv, and redoes nothing that is up to date.

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
KERNEL_SOURCES := $(shell find cyops -name '*.pyx' -o -name '*.px[di]' -o -name '*.h')
CHECKS := sanitize $(addprefix check-,bounds windows windows-source macos wheel musl \
	package torch suites oldest newest versions free-threaded aarch64 avx512 no-avx clang no-openmp workflow)

.PHONY: run build test lint bench bench-all fuzz clean test-large check-all $(CHECKS)

run: build $(VENV)/.examples
	$(BIN)/python examples/explicit_ops.py
	$(BIN)/python examples/fused_analysis.py
	$(BIN)/python examples/both_ways.py examples/stereo_depth.py

build: $(VENV)/.built

test: build $(VENV)/.examples $(VENV)/.test
	$(BIN)/python -m pytest -n 2 $(ARGS)

test-large: build $(VENV)/.test
	$(BIN)/python -m pytest tests/safety/large.py $(ARGS)

lint: $(VENV)/.lint $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(BIN):$$PATH" cython-lint $(filter-out %.h,$(KERNEL_SOURCES))
	$(BIN)/mypy
	$(BIN)/mypy tests/typed_calls.py
	$(BIN)/pyright --pythonpath $(BIN)/python tests/typed_calls.py

bench: build
	$(BIN)/python -m benchmarks $(ARGS)

# Installs every rival, which takes several GB, and rewrites the published figures.
bench-all: build $(VENV)/.bench
	$(BIN)/python -m benchmarks all --sample 12 --save build/benchmark.json --markdown docs/results.md $(ARGS)

fuzz: build $(VENV)/.test
	$(BIN)/python -m tests.fuzz --cases $(or $(CASES),1000000) $(ARGS)

# The slow checks build in folders of their own, but share Cython's output. See docs/checks.md.
.NOTPARALLEL:
check-all: test-large $(CHECKS)

$(CHECKS):
	PYTHON=$(PYTHON) checks/$(@:check-%=%).sh

clean:
	rm -rf build dist $(shell find cyops -name '*.so') $(VENV)/.built

# The .pth file makes the checkout importable from any folder, as an editable install would.
$(VENV)/.base: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(call install,["build-system"]["requires"])
	pwd > "$$($(BIN)/python -c 'import site; print(site.getsitepackages()[0])')/cyops.pth"
	touch $@

$(VENV)/.built: $(VENV)/.base setup.py $(KERNEL_SOURCES)
	$(BIN)/python setup.py --quiet build_ext --inplace $(if $(filter setup.py,$?),--force)
	touch $@

$(VENV)/.examples $(VENV)/.test $(VENV)/.lint $(VENV)/.bench: $(VENV)/.%: $(VENV)/.base
	$(call install,["project"]["optional-dependencies"]["$*"])
	touch $@

# Installs one list of requirements from pyproject.toml, without building cyops itself.
define install
$(BIN)/python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))$(1), sep="\n")' > $@.txt
$(BIN)/python -m pip install --quiet -r $@.txt
endef
