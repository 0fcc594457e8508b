PYTHON ?= python3
VENV ?= .venv
INSTALL = $(VENV)/bin/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo test test-peers lint bench

demo: $(VENV)/.base
	$(VENV)/bin/stripescan demo --force -o stripescan-demo

# In their own order, or the bring-up guide, a file of one long test, would start last.
test: $(VENV)/.test
	$(VENV)/bin/pytest -q -n 2 --dist loadfile --no-loadscope-reorder --ignore tests/peers

# Comparisons with Embree, Mitsuba and other large programs, and datasets in PyTorch.
test-peers: $(VENV)/.test $(VENV)/.peers $(VENV)/.torch
	$(VENV)/bin/pytest -q tests/peers

lint: $(VENV)/.lint $(VENV)/.test $(VENV)/.torch
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/pyright --pythonpath $(VENV)/bin/python
	$(VENV)/bin/lint-imports

# ARGS go to pytest, as in: make bench ARGS="--write-docs -k classifiers"
bench: $(VENV)/.bench
	$(VENV)/bin/pytest -c benchmarks/speed/pytest.ini benchmarks/speed $(ARGS)

$(VENV)/bin/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml constraints.txt | $(VENV)/bin/python
	$(INSTALL) -e .
	touch $@

# One stamp for each extra of pyproject.toml.
$(VENV)/.%: pyproject.toml constraints.txt | $(VENV)/bin/python
	$(INSTALL) -e '.[$*]'
	touch $@
