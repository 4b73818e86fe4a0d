PYTHON ?= python3
BIN := .venv/bin
PINS := -c constraints.txt

.PHONY: demo play test test-libraries bench

demo: .venv/.train
	@$(MAKE) --no-print-directory demo-run RUN=runs/demo-$$(date +%Y%m%d-%H%M%S)

.PHONY: demo-run
demo-run: export PATH := $(CURDIR)/$(BIN):$(PATH)
demo-run:
	ninetynine train --algo maskable-ppo --opponents tactician --seconds 20 --out $(RUN);
	ninetynine benchmark $(RUN);
	ninetynine play --computer $(RUN) --opponents 1 --rules standard $$([ -t 0 ] || echo --watch --speed instant)

play: .venv/.base
	$(BIN)/ninetynine play

test: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n 2 --dist loadfile

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("ninetynine needs Python 3.11 or later. Name one, as in: make demo PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -q $(PINS) -e .
	@touch $@

.venv/.train: .venv/.base
	$(BIN)/pip install -q $(PINS) -e ".[train]"
	@touch $@

.venv/.dev: .venv/.base
	$(BIN)/pip install -q $(PINS) -e ".[train,ray,openspiel,dev]"
	@touch $@
