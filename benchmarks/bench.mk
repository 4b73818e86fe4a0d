# `make bench` measures everything and rewrites docs/speed.md. For less: make bench ARGS=--quick

LAST_RELEASE := 4a0832a

.PHONY: bench bench-gpu
bench: .venv-bench/.installed .venv-bench/release-$(LAST_RELEASE)
	LAST_RELEASE=.venv-bench/release-$(LAST_RELEASE) .venv-bench/bin/python benchmarks/run.py $(ARGS)

# Like test-gpu, it installs nothing. That Python also needs Pgx.
bench-gpu:
	LAST_RELEASE=.venv-bench/release-$(LAST_RELEASE) $(GPU_PYTHON) benchmarks/run.py --gpu $(ARGS)

.venv-bench/.installed: pyproject.toml constraints.txt benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install -q $(PINS) -e ".[train,data]" -r benchmarks/requirements.txt
	@touch $@

# It shares the environment's libraries, so that only our own code differs. A copy without that
# commit goes without, and the run says so.
.venv-bench/release-$(LAST_RELEASE): | .venv-bench/.installed
	if commit=$$(git rev-parse -q --verify "$(LAST_RELEASE)^{commit}" 2>/dev/null); then \
		.venv-bench/bin/pip install -q --no-deps --target $@ "git+file://$(CURDIR)@$$commit"; fi
