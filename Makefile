# PyBullet has wheels up to Python 3.11; on later versions pip compiles it, which takes minutes.
PYTHON ?= $(shell python3.11 -c '' 2>/dev/null && echo python3.11 || echo python3)
VENV ?= .venv
BIN := $(VENV)/bin
SOURCE := olfactbot controllers envs hardware scenarios

.PHONY: demo test lint bench wheel install clean FORCE

demo: install
	$(BIN)/olfactbot search wild --seed 2 --video

test: install
	$(BIN)/pytest -n auto

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	cd $(VENV) && bin/mypy --config-file $(CURDIR)/pyproject.toml -p olfactbot
	cd $(VENV) && bin/lint-imports $(CURDIR)/pyproject.toml

# For some features only: make bench JOBS="locate events"
bench: install
	$(BIN)/python benchmarks/bench.py $(JOBS)

wheel: install
	.ci/wheel $(BIN)/python

install: $(VENV)/installed

# mypy follows the folder mapping in setup.cfg only after a strict install. That links the files one by
# one, so it is repeated when the list of files changes.
$(VENV)/installed: setup.cfg $(VENV)/files
	$(BIN)/pip install --quiet --editable '.[dev]' --config-settings editable_mode=strict
	touch $@

$(VENV)/files: FORCE | $(BIN)/pip
	@find $(SOURCE) -type f -not -path '*/__pycache__/*' | sort > $@.new
	@cmp -s $@.new $@ || cp $@.new $@

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

clean:
	rm -rf $(VENV) build *.egg-info
