# The first of these that NEAT supports. Name another as `make PYTHON=...`.
SUPPORTED := import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))
PYTHON ?= $(shell for p in python3 python3.13 python3.12 python3.11; do $$p -c '$(SUPPORTED)' 2>/dev/null && echo $$p && break; done)
BIN := .venv/bin

.PHONY: train test lint wheel check

train: .venv/.core ## The main job
	$(BIN)/python train.py --agent reinforce

test: .venv/.extras
	$(BIN)/python -m pytest --numprocesses=2 --dist=loadfile --no-loadscope-reorder

lint: .venv/.extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

wheel: .venv/.extras ## Build the wheel, and use it outside the checkout
	bash .ci/check-wheel

check: lint test wheel

$(BIN)/python:
	@$(or $(PYTHON),false) -c '$(SUPPORTED)' || { echo "NEAT needs Python 3.11, 3.12 or 3.13: install one, or name it as make PYTHON=..."; exit 1; }
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -c constraints.txt -e .
	touch $@

.venv/.extras: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -c constraints.txt -e '.[bayes,hf,human,ray,dev]'
	touch $@ .venv/.core
