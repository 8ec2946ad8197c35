PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint wheel

demo: $(VENV)/.installed
	$(BIN)/masksynth run problem_specs/apdcvrp.yaml

test: $(VENV)/.rl4co
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -q -n 2 --dist loadfile

lint: $(VENV)/.rl4co
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

wheel: $(VENV)/.installed
	$(BIN)/python .ci/check_wheel.py

# torch goes first and alone, so that nothing else pulls in another build of it.
$(VENV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	sh .ci/install_torch.sh $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev,pyvrp,dask,inspect]"
	touch $@

# rl4co brings some thirty packages, which the demo does without.
$(VENV)/.rl4co: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[rl4co]"
	touch $@
