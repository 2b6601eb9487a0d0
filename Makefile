PYTHON ?= python3
BIN := .venv/bin
QUESTION ?= Which drink sold the most cups?

# llama.cpp is compiled once, without its support for images and its command-line helpers.
export SKBUILD_CMAKE_DEFINE ?= LLAVA_BUILD=OFF;CMAKE_PROJECT_INCLUDE=$(CURDIR)/scripts/llama-only.cmake

.PHONY: demo web frontend test quick lint setup llama lock

demo: setup
	$(BIN)/codeact ask "$$QUESTION" datasets/coffee_sales.csv
export QUESTION

web: setup
	$(BIN)/codeact web

# The built files are committed, so only a change in frontend/ needs Node.
frontend: frontend/node_modules
	cd frontend && npm run --silent lint && npm run --silent build

frontend/node_modules: frontend/package-lock.json
	cd frontend && npm ci --silent
	@touch $@

# The tests start hundreds of processes, and those in a sandbox cannot keep what they compile.
test: SELECTION = --all-examples
quick: SELECTION = -m 'not (browser or docker or llama or spark)'
test quick: setup
	@$(BIN)/python -m compileall -q codeact sandbox
	$(BIN)/pytest --numprocesses 2 --dist loadgroup $(SELECTION)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The sandbox comes first, so that a machine without one stops before the long install.
setup:
	@sh scripts/ensure-sandbox.sh
	@$(MAKE) --no-print-directory --silent .venv/installed

.venv/installed: pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "codeact needs Python 3.11 or later. Name one: make PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv .venv
	@echo "Installing into .venv. Compiling llama.cpp takes several minutes, once."
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable '.[local,search,google,spark,dev]'
	@touch $@

# The wheel of llama.cpp alone, in the folder WHEELS.
llama:
	nice $(BIN)/python -m pip wheel --quiet --no-deps --constraint requirements.lock \
		--wheel-dir $(WHEELS) llama-cpp-python

# The lock file is in pip's format, so that setting up needs no uv and follows any package mirror.
lock:
	$(BIN)/uv pip compile --quiet --universal --all-extras --python-version 3.11 --no-annotate \
		--custom-compile-command 'make lock' --output-file requirements.lock pyproject.toml
