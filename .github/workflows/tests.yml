name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Keep the pretrained models between runs
        uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface/hub
          key: models-${{ runner.os }}-${{ hashFiles('src/firsthand/perception/models.py') }}
      - name: Install
        run: python scripts/install.py --editable ".[dev]"
      - name: Check style and types
        if: runner.os == 'Linux'
        run: |
          ruff check .
          ruff format --check .
          npm install --no-package-lock --ignore-scripts
          npx biome ci --error-on-warnings
          mypy
      - name: Test
        run: python -m pytest -q
