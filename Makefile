PYTHON ?= python3
BIN := .venv/bin

.PHONY: train test lint wheel check

train: .venv/.core ## The main job
	$(BIN)/python train.py --agent reinforce

test: .venv/.extras
	$(BIN)/python -m pytest --numprocesses=2 --dist=loadfile

lint: .venv/.extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

wheel: .venv/.extras ## Build the wheel, and use it outside the checkout
	bash .ci/check-wheel

check: lint test wheel

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -c constraints.txt -e .
	touch $@

.venv/.extras: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -c constraints.txt -e '.[bayes,hf,human,ray,dev]'
	touch $@ .venv/.core
