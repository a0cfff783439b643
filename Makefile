PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# tests/infra is skipped until `make infra-tools` has put its programs here.
TOOLS ?= .tools
export RADSUM_TEST_TOOLS ?= $(wildcard $(TOOLS))

.PHONY: demo test pytest infra-tools image-check device-check bench lint format lock

# Trains on the bundled synthetic reports, then drafts impressions for new ones.
demo: $(VENV)/.run
	$(BIN)/radsum run --sample
	$(BIN)/python examples/draft.py

test: lint pytest

pytest: $(VENV)/.dev
	$(BIN)/python -m pytest --numprocesses 2 --dist loadgroup $(ARGS)

# Terraform, its providers and checkers, moto and a Kubernetes API server. Needs micromamba.
infra-tools:
	micromamba create --yes --quiet --prefix $(abspath $(TOOLS)) --file infra/tools.yaml

# Runs the compiled pipeline in the CPU image, and serves from the serving image. Needs root,
# buildah, debootstrap, PostgreSQL and SeaweedFS.
image-check: $(VENV)/.dev
	$(BIN)/python -m pytest tests/cluster/check_image.py $(ARGS)

# Times training and drafting on one GPU beside the stock recipes, then tests them on every GPU.
device-check: export HF_HUB_OFFLINE = 1
device-check: $(VENV)/.dev
	gpus=$${CUDA_VISIBLE_DEVICES:-0}; CUDA_VISIBLE_DEVICES=$${gpus%%,*} $(BIN)/python -m benchmarks.device $(ARGS)
	$(BIN)/python -m pytest tests/architectures $(patsubst %,tests/training/test_%.py,engine loop processes export)

# Times radsum beside its peers; see docs/speed.md.
bench: $(VENV)/.run
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[bench]'
	$(BIN)/python -m benchmarks $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

format: $(VENV)/.dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

# Pins the newest versions that pyproject.toml allows.
lock:
	$(PYTHON) -m venv --clear build/lock
	build/lock/bin/pip install --quiet --no-compile -e '.[dev]'
	build/lock/bin/pip freeze --exclude-editable | sed 's/+.*//' > constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --disable-pip-version-check -c constraints.txt -e .
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --disable-pip-version-check -c constraints.txt -e '.[dev]'
	touch $@ $(VENV)/.run
