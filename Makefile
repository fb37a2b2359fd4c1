PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
TEST_TOOLS := .venv/test-tools
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: all test install

all: $(INSTALLED)
	$(BIN)/python -m spacy project run all

test: $(TEST_TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(PIP) --editable ".[transformers,umls]"
	touch $@

$(TEST_TOOLS): $(INSTALLED)
	$(PIP) --editable ".[dev,spark,transformers,umls]"
	touch $@
