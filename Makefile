# Needs only Python 3.11 to 3.13 and make: uv is installed into .tools, the project into .venv.
PYTHON ?= python3
# EXTRAS=--all-extras adds the encoders, which bring PyTorch, and runs their tests too.
UV := .tools/bin/uv
RUN := $(UV) run --locked --python $(PYTHON) $(EXTRAS)
ALL_TESTS := pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder
BENCH ?= peers rating_peers tuning_peers limits waiting

# Without bytecode, every process would spend seconds on compiling the libraries again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test quick lowest lint docs bench

install: $(UV)
	$(UV) sync --compile-bytecode --locked --python $(PYTHON) $(EXTRAS)

demo: $(UV)
	$(RUN) reco demo

test: $(UV)
	$(RUN) $(ALL_TESTS)

quick: $(UV)
	$(RUN) pytest --numprocesses 2 -m "not slow"

# In an environment of its own, and without touching the lock file.
lowest: $(UV)
	$(UV) venv --clear --python $(PYTHON) .tools/lowest
	$(UV) pip install --python .tools/lowest --resolution lowest-direct --editable ".[dask,postgres]"
	$(UV) pip install --python .tools/lowest --group dev
	.tools/lowest/bin/$(ALL_TESTS)

lint: $(UV)
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) lint-imports

docs: $(UV)
	$(RUN) python docs/settings.py

# The peers get an environment of their own.
bench: export UV_PROJECT_ENVIRONMENT = .tools/bench
bench: $(UV)
	@for name in $(BENCH); do \
	    env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(RUN) --group bench python benchmarks/$$name.py || exit; \
	done

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet "uv>=0.14,<0.15"
