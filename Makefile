PYTHON ?= python3
BIN := .venv/bin
TESTS ?= not slow

# The tests start hundreds of processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint benchmarks

demo: .venv/installed
	$(BIN)/loquela demo

test: .venv/installed-test
	$(BIN)/pytest -n 2 --dist worksteal -m "$(TESTS)"

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run --settings tests.settings

benchmarks: .venv/installed-benchmarks .venv/presidio .venv/faster-whisper
	$(BIN)/python -m benchmarks $(ONLY)

# A peer whose dependencies clash with Loquela's.
.venv/presidio: | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python .venv --no-deps --target $@ presidio-analyzer tldextract requests-file phonenumbers

.venv/faster-whisper: | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python .venv --no-deps --target $@ faster-whisper "tokenizers<1"

# uv installs the same packages as pip, several times as fast.
$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/installed: requirements.txt pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python .venv --editable .
	touch $@

.venv/installed-%: .venv/installed
	$(BIN)/uv pip install --quiet --compile-bytecode --python .venv --editable ".[$*]"
	touch $@
