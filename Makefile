PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: all test install

all: $(INSTALLED)
	$(BIN)/python -m spacy project run all

test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev,umls]"
	touch $@
