PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check --quiet install
TORCH ?= torch==2.13.0
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu

.PHONY: play run test test-slow lint bench install

run: $(VENV)/.product
	$(BIN)/tangled experiment prism --out runs/prism

play: $(VENV)/.web
	$(BIN)/tangled serve --open

# Most installed modules are never imported, so the tests make bytecode as they go, and keep it.
# Two processes already fill two cores, and further threads would only spin.
PYTEST := PYTHONDONTWRITEBYTECODE= OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2
test test-slow: PIP += --no-compile
test: $(VENV)/.extras
	$(PYTEST) -m "not slow" --dist loadfile --no-loadscope-reorder

test-slow: $(VENV)/.extras
	$(PYTEST) -m slow --dist worksteal

lint: $(VENV)/.extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.peers
	$(BIN)/python benchmarks/run.py $(ONLY)

install: $(VENV)/.product

# On Linux, torch's default build brings gigabytes of GPU libraries. So take the CPU build, from
# where pip already looks or else from PyTorch's own index, and the default one only as a last resort.
$(VENV)/.torch:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Tangled needs Python 3.11 or later, and $(PYTHON) is " + sys.version.split()[0] + ": name another, as in make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)
	@echo "Installing torch"
	@$(PIP) '$(TORCH)+cpu' 2>/dev/null \
		|| $(PIP) --retries 1 --index-url $(TORCH_INDEX) '$(TORCH)' 2>/dev/null \
		|| $(PIP) "torch; sys_platform != 'darwin' or platform_machine != 'x86_64'"
	@touch $@

$(VENV)/.product: pyproject.toml $(VENV)/.torch
	$(PIP) --editable .
	@touch $@

$(VENV)/.web: $(VENV)/.product
	$(PIP) --editable '.[web]'
	@touch $@

$(VENV)/.extras: $(VENV)/.product
	$(PIP) --editable '.[dev]'
	@touch $@

$(VENV)/.peers: $(VENV)/.extras
	$(PIP) --editable '.[dev,bench]'
	@touch $@
