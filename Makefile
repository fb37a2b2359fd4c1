PYTHON ?= python3
EXTRAS ?= review,transformers,umls
TEST_EXTRAS ?= dev,spark,$(EXTRAS)
BIN := .venv/bin

.PHONY: all test install

all: install
	$(BIN)/python -m spacy project run all

test: .venv/with-$(TEST_EXTRAS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	OMP_WAIT_POLICY=passive $(BIN)/pytest --numprocesses 2 --dist loadfile

install: .venv/with-$(EXTRAS)

.venv/with-%: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[$*]"
	touch $@
