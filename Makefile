PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
DATA ?= ../shared/data
BIOME := node_modules/.bin/biome
FRAMES ?= build/frames

.PHONY: setup demo test check format heads

setup: $(READY)

$(READY): pyproject.toml scripts/install.py
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python scripts/install.py --editable ".[dev]"
	touch $@

# Only `check` and `format` need Node.js. package.json pins the exact version, so there is no lock file.
$(BIOME): package.json
	@command -v npm > /dev/null || { echo "Checking the viewer's JavaScript needs npm. Install Node.js." >&2; exit 1; }
	npm install --include=dev --no-package-lock --ignore-scripts --no-audit --no-fund
	touch $@

# VIDEO reaches the shell as a variable, so that any character may stand in its name.
demo: export DEMO_VIDEO := $(value VIDEO)
demo: $(READY)
	@case "$$DEMO_VIDEO" in "~/"*) DEMO_VIDEO="$$HOME/$${DEMO_VIDEO#??}";; esac; \
	$(BIN)/firsthand demo $${DEMO_VIDEO:+-- "$$DEMO_VIDEO"}

test: $(READY)
	$(BIN)/pytest -q

check: $(READY) $(BIOME)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIOME) ci --error-on-warnings
	$(BIN)/mypy

format: $(READY) $(BIOME)
	$(BIN)/ruff check --select I --fix .
	$(BIN)/ruff format .
	$(BIOME) check --write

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
