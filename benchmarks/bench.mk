# `make bench` measures everything and rewrites docs/speed.md. For less: make bench ARGS=--quick

.PHONY: bench
bench: .venv-bench/.installed
	.venv-bench/bin/python benchmarks/run.py $(ARGS)

.venv-bench/.installed: pyproject.toml constraints.txt benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install -q $(PINS) -e ".[train]" -r benchmarks/requirements.txt
	@touch $@
