PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: demo test lint broker chaos bench model docs

demo: $(VENV)/.serving
	@$(BIN)/motamot demo

# Two processes, since Kafka's tests mostly wait. One thread each, or torch's idle ones would spin.
test: $(VENV)/.testing
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist loadfile

lint: $(VENV)/.testing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

broker: $(VENV)/.serving
	$(BIN)/python -m tests.kafka.broker

chaos: $(VENV)/.serving
	$(BIN)/python -m tests.chaos $(ARGS)

bench: $(VENV)/.benchmarks
	$(BIN)/python -m benchmarks --data $(DATA) $(ARGS)

model: $(VENV)/.testing
	$(BIN)/python -m motamot_training.bundled $(DATA) $(ARGS)

docs: $(VENV)/.serving
	$(BIN)/python -m docs.generate

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.serving: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -c constraints.txt -e .
	$(BIN)/python -m motamot.precompile
	@touch $@

$(VENV)/.testing: $(VENV)/.serving
	$(INSTALL) -c constraints.txt -e '.[test]'
	@touch $@

$(VENV)/.benchmarks: $(VENV)/.testing benchmarks/requirements.txt benchmarks/requirements-quix.txt
	$(INSTALL) -r benchmarks/requirements.txt
	$(PYTHON) -m venv $(VENV)/quix
	$(VENV)/quix/bin/python -m pip install --quiet -r benchmarks/requirements-quix.txt
	@touch $@
