PYTHON ?= python3
BIN := .venv/bin
PINS := -c constraints.txt
# Many tests start a Python of their own, and each would compile all the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo play docs reference test test-libraries test-gpu libraries-table

RUN ?= runs/demo-$(shell date +%Y%m%d-%H%M%S)

demo: .venv/.train
	@set -e; PATH="$(CURDIR)/$(BIN):$$PATH"; run="$(RUN)"; \
	show() { printf '\n$$ %s\n' "$$*"; "$$@"; }; \
	if [ -t 0 ] && [ -t 1 ]; then watch=; else watch="--watch --speed instant"; fi; \
	show ninetynine train --algo maskable-ppo --opponents tactician --seconds 20 --out "$$run"; \
	show ninetynine benchmark "$$run"; \
	show ninetynine play --computer "$$run" --opponents 1 --rules standard $$watch

play: .venv/.base
	$(BIN)/ninetynine play

# Any warning, such as a broken link or anchor, fails the build.
docs: .venv/.docs
	$(BIN)/sphinx-build -q --fail-on-warning --fresh-env docs site
	@echo "Open site/index.html"

reference: .venv/.docs
	$(BIN)/python docs/generate.py

test: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n 2 --dist loadfile

# Tianshou and RLlib hold other packages back, so they stay out of .venv. RLlib's environment has
# the oldest supported Gymnasium, so the environments' tests run there too.
ELSEWHERE := $(foreach name,tianshou supersuit minari language rllib,--ignore tests/libraries/test_$(name).py)
test-libraries: .venv/.dev .venv-libraries/.installed .venv-rllib/.installed
	PATH="$(CURDIR)/$(BIN):$$PATH" pytest -q -n 2 -o addopts=--import-mode=importlib $(ELSEWHERE) \
		--nbmake --nbmake-timeout 900 notebooks/[1-5]-*.ipynb tests/libraries
	.venv-libraries/bin/python -m pytest -q -n 2 tests/libraries/test_tianshou.py \
		tests/libraries/test_supersuit.py tests/libraries/test_minari.py tests/libraries/test_language.py
	.venv-rllib/bin/python -m pytest -q -n 2 --dist loadfile tests/libraries/test_rllib.py tests/env/envs

# It installs nothing, so that it needs no network. Name another environment as GPU_PYTHON.
GPU_PYTHON ?= $(BIN)/python
test-gpu:
	NINETYNINE_NEEDS_GPU=1 XLA_PYTHON_CLIENT_PREALLOCATE=false $(GPU_PYTHON) -m pytest -q \
		-k "cuda or gpu" tests/env/devices tests/training/test_devices.py

libraries-table: .venv/.train .venv-libraries/.installed .venv-rllib/.installed
	$(BIN)/python benchmarks/libraries_table.py $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("ninetynine needs Python 3.11 or later. Name one, as in: make demo PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -q $(PINS) -e .
	@touch $@

.venv/.train: .venv/.base
	$(BIN)/pip install -q $(PINS) -e ".[train]"
	@touch $@

.venv/.docs: .venv/.base
	$(BIN)/pip install -q $(PINS) -e ".[train,openspiel,jax,torchrl,docs]"
	@touch $@

.venv/.dev: .venv/.base
	$(BIN)/pip install -q $(PINS) -e ".[train,data,onnx,ray,openspiel,jax,cuda,torchrl,dev]"
	@touch $@

# Each reads .venv's packages after its own, so it installs only those that differ.
SITE := -c 'import site; print(site.getsitepackages()[0])'
.venv-libraries/.installed: EXTRAS := tianshou,supersuit,minari
.venv-libraries/.installed: OTHERS := transformers trl verifiers
.venv-rllib/.installed: EXTRAS := rllib
.venv-libraries/.installed .venv-rllib/.installed: .venv/.dev
	$(PYTHON) -m venv $(@D)
	$(BIN)/python $(SITE) > "$$($(@D)/bin/python $(SITE))/shared.pth"
	$(@D)/bin/pip install -q $(PINS) -e ".[$(EXTRAS)]" $(OTHERS)
	@touch $@

-include benchmarks/bench.mk
