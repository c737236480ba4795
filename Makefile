PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
DATA ?= ../shared/data
FRAMES ?= build/frames

.PHONY: setup demo test check heads

setup: $(READY)

$(READY): pyproject.toml scripts/install.py
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python scripts/install.py --editable ".[dev]"
	touch $@

# VIDEO reaches the shell as a variable, so that any character may stand in its name.
demo: export DEMO_VIDEO := $(value VIDEO)
demo: $(READY)
	@case "$$DEMO_VIDEO" in "~/"*) DEMO_VIDEO="$$HOME/$${DEMO_VIDEO#??}";; esac; \
	$(BIN)/firsthand demo $${DEMO_VIDEO:+-- "$$DEMO_VIDEO"}

test: $(READY)
	$(BIN)/pytest -q

check: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Trains the shipped heads again. docs/research/model-card.md says what DATA must hold.
heads: $(READY)
	$(BIN)/firsthand heads extract labels/frames-train.jsonl "$(DATA)" -o "$(FRAMES)/train"
	$(BIN)/firsthand heads render -o "$(FRAMES)/rendered"
	$(BIN)/firsthand heads train "$(FRAMES)/train" "$(FRAMES)/rendered" --from-scratch --overwrite \
		-o src/firsthand/perception/heads.safetensors
	$(BIN)/firsthand heads ranges "$(FRAMES)/train" "$(FRAMES)/rendered" --overwrite \
		-o src/firsthand/perception/ranges.safetensors
	$(BIN)/firsthand heads large "$(FRAMES)/train" "$(FRAMES)/rendered" --overwrite \
		-o src/firsthand/perception/large.safetensors
	$(BIN)/firsthand heads looks "$(FRAMES)/train" --overwrite -o src/firsthand/perception/looks.safetensors
