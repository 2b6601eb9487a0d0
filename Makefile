PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.lock --editable
QUESTION ?= Which drink sold the most cups?

# llama.cpp is compiled once, without its support for images and its command-line helpers.
export SKBUILD_CMAKE_DEFINE ?= LLAVA_BUILD=OFF;CMAKE_PROJECT_INCLUDE=$(CURDIR)/scripts/llama-only.cmake

.PHONY: demo web frontend test quick lint ready setup llama lock

demo: ready
	$(BIN)/codeact ask "$$QUESTION" datasets/coffee_sales.csv
export QUESTION

web: ready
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
# `ready` installs what a question needs, and `setup` all that the tests need.
ready:
	@sh scripts/ensure-sandbox.sh
	@$(MAKE) --no-print-directory --silent .venv/plain
	@[ -z "$$($(BIN)/python scripts/needs-local.py)" ] || \
		$(MAKE) --no-print-directory --silent .venv/local

setup:
	@sh scripts/ensure-sandbox.sh
	@$(MAKE) --no-print-directory --silent .venv/installed

.venv/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "codeact needs Python 3.11 or later. Name one: make PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv .venv || { rm -f $@; exit 1; }

.venv/plain: pyproject.toml requirements.lock | .venv/pyvenv.cfg
	@echo "Installing into .venv."
	$(INSTALL) .
	@touch $@

.venv/local: pyproject.toml requirements.lock | .venv/pyvenv.cfg
	@echo "No endpoint is set, so llama.cpp is compiled. That takes several minutes, once."
	$(INSTALL) '.[local]'
	@touch $@

.venv/installed: pyproject.toml requirements.lock | .venv/pyvenv.cfg
	@echo "Installing into .venv. Compiling llama.cpp takes several minutes, once."
	$(INSTALL) '.[local,search,google,spark,postgres,mysql,dev]'
	@touch $@ .venv/plain .venv/local

# The wheel of llama.cpp alone, in the folder WHEELS.
llama:
	nice $(BIN)/python -m pip wheel --quiet --no-deps --constraint requirements.lock \
		--wheel-dir $(WHEELS) llama-cpp-python

# The lock file is in pip's format, so that setting up needs no uv and follows any package mirror.
lock:
	$(BIN)/uv pip compile --quiet --universal --all-extras --python-version 3.11 --no-annotate \
		--custom-compile-command 'make lock' --output-file requirements.lock pyproject.toml
