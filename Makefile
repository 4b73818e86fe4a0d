PYTHON ?= python3
BIN := .venv/bin
PINS := -c constraints.txt

.PHONY: demo play docs reference test test-libraries libraries-table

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
test-libraries: .venv/.dev .venv-libraries/.installed .venv-rllib/.installed
	$(BIN)/pytest -q tests/libraries/test_sb3.py tests/libraries/test_own_agent.py
	$(BIN)/pytest -q tests/libraries/test_gru_onnx.py tests/libraries/test_psro.py tests/libraries/test_own_search.py
	$(BIN)/pytest -q tests/libraries/test_installing.py
	.venv-libraries/bin/pytest -q tests/libraries/test_tianshou.py tests/libraries/test_torchrl.py
	.venv-libraries/bin/pytest -q tests/libraries/test_supersuit.py tests/libraries/test_minari.py
	$(BIN)/pytest -q tests/libraries/test_openspiel_suites.py
	.venv-rllib/bin/pytest -q tests/libraries/test_rllib.py tests/env/envs
	PATH="$(CURDIR)/$(BIN):$$PATH" pytest -q -n 2 --nbmake --nbmake-timeout 900 notebooks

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
	$(BIN)/pip install -q $(PINS) -e ".[train,openspiel,docs]"
	@touch $@

.venv/.dev: .venv/.base
	$(BIN)/pip install -q $(PINS) -e ".[train,onnx,ray,openspiel,dev]"
	@touch $@

.venv-libraries/.installed: EXTRAS := tianshou,torchrl,supersuit,minari
.venv-rllib/.installed: EXTRAS := rllib
.venv-libraries/.installed .venv-rllib/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install -q $(PINS) -e ".[$(EXTRAS)]" pytest
	@touch $@

-include benchmarks/bench.mk
